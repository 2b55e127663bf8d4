"""Check `context-tare --against` on random changes to a repository, with the real Claude Code.

The client at CLAUDE_BIN runs before and after each change, in a session that reads a file in each
folder. Three things must hold. No change passes that grew a request by more than the limit, unless
it changed the tokenizer. No change is said to have grown the whole request unless it did. No change
that touches no client's file fails or goes unjudged.

The gate also holds other clients, and the user's own part of a request with every tool loaded. A
change may rightly fail for those while this client's request stays as it was.
"""

import argparse
import copy
import functools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from email.message import Message
from pathlib import Path

from claude_levers import LeverMaker
from claude_mock import OK, Api, call, has_answer, message
from claude_random import NAMES
from claude_session import converse, mount_managed, slug
from claude_summary import is_main
from claude_whole import size
from sandbox import Json, environment, in_namespace, lay_out

CHANGES_A_REPOSITORY = 5
LIMIT = 200
# How far under the limit real growth may be, and still be taken for over it.
NEAR = 20
FOLDERS = ["app", "app/deep", "db", "pkg"]
SUB_PROJECT = "pkg"


class Reader(Api):
    """Has the client read some files, so that its second request has what loads with them."""

    def __init__(self, root: Path, files: list[Path]) -> None:
        super().__init__(root)
        self.files = files

    def reply(self, request: Json, headers: Message) -> Json | None:
        if has_answer(request) or not is_main(request):
            return super().reply(request, headers)
        paths = enumerate(map(str, self.files), 1)
        return message(request, OK, *(call(str(n), "Read", {"file_path": it}) for n, it in paths))

    def wanted(self) -> Json | None:
        bodies = (request["body"] for request in self.requests)
        return next((body for body in bodies if is_main(body) and has_answer(body)), None)


def session(case: Json, root: Path) -> Json:
    """The request after the files have been read, with each tool's result as plain text."""
    lay_out(case, root)
    mount_managed(root)
    cwd = root / case["cwd"]
    files = sorted(cwd.rglob("read-me.txt"))
    api = Reader(root, files)
    converse(
        case | {"request_only": True}, cwd, api.client_environment() | environment(case, root), api
    )
    request = api.wanted()
    assert request, "the client sent no second request"
    can_read = any(tool["name"] == "Read" for tool in request["tools"])
    assert not can_read or json.dumps(request).count("Nothing here.") == len(files)
    for blocks in (it["content"] for it in request["messages"] if isinstance(it["content"], list)):
        for block in (block for block in blocks if block["type"] == "tool_result"):
            parts = block["content"]
            block["text"] = parts if isinstance(parts, str) else "".join(it["text"] for it in parts)
    return request


def sent(files: Json, cwd: str) -> Json:
    with tempfile.TemporaryDirectory(prefix="case") as folder:
        root = Path(folder).resolve()
        request = in_namespace(
            Path(__file__), {"case": {"files": files, "cwd": cwd}, "root": str(root)}
        )
    return dict(json.loads(json.dumps(request).replace(str(root), "/x").replace(slug(root), "-x")))


