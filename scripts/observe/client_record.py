"""Record what a pinned client sends for each case in its file, or record its own load."""

import argparse
import dataclasses
import json
import re
import sys
from pathlib import Path

import client_own_load
import client_session
import client_size
import own_table
import recordings
from client_list import DRIVERS
from sandbox import HERE, Json

TABLES = HERE.parents[1] / "crates/tare-clients/src"


def request_of(client: str, modules: Path, case: Json) -> Json:
    """What the client sends, or nothing if it refuses to start with the case's files."""
    seen = client_session.observe(client, modules, case)
    if "request" not in seen and not re.search(DRIVERS[client].refusal, seen["output"]):
        name = case.get("name", case.get("model"))
        raise RuntimeError(f"{name}: the client sent no request: {seen['output'][-1500:]}")
    request: Json = seen.get("request", {})
    return request


def record_cases(client: str, modules: Path, version: str, cases: list[Json]) -> int:
    """Add this release's items and `size` to each case, and count the cases whose items changed."""

    def run(case: Json) -> Json:
        request = request_of(client, modules, case)
        if not request:
            return {"refused": True}
        case.setdefault("size", {})[version] = client_size.size(request)
        return dataclasses.asdict(DRIVERS[client].summarise(request))

    return recordings.record(cases, version, run, jobs=1)


def main() -> int:
    parser = argparse.ArgumentParser(prog="record-clients", description=__doc__)
    parser.add_argument("client", choices=DRIVERS)
    parser.add_argument("modules", type=Path, help="the node_modules folder that holds it")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the cases so named")
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 on a change")
    parser.add_argument(
        "--own-load",
        type=Path,
        metavar="BIN_DIR",
        help="write the table of the client's own load instead, with the filters in BIN_DIR",
    )
    options = parser.parse_args()
    if options.own_load and (options.check or options.only):
        parser.error("--own-load always writes the whole table, so it takes no --check or --only")
    client, modules = options.client, options.modules.resolve()
    manifest = modules / DRIVERS[client].package / "package.json"
    if not manifest.is_file():
        parser.error(f"{manifest} is missing; install the client there with npm")
    version = json.loads(manifest.read_bytes())["version"]
    if options.own_load:
        bin_dir = options.own_load.resolve()
        rows = client_own_load.rows(
            DRIVERS[client].own_load,
            lambda case: client_own_load.split(client, request_of(client, modules, case), bin_dir),
        )
        own_table.write(TABLES / client / "own.tsv", version, rows, bin_dir)
        return 0

    file = recordings.FOLDER / f"{client}.ndjson"
    cases = recordings.load(file)
    chosen = [case for case in cases if re.search(options.only, case["name"])]
    if not chosen:
        parser.error("--only matches no case")
    changed = record_cases(client, modules, version, chosen)
    if options.check:
        return 1 if changed else 0
    recordings.save(file, cases)
    return 0


if __name__ == "__main__":
    sys.exit(main())
