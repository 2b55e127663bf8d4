"""Make up a heavy set-up of Claude Code from a seed, with transcripts that use a part of it."""

import json
import random
from dataclasses import dataclass, field

from claude_facts import joined, signed_in
from sandbox import Json

WORDS = (
    "read list the open orders of a customer and check each against its invoice before you reply"
)
MODELS = ["opus", "opus", "sonnet", "haiku", "claude-opus-5", "claude-sonnet-4-6"]
OWN = [("tool", "Workflow"), ("tool", "ScheduleWakeup"), ("agent", "Explore"), ("skill", "loop")]
OWN += [("skill", "dataviz"), ("skill", "code-review"), ("skill", "claude-api")]
SETTINGS = "home/.claude/settings.json"
Use = tuple[str, str]


@dataclass
class Heavy:
    """`callable` has the kind and the name of all that the set-up lets the model call."""

    random: random.Random
    files: Json = field(default_factory=dict)
    callable: list[Use] = field(default_factory=list)

    def text(self, words: int) -> str:
        length = self.random.randint(words // 2, words * 3 // 2)
        return " ".join(self.random.choices(WORDS.split(), k=length))

    def entries(self, kind: str, count: int, folder: str, stem: str, prefix: str = "") -> None:
        for name in (f"{stem}-{kind}-{n}" for n in range(count)):
            path = f"agents/{name}.md" if kind == "agent" else f"skills/{name}/SKILL.md"
            head = f"name: {name}\ndescription: {self.text(50)}"
            self.files[f"{folder}/{path}"] = f"---\n{head}\n---\nDo it.\n"
            self.callable.append((kind, prefix + name))

    def commands(self, folder: str) -> None:
        """Unused: /ship, which runs in the agent shipper, and /audit, which names auditor."""
        for name in ("shipper", "auditor"):
            head = f"name: {name}\ndescription: {self.text(50)}"
            self.files[f"{folder}/agents/{name}.md"] = f"---\n{head}\n---\nYou are the {name}.\n"
        typed_only = self.random.choice(["", "disable-model-invocation: true\n"])
        head = f"description: {self.text(30)}\n{typed_only}context: fork\nagent: shipper"
        self.files[f"{folder}/commands/ship.md"] = f"---\n{head}\n---\nShip it.\n"
        head = f"description: {self.text(30)}"
        self.files[f"{folder}/skills/audit/SKILL.md"] = f"---\n{head}\n---\nAsk auditor to look.\n"

    def server(self, name: str, tools: int, pinned: bool) -> Json:
        def tool(n: int) -> Json:
            fields = {f"p{n}": {"type": "string", "description": self.text(12)} for n in range(4)}
            schema = {"type": "object", "properties": fields}
            return {"name": f"do_{n}", "description": self.text(40), "inputSchema": schema}

        served = {"tools": [tool(n) for n in range(tools)], "instructions": self.text(30)}
        self.files[f"{name}.json"] = served
        self.callable += [("tool", f"mcp__{name}__do_{n}") for n in range(tools)]
        entry = {"command": "python3", "args": ["{REPLAY}", f"{{ROOT}}/{name}.json"]}
        return entry | ({"alwaysLoad": True} if pinned else {})

    def plugins(self, names: list[str]) -> Json:
        """Install them from a marketplace in a folder, and give the setting that enables them."""
        for name in names:
            folder = f"market/{name}"
            self.files[f"{folder}/.claude-plugin/plugin.json"] = {"name": name}
            self.entries("skill", self.random.randint(1, 12), folder, "its", f"{name}:")
            self.entries("agent", self.random.randint(0, 4), folder, "its", f"{name}:")
            servers = {"api": self.server(f"plugin_{name}_api", 4, pinned=False)}
            self.files[f"{folder}/.mcp.json"] = {"mcpServers": servers}
        listed = [{"name": name, "source": f"./{name}"} for name in names]
        market = {"name": "market", "owner": {"name": "owner"}, "plugins": listed}
        self.files["market/.claude-plugin/marketplace.json"] = market
        source = {"source": "directory", "path": "{ROOT}/market"}
        known = {"source": source, "installLocation": "{ROOT}/market"}
        known |= {"lastUpdated": "2026-01-01T00:00:00Z"}
        self.files["home/.claude/plugins/known_marketplaces.json"] = {"market": known}
        installs = {
            f"{name}@market": [{"scope": "user", "installPath": f"{{ROOT}}/market/{name}"}]
            for name in names
        }
        installed = {"version": 2, "plugins": installs}
        self.files["home/.claude/plugins/installed_plugins.json"] = installed
        return {"enabledPlugins": dict.fromkeys(installs, True)}

    def transcripts(self, used: list[Use]) -> None:
        """Twenty sessions, a day apart, which call each of `used`."""
        calls = [("tool", "Read"), *used]
        for day in range(1, 21):
            lines = []
            for n, (kind, name) in enumerate(calls * 2):
                tool, given = {
                    "tool": (name, {}),
                    "agent": ("Agent", {"subagent_type": name}),
                    "skill": ("Skill", {"skill": name}),
                }[kind]
                call = {"type": "tool_use", "id": f"toolu_{day}_{n}", "name": tool, "input": given}
                message = {"id": f"msg_{day}_{n}", "model": "claude-opus-5", "content": [call]}
                line = {"type": "assistant", "sessionId": f"s{day}", "message": message}
                lines.append(line | {"timestamp": f"2026-11-{day:02}T10:00:00.000Z"})
            text = "".join(json.dumps(line) + "\n" for line in lines)
            self.files[f"home/.claude/projects/earlier/s{day}.jsonl"] = text


def heavy_case(seed: int) -> Json:
    """A random set-up. Its `used` has the kind and the name of all that the transcripts call."""
    heavy = Heavy(random.Random(seed))
    pick, between = heavy.random.choice, heavy.random.randint
    for folder, stem in [("home/.claude", "my"), ("project/.claude", "our")]:
        heavy.entries("skill", between(3, 45), folder, stem)
        heavy.entries("agent", between(0, 10), folder, stem)
    heavy.commands(pick(["home/.claude", "project/.claude"]))
    for file, names in [("home/.claude.json", ["ash", "elm"]), ("project/.mcp.json", ["fir"])]:
        servers = {n: heavy.server(n, between(2, 30), pick([True, False, False])) for n in names}
        heavy.files[file] = {"mcpServers": servers}
    settings = heavy.plugins(["kit", "box", "set"][: between(0, 3)])
    settings |= pick([{}, {}, {}, {"env": {"ENABLE_TOOL_SEARCH": "false"}}])
    settings |= pick([{}, {}, {"skillListingBudgetFraction": 0.03}])
    settings |= pick([{}, {}, {"permissions": {"deny": ["Read(.env)"]}}])
    heavy.files[SETTINGS] = settings | {"enableAllProjectMcpServers": True}
    heavy.files["project/CLAUDE.md"] = heavy.text(200)
    used = heavy.random.sample(heavy.callable, between(2, 10))
    used += heavy.random.sample(OWN, between(0, 2))
    heavy.transcripts(used)
    case = {"name": f"heavy/{seed}", "files": heavy.files, "used": used, "model": pick(MODELS)}
    return joined(case, pick([{}, signed_in()]), {"interactive": pick([True, False])})


def few_tools_case() -> Json:
    """A signed-in user on a terminal, who has added nothing and uses only the basic tools."""
    heavy = Heavy(random.Random(0))
    used = [("tool", "Bash"), ("tool", "Edit"), ("agent", "Explore")]
    heavy.transcripts(used)
    case = {"name": "few-tools", "files": heavy.files, "used": used, "interactive": True}
    return joined(case, signed_in())
