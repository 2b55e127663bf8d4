"""Run one client on one made-up case, and keep the first request of its main conversation.

A case has `files`, `links`, `encodings`, `env`, `cwd` and `model`, as for Claude Code. With
`interactive` the client gets a terminal; otherwise it runs as a script would run it.
"""

import contextlib
import fcntl
import http.server
import json
import os
import pty
import re
import select
import struct
import subprocess
import sys
import tempfile
import termios
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

from client_driver import API, Start
from client_list import DRIVERS
from sandbox import Json, environment, in_namespace, lay_out

MANAGED = ["/etc/codex", "/etc/gemini-cli", "/etc/opencode", "/etc/qwen-code"]
MANAGED += ["/etc/github-copilot", "/etc/claude-code"]
PATIENCE_SECONDS = 240
# What clients ask of a terminal before they draw, and a plain terminal's answers.
TERMINAL_ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}
# Codex CLI offers a newer model in place of an older one. The second choice keeps the older.
OFFER, REFUSAL = b"Try new model", b"\x1b[B\r"


def observe(client: str, modules: Path, case: Json) -> Json:
    """Give the `request`, or else the client's `output`, with {ROOT} for the scratch folder."""
    job = {"client": client, "modules": str(modules), "case": case}
    return in_namespace(Path(__file__), job, timeout=PATIENCE_SECONDS + 60)


def hide_managed() -> None:
    """Cover this machine's managed settings, with mounts that only the namespace sees."""
    for folder in MANAGED:
        if Path(folder).exists():
            subprocess.run(["mount", "-t", "tmpfs", "tmpfs", folder], check=True)


def serve(bodies: list[str]) -> None:
    """Start a mock API that refuses each request, and keeps those that offer the model tools."""

    class Mock(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            # This status makes Codex CLI give up WebSockets at once.
            self.send_error(http.HTTPStatus.UPGRADE_REQUIRED)

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"])).decode()
            # A request for a title, or for the choice of a model, has no tools. One that works
            # in the background, as on Codex CLI's memories, lacks the prompt.
            if '"tools":[{' in body and re.search(r"(\b|\\n)hi\b", body):
                bodies.append(body)
            self.send_error(http.HTTPStatus.BAD_REQUEST)

    server = http.server.ThreadingHTTPServer(("127.0.0.1", urlsplit(API).port or 80), Mock)
    threading.Thread(target=server.serve_forever, daemon=True).start()


def watch(client: subprocess.Popen[bytes], terminal: int, bodies: list[str]) -> str:
    """Play the terminal until a request arrives or the client ends, and give what it printed."""
    output, deadline = b"", time.monotonic() + PATIENCE_SECONDS
    while not bodies and time.monotonic() < deadline:
        if select.select([terminal], [], [], 0.05)[0]:
            chunk = os.read(terminal, 1 << 16)
            output += chunk
            for question, answer in TERMINAL_ANSWERS.items():
                os.write(terminal, answer * chunk.count(question))
        elif client.poll() is not None:
            break
        elif OFFER in output:
            # Keys that come before the menu is ready are thrown away.
            time.sleep(2)
            os.write(terminal, REFUSAL)
            output = output.replace(OFFER, b"")
    return output.decode(errors="replace")


def run(client: str, modules: str, case: Json) -> Json:
    """This is called inside the namespace, whose end also ends the client and its servers."""
    driver = DRIVERS[client]
    bodies: list[str] = []
    hide_managed()
    serve(bodies)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        root = Path(folder).resolve()
        start: Start = driver.start(Path(modules), case)
        lay_out(case | {"files": start.files | case.get("files", {})}, root)
        (root / "tmp").mkdir()
        terminal, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
        env = environment({"env": start.env | case.get("env", {}) | {"TMPDIR": "{ROOT}/tmp"}}, root)
        if case.get("interactive"):
            command, stdin = ["setsid", "--ctty", "--wait", *start.command], theirs
            env["TERM"] = "xterm-256color"
        else:
            command, stdin = start.command, subprocess.DEVNULL
        cwd = root / case.get("cwd", "project")
        process = subprocess.Popen(
            command, cwd=cwd, env=env, stdin=stdin, stdout=theirs, stderr=theirs
        )
        output = watch(process, terminal, bodies)
        with contextlib.suppress(ProcessLookupError):
            process.kill()
    if not bodies:
        return {"output": output}
    return {"request": json.loads(bodies[0].replace(str(root), "{ROOT}"))}


if __name__ == "__main__":
    json.dump(run(**json.load(sys.stdin)), sys.stdout)
