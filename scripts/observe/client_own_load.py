"""Record a client's own prompt and tools, as the rows of its table.

The client runs with nothing set up, for each model and mode, and then once for each fact. What
a fact adds becomes rows that hold only with it, and what it takes away rows that hold without it.
"""

import json
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from client_driver import REPOSITORY, Fact, OwnLoad
from client_size import compact, usual
from own_table import MODES, Row
from sandbox import Json

# An item of the stream: its `of`, its `name`, and whether it is `upfront` or `deferred`.
Key = tuple[str, str, str]
# An item, the facts under which a piece of it is sent, and that piece.
Piece = tuple[Key, str, str | Json]


@dataclass
class Parts:
    """The client's own load in one request: lines of text, and tools by name."""

    lines: dict[Key, list[str]]
    tools: dict[str, Json]


def split(client: str, request: Json, bin_dir: Path) -> list[Json]:
    """The items into which request-split cuts a request."""
    text = compact(usual(request)).replace("{ROOT}/home", "{ROOT}").replace("{ROOT}", "/home/user")
    command = [f"{bin_dir}/request-split", "--client", client, "--project-only", "--unit", "utf16"]
    with tempfile.TemporaryDirectory() as empty:
        output = subprocess.check_output(
            [*command, "/dev/stdin"], input=text.encode(), cwd=empty, env={"HOME": empty}
        )
    return [record for record in map(json.loads, output.splitlines()) if record.get("text")]


def own_parts(plan: OwnLoad, items: list[Json]) -> Parts:
    """All but the items of the facts. A new agent or skill is not yet known to be the client's."""
    parts = Parts(defaultdict(list), {})
    for item in items:
        of, name, part = item.get("of") or item["kind"], item["name"], item["load"]
        if of == "memory" or name == "mine" or item.get("server") == "a":
            continue
        if of == "instructions":
            of, name = "frame", "deferred-tools" if part == "deferred" else f"namespace-{name}"
            part = "upfront"
        text = item["text"][item["load"]]
        if (of, part) == ("tool", "upfront"):
            parts.tools[name] = json.loads(text)
        else:
            text = re.sub(plan.rebuilt, "", text, flags=re.M | re.S)
            lines = text.splitlines(keepends=True) + ["\n"] * item.get("separators", 0)
            parts.lines[of, name, part] += lines
    return parts


@dataclass
class Change:
    """What one fact did, as the parts without and with it."""

    fact: str
    before: Parts
    after: Parts

    def lines(self, key: Key) -> tuple[Counter[str], Counter[str]]:
        """The lines of an item that went, and those that came."""
        old, new = (Counter(parts.lines.get(key, [])) for parts in (self.before, self.after))
        return old - new, new - old


def text_rows(bare: Parts, changes: list[Change]) -> Iterator[Piece]:
    """Each item's lines, gathered by the facts that they depend on."""
    keys = dict.fromkeys([*bare.lines, *(key for it in changes for key in it.after.lines)])
    for key in keys:
        gone = {change.fact: change.lines(key)[0] for change in changes}
        gathered: dict[str, str] = defaultdict(str)
        for line in bare.lines.get(key, []):
            without = [fact for fact, lines in gone.items() if lines[line] > 0]
            for fact in without:
                gone[fact][line] -= 1
            gathered[",".join(f"!{fact}" for fact in without) or "-"] += line
        # A line that several facts bring is sent once.
        brought: dict[tuple[str, int], list[Change]] = defaultdict(list)
        for change in changes:
            for line, times in change.lines(key)[1].items():
                for nth in range(times):
                    brought[line, nth].append(change)
        for (line, _), causes in brought.items():
            gathered["|".join(change.fact for change in causes)] += line
        yield from ((key, when, text) for when, text in gathered.items())


def without_paths(plan: OwnLoad, pieces: Iterator[Piece]) -> Iterator[Piece]:
    """Cut the paths out. A `path` row has one character for each time that its path is sent."""
    for key, when, content in pieces:
        text = str(content)
        for name, path in plan.paths.items():
            if times := text.count(path):
                yield ("path", name, key[2]), when, "x" * times
                text = text.replace(path, "")
        yield key, when, text


def added_to(old: Json, new: Json) -> str:
    """The lines that a tool's description gained, as JSON spells them, if that is all."""
    before, after = (Counter(it["description"].splitlines(keepends=True)) for it in (old, new))
    is_all = not before - after and old["input_schema"] == new["input_schema"]
    return compact("".join((after - before).elements()))[1:-1] if is_all else ""


def tool_rows(bare: Parts, changes: list[Change]) -> Iterator[Piece]:
    """Each tool's definitions. Of the facts that rewrite a tool, the first that holds decides."""
    for name in dict.fromkeys([*bare.tools, *(name for it in changes for name in it.after.tools)]):
        earlier: list[str] = []
        for change in changes:
            old, new = change.before.tools.get(name), change.after.tools.get(name)
            if old and new and name in bare.tools and (added := added_to(old, new)):
                yield ("tool", name, "upfront"), change.fact, added
                continue
            # A rewritten tool says nothing of a model or mode that had another to begin with.
            if old == new or (new and old != bare.tools.get(name)):
                continue
            if new:
                yield ("tool", name, "upfront"), ",".join([*earlier, change.fact]), new
            earlier.append(f"!{change.fact}")
        if name in bare.tools:
            yield ("tool", name, "upfront"), ",".join(earlier) or "-", bare.tools[name]


def rows(plan: OwnLoad, items: Callable[[Json], list[Json]]) -> list[Row]:
    """`items` runs the client on a case, and splits its request."""

    def parts(model: str, mode: str, fact: Fact) -> Parts:
        files = REPOSITORY | plan.files
        for name, content in fact.items():
            # A fact's TOML goes before the tables that are there already, unless it has the first.
            both = name in files and name.endswith(".toml")
            both = both and not content.startswith(files[name].partition("\n")[0])
            files[name] = content + files[name] if both else content
        env = {"env": files.pop("env")} if "env" in files else {}
        case = env | {
            "model": plan.other_model if model == "other" else model,
            "interactive": mode == "terminal",
            "files": {name: content for name, content in files.items() if content is not None},
        }
        return own_parts(plan, items(case))

    found: list[Row] = []
    changes: list[Change] = []
    firsts = {family[0] for family in plan.families}
    for model in (model for family in plan.families for model in family):
        bare = {mode: parts(model, mode, {}) for mode in MODES}
        if model in firsts:
            changes = [
                Change(name, bare["headless"], parts(model, "headless", fact))
                for name, fact in plan.facts.items()
            ]
        for mode in MODES:
            for (of, name, part), when, content in [
                *without_paths(plan, text_rows(bare[mode], changes)),
                *tool_rows(bare[mode], changes),
            ]:
                found.append(Row(model.rpartition("/")[2], mode, of, name, content, part, when))
    return found
