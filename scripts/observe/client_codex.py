"""Codex CLI, which speaks the Responses API."""

import json
import pathlib
import re

from client_driver import API, Driver, Sent, strings, tool
from sandbox import Json

BUILT_IN_ROLES = {"default", "explorer", "worker"}


def command(modules: pathlib.Path, case: Json) -> list[str]:
    binary = next(modules.glob("@openai/codex-linux-*/vendor/*/bin/codex"))
    # Without the second setting, a server that takes over a second misses the first request.
    settings = ["-c", f'openai_base_url="{API}/v1"', "-c", "mcp_optional_startup_grace_ms=0"]
    model = ["--model", case["model"]] if "model" in case else []
    return [str(binary), "exec", "--skip-git-repo-check", *settings, *model, "hi"]


def skills(text: str) -> list[str]:
    built_in = re.findall(r"^- `(r\d+)` = `.*/\.system`$", text, re.M)
    entries = re.findall(r"^- .*\(file: .*\)$", text, re.M)
    return [
        e
        for e in entries
        if "/.system/" not in e and not any(f"(file: {r}/" in e for r in built_in)
    ]


def summarise(request: Json) -> Sent:
    sent = Sent()
    tools = request.get("tools", []) + [
        t for item in request["input"] for t in item.get("tools", [])
    ]
    for space in tools:
        if space.get("name", "").startswith("mcp__"):
            heading = {"name": space["name"], "description": space["description"]}
            sent.instructions.append(json.dumps(heading, ensure_ascii=False, separators=(",", ":")))
            sent.tools += [
                tool(t["name"], t["description"], t["parameters"]) for t in space["tools"]
            ]
    for text in strings(tools):
        roles = re.finditer(
            r"^(\S+): \{\n.*?\n\}", text.partition("Available roles:\n")[2], re.M | re.S
        )
        sent.agents += [role[0] for role in roles if role[1] not in BUILT_IN_ROLES]

    memory = []
    for item in request["input"]:
        kinds = item.get("internal_chat_message_metadata_passthrough", {}).get(
            "content_item_kinds", []
        )
        for index, part in enumerate(item.get("content", [])):
            text = part["text"]
            if text.startswith("<tools>"):
                sent.instructions += re.findall(r"^- mcp__.*$", text, re.M)
            elif text.startswith("<skills_instructions>"):
                sent.skills += skills(text)
            elif found := re.match(
                r"# AGENTS.md[^\n]*\n\n<INSTRUCTIONS>\n(.*)\n</INSTRUCTIONS>", text, re.S
            ):
                memory.append(found[1].replace("--- project-doc ---\n\n", ""))
            elif "".join(kinds[index : index + 1]).endswith("developer_instructions"):
                memory.append(text)
    # Nothing but a blank line parts one file from the next, so they are kept as one text.
    sent.memory = ["\n\n".join(memory)] if memory else []
    return sent


DRIVER = Driver(
    "@openai/codex",
    r"Error loading config|read config file",
    {"CODEX_API_KEY": "dummy"},
    command,
    summarise,
)
