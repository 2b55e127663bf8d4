"""A stdio MCP server that serves one saved list: replay_server.py FILE.

FILE holds {"tools": [...], "instructions": "..."}. As for the tests' mock server, it may also hold
`capabilities`, and `pages`: the answers to the list requests in turn. The last is repeated.
It may have `results` (the text or blocks that each tool gives), `delay` (seconds before it starts)
and `then` (the tools that it announces with list_changed after its first call).
If the variable REPLAY_LISTED names a folder, a file appears there once the tools were listed.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any


def answer(message: dict[str, Any], served: dict[str, Any]) -> dict[str, Any]:
    method = message["method"]
    if method == "tools/call":
        given = served.get("results", {}).get(message["params"]["name"], "done")
        content = [{"type": "text", "text": given}] if isinstance(given, str) else given
        return {"result": {"content": content}}
    if method == "tools/list":
        pages = served.get("pages") or [{"tools": served["tools"]}]
        return {"result": pages.pop(0) if len(pages) > 1 else pages[0]}
    if method == "resources/list" and "resources" in served.get("capabilities", {}):
        return {"result": {"resources": served.get("resources", [])}}
    if method != "initialize":
        return {"error": {"code": -32601, "message": "Method not found"}}
    greeting = {
        "protocolVersion": "2025-06-18",
        "capabilities": served.get("capabilities", {"tools": {"listChanged": "then" in served}}),
        "serverInfo": {"name": "replay", "version": "1"},
    }
    if served.get("instructions"):
        greeting["instructions"] = served["instructions"]
    return {"result": greeting}


def send(message: dict[str, Any]) -> None:
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


def main() -> None:
    served = json.loads(Path(sys.argv[1]).read_bytes())
    time.sleep(served.get("delay", 0))
    for message in map(json.loads, sys.stdin):
        if "id" not in message or "method" not in message:
            continue
        send({"id": message["id"]} | answer(message, served))
        if message["method"] == "tools/list" and "REPLAY_LISTED" in os.environ:
            Path(os.environ["REPLAY_LISTED"], str(os.getpid())).touch()
        if message["method"] == "tools/call" and "then" in served:
            served["tools"] = served.pop("then")
            send({"method": "notifications/tools/list_changed"})


if __name__ == "__main__":
    main()
