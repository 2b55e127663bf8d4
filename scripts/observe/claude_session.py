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
from collections.abc import Callable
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


class Client:
    """One run of the client: on a terminal with its questions answered, or with -p and frames of
    JSON. `screen` has what it has printed since it was last given something."""

    def __init__(self, case: Json, cwd: Path, env: dict[str, str], *args: str) -> None:
        self.screen = b""
        if case.get("interactive"):
            trust = {"hasTrustDialogAccepted": True, "enableAllProjectMcpServers": True}
            answer_questions(env, hasCompletedOnboarding=True, projects={str(cwd): trust})
            env = env | {"TERM": "xterm"}
            (self.keys, stdin) = (self.output, stdout) = pty.openpty()
        else:
            if "CLAUDE_CODE_ENTRYPOINT" in env:
                answer_questions(env)
            args += ("-p", "--verbose", "--input-format=stream-json", "--output-format=stream-json")
            (stdin, self.keys), (self.output, stdout) = os.pipe(), os.pipe()
        self.process = subprocess.Popen(
            [*command(case), *args],
            cwd=cwd,
            env=env,
            stdin=stdin,
            stdout=stdout,
            stderr=stdout,
            start_new_session=True,
        )

    def read(self) -> bool:
        """Take in what it prints within a moment. False if it has ended and printed no more."""
        is_running = self.process.poll() is None
        if not select.select([self.output], [], [], 0.05)[0]:
            return is_running
        self.screen += os.read(self.output, 1 << 16)
        return True

    def until(self, is_done: Callable[[], object], patience: float = 150) -> None:
        deadline = time.monotonic() + patience
        while not is_done():
            if not self.read() or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError(f"the client ended or hung; it showed {self.screen[-1000:]!r}")

    def type(self, keys: str) -> None:
        self.screen = b""
        os.write(self.keys, keys.encode())

    def exchange(self, frame: Json, last: str) -> Json:
        """Send a frame, and give the first that comes back with the type `last`."""

        def answers() -> list[Json]:
            lines = self.screen.split(b"\n")[:-1]
            frames = (json.loads(it) for it in lines if it.startswith(b"{") and last.encode() in it)
            return [it for it in frames if it.get("type") == last]

        self.type(json.dumps(frame) + "\n")
        self.until(answers)
        return answers()[0]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


def type_on_a_terminal(case: Json, cwd: Path, env: dict[str, str], api: Api) -> None:
    """Start the client as a person would, and run it until it has sent the wanted request."""
    # A prompt on the command line is sent at once, before any server has connected.
    servers = json.dumps(case).count("{REPLAY}")
    keys = ["hi", "\r"] if servers else []
    listed = Path(tempfile.mkdtemp(dir=Path(env["HOME"]).parent))
    client = Client(case, cwd, env | {"REPLAY_LISTED": str(listed)}, *([] if keys else ["hi"]))
    last_event = time.monotonic()
    servers_due = last_event + case.get("wait_for_servers", 45)

    def act() -> Json | None:
        nonlocal last_event
        # A server that the client turns down never lists its tools.
        if len(list(listed.iterdir())) < servers and time.monotonic() < servers_due:
            last_event = time.monotonic()
        is_due = time.monotonic() > last_event + PAUSE
        if keys and is_due and (len(keys) > 1 or b"hi" in client.screen):
            client.type(keys.pop(0))
            last_event = time.monotonic()
        # Before it starts a subagent, it may ask. "No" comes first.
        if "agent" in case and is_due and b"cancel" in client.screen:
            client.type("\x1b[B" if b"proceed?" in client.screen else "")
            time.sleep(0.3)
            client.type("\r")
            last_event = time.monotonic()
        return api.wanted()

    client.until(act, patience=90)
    client.kill()


def converse(case: Json, cwd: Path, env: dict[str, str], api: Api) -> Json:
    client = Client(case | {"interactive": False}, cwd, env)
    client.exchange(PROMPT, "result")
    if "agent" in case:
        # A subagent in the background may still be at work.
        client.until(api.wanted, patience=20)
    usage = None if case.get("request_only") else client.exchange(QUESTION, "control_response")
    client.kill()
    return {"usage": usage}


def slug(root: Path) -> str:
    """The folder as it stands in the names that the client gives to projects."""
    return re.sub("[^A-Za-z0-9]", "-", str(root))


def run(case: Json, root: Path) -> Json:
    lay_out(json.loads(json.dumps(case).replace("{SLUG}", slug(root))), root)
    mount_managed(root)
    api = Delegator(root, case["agent"]) if "agent" in case else Api(root, case.get("count_tokens"))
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
