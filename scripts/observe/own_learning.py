"""Check what the report learns from real sessions: own_learning.py BIN_DIR.

CLAUDE_BIN names a release of Claude Code that our table lacks. A signed-in user with connectors
and hooks runs it on a terminal, against the mock, and the report is laid beside each request.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from claude_facts import joined, signed_in
from own_session import session
from sandbox import Json, lay_out

SETTINGS = "home/.claude/settings.json"
TOOLS = [{"name": f"get_page_{n}", "inputSchema": {"type": "object"}} for n in range(30)]
CONTEXT = {"hookEventName": "SessionStart", "additionalContext": "Mind the orchard. " * 100}
HOOKS = {
    event: [{"hooks": [{"type": "command", "command": command} for command in commands]}]
    for event, commands in {
        "SessionStart": ["cat ~/plain.txt", "cat ~/context.json"],
        "UserPromptSubmit": ["echo Remember the pears.", "cat ~/prompt.json"],
    }.items()
}
FILES = {
    SETTINGS: {"hooks": HOOKS},
    "home/plain.txt": "Keep the ledger tidy. " * 100,
    "home/context.json": {"hookSpecificOutput": CONTEXT},
    "home/prompt.json": {"hookSpecificOutput": CONTEXT | {"hookEventName": "UserPromptSubmit"}},
    "home/.claude/agents/mine.md": "---\nname: mine\ndescription: Mine.\n---\n" + "Be me. " * 500,
}
RUN = {
    "env": signed_in()["env"],
    "interactive": True,
    "connectors": {
        "Notes": {"tools": TOOLS, "instructions": "Search before you write. " * 60},
        "Team Mail": {"tools": TOOLS},
    },
    # This makes the prompt wait, so that the connectors are in the first request.
    "waits_for": "{REPLAY}",
    "wait_for_servers": int(os.environ.get("TARE_WAIT", "3")),
}
PLAN = {
    "enableArtifact": False,
    "autoMemoryEnabled": False,
    "deniedMcpServers": [{"serverName": "claude.ai Team Mail"}],
    "permissions": {"deny": ["ScheduleWakeup", "ReportFindings"]},
}
APPENDED = ["--append-system-prompt", "Name each pear in Latin. " * 100]


def total(root: Path, *flags: str) -> Json:
    command = [f"{sys.argv[1]}/context-tare", "--client", "claude-code", *flags]
    command += ["--managed-dir", f"{root}/managed"]
    env = {"HOME": f"{root}/home", "TARE_VOCAB": os.environ["TARE_VOCAB"]}
    done = subprocess.run(command, cwd=root / "project", env=env, stdout=subprocess.PIPE)
    found: Json = next(r for r in map(json.loads, done.stdout.splitlines()) if r["kind"] == "total")
    return found


def sent(root: Path, *args: str) -> int:
    """The fixed load of a new session."""
    (root / "request.json").write_text(json.dumps(session(RUN | {"args": list(args)}, root)))
    return int(total(root, "--request", f"{root}/request.json")["whole_request"])


def is_near(what: str, report: Json, real: int) -> bool:
    """Whether the figure is within 1%, and its range is at most 4% wide and holds the real size."""
    ours = report["whole_request"]
    ends = report.get("whole_request_range") or {"low": ours, "high": ours}
    print(f"{what}: {ours} ({ends['low']} to {ends['high']}) for {real}", flush=True)
    is_close = abs(ours - real) <= real * 0.01
    is_narrow = ends["high"] - ends["low"] <= real * 0.04
    return bool(is_close and is_narrow and ends["low"] <= real <= ends["high"])


def check(root: Path) -> bool:
    lay_out(joined(signed_in(), {"files": FILES | {"plan.json": PLAN}}), root)
    usual = sent(root)
    results = [is_near("after one session", total(root), usual)]
    planned = sent(root, "--settings", f"{root}/plan.json")
    results += [is_near("after a session with a plan", total(root), usual)]
    results += [is_near("trying the plan", total(root, "--try", f"{root}/plan.json"), planned)]
    for flags in (["--model", "claude-opus-4-6"], ["--agent", "mine"], APPENDED):
        sent(root, *flags)
        results += [is_near(f"after a session with {flags[0]}", total(root), usual)]
    lay_out({"files": {SETTINGS: {"hooks": HOOKS} | PLAN}}, root)
    foretold = total(root)
    results += [is_near("with the plan in the settings", foretold, sent(root))]
    lay_out({"files": {SETTINGS: {"hooks": HOOKS}}}, root)
    results += [is_near("with the plan undone", total(root), usual)]
    print(f"{sum(results)} of {len(results)} reports agree")
    return all(results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="case") as folder:
        sys.exit(not check(Path(folder).resolve()))
