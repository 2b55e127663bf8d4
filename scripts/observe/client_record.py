"""Record what a pinned Codex CLI, Gemini CLI or OpenCode sends for each case in its file."""

import argparse
import dataclasses
import http.server
import json
import re
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlsplit

import client_codex
import client_gemini
import client_opencode
import recordings
from client_driver import API
from sandbox import Json, environment, in_namespace, lay_out

DRIVERS = {
    "codex": client_codex.DRIVER,
    "gemini": client_gemini.DRIVER,
    "opencode": client_opencode.DRIVER,
}
MANAGED = ["/etc/codex", "/etc/gemini-cli", "/etc/opencode"]


def hide_managed() -> None:
    """Cover this machine's managed settings, with mounts that only the namespace sees."""
    for folder in MANAGED:
        if Path(folder).exists():
            subprocess.run(["mount", "-t", "tmpfs", "tmpfs", folder], check=True)


def serve(bodies: list[str]) -> None:
    """Start a mock API that keeps each request and refuses it, which ends the client's run."""

    class Mock(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            # This status makes Codex CLI give up WebSockets at once.
            self.send_error(http.HTTPStatus.UPGRADE_REQUIRED)

        def do_POST(self) -> None:
            bodies.append(self.rfile.read(int(self.headers["content-length"])).decode())
            self.send_error(http.HTTPStatus.BAD_REQUEST)

    server = http.server.ThreadingHTTPServer(("127.0.0.1", urlsplit(API).port or 80), Mock)
    threading.Thread(target=server.serve_forever, daemon=True).start()


def observe(client: str, modules: str, case: Json) -> Json:
    """Run one case. This is called inside the namespace."""
    driver = DRIVERS[client]
    bodies: list[str] = []
    hide_managed()
    serve(bodies)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        root = Path(folder).resolve()
        lay_out(case, root)
        (root / "tmp").mkdir()
        done = subprocess.run(
            driver.command(Path(modules), case),
            cwd=root / case.get("cwd", "project"),
            env=driver.env | environment(case, root) | {"TMPDIR": str(root / "tmp")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    if bodies:
        request = json.loads(bodies[0].replace(str(root), "{ROOT}"))
        return dataclasses.asdict(driver.summarise(request))
    complaint = done.stderr.decode(errors="replace")
    if not re.search(driver.refusal, complaint):
        raise RuntimeError(f"{case['name']}: the client sent no request: {complaint[-1500:]}")
    return {"refused": True}


def main() -> int:
    parser = argparse.ArgumentParser(prog="record-clients", description=__doc__)
    parser.add_argument("client", choices=DRIVERS)
    parser.add_argument("modules", type=Path, help="the node_modules folder that holds it")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the cases so named")
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 on a change")
    options = parser.parse_args()
    modules = options.modules.resolve()
    manifest = modules / DRIVERS[options.client].package / "package.json"
    if not manifest.is_file():
        parser.error(f"{manifest} is missing; install the client there with npm")
    version = json.loads(manifest.read_bytes())["version"]
    file = recordings.FOLDER / f"{options.client}.ndjson"
    cases = recordings.load(file)
    chosen = [case for case in cases if re.search(options.only, case["name"])]
    if not chosen:
        parser.error("--only matches no case")

    def run(case: Json) -> Json:
        job = {"client": options.client, "modules": str(modules), "case": case}
        return in_namespace(Path(__file__), job)

    changed = recordings.record(chosen, version, run, jobs=1)
    if options.check:
        return 1 if changed else 0
    recordings.save(file, cases)
    return 0


if __name__ == "__main__":
    if sys.argv[1:] == ["--inside"]:
        json.dump(observe(**json.load(sys.stdin)), sys.stdout)
    else:
        sys.exit(main())
