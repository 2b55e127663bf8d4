"""Make up a set-up of Claude Code from a seed, to compare the prediction with the real client."""

import json
import random

from sandbox import Json

MODELS = ["opus", "sonnet", "haiku", "fable", "sonnet[1m]", "claude-haiku-4-5", "claude-opus-5"]
MODELS += ["claude-sonnet-4-6", "claude-sonnet-4-5[1m]", "claude-3-5-haiku-20241022"]
# No threshold here lies near the pool, whose count the mock gives as POOL whatever is in it.
POOL = 12_500
SEARCH: list[object] = [
    "true",
    "false",
    "0",
    "Off",
    "auto",
    "auto:2",
    "auto:50",
    "auto:0",
    "auto:100",
    "yes",
    "",
    "x",
]
VARIABLES: dict[str, list[object]] = {
    "ENABLE_TOOL_SEARCH": SEARCH,
    "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": ["1", "0", "", "no", "TRUE"],
    "ANTHROPIC_BASE_URL": ["http://127.0.0.1:18080", "https://api.anthropic.com"],
    "ANTHROPIC_MODEL": list(MODELS),
    "CLAUDE_CODE_AUTO_COMPACT_WINDOW": ["150000", "600000", "250k", "5", "x"],
    "CLAUDE_CODE_DISABLE_1M_CONTEXT": ["1", "0"],
    "DISABLE_AUTO_COMPACT": ["1", "false"],
}
WORDS = [
    "Reads",
    "the",
    "files",
    "and",
    "then",
    "café",
    "漢字",
    "😀",
    "ﬁne",
    "<b>",
    "a&b",
    "it's",
    "x_y",
    "1.5",
]
AWKWARD = ["when:", "#1", '"q"', "[a]", "{b}", "*c*", "`d`", "a\\nb", "@e", "|", "%", "\u200b", "-"]
NAMES = ["ash", "birch", "cedar", "elm", "fir"]
SERVERS = [*NAMES[:3], "my srv", "x.y"]
DENIALS = [
    "ToolSearch",
    "mcp__ash",
    "mcp__birch__*",
    "mcp__*__elm",
    "mcp__x_y__fir",
    "mcp__plugin_kit_ash",
    "Agent(ash)",
    "Agent(kit:elm)",
    "Bash(rm *)",
]
PLUGIN = "home/.claude/plugins/cache/market/kit/1"


