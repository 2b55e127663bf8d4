"""Cut Claude Code's own items, as request-split finds them, into pieces of about a line."""

import functools
import json
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from claude_facts import USER
from claude_summary import texts
from sandbox import Json

Name = tuple[str, str]

# A line break between two items. Each is a token, however many there are.
BREAK = "\n"
RULES = ("prompt", "auto-mode-rules")
# The prediction has the first as text. The others are about a server that the mock does not have.
LEFT_OUT = {("frame", "file-headings"), ("frame", "server-notices"), ("tool", "WaitForMcpServers")}
# The items whose text request-split may keep back, by their headings.
UNSHOWN = {"# userEmail": "account", "## Auto mode rules": RULES[1], "## Bash command": "sandbox"}
NOT_FIXED = (
    r"(?m)^(hi|x-anthropic-billing.*|(If the user's request might be|Treat this as a conn).*"
    r"|The following MCP servers (are|require).*(\n.+)*)$"
)
# What differs from one machine or day to the next. The prediction has the paths as text.
VARYING = {
    r"\{ROOT\}\S*/plans/\S+": "/home/name/.claude/plans/plan.md",
    r'(?<=")\{ROOT\}': "/home/name",
    r"\{ROOT\}[^\s`]*": "",
    r"\{SLUG\}-project/[0-9a-f-]{36}": "-home-name-project/402fd9da-d925-48ec-b26e-4648919ef258",
    r"(?<=OS Version: ).*": "Linux 6.8.0-45-generic",
    r"(?<=Shell: ).*": "bash",
    r"(?<=Today's date is )[\d-]+": "2026-01-01",
    USER: "",
}


class Piece(NamedTuple):
    of: str
    name: str
    part: str
    words: str
    # Tells equal lines of one item apart.
    nth: int


def split(request: Json, bin_dir: Path) -> list[Json]:
    with tempfile.TemporaryDirectory() as empty:
        Path(empty, "body.json").write_text(json.dumps(request))
        command = [str(bin_dir / "request-split"), "--unit=utf16", "--managed-dir=.", "body.json"]
        output = subprocess.check_output(command, cwd=empty, env={"HOME": empty})
    return [json.loads(line) for line in output.splitlines()]


def own_texts(request: Json, bin_dir: Path) -> Iterator[tuple[str, str, str, str]]:
    """The `of`, `name`, part and text of each of the client's own items."""
    items, shown = split(request, bin_dir), ""
    for item in items:
        shown += "".join(item.get("text", {}).values())
        # An agent or a skill that no table has yet is taken for the user's. Ours are named USER.
        is_new = item["kind"] in ("agent", "skill") and item["name"] != USER
        of, name = str(item.get("of", item["kind"])), str(item.get("name", ""))
        if (is_new or item["kind"] == "builtin") and (of, name) not in LEFT_OUT:
            yield from ((of, name, part, text) for part, text in item.get("text", {}).items())
            # The prediction adds the line breaks between the entries of a listing.
            if of == "prompt" or name == "instruction-files":
                yield from [(of, name, "upfront", BREAK)] * item.get("separators", 0)
    # request-split shows no text that may be private, or that it takes for conversation. Here the
    # only conversation is the prompt, so the rest is the client's.
    for block in texts(request):
        lines = lines_of(re.sub(NOT_FIXED, "", block))
        rest = "".join(line for line in lines if line.strip() not in shown)
        name = next((name for words, name in UNSHOWN.items() if words in rest), "reminders")
        # In auto mode a subagent may be told what the user typed.
        if not block.startswith("<system-reminder id="):
            yield "prompt", name, "upfront", rest


def lines_of(text: str) -> list[str]:
    """A reminder's tags stand alone, since request-split joins them to whichever line came last."""
    parts = re.split(r"(</?system-reminder>\n*)", text)
    return [line for part in parts for line in re.findall(r"\n*[^\n]+\n*", part)]


@functools.cache
def steady(text: str) -> str:
    for pattern, value in VARYING.items():
        text = re.sub(pattern, value, text)
    return text


def tool_pieces(tool: Json) -> Iterator[str]:
    """Its name, each line of its description and each parameter, as the API shows them."""
    shell = {"description": "", "name": tool["name"], "parameters": {"properties": {}}}
    yield f"<function>{json.dumps(shell)}</function>\n"
    for line in lines_of(tool["description"]):
        yield json.dumps(line, ensure_ascii=False)[1:-1]
    schema = dict(tool["input_schema"])
    for member in schema.pop("properties", {}).items():
        yield json.dumps(dict([member]), ensure_ascii=False, sort_keys=True)[1:-1] + ", "
    yield json.dumps(schema, ensure_ascii=False, sort_keys=True)


def own_tools(request: Json, bin_dir: Path) -> list[Json]:
    own = own_texts(request, bin_dir)
    return [json.loads(text) for of, _, part, text in own if (of, part) == ("tool", "upfront")]


def pieces(request: Json, bin_dir: Path) -> dict[Piece, str]:
    """The text of each piece of the client's own load."""
    result = {}
    times: Counter[tuple[str, ...]] = Counter()
    for of, name, part, text in own_texts(request, bin_dir):
        is_tool = (of, part) == ("tool", "upfront")
        lines = [text] if text == BREAK else lines_of(text)
        for line in tool_pieces(json.loads(text)) if is_tool else lines:
            # The prediction quotes the user's rules.
            if (of, name) != RULES or not line.startswith("- "):
                key = (of, name, part, steady(line).replace("\\n", "\n").strip())
                result[Piece(*key, times[key])] = steady(line)
                times[key] += 1
    return result
