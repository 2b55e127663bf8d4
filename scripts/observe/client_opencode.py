"""OpenCode, speaking the Messages API or the Responses API as its model needs."""

import json
import pathlib
import re

from client_driver import API, Driver, Sent, strings, tool
from sandbox import Json

BUILT_IN_AGENTS = {"explore", "general"}
BUILT_IN_TOOLS = {
    "apply_patch", "bash", "edit", "execute", "glob", "grep", "read", "skill",
    "task", "todowrite", "webfetch", "write",
}  # fmt: skip

ENV = {
    "ANTHROPIC_API_KEY": "dummy",
    "OPENAI_API_KEY": "dummy",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_CONFIG_CONTENT": json.dumps(
        {
            "provider": {
                name: {"options": {"baseURL": f"{API}/v1"}} for name in ("anthropic", "openai")
            }
        }
    ),
}


def command(modules: pathlib.Path, case: Json) -> list[str]:
    binary = min(modules.glob("opencode-linux-*/bin/opencode"))
    # A given title spares the request that would ask the model for one.
    return [str(binary), "run", "--title", "case", "--model", case["model"], "hi"]


def summarise(request: Json) -> Sent:
    text = max(strings([request.get(key) for key in ("system", "instructions", "input")]), key=len)
    task = "".join(t["description"] for t in request["tools"] if t["name"] == "task")
    agents = re.split(r"\n(?=- )", task.partition("Available agent types")[2])[1:]
    file_end = r"(?=\nInstructions from: |\n<mcp_instructions>|\nSkills provide|\Z)"
    return Sent(
        tools=[
            tool(t["name"], t["description"], t.get("input_schema", t.get("parameters")))
            for t in request["tools"]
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


DRIVER = Driver("opencode-ai", r"is invalid at|is not valid JSON", ENV, command, summarise)