class Maker:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.files: Json = {}
        self.cwd = self.random.choice(["project", "project", "project/sub"])

    def maybe(self, chance: float) -> bool:
        return self.random.random() < chance

    def some(self, items: list[str], most: int = 2) -> list[str]:
        return self.random.sample(items, self.random.randint(0, most))

    def sentence(self, awkward: bool = False) -> str:
        words = WORDS + AWKWARD if awkward else WORDS
        length = self.random.choice([1, 3, 8, 8, 8, 30, 400 if self.maybe(0.3) else 5])
        return " ".join(self.random.choices(words, k=length))

    def variables(self, chance: float) -> Json:
        chances = {name: chance * (3 if name == "ENABLE_TOOL_SEARCH" else 1) for name in VARIABLES}
        return {n: self.random.choice(v) for n, v in VARIABLES.items() if self.maybe(chances[n])}

    def schema(self) -> Json:
        def branch() -> Json:
            names = self.some(["a", "b", "2", "c.d"], 3)
            kinds: list[Json] = [
                {"type": "string"},
                {"type": "number", "default": 1.0},
                {"enum": ["ﬁ", 1e21]},
            ]
            properties = {name: self.random.choice(kinds) for name in names}
            return {"properties": properties, "required": [n for n in names if self.maybe(0.5)]}

        schema = {"type": "object", **branch(), "title": "T", "additionalProperties": False}
        members = [(k, v) for k, v in schema.items() if k == "type" or self.maybe(0.7)]
        if self.maybe(0.15):
            members.append((self.random.choice(["anyOf", "oneOf", "allOf"]), [branch(), branch()]))
        self.random.shuffle(members)
        return dict(members)

    def servers(self) -> Json:
        entries = {}
        for name in self.some(SERVERS):
            file = f"list{len(self.files)}.json"
            tools = []
            for tool in self.some([*NAMES, "do.it"], 4):
                meta = self.random.choice(
                    [
                        {},
                        {},
                        {},
                        {"anthropic/alwaysLoad": self.maybe(0.7)},
                        {"ui": {"visibility": ["app"]}},
                    ]
                )
                text = "x" * 4200 if self.maybe(0.03) else self.sentence(awkward=True)
                tools.append(
                    {"name": tool, "description": text, "inputSchema": self.schema(), "_meta": meta}
                )
            self.files[file] = {
                "tools": tools,
                "instructions": self.sentence(True) * self.maybe(0.5),
            }
            entries[name] = {"command": "python3", "args": ["{REPLAY}", f"{{ROOT}}/{file}"]} | (
                {"alwaysLoad": self.maybe(0.5)} if self.maybe(0.2) else {}
            )
        return {"mcpServers": entries}

    def page(self, name: str, extras: list[str]) -> str:
        text = self.sentence(awkward=self.maybe(0.4))
        forms = [
            text,
            text,
            json.dumps(text, ensure_ascii=False),
            f"|\n  {text}\n  more",
            f">-\n  {text}\n  more",
        ]
        lines = [f"name: {name}"] * self.maybe(0.9) + [
            f"description: {self.random.choice(forms)}"
        ] * self.maybe(0.9)
        lines += [extra for extra in extras if self.maybe(0.12)]
        page = "---\n" + "\n".join(lines) + f"\n---\n# {self.sentence()}\n"
        return "\ufeff" * self.maybe(0.05) + (
            page.replace("\n", "\r\n") if self.maybe(0.1) else page
        )

    def listings(self, folder: str) -> None:
        for name in self.some(NAMES):
            tools = [
                "tools: Read, Grep",
                "disallowedTools: [Grep]",
                "memory: project",
                "model: haiku",
            ]
            self.files[f"{folder}/agents/{'team/' * self.maybe(0.2)}{name}.md"] = self.page(
                name, tools
            )
        switches = ["when_to_use: On request", "disable-model-invocation: true", "paths: src/**"]
        for name in self.some(NAMES):
            alias = self.random.choice([name, name, f"{name}{len(self.files)}"])
            self.files[f"{folder}/skills/{name}/SKILL.md"] = self.page(alias, switches)
        for name in self.some(["fir", "oak", "git/oak"]):
            self.files[f"{folder}/commands/{name}.md"] = self.page(f"c{len(self.files)}", switches)

    def instructions(self, folder: str, names: list[str]) -> None:
        parts = [
            "<!-- note -->",
            "@notes.md",
            "See @../notes.md, too",
            "`@notes.md`",
            "```\n<!-- @notes.md -->\n```",
            "- a\n- @docs/more.md",
            "",
        ]
        for name in self.some(names):
            head = self.random.choice(
                ["", "", "", "---\npaths: src/**\n---\n", "---\ntitle: x\n---\n"]
            )
            self.files[folder + name] = head + "\n".join([self.sentence(), *self.some(parts, 3)])

    def settings(self, file: str) -> None:
        choices: Json = {
            "model": self.random.choice(MODELS),
            "permissions": {"deny": self.some(DENIALS)},
            "autoCompactWindow": self.random.choice([120_000, 700_000]),
            "autoCompactEnabled": self.maybe(0.5),
            "skillOverrides": {
                n: self.random.choice(["off", "name-only", "on"]) for n in self.some(NAMES)
            },
            "skillListingMaxDescChars": 40,
            "disabledMcpjsonServers": self.some(SERVERS),
            "claudeMdExcludes": self.some(
                ["**/rules/**", "{ROOT}/project/CLAUDE.md", "**/notes.md"]
            ),
        }
        settings = {key: value for key, value in choices.items() if self.maybe(0.15)}
        settings["env"] = self.variables(0.07)
        if self.maybe(0.1):
            settings["env"]["ENABLE_TOOL_SEARCH"] = self.random.choice([False, True, 0, None])
        if self.maybe(0.4):
            settings["enabledPlugins"] = {"kit@market": self.maybe(0.8)}
        text = json.dumps(settings)
        spoilt = self.maybe(0.1) and not file.startswith("managed")
        self.files[file] = (
            self.random.choice([f"// c\n{text}", f"{text[:-1]},}}", text[:-1]]) if spoilt else text
        )

    def plugin(self) -> None:
        market = "home/.claude/plugins/marketplaces/market"
        install = {"scope": "user", "installPath": f"{{ROOT}}/{PLUGIN}", "version": "1"}
        known = {
            "source": {"source": "github", "repo": "x/y"},
            "installLocation": f"{{ROOT}}/{market}",
            "lastUpdated": "2026-12-01T00:00:00.000Z",
        }
        listed = {
            "name": "market",
            "owner": {"name": "x"},
            "plugins": [{"name": "kit", "source": "./kit"}],
        }
        self.files["home/.claude/plugins/installed_plugins.json"] = {
            "version": 2,
            "plugins": {"kit@market": [install]},
        }
        self.files["home/.claude/plugins/known_marketplaces.json"] = {"market": known}
        self.files[f"{market}/.claude-plugin/marketplace.json"] = listed
        self.files[f"{PLUGIN}/.claude-plugin/plugin.json"] = {"name": "kit"}
        self.files[f"{PLUGIN}/.mcp.json"] = self.servers()
        self.listings(PLUGIN)

    def machine(self) -> None:
        folders = sorted({"project/", f"{self.cwd}/"})
        if self.maybe(0.5):
            self.files |= {
                f"project/.git/{name}": "ref: refs/heads/main\n"
                for name in ("HEAD", "objects/x", "refs/x")
            }
        projects = {
            f"{{ROOT}}/{folder[:-1]}": self.servers()
            | {
                "disabledMcpServers": self.some(SERVERS, 1),
                "hasTrustDialogAccepted": self.maybe(0.5),
            }
            for folder in folders
        }
        self.files["home/.claude.json"] = self.servers() | {
            "env": self.variables(0.03),
            "projects": projects,
        }
        settings = [
            f"{folder}.claude/settings{local}.json"
            for folder in folders
            for local in ("", ".local")
        ]
        for file in [*settings, "home/.claude/settings.json", "managed/managed-settings.json"]:
            if self.maybe(0.15 if file.startswith("managed") else 0.5):
                self.settings(file)
        for folder in ["home/", *folders, *self.some(["", "managed/"], 1)]:
            self.listings(f"{folder}.claude")
            self.instructions(
                folder,
                [
                    "CLAUDE.md",
                    ".claude/CLAUDE.md",
                    "CLAUDE.local.md",
                    "AGENTS.md",
                    ".claude/rules/a.md",
                ],
            )
            self.instructions(folder, ["notes.md", "docs/more.md"])
        for folder in self.some(["", *folders]):
            self.files[f"{folder}.mcp.json"] = self.servers()
        if self.maybe(0.5):
            self.plugin()


def random_case(seed: int) -> Json:
    maker = Maker(seed)
    maker.machine()
    case = {
        "name": f"random/{seed}",
        "files": maker.files,
        # Anthropic switches the flattening of schemas and the window for compaction from afar. The
        # mock serves no switches, so these cases take the values that the client ships with.
        "env": maker.variables(0.1) | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
        "cwd": maker.cwd,
        "count_tokens": POOL,
    }
    return case | ({"model": maker.random.choice(MODELS)} if maker.maybe(0.4) else {})