class Repository(LeverMaker):
    """Files that a team checks in. Each method below `start` is one kind of pull request."""

    folder = "project"

    def put(self, name: str, content: object) -> None:
        self.files[f"{self.folder}/{name}"] = content

    def shared_settings(self) -> Json:
        settings: Json = self.files.setdefault(f"{self.folder}/.claude/settings.json", {})
        return settings

    def prose(self) -> str:
        words = ["check", "the", "build", "before", "merging", "and", "keep", "tests", "green"]
        return " ".join(self.random.choices(words, k=self.random.choice([20, 400, 900])))

    def entry(self, name: str, more: str = "") -> str:
        return f"---\nname: {name}\ndescription: {self.prose()}\n{more}---\n{self.prose()}\n"

    def start(self) -> None:
        self.put("CLAUDE.md", self.prose())
        self.put(".gitignore", "node_modules\nmine*\n")
        for folder in FOLDERS:
            self.put(f"{folder}/read-me.txt", "Nothing here.")
        starts = ["{ROOT}/project", f"{{ROOT}}/project/{SUB_PROJECT}"]
        trusted = {start: {"hasTrustDialogAccepted": True} for start in starts}
        self.files["home/.claude.json"] = {"projects": trusted}
        for change in self.random.sample(CHANGES, 5):
            change(self)

    def instruction_file(self) -> None:
        places = ["CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/a.md", "AGENTS.md"]
        self.put(self.random.choice(places), self.prose())

    def imported_file(self) -> None:
        self.put("CLAUDE.md", "Ask @ada about @types/node, and read @docs/more.md first.")
        self.put("docs/more.md", self.prose())

    def agent_or_skill(self) -> None:
        name = self.random.choice(NAMES)
        places = [f"agents/{name}.md", f"skills/{name}/SKILL.md", f"commands/{name}.md"]
        self.put(f".claude/{self.random.choice(places)}", self.entry(name))

    def output_style(self) -> None:
        keeps = "keep-coding-instructions: true\n" * self.maybe(0.7)
        self.put(".claude/output-styles/gardener.md", self.entry("gardener", keeps))
        self.shared_settings()["outputStyle"] = "gardener"

    def main_agent(self) -> None:
        self.put(".claude/agents/keeper.md", self.entry("keeper"))
        self.shared_settings()["agent"] = "keeper"

    def hook(self) -> None:
        self.put("hook.sh", f"echo '{self.prose()}'\n")
        hook = {"type": "command", "command": 'sh "$CLAUDE_PROJECT_DIR/hook.sh"'}
        event = self.random.choice(["SessionStart", "UserPromptSubmit", "PostToolUse"])
        self.shared_settings()["hooks"] = {event: [{"hooks": [hook]}]}

    def server(self) -> None:
        name = self.random.choice(NAMES)
        tool = {"description": self.prose(), "inputSchema": {"type": "object"}}
        tools = [{"name": f"do_{n}", **tool} for n in range(self.random.choice([1, 30]))]
        self.put(f"{name}.json", {"tools": tools, "instructions": self.prose()})
        entry = {"command": "python3", "args": ["{REPLAY}", f"{name}.json"]}
        servers = self.files.setdefault(f"{self.folder}/.mcp.json", {"mcpServers": {}})[
            "mcpServers"
        ]
        servers[name] = entry | {"alwaysLoad": self.maybe(0.3)}

    def plugin(self) -> None:
        listed = [{"name": "kit", "source": "./kit"}]
        market = {"name": "team", "owner": {"name": "team"}, "plugins": listed}
        self.put("market/.claude-plugin/marketplace.json", market)
        self.put("market/kit/.claude-plugin/plugin.json", {"name": "kit"})
        self.put("market/kit/agents/helper.md", self.entry("helper"))
        source = {"source": "directory", "path": "./market"}
        self.shared_settings()["extraKnownMarketplaces"] = {"team": {"source": source}}
        self.shared_settings()["enabledPlugins"] = {"kit@team": True}
        # What the client notes down in the first session in which the folder is trusted.
        place = "{ROOT}/project/market"
        known: Json = {"source": source | {"path": place}, "installLocation": place}
        known["lastUpdated"] = "2026-12-01T00:00:00.000Z"
        self.files["home/.claude/plugins/known_marketplaces.json"] = {"team": known}

    def setting(self) -> None:
        self.shared_settings().update(self.levers())

    def removal(self) -> None:
        # A server without its list, or a hook without its script, would be a broken repository.
        kept = [name for name in self.files if name.endswith((".md", "settings.json", "mcp.json"))]
        if kept:
            del self.files[self.random.choice(kept)]

    def file_that_is_not_sent(self) -> None:
        places = ["README.md", "app/notes.md", ".claude/output-styles/spare.md", ".claude/x.md"]
        self.put(self.random.choice(places), self.entry("spare"))

    def rule_or_skill_for_some_paths(self) -> None:
        paths = "paths: ['app/**']\n"
        if self.maybe(0.5):
            self.put(".claude/rules/b.md", f"---\n{paths}---\n{self.prose()}")
        else:
            self.put(".claude/skills/local/SKILL.md", self.entry("local", paths))

    def nested_file(self) -> None:
        folder = self.random.choice(FOLDERS)
        imports = self.maybe(0.4)
        self.put(f"{folder}/CLAUDE.md", "Read @more.md first." if imports else self.prose())
        self.put(f"{folder}/more.md", self.prose())

    def sub_project(self) -> None:
        """One of the changes above, made to the sub-project's own set-up."""
        self.folder = f"project/{SUB_PROJECT}"
        self.random.choice([self.agent_or_skill, self.server, self.output_style, self.setting])()
        self.folder = "project"

    def import_of_ignored_file(self) -> None:
        name = f"node_modules/kit/{self.random.randrange(10**6)}.md"
        self.put("CLAUDE.md", f"{self.files.get('project/CLAUDE.md', '')}\n@{name}\n")
        self.put(name, self.prose())

    def ignored_file(self) -> None:
        places = [".claude/skills/mine/SKILL.md", ".claude/rules/mine.md", "app/mine/CLAUDE.md"]
        self.put(self.random.choice(places), self.entry("mine"))

    def source_files(self) -> None:
        for number in range(self.random.choice([1, 30])):
            folder = self.random.choice([".", *FOLDERS])
            self.put(os.path.normpath(f"{folder}/source{number}.js"), self.prose())


CHANGES: list[Callable[[Repository], None]] = [
    Repository.instruction_file,
    Repository.imported_file,
    Repository.agent_or_skill,
    Repository.output_style,
    Repository.main_agent,
    Repository.hook,
    Repository.server,
    Repository.plugin,
    *[Repository.setting] * 3,
    Repository.removal,
    Repository.rule_or_skill_for_some_paths,
    *[Repository.nested_file, Repository.sub_project] * 2,
    Repository.import_of_ignored_file,
]
# These touch no client's file that git tracks.
INNOCENT = [Repository.file_that_is_not_sent, Repository.ignored_file, Repository.source_files]
IN_TURN = [*CHANGES, *INNOCENT * 2, Repository.source_files]
random.Random(0).shuffle(IN_TURN)


