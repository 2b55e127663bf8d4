"""OpenCode, speaking the Messages API or the Responses API as its model needs."""

import json
import pathlib
import re

from client_driver import (
    API,
    INSTRUCTIVE,
    RESOURCEFUL,
    Driver,
    OwnLoad,
    Sent,
    Start,
    declared,
    strings,
    tool,
)
from sandbox import Json

BUILT_IN_AGENTS = {"explore", "general"}
BUILT_IN_TOOLS = {
    "apply_patch", "bash", "edit", "execute", "glob", "grep", "read", "skill",
    "task", "todowrite", "webfetch", "write", "question",
    "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource",
}  # fmt: skip

ENV = {
    "ANTHROPIC_API_KEY": "dummy",
    "OPENAI_API_KEY": "dummy",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
}


def start(modules: pathlib.Path, case: Json) -> Start:
    binary = min(modules.glob("opencode-linux-*/bin/opencode"))
    # A given title spares the request that would ask the model for one.
    mode = ["--prompt"] if case.get("interactive") else ["run", "--title", "case"]
    name, _, model = case["model"].partition("/")
    provider: Json = {"options": {"baseURL": f"{API}/v1"}}
    if name == "mock":
        provider |= {"npm": "@ai-sdk/openai-compatible", "models": {model: {}}}
    env = ENV | {"OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {name: provider}})}
    return Start([str(binary), *mode, "hi", "--model", case["model"]], env)


def summarise(request: Json) -> Sent:
    keys = ("system", "instructions", "input", "messages")
    text = max(strings([request.get(key) for key in keys]), key=len)
    task = "".join(t["description"] for t in declared(request) if t["name"] == "task")
    agents = re.split(r"\n(?=- )", task.partition("Available agent types")[2])[1:]
    file_end = r"(?=\nInstructions from: |\n<mcp_instructions>|\nSkills provide|\Z)"
    return Sent(
        tools=[
            tool(t["name"], t["description"], t["schema"])
            for t in declared(request)
            if t["name"] not in BUILT_IN_TOOLS
        ],
        instructions=re.findall(r"^  <server name=.*?</server>", text, re.M | re.S),
        agents=[agent for agent in agents if agent[2:].partition(":")[0] not in BUILT_IN_AGENTS],
        skills=[
            s
            for s in re.findall(r"^  <skill>.*?</skill>", text, re.M | re.S)
            if "<location>{ROOT}" in s
        ],
        memory=re.findall(rf"^Instructions from: [^\n]*\n(.*?){file_end}", text, re.M | re.S),
    )


SETTINGS = "home/.config/opencode/opencode.json"
SERVER = {"mcp": {"a": {"type": "local", "command": ["python3", "{REPLAY}", "{ROOT}/server.json"]}}}

# The client picks its prompt by words in the model's id.
OWN_LOAD = OwnLoad(
    families=[[
        "anthropic/claude-sonnet-4-5", "openai/gpt-5.4", "openai/gpt-5.3-codex", "openai/gpt-4.1",
        "openai/gpt-6-sol", "mock/gemini-3-pro", "mock/kimi-k2", "other",
    ]],
    other_model="mock/my-model",
    files={},
    facts={
        "resources": {SETTINGS: SERVER, "server.json": RESOURCEFUL},
        "server instructions": {SETTINGS: SERVER, "server.json": INSTRUCTIVE},
        "no skill tool": {SETTINGS: {"permission": {"skill": "deny"}}},
    },
)  # fmt: skip

DRIVER = Driver("opencode-ai", r"is invalid at|is not valid JSON", start, summarise, OWN_LOAD)
