"""Write a client's table of its own load: names and counts, and none of the client's text.

crates/tare-setup/src/own_load/mod.rs reads the table, and describes its columns.
"""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from recordings import numbers
from sandbox import Json

KEYS = ["release", "models", "mode", "of", "name", "part", "when"]
# Each run of tok-count: its units, and a model that picks one of Claude's two tokenizers.
PASSES = [
    (["utf16", "bytes", "o200k", "cl100k", "openai", "claude"], "claude-opus-4-6"),
    (["claude"], "claude-opus-5"),
]
MODES = ["terminal", "headless"]

# A figure for each column, such as `o200k` or `claude:ctok-1.3.0/claude-3`.
Counts = dict[str, int]


class Row(NamedTuple):
    """A part of the client's own load. `content` is its text, or a tool's definition."""

    model: str
    mode: str
    of: str
    name: str
    content: str | Json
    part: str = "upfront"
    when: str = "-"


def count(rows: Sequence[Row], bin_dir: Path) -> list[Counts]:
    """Count each row's content in every unit, with the tok-count in `bin_dir`."""
    if "TARE_VOCAB" not in os.environ:
        sys.exit("set TARE_VOCAB to Claude's vocabulary, which --fetch-vocab downloads")

    def record(row: Row) -> str:
        text = row.content
        if not isinstance(text, str):
            text = json.dumps(text, ensure_ascii=False, separators=(",", ":"))
        kind = "tool" if (row.of, row.part) == ("tool", "upfront") else "memory"
        return json.dumps({"kind": kind, "name": "x", "text": {"upfront": text}}) + "\n"

    records = [record(row) for row in rows]
    counts: dict[str, Counts] = {line: {} for line in records}
    for units, model in PASSES:
        flags = [f"--unit={unit}" for unit in units]
        output = subprocess.run(
            [str(bin_dir / "tok-count"), "--drop-text", "--model", model, *flags],
            input="".join(counts).encode(),
            env={"TARE_VOCAB": os.environ["TARE_VOCAB"]},
            stdout=subprocess.PIPE,
            check=True,
        ).stdout
        counted = (item for item in map(json.loads, output.splitlines()) if "tokens" in item)
        for figures, item in zip(counts.values(), counted, strict=True):
            for unit in units:
                method = item.get("methods", {}).get(unit)
                figures[f"{unit}:{method}" if method else unit] = item["tokens"]["upfront"][unit]
    return [dict(counts[line]) for line in records]


def merged(rows: Sequence[Row], counts: Sequence[Counts]) -> list[list[str]]:
    """The table's lines, less the release. Models and modes with equal counts share a line."""
    sums: dict[tuple[str, ...], list[int]] = {}
    for row, figures in zip(rows, counts, strict=True):
        for mode in MODES if row.mode == "any" else [row.mode]:
            key = (row.of, row.name, row.part, row.when, row.model, mode)
            before = sums.get(key, [0] * len(figures))
            sums[key] = [a + b for a, b in zip(before, figures.values(), strict=True)]
    modes: dict[tuple[str, ...], dict[str, list[str]]] = {}
    for (*what, model, mode), total in sums.items():
        modes.setdefault((*what, *map(str, total)), {}).setdefault(model, []).append(mode)
    models: dict[tuple[str, ...], list[str]] = {}
    for line, by_model in modes.items():
        for model, seen in by_model.items():
            models.setdefault((seen[0] if len(seen) == 1 else "any", *line), []).append(model)
    every = {row.model for row in rows}
    # `*` stands for the models that the other lines name, so each must be named somewhere.
    named = {model for some in models.values() if set(some) != every for model in some}
    return [
        ["*" if set(some) == every == named else ",".join(some), *line]
        for line, some in models.items()
    ]


def save(path: Path, release: str, rows: Sequence[Row], counts: Sequence[Counts]) -> None:
    """Replace the lines of one release, and keep those of the others."""
    header = "\t".join([*KEYS, *counts[0]])
    old_header, *old = path.read_text(encoding="utf-8").splitlines() if path.exists() else [header]
    lines = [line for line in old if line.split("\t")[0] != release]
    if lines and old_header != header:
        sys.exit(f"{path} has other units than today's: delete it, and record each release again")
    lines += ["\t".join([release, *line]) for line in merged(rows, counts)]
    lines.sort(key=lambda line: numbers(line.split("\t")[0]))
    path.write_text("\n".join([header, *lines]) + "\n", encoding="utf-8")


def write(path: Path, release: str, rows: Sequence[Row], bin_dir: Path) -> None:
    """Count the rows of one release and save them. The first row's model is the default."""
    save(path, release, rows, count(rows, bin_dir))
