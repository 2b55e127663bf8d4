"""Run the Claude Code at CLAUDE_BIN on one made-up case, and keep all that it sends and says.

A case has `files`, `links`, `encodings`, `env`, `cwd`, `model`, `args` and `count_tokens`. Files
below `managed/` appear where the client looks for them, in a private mount that nothing else sees.
With `interactive` the client runs on a terminal, and gives no `usage`. Nor does it with
`request_only`, which saves time. With `agent`, it gives only that `subagent`'s second request.
"""

import json
import os
import pty
import re
import select
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from claude_mock import Api, Delegator
from sandbox import Json, environment, in_namespace, lay_out

MANAGED = Path("/etc/claude-code")
# The seconds that the client gets to take in its servers, and then the typed prompt.
PAUSE = 2
PROMPT = {"type": "user", "message": {"role": "user", "content": "hi"}}
QUESTION = {
    "type": "control_request",
    "request_id": "usage",
    "request": {"subtype": "get_context_usage", "detail": "summary"},
}


def observe(case: Json) -> Json:
    """Give the client's `requests` and its answer about `usage`, with {ROOT} for the folder.

    A case with `instead` runs that command in place of the client, in the same surroundings,
    and gives its `stdout`, `stderr` and `status`.
    """
    with tempfile.TemporaryDirectory(prefix="case") as folder:
        return in_namespace(Path(__file__), {"case": case, "root": str(Path(folder).resolve())})


def mount_managed(root: Path) -> None:
    """Show the case's managed folder in place of this machine's, even if the case has none."""
    (root / "managed").mkdir(exist_ok=True)
    if not MANAGED.exists():
        if not any((root / "managed").iterdir()):
            return
        layer = root / ".etc"
        (layer / MANAGED.name).mkdir(parents=True)
        overlay = ["-t", "overlay", "overlay", "-o", f"lowerdir={layer}:/etc", "/etc"]
        subprocess.run(["mount", *overlay], check=True)
    subprocess.run(["mount", "--bind", str(root / "managed"), str(MANAGED)], check=True)


def command(case: Json) -> list[str]:
    model = ["--model", case["model"]] if "model" in case else []
    return [os.environ["CLAUDE_BIN"], *model, *case.get("args", [])]


def answer_questions(env: dict[str, str], **answers: object) -> Path:
    """Save that the user accepts the dummy key, and `answers`, unless the case says otherwise."""
    state = Path(env["HOME"], ".claude.json")
    saved = json.loads(state.read_text()) if state.exists() else {}
    key = {"customApiKeyResponses": {"approved": ["dummy"]}}
    state.write_text(json.dumps(key | answers | saved))
    return state


def type_on_a_terminal(case: Json, cwd: Path, env: dict[str, str], api: Api) -> None:
    """Start the client as a person would, with its questions answered, until it sends "hi"."""
    trust = {"hasTrustDialogAccepted": True, "enableAllProjectMcpServers": True}
    state = answer_questions(env, hasCompletedOnboarding=True, projects={str(cwd): trust})
    # A prompt on the command line is sent at once, before any server has connected.
    servers = json.dumps(case).count("{REPLAY}")
    keys = [b"hi", b"\r"] if servers else []
    listed = Path(tempfile.mkdtemp(dir=state.parent.parent))
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*command(case), *([] if keys else ["hi"])],
        cwd=cwd,
        env=env | {"TERM": "xterm", "REPLAY_LISTED": str(listed)},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    ) as client:
        screen, deadline = b"", time.monotonic() + 90
        last_event = time.monotonic()
        servers_due = last_event + case.get("wait_for_servers", 45)
        while not api.wanted():
            if select.select([ours], [], [], 0.05)[0]:
                screen += os.read(ours, 65536)
            # A server that the client turns down never lists its tools.
            if len(list(listed.iterdir())) < servers and time.monotonic() < servers_due:
                last_event = time.monotonic()
            is_due = time.monotonic() > last_event + PAUSE
            if keys and is_due and (len(keys) > 1 or b"hi" in screen):
                screen, last_event = b"", time.monotonic()
                os.write(ours, keys.pop(0))
            # Before it starts a subagent, it may ask. "No" comes first.
            if "agent" in case and is_due and b"cancel" in screen:
                os.write(ours, b"\x1b[B" if b"proceed?" in screen else b"")
                time.sleep(0.3)
                os.write(ours, b"\r")
                screen, last_event = b"", time.monotonic()
            if time.monotonic() > deadline or client.poll() is not None:
                client.kill()
                raise RuntimeError(f"the client sent nothing; it showed {screen[-1000:]!r}")
        client.kill()


def converse(case: Json, cwd: Path, env: dict[str, str], api: Api) -> Json:
    if "CLAUDE_CODE_ENTRYPOINT" in env:
        answer_questions(env)
    formats = ["--input-format", "stream-json", "--output-format", "stream-json"]
    with subprocess.Popen(
        [*command(case), "-p", "--verbose", *formats],
        cwd=cwd,
        env=env,
        text=True,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as client:

        def exchange(frame: Json, last: str) -> Json:
            assert client.stdin and client.stdout
            print(json.dumps(frame), file=client.stdin, flush=True)
            for line in client.stdout:
                answer: Json = json.loads(line)
                if answer.get("type") == last:
                    return answer
            raise RuntimeError("the client ended without an answer")

        exchange(PROMPT, "result")
        # A subagent in the background may still be at work.
        deadline = time.monotonic() + 20
        while "agent" in case and not api.wanted() and time.monotonic() < deadline:
            time.sleep(0.05)
        usage = None if case.get("request_only") else exchange(QUESTION, "control_response")
        client.kill()
        return {"usage": usage}


def slug(root: Path) -> str:
    """The folder as it stands in the names that the client gives to projects."""
    return re.sub("[^A-Za-z0-9]", "-", str(root))


def run(case: Json, root: Path) -> Json:
    lay_out(json.loads(json.dumps(case).replace("{SLUG}", slug(root))), root)
    mount_managed(root)
    api = (
        Delegator(root, case["agent"])
        if "agent" in case
        else Api(root, lambda _: case.get("count_tokens"))
    )
    cwd, env = root / case.get("cwd", "project"), api.client_environment() | environment(case, root)
    if "instead" in case:
        done = subprocess.run(case["instead"], cwd=cwd, env=env, capture_output=True, text=True)
        result = {"stdout": done.stdout, "stderr": done.stderr, "status": done.returncode}
    elif case.get("interactive"):
        type_on_a_terminal(case, cwd, env, api)
        result = {}
    else:
        result = converse(case, cwd, env, api)
    if "agent" in case:
        if not api.wanted():
            raise RuntimeError(f"the subagent {case['agent']} sent no second request")
        return {"subagent": api.wanted()}
    return result | {"requests": api.requests}


if __name__ == "__main__":
    given = json.load(sys.stdin)
    if "--inside" in sys.argv:
        text = json.dumps(run(given["case"], Path(given["root"])))
        text = text.replace(slug(Path(given["root"])), "{SLUG}")
        print(text.replace(given["root"], "{ROOT}").replace(str(MANAGED), "{ROOT}/managed"))
    else:
        print(json.dumps(observe(given)))
