"""Record the table of Claude Code's own load, from the client at CLAUDE_BIN.

The client runs once for each fact in claude_facts.py, and once for each two facts that change the
same item. From the runs in which a piece is there and those in which it is not, we work out the
condition under which it is sent. That is done in full for one model of each style of prompt. The
other models are run a few times, and are taken to change as the most similar of those does.

A quick recording has only the commonest facts, and runs each of the other models once in each mode.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import own_table
from claude_facts import AGENT_WORDS, APPS, FACTS, GROUPS, LONE_FACTS, MAIN_AGENTS, PAIRS, case
from claude_pieces import BREAK, RULES, Name, Piece, own_tools, pieces
from claude_session import observe
from claude_summary import main_request, texts
from own_table import Counts, Row
from sandbox import HERE, Json

TABLE = HERE.parents[1] / "crates/tare-clients/src/claude_code/own/table.tsv"
# The default model has the short prompt of the newer models. This one has the long prompt.
OLDER_MODEL = "claude-opus-4-6"
VERSIONS = {
    "opus": ["5-6", "5-5", "5", "4-8", "4-7", "4-5"],
    "sonnet": ["5-6", "5-5", "5", "4-6", "4-5", "4-0"],
    "haiku": ["5-5", "4-5"],
    "fable": ["5-2", "5-1", "5"],
}
OTHERS = [f"claude-{family}-{it}" for family, versions in VERSIONS.items() for it in versions]
OTHERS += ["claude-3-7-sonnet-20250219", "claude-3-5-haiku-20241022"]
# The facts that change what is particular to a model, in each mode.
FOR_EVERY_MODEL = {
    "terminal": ["main-agent", "other-mode", "deny-rules", "gateway", "no-Bash"],
    "headless": ["main-agent", "auto-mode", "gateway", "auto-mode no-Bash", "auto-mode deny-rules"]
    + ["deny-rules plan-mode"],
}
SEARCH = "tool-search"
CONNECTIONS = ["no-account", "no-artifact", "no-extra-traffic", "no-feature-flags"]
COMMONEST = [SEARCH, "git", "instruction-files", "server-instructions", "no-listing-room"]
COMMONEST += ["no-memory", "no-git-instructions", "no-bundled-skills", "no-workflows"]
COMMONEST += ["no-Agent", "no-Bash", "no-Skill", "deny-rules", *CONNECTIONS]
# Whatever another fact does to so small an addition to an item, it is not worth a run.
FEW_CHARS = 120

Facts = frozenset[str]
Sent = dict[Piece, str]
Runs = dict[Facts, Sent]
NONE: Facts = frozenset()
# The pairs of facts that had nothing to do with each other, with the pieces that they added. They
# are not run again in a study in which they add the same.
INDEPENDENT: set[tuple[Facts, frozenset[Piece]]] = set()


class Way(NamedTuple):
    """One way for a piece to be sent: all of `needs` hold, and none of `unless`."""

    needs: Facts
    unless: Facts

    def fits(self, facts: Facts) -> bool:
        return self.needs <= facts and not self.unless & facts

    def __str__(self) -> str:
        return ",".join([*sorted(self.needs), *(f"!{fact}" for fact in sorted(self.unless))]) or "-"


@functools.cache
def request(model: str, mode: str, facts: Facts) -> Json:
    return main_request(observe(case(model, mode, facts) | {"request_only": True}))


def run_all(model: str, mode: str, wanted: Iterable[Facts], runs: Runs, bin_dir: Path) -> None:
    new = sorted(set(wanted) - set(runs), key=sorted)
    with ThreadPoolExecutor(2) as pool:
        sent = pool.map(lambda facts: pieces(request(model, mode, facts), bin_dir), new)
        runs.update(zip(new, sent, strict=True))
    for facts in new:
        # Any deny rule brings this note, so it must not be put down to the loss of one tool.
        if "deny-rules" not in facts:
            runs[facts] = {it: text for it, text in runs[facts].items() if it[:2] != RULES}
        # These add some skills and take a tool away. Their other changes are those of the facts
        # that come with them, such as `no-artifact`.
        for fact in facts & {"cloud", "no-extra-traffic"}:
            skills = {it: text for it, text in runs[facts].items() if it.of == "skill"}
            gone = {("tool", "SendUserFile")} - names(runs[facts])
            rest = {it: text for it, text in runs[facts - {fact}].items() if it[:2] not in gone}
            runs[facts] = rest | skills
        # A deferred tool's definition is not in the request, but it is no less the tool's.
        deferred = {piece.name for piece in runs[facts] if piece.part == "deferred"}
        loaded = runs[facts - {SEARCH}].items()
        runs[facts] |= {it: text for it, text in loaded if it.of == "tool" and it.name in deferred}


def names(some: Iterable[Piece]) -> set[Name]:
    return {(piece.of, piece.name) for piece in some if piece.part == "upfront"}


def tools_removed(runs: Runs) -> dict[str, set[Name]]:
    """For each fact, the tools that it takes away whole, whatever else holds."""
    tools = {name for name in names(runs[NONE]) if name[0] == "tool"}
    return {min(facts): tools - names(sent) for facts, sent in runs.items() if len(facts) == 1}


def pairs_to_run(runs: Runs) -> set[Facts]:
    base, removed = runs[NONE], tools_removed(runs)
    alone = {min(facts): sent for facts, sent in runs.items() if len(facts) == 1}
    adds = {fact: names(sent.keys() - base.keys()) for fact, sent in alone.items()}
    for fact, sent in alone.items():
        for name in adds[fact] & names(base):
            if sum(len(it.words) for it in sent.keys() - base.keys() if it[:2] == name) < FEW_CHARS:
                adds[fact].remove(name)
    changes = {fact: names(sent.keys() ^ base.keys()) for fact, sent in alone.items()}
    pairs = [pair for pair in PAIRS if set(pair) <= set(alone)]
    for a, b in itertools.permutations(alone.keys() - LONE_FACTS.keys(), 2):
        new = {of for of, _ in adds[a] - names(base)}
        overlap = adds[a] & changes[b] - removed[b] or (b in MAIN_AGENTS and "prompt" in new)
        if (b in (SEARCH, "subagent") and "tool" in new) or overlap:
            pairs.append((a, b))
    return {frozenset(pair) for pair in pairs if not any(set(pair) <= set(it) for it in GROUPS)}


def is_sum(pair: Facts, runs: Runs) -> bool:
    """Whether two facts together do just what each does alone."""
    base, (a, b) = runs[NONE].keys(), (runs[frozenset([fact])].keys() for fact in pair)
    return runs[pair].keys() == (a & b) | ((a | b) - base)


def effect(facts: Facts, runs: Runs) -> set[Piece]:
    return runs[facts].keys() ^ runs[NONE].keys()


def carry_over(wanted: list[Facts], runs: Runs, earlier: list[Runs]) -> None:
    """Takes from a model's study in the first mode what needs no run in the second: a fact that did
    the same to the first model in both modes, and a pair of facts that each do the same in both."""

    def is_same(facts: Facts, one: Runs, other: Runs) -> bool:
        return facts in one and facts in other and effect(facts, one) == effect(facts, other)

    for before, facts in itertools.product(earlier[-2:-1], wanted):
        if len(facts) == 1:
            holds = len(earlier) == 3 and is_same(facts, earlier[0], earlier[2])
        else:
            holds = all(is_same(frozenset([fact]), before, runs) for fact in facts)
        if holds and facts in before:
            gone = before[NONE].keys() - before[facts].keys()
            new = {it: text for it, text in before[facts].items() if it not in before[NONE]}
            if gone <= runs[NONE].keys():
                runs[facts] = {it: text for it, text in runs[NONE].items() if it not in gone} | new


def study(model: str, mode: str, earlier: list[Runs], quick: bool, bin_dir: Path) -> Runs:
    runs: Runs = {}
    run_all(model, mode, [NONE], runs, bin_dir)
    denials = [f"no-{name}" for of, name in names(runs[NONE]) if of == "tool"]
    possible = [fact for fact in FACTS if mode == "headless" or fact not in APPS]
    singles = [frozenset([fact]) for fact in (COMMONEST if quick else [*possible, *denials])]
    carry_over(singles, runs, earlier)
    run_all(model, mode, singles, runs, bin_dir)
    if quick:
        return runs

    def added(pair: Facts) -> tuple[Facts, frozenset[Piece]]:
        some = (it for fact in pair for it in runs[frozenset([fact])] if it not in runs[NONE])
        return pair, frozenset(some)

    pairs = [pair for pair in pairs_to_run(runs) if added(pair) not in INDEPENDENT]
    carry_over(pairs, runs, earlier)
    run_all(model, mode, pairs, runs, bin_dir)
    INDEPENDENT.update(added(pair) for pair in pairs if is_sum(pair, runs))
    return runs


def together(several: list[Facts], runs: Runs) -> Sent:
    """What is sent if the facts of several runs hold at once, and each does what it did alone."""
    every = {piece: text for facts in several for piece, text in runs[facts].items()}
    gone = {piece for facts in several for piece in runs[NONE].keys() - runs[facts].keys()}
    return {piece: text for piece, text in every.items() if piece not in gone}


def by_analogy(model: str, mode: str, studied: list[Runs], quick: bool, bin_dir: Path) -> Runs:
    own: Runs = {}
    particular = [] if quick else FOR_EVERY_MODEL[mode]
    run_all(model, mode, [NONE, *(frozenset(facts.split()) for facts in particular)], own, bin_dir)
    like = max(studied, key=lambda runs: len(runs[NONE].keys() & own[NONE].keys()))
    runs = {}
    for facts, theirs in like.items():
        # A subagent's prompt replaces the client's, as a main agent's does.
        akin = facts | ({"main-agent"} if facts & set(MAIN_AGENTS) else set())
        known = [it for it in own if it <= akin]
        known = [it for it in known if not any(it < other for other in known)]
        ours, start = together(known, own), together(known, like)
        gone, gone_whole = start.keys() - theirs.keys(), names(start) - names(theirs)
        kept = {
            it: text for it, text in ours.items() if it not in gone and it[:2] not in gone_whole
        }
        # Nor does it get a piece that it was seen to go without, such as a note on auto mode.
        lacking = {it for some in own if some <= akin for it in like[some].keys() - own[some]}
        runs[facts] = kept | {
            it: theirs[it] for it in theirs if it not in start and it not in lacking
        }
    return runs | own


def ways_of(is_sent: Callable[[Facts], bool], runs: Runs) -> set[Way]:
    """The simplest condition that agrees with every run. `runs` has the fewest facts first."""
    ways: set[Way] = set()
    for facts in runs:
        fitting = {way for way in ways if way.fits(facts)}
        if not is_sent(facts):
            ways -= fitting
            ways |= {Way(w.needs, w.unless | {it}) for w in fitting for it in facts - w.needs}
        elif not fitting:
            ways.add(Way(facts, NONE))
    return ways


def removers(piece: Piece, runs: Runs, items: dict[Facts, set[Name]]) -> Facts:
    """The facts that take away what the piece is a part of: its tool, or most of its listing."""
    if piece.of not in ("tool", "agent", "skill"):
        return NONE
    whole = {it for it in items[NONE] if it == piece[:2] or it[0] == piece.of != "tool"}
    alone = (min(it) for it in runs if len(it) == 1 and len(whole & items[it]) * 2 < len(whole))
    return frozenset(alone) - {fact for facts in runs if piece in runs[facts] for fact in facts}


def conditions(runs: Runs) -> dict[Piece, str]:
    """When each piece is sent. No run has more than two facts, so a piece that takes two to appear
    has not been tried with any third. It is taken to go when its tool or listing does, or when the
    same words do elsewhere: a paragraph without a heading joins whichever section is before it."""
    items = {facts: names(sent) for facts, sent in runs.items()}
    words = {facts: {piece.words for piece in sent} for facts, sent in runs.items()}

    def condition(piece: Piece) -> str:
        never = removers(piece, runs, items)
        may_move = piece.of == "prompt" and len(piece.words) > FEW_CHARS
        anywhere = ways_of(lambda facts: piece.words in words[facts], runs) if may_move else set()
        # A guess never overrules a run.
        seen_with = {fact for facts in runs if piece in runs[facts] for fact in facts}
        ways = {
            Way(way.needs, way.unless | never | other.unless - seen_with)
            for way in ways_of(lambda facts: piece in runs[facts], runs)
            for other in [it for it in anywhere if it.fits(way.needs)] or [way]
        }
        narrower = {
            a for a in ways for b in ways - {a} if b.needs <= a.needs and b.unless <= a.unless
        }
        return "|".join(sorted(map(str, ways - narrower)))

    return {piece: condition(piece) for piece in {it for sent in runs.values() for it in sent}}


def rows_of(model: str, mode: str, runs: Runs) -> list[Row]:
    """One row for all the pieces of an item that are sent under the same condition."""
    runs = dict(sorted(runs.items(), key=lambda run: (len(run[0]), sorted(run[0]))))
    every = {piece: text for sent in runs.values() for piece, text in sent.items()} | runs[NONE]
    when, breaks = conditions(runs), []
    texts: dict[tuple[str, str, str, str], str] = {}
    for piece, text in every.items():
        key = (piece.of, piece.name, piece.part, when[piece])
        if text == BREAK:
            breaks.append((key, text))
        else:
            texts[key] = texts.get(key, "") + text
    both = [*texts.items(), *breaks]
    return [Row(model, mode, of, name, text, *rest) for (of, name, *rest), text in both]


def agent_rows(model: str, bin_dir: Path) -> list[Row]:
    """What each sort of agent has in its prompt that a plain one has not. Only a terminal has every
    built-in agent. Some run on another model, whose name they then have."""

    def prompt(*facts: str) -> list[tuple[str, str]]:
        run = request(model, "terminal", frozenset(["subagent", "other-mode", *facts]))
        sent = [(it.name, text) for it, text in pieces(run, bin_dir).items() if it.of == "prompt"]
        # request-split joins the sentence on the model to the last line of the environment.
        return [(name, re.sub(r"You are powered by.*", "\n", text)) for name, text in sent]

    plain, rows = {text.strip() for _, text in prompt()}, []
    for fact in AGENT_WORDS:
        added = [(name, text) for name, text in prompt(fact) if text.strip() not in plain]
        own = [text for name, text in added if name != "attribution"]
        name = "persistent-agent-memory" if fact == "agent-memory" else "subagent"
        rows.append(Row(model, "any", "prompt", name, "".join(own), when=fact))
    return rows


def count(rows: list[Row], tools: dict[tuple[str, str], list[Json]], bin_dir: Path) -> list[Counts]:
    """Count the pieces as text. A tool costs a little more than its pieces, so its largest piece
    takes the difference, which is exact for the tool as it is sent by default."""
    # Claude's count leaves out the line break that ends a text. In a request more text follows it.
    texts = [
        row._replace(of="text", content=re.sub(r"\n\Z", "\nx", str(row.content))) for row in rows
    ]
    *counts, letter = own_table.count([*texts, texts[0]._replace(content="x")], bin_dir)
    for row, text, figures in zip(rows, texts, counts, strict=True):
        if text.content != row.content:
            figures.update({unit: figures[unit] - letter[unit] for unit in figures})
    wholes = [Row(*run, "tool", it["name"], it) for run, some in tools.items() for it in some]
    places: dict[tuple[str, ...], list[int]] = {}
    for place, row in enumerate(rows):
        is_default = any(all(it[0] in "!-" for it in w.split(",")) for w in row.when.split("|"))
        if is_default and row.part == "upfront":
            places.setdefault(row[:4], []).append(place)
    for row, whole in zip(wholes, own_table.count(wholes, bin_dir), strict=True):
        *smaller, largest = sorted(places[row[:4]], key=lambda it: counts[it]["utf16"])
        for unit, figure in whole.items():
            counts[largest][unit] = max(0, figure - sum(counts[it][unit] for it in smaller))
    return counts


def is_known(model: str) -> bool:
    """Whether the release knows a model, which it then calls by name."""
    return any("the model named" in text for text in texts(request(model, "headless", NONE)))


def record(version: str, bin_dir: Path, quick: bool) -> None:
    default = main_request(observe({}))["model"]
    others = [model for model in OTHERS if model != default and is_known(model)]
    every = [default, OLDER_MODEL, *others, "other"]
    rows, tools = [], {}
    studies: list[Runs] = []
    for mode in own_table.MODES:
        studied = {}
        for model in (default, OLDER_MODEL):
            studied[model] = study(model, mode, studies, quick, bin_dir)
            studies.append(studied[model])
        for model in every:
            known = list(studied.values())
            runs = studied.get(model) or by_analogy(model, mode, known, quick, bin_dir)
            rows += rows_of(model, mode, runs)
            tools[model, mode] = own_tools(request(model, mode, NONE), bin_dir)
        print(f"{mode}: {sum(map(len, studied.values()))} runs of {' and '.join(studied)}")
    if not quick:
        rows += [it._replace(model=model) for it in agent_rows(default, bin_dir) for model in every]
    own_table.save(TABLE, version, rows, count(rows, tools, bin_dir))
