"""Codex CLI, which speaks the Responses API."""

import base64
import json
import pathlib
import re

from client_driver import API, SERVED, Driver, OwnLoad, Sent, Start, strings, switches, tool
from sandbox import Json

BUILT_IN_ROLES = {"default", "explorer", "worker"}
# On a terminal the client is a server to itself.
TERMINAL_TOOLS = "mcp__codex_tui"
SIGN_IN = "home/.codex/auth.json"


def start(modules: pathlib.Path, case: Json) -> Start:
    binary = next(modules.glob("@openai/codex-linux-*/vendor/*/bin/codex"))
    # Without the second setting, a server that takes over a second misses the first request.
    settings = ["-c", f'openai_base_url="{API}/v1"', "-c", "mcp_optional_startup_grace_ms=0"]
    # Signed in, it would compress its request.
    settings += ["-c", "features.enable_request_compression=false"]
    model = ["--model", case["model"]] if "model" in case else []
    mode = [] if case.get("interactive") else ["exec", "--skip-git-repo-check"]
    command = [str(binary), *mode, *settings, *model, "hi"]
    if SIGN_IN in case.get("files", {}):
        return Start(command)
    # On a terminal it asks for a sign-in, unless one is saved.
    key = {SIGN_IN: {"OPENAI_API_KEY": "dummy"}} if not mode else {}
    return Start(command, {"CODEX_API_KEY": "dummy"}, key)


def account() -> Json:
    """A made-up ChatGPT account. The client reads its tokens, and checks no signature."""
    plan = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "dummy", "chatgpt_user_id": "dummy"}
    claims = {"email": "user@example.com", "exp": 1 << 32, "https://api.openai.com/auth": plan}
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims, "dummy"))
    token = ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
    tokens = {"id_token": token, "access_token": token, "refresh_token": "dummy"}
    return {"tokens": tokens | {"account_id": "dummy"}, "last_refresh": "2099-01-01T00:00:00Z"}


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
        if space.get("name", "").startswith("mcp__") and space["name"] != TERMINAL_TOOLS:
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
                sent.instructions += re.findall(rf"^- (?!{TERMINAL_TOOLS})mcp__.*$", text, re.M)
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


CONFIG = "home/.codex/config.toml"
TRUSTED = '[projects."{ROOT}/project"]\ntrust_level = "trusted"\n'
MEMORIES = "home/.codex/memories/memory_summary.md"
SERVER = '[mcp_servers.a]\ncommand = "python3"\nargs = ["{REPLAY}", "{ROOT}/server.json"]\n'
ROLE = 'name = "mine"\ndescription = "Mine."\ndeveloper_instructions = "My text."\n'

OWN_LOAD = OwnLoad(
    families=[
        ["gpt-6.3-astra", "gpt-6.2-astra", "gpt-6.2-sol"],
        ["gpt-6.1-sol", "gpt-6.1-terra", "gpt-6-astra", "gpt-6-sol", "gpt-6-luna"],
        ["gpt-5.6-sol", "gpt-5.6-terra"],
        ["gpt-5.6-luna"],
        ["gpt-daybreak-blue-latest", "gpt-daybreak-red-latest"],
        ["gpt-5.5"],
        ["other"],
    ],
    files={CONFIG: TRUSTED},
    facts={
        "servers": {CONFIG: SERVER, "server.json": SERVED},
        **switches(
            CONFIG,
            "agents.enabled=false",
            "features.goals=false",
            "features.multi_agent=false",
            "skills.bundled.enabled=false",
            "features.omit_skill_descriptions=false",
            "skills.include_instructions=false",
            "include_permissions_instructions=false",
            "include_environment_context=false",
            'sandbox_mode="read-only"',
            'sandbox_mode="danger-full-access"',
            'web_search="disabled"',
        ),
        "untrusted": {CONFIG: TRUSTED.replace("trusted", "untrusted")},
        "memories": {CONFIG: "features.memories=true\n", MEMORIES: "v1\nMy text."},
        "signed in": {SIGN_IN: account()},
        "agents": {"home/.codex/agents/mine.toml": ROLE},
    },
    rebuilt=r"^v1\nMy text\.",
    paths={"home": "/home/user/.codex", "project": "/home/user/project"},
)

DRIVER = Driver(
    "@openai/codex", r"Error loading config|read config file", start, summarise, OWN_LOAD
)
