"""Runs commands on made-up machines, and turns their times and memory into rows."""

import itertools
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

# Ten times the input may take this many times as long, and this many times the memory.
PROPORTIONAL = 13
FLAT = 1.25
# The runs of a command that takes long enough for one run to be steady.
FEW_RUNS = 3


class Row(NamedTuple):
    work: str
    figures: str
    target: str
    met: bool


class Command(NamedTuple):
    """A command or a pipe. It runs in the project of a machine, with that machine's home."""

    machine: Path
    line: str


class Bench:
    """A scratch folder of programs and machines, and the means to measure commands there."""

    def __init__(self, folder: Path, runs: int, cpu: bool) -> None:
        self.folder, self.runs, self.cpu = folder, runs, cpu
        self.env = {
            "PATH": f"{folder}/bin:/usr/bin:/bin",
            "TARE_VOCAB": needed("TARE_VOCAB"),
            "XDG_CACHE_HOME": f"{folder}/cache",
        }

    def machine(self, name: str) -> Path:
        """A folder with an empty `home` and `project`, unless they were filled before."""
        for part in ("home", "project"):
            (self.folder / name / part).mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def run(self, command: Command, keep: bool = True) -> str:
        """Only a pipe gets a shell, which would be much of the time of a short command."""
        machine, line = command
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line] if "|" in line else line.split(),
            cwd=machine / "project",
            env={**self.env, "HOME": str(machine / "home")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if keep else subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        if done.returncode != 0:
            sys.exit(f"bench: {line:.200} failed:\n{done.stderr.decode()}")
        return (done.stdout or b"").decode()

    def records(self, command: Command) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.run(command).split("\n") if line]

    def expect(self, command: Command, text: str, times: int = 1) -> None:
        """Stops unless the command does the work that it is to be timed for."""
        if self.run(command).count(text) < times:
            sys.exit(f"bench: {command.line} does not write {text} {times} times")

    def once(self, command: Command) -> float:
        """The seconds of one run."""

        def clock() -> float:
            used = resource.getrusage(resource.RUSAGE_CHILDREN)
            return used.ru_utime + used.ru_stime if self.cpu else time.perf_counter()

        start = clock()
        self.run(command, keep=False)
        return clock() - start

    def seconds(self, commands: Sequence[Command], runs: int = 0) -> list[float]:
        """The median time of each. They take turns, after a turn to warm the caches."""
        turns = [[self.once(one) for one in commands] for _ in range(1 + (runs or self.runs))]
        return medians(turns[1:])

    def peaks(self, command: Command) -> list[float]:
        """The peak resident megabytes of each process of a pipe. GNU time measures them, because
        a child of this process would start with this one's."""
        stages = command.line.split(" | ")
        timed = [f"env time -f %M -o ../peak{n} {stage}" for n, stage in enumerate(stages)]
        self.run(command._replace(line=" | ".join(timed)), keep=False)
        files = [command.machine / f"peak{n}" for n in range(len(stages))]
        return [int(file.read_text()) * 1024 / 1e6 for file in files]

    def growth(self, work: str, commands: Sequence[Command]) -> Row:
        """Each command has ten times the input of the one before."""
        times = self.seconds(commands, FEW_RUNS)
        worst = max(after / before for before, after in itertools.pairwise(times))
        figures = f"{worst:.1f}x: {listed([time * 1e3 for time in times], 'ms')}"
        return Row(work, figures, f"at most {PROPORTIONAL}x", worst <= PROPORTIONAL)

    def flatness(self, work: str, commands: Sequence[Command], limit: int) -> Row:
        """Each command has more input than the one before, and has to stay under `limit` MB."""
        peaks = [sum(self.peaks(command)) for command in commands]
        met = max(peaks) <= FLAT * peaks[0] and max(peaks) < limit
        return Row(work, listed(peaks, "MB"), f"flat, {limit} MB", met)


Section = Callable[[Bench], Iterator[Row]]


def faster(work: str, ours: float, theirs: float, times: float) -> Row:
    """Our seconds against a peer's, which have to be this many times as many."""
    figures = f"{theirs / ours:.2f}x: {against(ours, theirs)}"
    return Row(work, figures, f"at least {times}x", theirs >= times * ours)


def no_slower(work: str, ours: float, theirs: float, times: float) -> Row:
    """Our seconds, which may be this many times those of the yardstick."""
    figures = f"{ours / theirs:.2f}x: {against(ours, theirs)}"
    return Row(work, figures, f"at most {times}x", ours <= times * theirs)


def against(ours: float, theirs: float) -> str:
    return listed([ours * 1e3, theirs * 1e3], "ms", " against ")


def listed(figures: Sequence[float], unit: str, between: str = ", ") -> str:
    return between.join(f"{figure:.{int(figure < 100)}f}" for figure in figures) + f" {unit}"


def medians(turns: Sequence[Sequence[float]]) -> list[float]:
    return [median(times) for times in zip(*turns, strict=True)]


def agree(work: str, counts: Sequence[int]) -> None:
    """Stops unless every engine gave the same count."""
    if len(set(counts)) != 1:
        sys.exit(f"bench: {work}: the engines disagree: {counts}")


def needed(variable: str) -> str:
    return os.path.abspath(os.environ.get(variable) or sys.exit(f"bench: set {variable}; see -h"))


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
