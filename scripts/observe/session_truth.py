#!/usr/bin/env python3
"""Hold session-split to the truth about made-up sessions of the real Claude Code.

    CLAUDE_BIN=... TOK_COUNT=... SESSION_SPLIT=... TARE_VOCAB=... session_truth.py FOLDER SEED...

Each seed gives a script, which is played in FOLDER/SEED unless that is there already. The truth is
taken from the bodies that the mock received and from the script's own texts, never from a
transcript. The totals must be equal, and each cause above 500 tokens must be within 2%.
"""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from session_player import Json, Turn, blocks, count, run, shown

WORDS = ["rose", "tulip", "loam", "spade", "seed", "frost", "hedge", "prune", "bloom", "root"]
WORDS += ["42", "mulch", "stem", "vine", "pot"]
MODELS = ["claude-opus-5-6", "claude-opus-5-6", "claude-opus-4-6", "claude-sonnet-5-6"]
LEAST, TOLERANCE = 500, 0.02


def made_up(seed: int) -> tuple[Json, dict[str, str]]:
    """A script, and the cause of each text of the user's in it."""
    dice, causes = random.Random(seed), dict[str, str]()

    def text(cause: str = "", most: int = 900) -> str:
        words = " ".join(dice.choices(WORDS, k=dice.randint(most // 2, most))) + "."
        causes.update({words: cause} if cause else {})
        return words

    def call(tool: str, **arguments: object) -> Json:
        return {"tool": tool, "input": arguments}

    def read(name: str) -> Json:
        return call("Read", file_path="{ROOT}/project/" + name)

    def work() -> Turn:
        calls = [read("a.txt"), read("sub/b.txt"), call("Bash", command="cat a.txt sub/b.txt")]
        said = dice.sample([{"thinking": text()}, {"text": text(most=200)}], dice.randint(0, 1))
        return said + dice.sample(calls, dice.randint(1, 3))

    def agent(kind: str) -> Json:
        task = text("typed", 60)
        started = call(
            "Agent", description="d", prompt=task, subagent_type=kind, run_in_background=False
        )
        return started | {"turns": [work(), [{"text": text(most=300)}]]}

    def tool(name: str, cause: str) -> Json:
        pin = {"_meta": {"anthropic/alwaysLoad": True}} if cause else {}
        return {
            "name": name,
            "description": text(most=300),
            "inputSchema": {"type": "object"},
        } | pin

    hook = {"hooks": [{"type": "command", "command": "cat {ROOT}/hook.txt"}]}
    server = {"command": "python3", "args": ["{REPLAY}", "{ROOT}/a.json"]}
    files = {
        "project/CLAUDE.md": text("added"),
        "project/sub/CLAUDE.md": text("loaded"),
        "project/a.txt": text(),
        "project/sub/b.txt": text(),
        "hook.txt": text("added"),
        "project/.claude/skills/sk/SKILL.md": "---\ndescription: Sows.\n---\n"
        + text("loaded", 4000),
        "project/.claude/agents/mine.md": "---\nname: mine\ndescription: Digs.\n---\n"
        + text("added"),
        "project/.mcp.json": {"mcpServers": {"a": server}},
        "a.json": {
            "tools": [tool("one", ""), tool("two", "added")],
            "instructions": text("added", 300),
            "results": {"one": text()},
        },
        "home/.claude/settings.json": {
            "enableAllProjectMcpServers": True,
            "permissions": {"allow": ["Bash", "Skill", "mcp__a"]},
            "hooks": {"SessionStart": [hook]},
        },
    }
    causes |= dict.fromkeys(["- sk: Sows.", "- mine: Digs. (Tools: All tools)"], "added")
    tasks: list[list[Turn]] = [
        [work(), work()],
        [[call("ToolSearch", query="select:mcp__a__one")], [call("mcp__a__one")]],
        [[call("Skill", skill="sk")], work()],
        [[agent("Explore"), agent("mine")]],
        [work(), [agent("fork")]],
    ]
    breaks: list[Json] = [
        {"say": "/compact"},
        {"restart": ["--continue"]},
        {"restart": ["--continue", "--fork-session"]},
        {"say": "/clear"},
        {"control": {"subtype": "set_model", "model": dice.choice(MODELS)}},
    ]
    steps: list[Json] = []
    for turns, then in zip(dice.sample(tasks, 3), dice.sample(breaks, 3), strict=True):
        steps += [{"say": text("typed"), "turns": turns}, then]
    steps.append({"say": text("typed")})
    return {"files": files, "steps": steps, "model": MODELS[seed % len(MODELS)]}, causes


def pieces(body: Json, causes: dict[str, str]) -> Iterator[tuple[str, str, int]]:
    """Each cause in a request but the client, with a text and the tokens on top of it."""
    tools = {tool["name"]: tool for tool in body["tools"]}

    def known(text: str) -> Iterator[tuple[str, str, int]]:
        for words, cause in causes.items():
            yield from [(cause, words, 0)] * text.count(words)

    for name, tool in tools.items():
        if name.startswith("mcp__") and not tool.get("defer_loading"):
            yield from (("added", *piece) for piece in shown(tool, tools))
    yield from known("".join(block["text"] for block in body["system"]))
    for message in body["messages"]:
        for block in blocks(message["content"]):
            is_result = block["type"] == "tool_result"
            for inner in blocks(block.get("content", "")) if is_result else [block]:
                [(text, extra)] = shown(inner, tools)
                if message["role"] == "assistant":
                    yield "model", text, extra
                elif inner["type"] in ("tool_reference", "tool_addition"):
                    yield "loaded", text, extra
                elif is_result:
                    # Older models get the client's notes at the end of a result.
                    result, _, notes = text.partition("\n\n<system-reminder>")
                    yield "result", result, extra
                    yield from known(notes)
                elif text.startswith("This session is being continued"):
                    yield "summary", text, 0
                else:
                    yield from known(text)


def truth(requests: list[Json], causes: dict[str, str]) -> Counter[str]:
    sums: Counter[str] = Counter()
    for request in requests:
        if request["conversation"] in ("side", "compaction"):
            # The client does not add its check of a model's name to its totals.
            sums["side"] += request["tokens"] if request["body"]["max_tokens"] > 1 else 0
            continue
        found = list(pieces(request["body"], causes))
        sizes = count([text for _, text, _ in found], request["body"]["model"])
        sums["client"] += request["tokens"]
        for (cause, _, extra), tokens in zip(found, sizes, strict=True):
            sums[cause] += tokens + extra
            sums["client"] -= tokens + extra
    return sums


def check(seed: int, root: Path) -> bool:
    script, causes = made_up(seed)
    if not root.exists():
        run(script, root)
    requests = [json.loads(line) for line in (root / "requests.ndjson").read_bytes().splitlines()]
    if "SESSION_SPLIT" not in os.environ:
        return True
    command = [os.environ["SESSION_SPLIT"], f"--managed-dir={root}/none"]
    env = {"HOME": f"{root}/home", "TARE_VOCAB": os.environ["TARE_VOCAB"]}
    output = subprocess.run(command, env=env, cwd=root, capture_output=True, check=True).stdout
    records = [json.loads(line) for line in output.splitlines()]
    ours, expected = Counter[str](), truth(requests, causes)
    for record in records:
        ours[record.get("cause", "")] += record.get("carried", 0)
    turns = sorted((it["id"], it["billed"], it["output"]) for it in records if it["kind"] == "turn")
    served = [it for it in requests if it["conversation"] not in ("side", "compaction")]
    same = turns == [(it["id"], it["tokens"], it["usage"]["output_tokens"]) for it in served]
    errors = {cause: ours[cause] / it - 1 for cause, it in expected.items() if it > LEAST}
    is_right = same and ours.total() == expected.total()
    is_right &= all(abs(error) <= TOLERANCE for error in errors.values())
    report = " ".join(f"{cause} {error:+.2%}" for cause, error in sorted(errors.items()))
    print(seed, "ok" if is_right else "WRONG", ours.total(), "of", expected.total(), report)
    return is_right


if __name__ == "__main__":
    folder, *seeds = sys.argv[1:]
    results = [check(int(seed), Path(folder, seed)) for seed in seeds]
    sys.exit(0 if results and all(results) else 1)
