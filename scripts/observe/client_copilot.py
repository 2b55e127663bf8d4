"""Copilot CLI, with a provider of the user's own, for which it needs no account."""

import pathlib
import re

from client_driver import (
    API,
    NO_REPOSITORY,
    PAGE,
    SERVER,
    Driver,
    OwnLoad,
    Sent,
    Start,
    declared,
    strings,
    switches,
    tool,
)
from sandbox import Json

BUILT_IN_SKILLS = {"customize-cloud-agent", "github-pr-media"}


def start(modules: pathlib.Path, case: Json) -> Start:
    binary = min(modules.glob("@github/copilot-linux-*/copilot"))
    env = {
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": case["model"],
        # It unpacks 200 MB of itself, which every case can share.
        "COPILOT_CACHE_HOME": str(modules / ".cache/copilot"),
    }
    if "claude" in case["model"]:
        env |= {"COPILOT_PROVIDER_TYPE": "anthropic", "COPILOT_PROVIDER_BASE_URL": API}
    else:
        env |= {"COPILOT_PROVIDER_TYPE": "openai", "COPILOT_PROVIDER_BASE_URL": f"{API}/v1"}
        env |= {"COPILOT_PROVIDER_WIRE_API": "responses"}
    mode = ["-i"] if case.get("interactive") else ["--allow-all-tools", "-p"]
    return Start([str(binary), *mode, "hi"], env)


def memory(text: str) -> list[str]:
    files = re.findall(r"^<custom_instruction>\n(.*?)\n</custom_instruction>", text, re.M | re.S)
    # Rule files follow with no frame, so each file of a case must end in one line feed.
    rules = re.split(r"</custom_instruction>\n|</tools>\n", text)[-1]
    rules = re.split(r"Here is a list of instruction files|<system_notifications>", rules)[0]
    files += [f"{rule.strip()}\n" for rule in rules.split("\n\n\n") if rule.strip()]
    return files + re.findall(r"^\| .* \| '.*' \|.*\|$", text, re.M)


def summarise(request: Json) -> Sent:
    text = "\n".join(strings([request.get(key) for key in ("system", "instructions")]))
    turns = "\n".join(strings([request.get(key) for key in ("messages", "input")]))
    deferred = "".join(re.findall(r"are deferred.*?\n(.*?)</system_reminder>", turns, re.S))
    tools = [t for t in declared(request) if not t.get("defer_loading")]
    task = "".join(t["description"] for t in tools if t["name"] == "task")
    named_only = "".join(re.findall(r"^Additional skills available .*?: (.*)$", text, re.M))
    return Sent(
        tools=[
            *(tool(t["name"], t["description"], t["schema"]) for t in tools if "-" in t["name"]),
            *re.findall(r"^- .*$", deferred, re.M),
        ],
        instructions=re.findall(r"^.* MCP server.*:$", deferred, re.M),
        agents=re.split(r"\n\n(?=- \*\*)", "\n" + task.partition("custom agents:")[2])[1:],
        skills=[
            skill
            for skill in re.findall(r"^<skill>\n  <name>.*?</skill>", text, re.M | re.S)
            if "<location>builtin<" not in skill
        ]
        + [name for name in named_only.split(", ") if name and name not in BUILT_IN_SKILLS],
        memory=memory(text),
    )


SERVERS = "home/.copilot/mcp-config.json"
MANY = {"tools": [{"name": f"t{n}", "inputSchema": {"type": "object"}} for n in range(20)]}
NARROW = '---\napplyTo: "*.rs"\n---\nMy text.\n'

OWN_LOAD = OwnLoad(
    families=[
        ["claude-sonnet-4.5", "claude-sonnet-5", "claude-opus-5", "claude-haiku-4.5"],
        ["gpt-5.4", "gpt-5.6-sol", "gpt-5.2", "other"],
    ],
    files={"home/.copilot/config.json": {"trustedFolders": ["{ROOT}/project"]}},
    facts={
        "no repository": NO_REPOSITORY,
        "deferring": {SERVERS: {"mcpServers": {"a": SERVER}}, "server.json": MANY},
        "agents": {"home/.copilot/agents/mine.md": PAGE},
        "offline": {"env": {"COPILOT_OFFLINE": "true"}},
        "narrow rules": {"project/.github/instructions/mine.instructions.md": NARROW},
        **switches("home/.copilot/settings.json", "includeCoAuthoredBy=false"),
    },
)  # fmt: skip

DRIVER = Driver("@github/copilot", r"Failed to (read|parse)|Invalid", start, summarise, OWN_LOAD)
