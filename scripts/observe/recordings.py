"""Files of recorded cases: one case to a line, with what each release sent under `observed`."""

import json
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sandbox import HERE, Json

FOLDER = HERE.parents[1] / "tests/observed"


def load(file: Path) -> list[Json]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def save(file: Path, cases: Iterable[Json]) -> None:
    lines = "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases)
    file.write_text(lines, encoding="utf-8")


def numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)]


def nearest(observed: Json, version: str) -> Json:
    """What this release sent before, or else the last one before it, or else the first."""
    releases = sorted(observed, key=numbers)
    earlier = [release for release in releases if numbers(release) <= numbers(version)]
    found: Json = observed[(earlier[-1:] or releases)[0]]
    return found


def changes(before: Json, now: Json) -> list[str]:
    """Servers connect, and folders are read, in no fixed order, so lists are compared as sets."""

    def members(value: object) -> set[str]:
        return {
            json.dumps(v, ensure_ascii=False)
            for v in (value if isinstance(value, list) else [value])
        }

    found = []
    for field in before | now:
        old, new = members(before.get(field)), members(now.get(field))
        found += [f"{field} - {text[:200]}" for text in sorted(old - new)]
        found += [f"{field} + {text[:200]}" for text in sorted(new - old)]
    return found


def record(cases: list[Json], version: str, observe: Callable[[Json], Json], jobs: int) -> int:
    """Add what `version` sends to each case, print what changed, and count the changed cases."""
    changed, known = 0, sum(bool(case.get("observed")) for case in cases)
    with ThreadPoolExecutor(jobs) as pool:
        for case, now in zip(cases, pool.map(observe, cases), strict=True):
            observed = case.setdefault("observed", {})
            found = changes(nearest(observed, version), now) if observed else []
            for change in found:
                print(f"{case['name']}: {change}", flush=True)
            changed += bool(found)
            observed[version] = now
    if known:
        print(f"{known - changed} of {known} cases are unchanged on {version}")
    if known < len(cases):
        print(f"{len(cases) - known} cases have no earlier recording to compare with")
    return changed
