"""Makes up set-ups and requests of any size, from real tools."""

import functools
import itertools
import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from .harness import Bench, needed, write

Json = dict[str, Any]
# A set-up of size 1 has 100 items.
TOOLS, AGENTS, SKILLS, RULES = 60, 15, 20, 5
MODEL = "claude-opus-5"
IDENTITY = "You are Claude Code, Anthropic's official CLI for Claude."
# In seconds since 1970: the first of December 2026.
FIRST_SESSION = 1_796_083_200


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


@functools.cache
def tool_lists() -> list[str]:
    """Each real list of tools, as a server sends it."""
    saved = sorted(Path(needed("TARE_CORPUS")).glob("*.json"))
    return [compact(json.loads(path.read_bytes())["tools"]) for path in saved]


def tools(count: int) -> list[Json]:
    """Real tools under new names. Every `TOOLS` of them weigh the same."""
    real = [tool for text in tool_lists() for tool in json.loads(text)]
    sample = itertools.cycle(real[:: len(real) // TOOLS][:TOOLS])
    return [{**next(sample), "name": f"tool{n}"} for n in range(count)]


def set_up(bench: Bench, size: int, name: str = "set-up") -> Path:
    """A machine whose project has agents, skills and rules, and a saved list in tools.json."""
    machine = bench.machine(f"{name}{size}")
    project = machine / "project"
    if (project / "tools.json").exists():
        return machine
    write(project / "tools.json", compact(tools(TOOLS * size)))
    write(project / "CLAUDE.md", "Run the tests before each commit.\n" * 50 * size)
    for path, count in [("agents/e{}.md", AGENTS), ("skills/e{}/SKILL.md", SKILLS)]:
        for n in range(count * size):
            head = f"---\nname: e{n}\ndescription: {f'Reviews part {n} of the code. ' * 8}\n---\n"
            write(project / ".claude" / path.format(n), head + "A line of the body.\n" * 100)
    for n in range(RULES * size):
        write(project / f".claude/rules/r{n}.md", f"Keep part {n} simple.\n" * 20)
    return machine


def request(size: int) -> Json:
    """A request to Anthropic's API, with tools and a conversation."""
    sent = [
        {"name": it["name"], "description": it.get("description", "")}
        | {"input_schema": it["inputSchema"]}
        for it in tools(TOOLS * size)
    ]
    roles = itertools.islice(itertools.cycle(["user", "assistant"]), 20 * size + 1)
    return {
        "model": MODEL,
        "max_tokens": 1000,
        "system": [{"type": "text", "text": "Answer in a few words.\n" * 100 * size}],
        "tools": sent,
        "messages": [{"role": role, "content": "A line of talk.\n" * 50} for role in roles],
    }
