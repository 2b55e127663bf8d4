"""Runs the Windows program as a user would. .ci/check-windows lays out the folder that is named."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

WORK = Path(sys.argv[1])
HOME, PROJECT = WORK / "home", WORK / "project"
Record = dict[str, Any]


def windows(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def run(line: str, status: int = 0) -> str:
    """Runs a line in cmd, with the variables spelt as Windows spells them."""
    script = [
        "@echo off",
        f"set USERPROFILE={windows(HOME)}",
        f"set Path={windows(WORK / 'bin')};C:\\windows\\system32",
        line,
        "exit /b %ERRORLEVEL%",
    ]
    (WORK / "run.cmd").write_text("\r\n".join(script))
    env = {name: os.environ[name] for name in ["PATH", "WINEPREFIX", "WINEDEBUG"]}
    command = ["wine", "cmd", "/c", windows(WORK / "run.cmd")]
    # Files and not pipes, which Wine's own services would hold open.
    with (WORK / "out").open("w") as out, (WORK / "said").open("w") as said:
        done = subprocess.run(
            command, cwd=PROJECT, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=said
        )
    printed = (WORK / "out").read_text() + (WORK / "said").read_text()
    assert done.returncode == status, f"{line} gave {done.returncode}:\n{printed}"
    return printed


def tare(flags: str, status: int = 0) -> str:
    return run(f"context-tare --managed-dir ..\\managed {flags}", status)


def records(printed: str, kind: str) -> list[Record]:
    parsed = (json.loads(line) for line in printed.splitlines() if line.startswith("{"))
    return [record for record in parsed if record["kind"] == kind]


def write(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def lay_out() -> None:
    tool = {"name": "find", "description": "Finds a note.", "inputSchema": {"type": "object"}}
    write(PROJECT / "notes.json", {"tools": [tool]})
    # As with npm, the command is a batch file. It also starts a process that never ends by itself.
    write(WORK / "bin/linger.cmd", ":again\r\necho .>>..\\alive\r\ngoto again\r\n")
    npx = ["@echo off", "start /b cmd /c linger.cmd <nul >nul"]
    npx += [":wait", "if not exist ..\\alive goto wait", "mock-server %*", ""]
    write(WORK / "bin/npx.cmd", "\r\n".join(npx))
    server = {"command": "npx", "args": ["notes.json"], "env": {"WHERE": "${userprofile}"}}
    project = {"hasTrustDialogAccepted": True, "mcpServers": {"notes": server}}
    write(HOME / ".claude.json", {"projects": {windows(PROJECT).replace("\\", "/"): project}})
    write(HOME / ".claude/CLAUDE.md", "Be brief.")
    write(PROJECT / ".claude/rules/style.md", "Use tabs.")
    (PROJECT / ".git").mkdir()


def the_report_has_the_server_and_leaves_nothing_running() -> None:
    stream = tare("")
    assert [(it["name"], it["status"]) for it in records(stream, "server")] == [
        ("notes", "measured")
    ], stream
    names = {it["name"] for it in records(stream, "cost")}
    assert {"~/.claude/CLAUDE.md", ".claude/rules/style.md"} <= names, names
    assert "\\\\?\\" not in stream
    size = (WORK / "alive").stat().st_size
    time.sleep(1)
    assert (WORK / "alive").stat().st_size == size, "a server's child has outlived us"


def the_vocabulary_is_inside() -> None:
    write(PROJECT / "text", "hello, world")
    [counted] = records(run("tok-count --raw --unit claude text"), "file")
    assert counted["tokens"]["upfront"]["claude"] == 4 and "ranges" not in counted


def a_budget_passes_fails_and_is_raised() -> None:
    tare("--project-only --budget budget.toml --init")
    tare("--project-only --budget budget.toml")
    write(PROJECT / "CLAUDE.md", "Explain every change that you make. " * 500)
    tare("--project-only --budget budget.toml", 1)
    tare("--project-only --budget budget.toml --raise all --why wanted")
    tare("--project-only --budget budget.toml")


def a_plan_is_applied_and_undone() -> None:
    local = PROJECT / ".claude/settings.local.json"
    before = {"env": {"ENABLE_TOOL_SEARCH": "false"}, "model": "opus"}
    write(local, before)
    tare("--plan plan.json")
    tare("--apply plan.json")
    assert json.loads(local.read_text()) == {**before, "env": {"ENABLE_TOOL_SEARCH": "true"}}
    tare("--undo plan.json")
    assert json.loads(local.read_text()) == before


def the_bill_is_that_of_the_transcripts() -> None:
    now = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime())
    usage = {"input_tokens": 1_000_000, "output_tokens": 0}
    answer = {"id": "m", "model": "claude-opus-5", "usage": usage, "content": []}
    lines: list[Record] = [
        {"type": "user", "uuid": "u", "parentUuid": None, "message": {"content": "go"}},
        {"type": "assistant", "uuid": "a", "parentUuid": "u", "message": answer},
    ]
    session = {"sessionId": "s", "timestamp": now, "cwd": windows(PROJECT)}
    folder = HOME / ".claude/projects" / re.sub("[^a-zA-Z0-9]", "-", windows(PROJECT))
    write(folder / "s.jsonl", "".join(json.dumps(line | session) + "\n" for line in lines))
    assert [turn["billed"] for turn in records(run("session-split"), "turn")] == [1_000_000]
    # Opus 5 costs $5 for a million tokens.
    assert "$5.00" in run("context-tare --spent --project . --format table")


def a_probe_says_that_it_cannot_work() -> None:
    assert "does not work on Windows" in tare("--probe --trust", 2)


lay_out()
for check in [
    the_report_has_the_server_and_leaves_nothing_running,
    the_vocabulary_is_inside,
    a_budget_passes_fails_and_is_raised,
    a_plan_is_applied_and_undone,
    the_bill_is_that_of_the_transcripts,
    a_probe_says_that_it_cannot_work,
]:
    check()
    print("Under Wine,", check.__name__.replace("_", " "))
