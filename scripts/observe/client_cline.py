"""Cline's command-line program, speaking Chat Completions."""

import pathlib
import re

from client_driver import API, PAGE, Driver, OwnLoad, Sent, Start, declared, tool
from sandbox import Json


def start(modules: pathlib.Path, case: Json) -> Start:
    binary = min(modules.glob("@cline/cli-linux-*/bin/cline"))
    provider = "openai-compatible"
    settings = {"provider": provider, "apiKey": "dummy", "baseUrl": f"{API}/v1"}
    saved = {"settings": settings, "updatedAt": "2026-01-01T00:00:00Z", "tokenSource": "manual"}
    providers = {"version": 1, "lastUsedProvider": provider, "providers": {provider: saved}}
    env = {"CLINE_PROVIDER_SETTINGS_PATH": "{ROOT}/providers.json"}
    mode = ["--tui"] if case.get("interactive") else []
    # It takes a prompt of one word for a command.
    command = [str(binary), "--model", case["model"], *mode, "hi there"]
    return Start(command, env, {"providers.json": providers})


def summarise(request: Json) -> Sent:
    def whole(t: Json) -> Json:
        return tool(t["name"], t["description"], t["schema"])

    tools = declared(request)
    rules = request["messages"][0]["content"].partition("\n# Rules\n")[2]
    skills = "".join(t["description"] for t in tools if t["name"] == "skills")
    names = skills.partition("Available skills: ")[2].removesuffix(".")
    return Sent(
        tools=[whole(t) for t in tools if "__" in t["name"]],
        agents=[whole(t) for t in tools if t["name"].startswith("subagent_")],
        skills=names.split(", ") if names else [],
        memory=re.split(r"\n\n## [^\n]*\n", f"\n\n{rules}")[1:],
    )


OWN_LOAD = OwnLoad(
    families=[["claude-sonnet-4-5", "gpt-5.4", "other"]],
    files={},
    facts={"skills": {"home/.cline/skills/mine/SKILL.md": PAGE}},
)

DRIVER = Driver("cline", r"Invalid MCP settings", start, summarise, OWN_LOAD)
