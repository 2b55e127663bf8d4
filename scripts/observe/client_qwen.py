"""Qwen Code, speaking Chat Completions."""

import pathlib
import re

from client_driver import (
    API,
    INSTRUCTIVE,
    NO_REPOSITORY,
    SERVED,
    SERVER,
    Driver,
    OwnLoad,
    Sent,
    Start,
    declared,
    node,
    strings,
    switches,
    tool,
)
from sandbox import Json

BUILT_IN_AGENTS = {"general-purpose", "Explore", "statusline-setup", "review-agent"}
BUILT_IN_AGENTS |= {"claude-code", "codex"}
FILE = r"^--- (?:Context|Rule) from: ([^\n]*) ---\n(.*?)\n--- End of (?:Context|Rule) from: \1"


def start(modules: pathlib.Path, case: Json) -> Start:
    script = modules / "@qwen-code/qwen-code/cli.js"
    env = {
        "OPENAI_API_KEY": "dummy",
        "OPENAI_BASE_URL": f"{API}/v1",
        "OPENAI_MODEL": case["model"],
        "QWEN_CODE_NO_RELAUNCH": "true",
    }
    # With nobody to ask, the client leaves out each tool that needs approval. The mock calls none.
    mode = ["-i"] if case.get("interactive") else ["--approval-mode", "yolo", "-p"]
    return Start([*node(script), "--auth-type", "openai", *mode, "hi"], env)


def summarise(request: Json) -> Sent:
    text = "\n".join(strings(request["messages"]))
    tools = declared(request)
    roster = "".join(t["description"] for t in tools if t["name"] == "agent")
    agents = re.finditer(r"^- \*\*([^\n]*?)\*\*: .*$", roster.partition("\n\nWhen using")[0], re.M)
    servers = "".join(re.findall(r"as system directives\.(.*?)\n</system-reminder>", text, re.S))
    return Sent(
        tools=[
            *(
                tool(t["name"], t["description"], t["schema"] or {})
                for t in tools
                if "__" in t["name"]
            ),
            *re.findall(r'^- "mcp__.*$', text, re.M),
        ],
        instructions=re.split(r"\n\n### [^\n]*\n", servers)[1:],
        agents=[agent[0] for agent in agents if agent[1] not in BUILT_IN_AGENTS],
        skills=[
            skill
            for skill in re.findall(r"^<skill>.*?</skill>", text, re.M | re.S)
            if "<location>\nbundled" not in skill
        ],
        # The client writes the file about the language of its answers itself.
        memory=[
            body
            for path, body in re.findall(FILE, text, re.M | re.S)
            if not path.endswith("/.qwen/output-language.md")
        ],
    )


SETTINGS = "home/.qwen/settings.json"
SERVERS = {"mcpServers": {"a": SERVER}}
LOADED = {"mcpServers": {"a": SERVER | {"alwaysLoadTools": True}}}
UNTRUSTED = {
    SETTINGS: {"security": {"folderTrust": {"enabled": True}}},
    "home/.qwen/trustedFolders.json": {"{ROOT}/project": "DO_NOT_TRUST"},
}
# The prompt drops its lines and examples about any of these tools that it does not have.
DESCRIBED = ["agent", "edit", "glob", "grep_search", "monitor", "read_file", "write_file"]
DESCRIBED += ["run_shell_command"]

OWN_LOAD = OwnLoad(
    families=[["qwen3-coder-plus", "other"]],
    files={},
    facts={
        "no repository": NO_REPOSITORY,
        "deferred tools": {SETTINGS: SERVERS, "server.json": SERVED},
        "server instructions": {SETTINGS: LOADED, "server.json": INSTRUCTIVE},
        "untrusted and headless": UNTRUSTED,
        **{f"no {name}": {SETTINGS: {"tools": {"disabled": [name]}}} for name in DESCRIBED},
        **switches(
            SETTINGS, "tools.toolSearch.enabled=false", "memory.enableManagedAutoMemory=false"
        ),
    },
    rebuilt=r"^####? a\n|^[├└│ ]*[├└]───[^\n]*\n",
)

DRIVER = Driver("@qwen-code/qwen-code", r"SyntaxError", start, summarise, OWN_LOAD)
