"""A server on the Python SDK, whose event streams end lines in CRLF: TRANSPORT PORT."""

import importlib
import sys


def weigh(crate: str) -> str:
    """Weighs a crate."""
    return crate


# By name, since the SDK is installed only where this runs and not where it is type-checked.
server = importlib.import_module("mcp.server.mcpserver").MCPServer("python")
server.add_tool(weigh)
server.run(sys.argv[1], host="127.0.0.1", port=int(sys.argv[2]))