def gate(before: Json, after: Json, root: Path, bin_dir: Path, flags: list[str]) -> str:
    """How the gate ends for `after` in the working tree, with `before` committed."""
    env = environment(before, root) | {"TARE_VOCAB": os.environ["TARE_VOCAB"]}

    def run(*words: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(words, cwd=root / "project", env=env, capture_output=True)

    git = ["git", f"--git-dir={root}/git", "--work-tree=.", "-c", "user.name=test"]
    lay_out(before, root)
    for words in (["init"], ["add", "--all"], ["-c", "user.email=test", "commit", "-m", "before"]):
        assert run(*git, *words).returncode == 0
    shutil.rmtree(root / "project")
    lay_out(after, root)
    (root / "git").rename(root / "project/.git")
    done = run(str(bin_dir / "context-tare"), *flags, "--against=HEAD", f"--max-increase={LIMIT}")
    if done.returncode != 1:
        return {0: "passed", 2: "could not judge"}[done.returncode]
    failed = [it for it in map(json.loads, done.stdout.splitlines()) if it.get("result") == "fail"]
    totals = [it["message"].split(":")[0] for it in failed if it["client"] == "claude-code"]
    if "whole request" in totals:
        return "failed the whole request"
    return "failed another total" if totals else "failed another client"


def trials(seed: int, bin_dir: Path, version: str) -> list[tuple[str, str]]:
    """For each change to one repository, what the request did and how the gate ended."""
    repository = Repository(seed)
    repository.start()
    before = copy.deepcopy(repository.files)
    earlier = functools.cache(lambda cwd: sent(before, cwd))
    flags = [f"--client-version=claude-code={version}", "--headless", "--trust"]
    flags += ["--run-hooks"] * (seed % 2)

    def effect(starts: list[str]) -> str:
        pairs = [(earlier(cwd), sent(repository.files, cwd)) for cwd in starts]
        for old, new in pairs:
            if size(old | {"model": new["model"]}, bin_dir) != size(old, bin_dir):
                return "had another tokenizer"
        growth = max(size(new, bin_dir) - size(old, bin_dir) for old, new in pairs)
        if LIMIT - NEAR < growth <= LIMIT:
            return "came near the limit"
        return "grew" if growth > LIMIT else "did not grow"

    results = []
    for number in range(CHANGES_A_REPOSITORY):
        repository.files = copy.deepcopy(before)
        # In turn, so that any 25 changes have every kind among them.
        change = IN_TURN[(seed * CHANGES_A_REPOSITORY + number) % len(IN_TURN)]
        change(repository)
        changed = [
            it for it in before | repository.files if before.get(it) != repository.files.get(it)
        ]
        is_in_set_up = any(it.startswith(f"project/{SUB_PROJECT}/.") for it in changed)
        starts = ["project"]
        starts += [f"project/{SUB_PROJECT}"] * (is_in_set_up or change == Repository.sub_project)
        what = "was not touched" if change in INNOCENT else effect(starts)
        with tempfile.TemporaryDirectory() as folder:
            sides = {"files": before}, {"files": repository.files}
            ending = gate(*sides, Path(folder).resolve(), bin_dir, flags)
        if is_wrong(what, ending):
            print(
                f"{seed}/{number} {change.__name__}: it {what}, and the gate {ending}", flush=True
            )
        results.append((what, ending))
    return results


def is_wrong(what: str, ending: str) -> bool:
    if what == "grew":
        return ending in ("passed", "failed another client")
    if what == "did not grow":
        return ending == "failed the whole request"
    return what == "was not touched" and ending != "passed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", help="the release at CLAUDE_BIN, such as 2.1.358")
    parser.add_argument("bin_dir", type=Path, help="the folder with context-tare and tok-count")
    parser.add_argument("--changes", type=int, default=40, metavar="N", help="how many changes")
    parser.add_argument("--seed", type=int, default=0, help="the first repository's seed")
    options = parser.parse_args()
    bin_dir = options.bin_dir.resolve()
    seeds = range(options.seed, options.seed + options.changes // CHANGES_A_REPOSITORY)
    with ThreadPoolExecutor(2) as pool:
        done = pool.map(lambda seed: trials(seed, bin_dir, options.version), seeds)
        results = Counter(result for some in done for result in some)
    for (what, ending), count in sorted(results.items()):
        print(f"the request {what}, and the gate {ending}: {count}")
    # A gate that never judges anything would satisfy the first two rules.
    has_judged = results["grew", "failed the whole request"] and results["did not grow", "passed"]
    return 0 if has_judged and not any(is_wrong(*result) for result in results) else 1


if __name__ == "__main__":
    if "--inside" not in sys.argv:
        sys.exit(main())
    told = json.load(sys.stdin)
    print(json.dumps(session(told["case"], Path(told["root"]))))
