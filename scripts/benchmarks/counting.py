"""The speed and memory of counting, against other tokenizers."""

import json
from collections.abc import Iterator
from pathlib import Path

from . import inputs, peers
from .harness import (
    Bench,
    Command,
    Row,
    Section,
    agree,
    faster,
    listed,
    medians,
    needed,
    write,
)

O200K = "tok-count --raw --unit o200k --total"
RACES = 5


def our_count(bench: Bench, command: Command) -> int:
    return int(json.loads(bench.run(command))["tokens"]["upfront"]["o200k"])


def self_timed(bench: Bench, command: Command, by_cpu: bool = False) -> tuple[int, float]:
    """The count and the seconds of an engine that times its counting alone."""
    count, wall, *cpu = bench.run(command).split()
    return int(count), float(cpu[0] if by_cpu else wall)


def race(bench: Bench, work: str, machine: Path, files: str, engines: list[str]) -> list[float]:
    """The seconds of our whole process, and then of each peer's counting alone."""
    ours = Command(machine, f"{O200K} {files}")
    theirs = [
        Command(machine, f"{peers.python()} {peers.PEER_COUNT} {it} {files}") for it in engines
    ]
    count, turns = our_count(bench, ours), []
    for _ in range(RACES):
        counts, times = zip(*(self_timed(bench, peer, bench.cpu) for peer in theirs), strict=True)
        agree(work, [count, *counts])
        turns.append([bench.once(ours), *times])
    return medians(turns)


def start(bench: Bench) -> Iterator[Row]:
    machine = bench.machine("start")
    write(machine / "project/40k", max(inputs.tool_lists(), key=len)[:40_000])
    work = "o200k, 40 KB, against tiktoken-rs"
    ours, theirs = Command(machine, f"{O200K} 40k"), Command(machine, "yardstick 40k")
    agree(work, [our_count(bench, ours), int(bench.run(theirs))])
    our_time, their_time = bench.seconds([ours, theirs])
    yield faster(work, our_time, their_time, 50)


def throughput(bench: Bench) -> Iterator[Row]:
    """Always by wall time, which is all that our side reports."""
    machine = bench.machine("throughput")
    write(machine / "project/lists", json.dumps(inputs.tool_lists()))
    for unit, peer, line, times in [
        ("o200k", "tiktoken-rs", "throughput tiktoken-rs", 6),
        ("claude", "ctok", f"{needed('TARE_CTOK_PYTHON')} {peers.PEER_COUNT} ctok", 280),
    ]:
        work = f"{unit}, tool lists, against {peer}"
        commands = [Command(machine, f"{it} lists") for it in (f"throughput {unit}", line)]
        turns = [[self_timed(bench, command) for command in commands] for _ in range(RACES)]
        agree(work, [count for turn in turns for count, _ in turn])
        ours, theirs = medians([[seconds for _, seconds in turn] for turn in turns])
        yield faster(work, ours, theirs, times)


def one_file(bench: Bench) -> Iterator[Row]:
    machine = bench.machine("one_file")
    text = b"".join(path.read_bytes() for path in peers.texts())
    (machine / "project/all").write_bytes(text)
    work = f"o200k, one {len(text) / 1e6:.0f} MB file, against gigatoken"
    ours, theirs = race(bench, work, machine, "all", ["gigatoken"])
    yield faster(work, ours, theirs, 1.0)


def many_files(bench: Bench) -> Iterator[Row]:
    machine = bench.machine("many_files")
    for path in peers.texts():
        (machine / "project" / path.name).write_bytes(path.read_bytes())
    work = f"o200k, {len(peers.texts()):,} files"
    engines, files = ["gigatoken", "tokenizers"], " ".join(path.name for path in peers.texts())
    ours, *theirs = race(bench, work, machine, files, engines)
    for engine, seconds in zip(engines, theirs, strict=True):
        yield faster(f"{work}, against {engine}", ours, seconds, 1.2)


def memory(bench: Bench) -> Iterator[Row]:
    machine = bench.machine("memory")
    text = peers.source_code() * 2
    write(machine / "project/60", text[:60_000_000])
    for work, units in [("o200k", "--unit o200k"), ("the default units", "")]:
        # The larger input is the same file four times over.
        lines = [f"cat {'60 ' * times} | tok-count --raw {units}" for times in (1, 4)]
        commands = [Command(machine, line) for line in lines]
        yield bench.flatness(f"Memory for 60 and 240 MB, {work}", commands, 40)


def long_runs(bench: Bench) -> Iterator[Row]:
    machine = bench.machine("long_runs")
    runs = {"letters": "a", "spaces": " ", "marks": "!"}
    for name, character in runs.items():
        write(machine / "project" / name, character * 1_000_000 + "b")
    slowest = []
    for unit in ("o200k", "claude", "cl100k"):
        commands = [Command(machine, f"tok-count --raw --unit {unit} {name}") for name in runs]
        slowest.append(max(bench.seconds(commands, 1)) * 1e3)
    work = "1 MB of one character: o200k, claude, cl100k"
    yield Row(work, listed(slowest, "ms"), "about 1 s", max(slowest) < 1500)


SECTIONS: list[Section] = [start, throughput, one_file, many_files, memory, long_runs]
