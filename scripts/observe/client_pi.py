"""Pi, speaking the Messages API or the Responses API as its model needs."""

import pathlib
import re

from client_driver import (
    API,
    PAGE,
    RESOURCEFUL,
    SERVED,
    SERVER,
    Driver,
    Fact,
    OwnLoad,
    Sent,
    Start,
    declared,
    node,
    strings,
    tool,
)
from sandbox import Json

# Pi waits only for servers whose tools it loads. This extension gives the others time too.
WAIT = 'export default (pi) => pi.on("input", () => new Promise((go) => setTimeout(go, 4000)));'


def start(modules: pathlib.Path, case: Json) -> Start:
    script = modules / "@earendil-works/pi-coding-agent/dist/bundle/cli.js"
    providers = {
        "anthropic": {"baseUrl": API, "apiKey": "dummy"},
        "openai": {"baseUrl": f"{API}/v1", "apiKey": "dummy"},
    }
    folder = case.get("env", {}).get("PI_CODING_AGENT_DIR", "home/.pi/agent")
    files: Json = {f"{folder.removeprefix('{ROOT}/')}/models.json": {"providers": providers}}
    if any(name.endswith("mcp.json") for name in case.get("files", {})):
        files[f"{folder.removeprefix('{ROOT}/')}/extensions/wait.js"] = WAIT
    mode = [] if case.get("interactive") else ["-p"]
    model = ["--model", case["model"]] if "model" in case else []
    return Start([*node(script), *model, *mode, "hi"], {"PI_OFFLINE": "1"}, files)


def summarise(request: Json) -> Sent:
    text = max(strings([request.get(key) for key in ("system", "instructions", "input")]), key=len)
    added = r"^<(?:project_instructions[^\n]*|addendum)>\n(.*?)\n</(?:project_instr|addendum)"
    replaced = [] if "\n<docs>\n" in text else [re.split(r"\n\n<[a-z_]+>\n", text)[0]]
    return Sent(
        tools=[
            tool(t["name"], t["description"], t["schema"])
            for t in declared(request)
            if t["name"].startswith("mcp__")
        ],
        instructions=re.findall(r"^- mcp__.*$", text, re.M),
        skills=re.findall(r"^  <skill>.*?</skill>", text, re.M | re.S),
        memory=replaced + re.findall(added, text, re.M | re.S),
    )


def serving(
    served: Json,
    exposure: str,
) -> Fact:
    servers = {"mcpServers": {"a": SERVER | {"exposure": exposure}}}
    return {"home/.pi/agent/mcp.json": servers, "server.json": served}


def selecting(change: str) -> Fact:
    return {"home/.pi/agent/settings.json": {"defaultTools": [change]}}


OWN_LOAD = OwnLoad(
    families=[["anthropic/claude-sonnet-4-5", "openai/gpt-5.4"]],
    files={},
    facts={
        **{f"no {name}": selecting(f"-{name}") for name in ("read", "bash", "edit", "write")},
        "codemode": serving(SERVED, "codemode"),
        "tool_search": serving(SERVED, "deferred"),
        "resources": serving(RESOURCEFUL, "direct"),
        "skills": {"home/.pi/agent/skills/mine/SKILL.md": PAGE},
        "instruction files": {"project/AGENTS.md": "My text."},
        "own prompt": {"home/.pi/agent/SYSTEM.md": "My text."},
        **{name: selecting(f"+{name}") for name in ("grep", "find", "ls")},
    },
    rebuilt=r"^</?project_instructions[^\n]*\n|^My text\.",
)

DRIVER = Driver("@earendil-works/pi-coding-agent", r"Failed to read", start, summarise, OWN_LOAD)
