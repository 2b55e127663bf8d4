"""Gemini CLI."""

import pathlib
import re

from client_driver import (
    API,
    INSTRUCTIVE,
    NO_REPOSITORY,
    RESOURCEFUL,
    SERVER,
    Driver,
    OwnLoad,
    Sent,
    Start,
    node,
    strings,
    switches,
    tool,
)
from sandbox import Json

BUILT_IN_AGENTS = {"codebase_investigator", "cli_help", "generalist"}

ENV = {
    "GEMINI_API_KEY": "dummy",
    "GEMINI_CLI_AUTH_OVERRIDE": "gemini-api-key",
    "GEMINI_CLI_NO_RELAUNCH": "true",
    "GOOGLE_GEMINI_BASE_URL": API,
}


def start(modules: pathlib.Path, case: Json) -> Start:
    script = modules / "@google/gemini-cli/bundle/gemini.js"
    # With nobody to ask, the client leaves out each tool that needs approval. The mock calls none.
    mode = ["-i"] if case.get("interactive") else ["--approval-mode", "yolo", "-p"]
    model = case.get("model", "gemini-3.1-pro-preview")
    return Start([*node(script), "--model", model, *mode, "hi"], ENV)


def users_schema(schema: Json) -> Json:
    """The client adds a parameter to every tool. Its description is the client's own text."""
    added = {"wait_for_previous": {"type": "boolean", "description": ""}}
    return schema | {"properties": schema["properties"] | added}


def summarise(request: Json) -> Sent:
    text = "\n".join(strings([request["systemInstruction"], request["contents"]]))
    declared = [d for group in request["tools"] for d in group["functionDeclarations"]]
    agents = re.finditer(r"^  <subagent>\n    <name>(.*?)</name>.*?</subagent>", text, re.M | re.S)
    return Sent(
        tools=[
            tool(d["name"], d["description"], users_schema(d["parametersJsonSchema"]))
            for d in declared
            if d["name"].startswith("mcp_")
        ],
        instructions=re.findall(
            r"start of server instructions\]---\n(.*?)\n---\[end of server", text, re.S
        ),
        agents=[agent[0] for agent in agents if agent[1] not in BUILT_IN_AGENTS],
        skills=[
            s
            for s in re.findall(r"^  <skill>.*?</skill>", text, re.M | re.S)
            if "<location>{ROOT}" in s
        ],
        memory=re.findall(
            r"^--- Context from: [^\n]*\n(.*?)\n--- End of Context from", text, re.M | re.S
        ),
    )


SETTINGS = "home/.gemini/settings.json"

OWN_LOAD = OwnLoad(
    families=[["gemini-3.1-pro-preview", "gemini-3-flash-preview", "other"], ["gemini-2.5-pro"]],
    files={"home/.gemini/trustedFolders.json": {"{ROOT}/project": "TRUST_FOLDER"}},
    facts={
        "no repository": NO_REPOSITORY,
        "resources": {SETTINGS: {"mcpServers": {"a": SERVER}}, "server.json": RESOURCEFUL},
        "user's instructions": {"home/.gemini/GEMINI.md": "My text."},
        "project's instructions": {"project/GEMINI.md": "My text."},
        "server instructions": {
            SETTINGS: {"mcpServers": {"a": SERVER}},
            "server.json": INSTRUCTIVE,
        },
        **switches(
            SETTINGS,
            "skills.enabled=false",
            "experimental.enableAgents=false",
            "general.plan.enabled=false",
            "general.topicUpdateNarration=false",
            "context.includeDirectoryTree=false",
        ),
    },
    rebuilt=r"^--- (End of )?Context from: [^\n]*\n?|^[├└│ ]*[├└]───[^\n]*\n"
    r"|^[^\n]* provided by the tool server .*?end of server instructions\]---",
)

DRIVER = Driver(
    "@google/gemini-cli", r"fix the configuration|trusted directory", start, summarise, OWN_LOAD
)
