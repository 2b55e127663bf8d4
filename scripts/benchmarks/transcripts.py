"""The speed and memory of reading transcripts."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from . import history, inputs, peers
from .commands import CLIENT, REPORT
from .harness import FEW_RUNS, Bench, Command, Row, Section, agree, faster, listed, no_slower

ONE_CORE = "taskset -c 0"
SPENT = f"context-tare {CLIENT} --spent --format table"
CCUSAGE = "claude daily --offline --json"
REQUESTS = 50
RACES = 7


def with_history(bench: Bench, megabytes: int, sessions: int = 0, whole: bool = False) -> Path:
    """A machine with about this much history, in sessions of the usual length or in so many."""
    requests = megabytes * 1_000_000 // history.BYTES_PER_REQUEST
    sessions = sessions or requests // REQUESTS
    machine = bench.machine(f"history-{megabytes}-{sessions}-{whole}")
    if not (machine / "home/.claude").exists():
        history.write(machine, sessions, requests // sessions, whole)
    return machine


def ccusage_input(bench: Bench, command: Command) -> int:
    totals = json.loads(bench.run(command))["totals"]
    return sum(totals[key] for key in ("inputTokens", "cacheReadTokens", "cacheCreationTokens"))


def usage(bench: Bench) -> Iterator[Row]:
    line = f"{ONE_CORE} agent-listing {CLIENT} --usage"
    commands = [Command(with_history(bench, size), line) for size in (100, 1000)]
    ours = commands[-1]
    theirs = ours._replace(line=f"{ONE_CORE} {peers.ccusage()} {CCUSAGE} --single-thread")
    work = "--usage on 1 GB, against ccusage"
    requests = next(it for it in bench.records(ours) if it.get("of") == "requests")
    agree(work, [sum(requests["input"].values()), ccusage_input(bench, theirs)])
    our_time, their_time = bench.seconds([ours, theirs], RACES)
    yield faster(work, our_time, their_time, 1.2)
    yield bench.growth("--usage, 100 MB and 1 GB", commands)
    yield bench.flatness("  its memory", commands, 20)


def first_screen(bench: Bench) -> Iterator[Row]:
    machine, report = with_history(bench, 1000), f"context-tare {CLIENT}"
    lines = [f"script -qec '{report}' /dev/null | cat", f"{report} --usage | cat"]
    commands = [Command(machine, line) for line in lines]
    bench.expect(commands[0], "of your input")
    ours, theirs = bench.seconds(commands, RACES)
    yield no_slower("The first screen with 1 GB, against --usage", ours, theirs, 2)


def race(bench: Bench, what: str, machine: Path) -> Iterator[Row]:
    ours, totals = Command(machine, SPENT), Command(machine, f"{peers.ccusage()} {CCUSAGE}")
    causes = Command(machine, f"{peers.kvleak()} diet --all --since 2000-01-01")
    bench.expect(ours, "Tool results")
    bench.expect(causes, "Read")
    our_time, their_time = bench.seconds([ours, totals], RACES)
    yield no_slower(f"--spent on {what}, against ccusage", our_time, their_time, 1.5)
    our_time, their_time = bench.seconds([ours, causes], FEW_RUNS)
    yield faster(f"--spent on {what}, against kvleak", our_time, their_time, 5)


def spent(bench: Bench) -> Iterator[Row]:
    machine = with_history(bench, 370)
    bill = bench.records(Command(machine, SPENT.replace("table", "ndjson")))[-1]
    theirs = ccusage_input(bench, Command(machine, f"{peers.ccusage()} {CCUSAGE}"))
    agree("--spent", [bill["billed"], theirs])
    yield from race(bench, "370 MB", machine)
    shutil.rmtree(machine)
    if real := os.environ.get("TARE_TRANSCRIPTS"):
        machine = bench.machine("real")
        shutil.copytree(real, machine / "home/.claude/projects")
        yield from race(bench, "real transcripts", machine)
        shutil.rmtree(machine)


def spent_growth(bench: Bench) -> Iterator[Row]:
    for what, sessions in [("the sessions", 0), ("one session's length", 1)]:
        commands = [Command(with_history(bench, size, sessions), SPENT) for size in (100, 1000)]
        yield bench.growth(f"--spent, ten times {what}", commands)
        peak = bench.peaks(commands[-1])
        yield Row("  its memory for 1 GB", listed(peak, "MB"), "100 MB", sum(peak) < 100)
    for command in commands:
        shutil.rmtree(command.machine)


def hook(bench: Bench) -> Iterator[Row]:
    machine = with_history(bench, 1000)
    # The newest sessions hold their requests, and the last of them is billed far more.
    history.write(machine, 1, REQUESTS, whole=True, first=2000)
    history.write(machine, 1, REQUESTS, whole=True, first=2001)
    (newest,) = machine.glob("home/.claude/projects/*/s2001.jsonl")
    bill = f'"cache_creation_input_tokens":{history.FIRST_BILL}'
    newest.write_text(newest.read_text().replace(bill, bill + "0"))
    ours = Command(machine, f"context-tare {CLIENT} --changes --format hook")
    bench.expect(ours, "systemMessage")
    our_time, their_time = bench.seconds([ours, Command(inputs.set_up(bench, 1), REPORT)])
    yield no_slower("The hook with 1 GB of history, against a report", our_time, their_time, 3)
    for added in machine.glob("home/.claude/projects/*/s200[01].jsonl"):
        added.unlink()


def last(bench: Bench) -> Iterator[Row]:
    # A transcript that holds its requests is a fifth larger.
    machines = [with_history(bench, size, 1, whole=True) for size in (42, 420)]
    commands = [Command(machine, f"request-split {CLIENT} --last") for machine in machines]
    bench.expect(commands[-1], '"source":"transcript"')
    yield bench.growth("request-split --last, 50 and 500 MB", commands)
    peak = sum(bench.peaks(commands[-1]))
    yield Row("  its memory for 500 MB", f"{peak:.1f} MB", "50 MB", peak < 50)

    history.write(machines[-1], 100, REQUESTS, whole=True, first=-100)
    told = f"--client-version {history.VERSION} --model {inputs.MODEL}"
    report = f"context-tare {CLIENT} {told}"
    commands = [Command(machines[-1], line) for line in (report, f"{report} --last")]
    if "none of your newest transcripts" in bench.run(commands[0]):
        sys.exit("bench: the report does not read the transcript's request")
    ours, theirs = bench.seconds(commands, RACES)
    yield no_slower("Report beside a 500 MB transcript, against --last", ours, theirs, 1.2)
    for machine in machines:
        shutil.rmtree(machine)


SECTIONS: list[Section] = [usage, first_screen, spent, spent_growth, hook, last]
