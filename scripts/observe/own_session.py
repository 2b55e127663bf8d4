"""Run one session of the Claude Code at CLAUDE_BIN in a folder that stays, with its transcript.

The mock also plays the connectors of a claude.ai account: a case's `connectors` gives each name
the `tools` and `instructions` that it serves.
"""

import json
import subprocess
import sys
from pathlib import Path

import claude_session
from claude_mock import Api, Handler
from claude_summary import is_main
from sandbox import Json, environment, in_namespace, lay_out


def session(case: Json, root: Path) -> Json:
    """The last request of the session's main conversation."""
    return in_namespace(Path(__file__), {"case": case, "root": str(root)})


def serve_connectors(connectors: dict[str, Json]) -> None:
    get, post = Handler.do_GET, Handler.do_POST
    ids = {f"mcpsrv_{number}": name for number, name in enumerate(connectors)}

    def list_them(handler: Handler) -> None:
        if not handler.path.startswith("/v1/mcp_servers"):
            return get(handler)
        data = [
            {"type": "mcp_server", "id": id, "display_name": name, "url": f"https://{id}.invalid"}
            for id, name in ids.items()
        ]
        return handler.send(200, json.dumps({"data": data, "has_more": False}))

    def answer(handler: Handler) -> None:
        if not handler.path.startswith("/v1/mcp/"):
            return post(handler)
        served = connectors[ids[handler.path.rpartition("/")[2]]]
        call = json.loads(handler.rfile.read(int(handler.headers["content-length"])))
        greeting = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
        greeting |= {"serverInfo": {"name": "mock", "version": "1"}}
        result = {"initialize": greeting | served, "tools/list": served}.get(call["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
        if "id" not in call:
            return handler.send(202, "")
        return handler.send(200, json.dumps({"jsonrpc": "2.0", "id": call["id"]} | reply))

    for name, method in {"do_GET": list_them, "do_POST": answer}.items():
        setattr(Handler, name, method)


class Patient(Api):
    """Lets the client run until it has written an answer to a new transcript."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.folder = root / "home/.claude/projects"
        self.earlier = set(self.folder.glob("*/*.jsonl"))

    def wanted(self) -> Json | None:
        new = set(self.folder.glob("*/*.jsonl")) - self.earlier
        is_written = any(b'"type":"assistant"' in path.read_bytes() for path in new)
        return super().wanted() if is_written else None


def run(case: Json, root: Path) -> Json:
    lay_out(case, root)
    claude_session.mount_managed(root)
    serve_connectors(case.get("connectors", {}))
    api = Patient(root)
    cwd, env = root / case.get("cwd", "project"), api.client_environment() | environment(case, root)
    if case.get("interactive"):
        claude_session.type_on_a_terminal(case, cwd, env, api)
    else:
        command = [*claude_session.command(case), "-p", "hi"]
        subprocess.run(command, cwd=cwd, env=env, input=b"", capture_output=True, check=True)
    body: Json = [it["body"] for it in api.requests if is_main(it["body"])][-1]
    return body


if __name__ == "__main__":
    given = json.load(sys.stdin)
    print(json.dumps(run(given["case"], Path(given["root"]))))
