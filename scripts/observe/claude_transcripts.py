"""Have the Claude Code at CLAUDE_BIN write transcripts: claude_transcripts.py FOLDER.

A mock plays the model and makes a fixed series of calls. FOLDER gets the transcripts below
`projects/`, with all but names, ids and numbers blanked, and the mock's own tally in `served.json`.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from email.message import Message
from pathlib import Path

from claude_mock import OK, Api, call, message
from claude_session import mount_managed
from sandbox import Json, environment, in_namespace, lay_out

TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("search", "save")]
CASE: Json = {
    "env": {"ENABLE_TOOL_SEARCH": "false"},
    "files": {
        "notes.json": {"tools": TOOLS},
        "home/.claude.json": {
            "mcpServers": {
                "notes": {"command": "python3", "args": ["{REPLAY}", "{ROOT}/notes.json"]}
            }
        },
        "home/.claude/settings.json": {"permissions": {"allow": ["mcp__notes", "Agent", "Skill"]}},
        "home/.claude/agents/reviewer.md": "---\nname: reviewer\ndescription: Reviews.\n---\nGo.",
        "home/.claude/skills/deploy/SKILL.md": "---\nname: deploy\ndescription: Ships.\n---\nGo.",
        "home/.claude/commands/tidy.md": "---\ndescription: Tidies.\n---\nGo.",
    },
}
# The second is a fork, whose transcript repeats the messages of the first.
RUNS = [["Do the work."], ["--continue", "--fork-session", "/tidy"]]

TASK = {"subagent_type": "reviewer", "description": "Review", "prompt": "Review the work."}
# By a conversation's first prompt, the calls in each answer in turn.
PLAYS: dict[str, list[list[tuple[str, Json]]]] = {
    "Do the work.": [
        [("mcp__notes__search", {}), ("mcp__notes__search", {})],
        [("Agent", TASK | {"run_in_background": False})],
        [("Skill", {"skill": "deploy"})],
    ],
    TASK["prompt"]: [[("mcp__notes__save", {})]],
}

BLANK = "(blanked)"
KEPT = {"type", "role", "id", "name", "model", "subagent_type", "skill", "version", "tool_use_id"}
COMMAND = re.compile(r"<(command-name|command-message)>[^<]*</\1>\s*")


class Actor(Api):
    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.served: list[Json] = []

    def reply(self, request: Json, headers: Message) -> Json | None:
        if not request.get("stream"):
            return None
        opening = json.dumps(request["messages"][0])
        turn = sum(said["role"] == "assistant" for said in request["messages"])
        play = next((play for prompt, play in PLAYS.items() if prompt in opening), [])
        calls = play[turn] if turn < len(play) else []
        number = len(self.served) + 1
        usage = {
            "input_tokens": number,
            "cache_creation_input_tokens": 100 * number,
            "cache_read_input_tokens": 1000 * (number - 1),
            "output_tokens": 1,
        }
        self.served.append({"usage": usage, "calls": calls})
        blocks = (call(f"{number}_{index}", *it) for index, it in enumerate(calls, 1))
        return message(request, OK, *blocks) | {"id": f"msg_{number}", "usage": usage}


def blanked(value: object, key: str = "") -> object:
    """The same shape without the client's words. Only a message's inside is kept at depth."""
    if isinstance(value, dict):
        return {name: blanked(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [blanked(inner) for inner in value]
    if isinstance(value, str) and key not in KEPT:
        tags = "".join(found[0] for found in COMMAND.finditer(value))
        return tags if tags and value.startswith(tags) else BLANK
    return value


def outline(line: str) -> str:
    entry = json.loads(line)
    flat = {key: value for key, value in entry.items() if not isinstance(value, dict | list)}
    message = {"message": entry["message"]} if "message" in entry else {}
    return json.dumps(blanked(flat | message), separators=(",", ":")) + "\n"


def run(root: Path) -> Json:
    lay_out(CASE, root)
    mount_managed(root)
    api = Actor(root)
    for arguments in RUNS:
        subprocess.run(
            [os.environ["CLAUDE_BIN"], "-p", *arguments],
            cwd=root / "project",
            env=api.client_environment() | environment(CASE, root),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            check=True,
        )
    files = {}
    found = (root / "home/.claude/projects").rglob("*.jsonl")
    for number, path in enumerate(sorted(found, key=lambda path: path.stat().st_mtime), 1):
        is_agent = path.parent.name == "subagents"
        name = f"session/subagents/agent-{number}" if is_agent else f"session-{number}"
        files[f"projects/project/{name}.jsonl"] = "".join(map(outline, path.open()))
    return {"files": files | {"served.json": json.dumps(api.served) + "\n"}}


def main() -> None:
    if "--inside" in sys.argv:
        print(json.dumps(run(Path(json.load(sys.stdin)["root"]))))
        return
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory(prefix="case") as scratch:
        made = in_namespace(Path(__file__), {"root": str(Path(scratch).resolve())})
    folder = Path(sys.argv[1])
    shutil.rmtree(folder / "projects/project", ignore_errors=True)
    for name, text in made["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


if __name__ == "__main__":
    main()
