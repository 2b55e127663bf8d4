"""Gemini CLI."""

import pathlib
import re
import shutil

from client_driver import API, Driver, Sent, strings, tool
from sandbox import Json

BUILT_IN_AGENTS = {"codebase_investigator", "cli_help", "generalist"}

ENV = {
    "GEMINI_API_KEY": "dummy",
    "GEMINI_CLI_AUTH_OVERRIDE": "gemini-api-key",
    "GEMINI_CLI_NO_RELAUNCH": "true",
    "GOOGLE_GEMINI_BASE_URL": API,
}


def command(modules: pathlib.Path, case: Json) -> list[str]:
    script = modules / "@google/gemini-cli/bundle/gemini.js"
    # With nobody to ask, the client leaves out each tool that needs approval. The mock calls none.
    options = ["--approval-mode", "yolo", "--model", case.get("model", "gemini-3.1-pro-preview")]
    return [shutil.which("node") or "node", str(script), *options, "-p", "hi"]


def summarise(request: Json) -> Sent:
    text = "\n".join(strings([request["systemInstruction"], request["contents"]]))
    declared = [d for group in request["tools"] for d in group["functionDeclarations"]]
    agents = re.finditer(r"^  <subagent>\n    <name>(.*?)</name>.*?</subagent>", text, re.M | re.S)
    return Sent(
        tools=[
            tool(d["name"], d["description"], d["parametersJsonSchema"])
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


DRIVER = Driver(
    "@google/gemini-cli", r"fix the configuration|trusted directory", ENV, command, summarise
)
