"""Makes up Claude Code's transcripts.

Their proportions are those of 56 public sessions. A request takes about 20 KB of the file: a result
of 3.2 KB on average, the client's longer copy of it, a line on progress, thinking and a call.
"""

import os
import random
import re
from collections.abc import Iterator
from pathlib import Path

from . import inputs, peers
from .inputs import Json

BYTES_PER_REQUEST = 20_000
INPUT_TOKENS = 5
FIRST_BILL = 20_000
# The conversation is compacted after this many requests.
COMPACTED_AFTER = 100
VERSION = "2.1.358"


def write(machine: Path, sessions: int, requests: int, whole: bool = False, first: int = 0) -> None:
    """Writes sessions, numbered from `first`, each a minute later than the one before. With
    `whole`, what was sent is logged too, as newer releases do."""
    project = machine / "project"
    folder = machine / "home/.claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project))
    folder.mkdir(parents=True, exist_ok=True)
    for session in range(first, first + sessions):
        shared: Json = {"cwd": str(project), "sessionId": f"s{session}", "version": VERSION}
        shared |= {"isSidechain": False, "entrypoint": "cli"}
        started = inputs.FIRST_SESSION + 60 * session
        path, parent = folder / f"s{session}.jsonl", None
        with path.open("w", encoding="utf-8") as file:
            for n, line in enumerate(lines(session, requests, whole)):
                if not line["type"].startswith("api-"):
                    line = {"parentUuid": parent, **line, "uuid": (parent := f"u{session}-{n}")}
                dated = {"timestamp": inputs.timestamp(started + n / 100)}
                file.write(inputs.compact(line | shared | dated) + "\n")
        os.utime(path, (started, started))


def lines(session: int, requests: int, whole: bool) -> Iterator[Json]:
    chance, source = random.Random(session), peers.source_code()

    def excerpt(length: float) -> str:
        start = chance.randrange(len(source) - 100_000)
        return source[start : start + int(length)]

    if whole:
        shape = {part: inputs.request(1)[part] for part in ("system", "tools")}
        shape["system"].insert(0, {"type": "text", "text": inputs.IDENTITY})
        yield {"type": "api-request-shape", "shapeHash": "shape", "shape": shape}
    said: Json = {"role": "user", "content": "Read the files."}
    yield {"type": "user", "message": said}
    cached, added = 0, FIRST_BILL
    for n in range(requests):
        key = f"{session}_{n}"
        if n and n % COMPACTED_AFTER == 0:
            yield {"type": "system", "subtype": "compact_boundary", "compactMetadata": {}}
            said = {"role": "user", "content": excerpt(6000)}
            yield {"type": "user", "isCompactSummary": True, "message": said}
            cached, added = FIRST_BILL, 2000
        if whole:
            yield {"type": "api-request-blob", "hash": key, "message": said}
            sent = {"id": key, "querySource": "repl_main_thread", "shapeHash": "shape"}
            kept = {"keep": n % COMPACTED_AFTER, "base": f"{session}_{n - 1}", "tail": [key]}
            yield {"type": "api-request", "params": {"model": inputs.MODEL}, **sent, **kept}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 300}
        usage |= {"cache_read_input_tokens": cached, "cache_creation_input_tokens": added}
        reply = {"id": f"msg_{key}", "role": "assistant", "model": inputs.MODEL, "usage": usage}
        tool = chance.choice(["Read", "Read", "Bash", "mcp__s0__tool1"])
        given = {"file_path": f"src/{chance.randrange(500)}.rs", "note": excerpt(450)}
        call = {"type": "tool_use", "id": f"toolu_{key}", "name": tool, "input": given}
        thought = {"type": "thinking", "thinking": excerpt(400), "signature": "s" * 550}
        for block, stop in [(thought, None), (call, "tool_use")]:
            message = reply | {"content": [block], "stop_reason": stop}
            ids = {"requestId": f"req_{key}", "requestRef": key}
            yield {"type": "assistant", **ids, "message": message}
        yield {"type": "progress", "data": {"type": "bash_progress", "output": excerpt(3700)}}
        # Most results are short, and a few are very long.
        text = excerpt(min(chance.lognormvariate(6.85, 1.6), 60_000))
        if tool == "Read":
            text = "".join(f"{at}\t{it}\n" for at, it in enumerate(text.splitlines(), 1))
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": text}
        said = {"role": "user", "content": [result]}
        copy = {"content": text, "originalFile": excerpt(5000)}
        yield {"type": "user", "message": said, "toolUseResult": copy}
        cached, added = cached + added, 300 + len(text) * 2 // 5
