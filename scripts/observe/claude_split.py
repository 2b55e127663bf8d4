"""Check request-split against the Claude Code at CLAUDE_BIN.

For each set-up, the saved body, --last and --probe must each add up to within 1% of the request's
size, and must show the user's items as they were predicted. The client runs with a dummy key, in a
network namespace that has only loopback. Linux only. TARE_VOCAB must name Claude's vocabulary.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import cast

import recordings
from claude_levers import lever_case
from claude_mock import Api
from claude_session import command, mount_managed, slug, type_on_a_terminal
from claude_summary import main_request
from claude_whole import size
from sandbox import Json, environment, in_namespace, lay_out

USERS = {"tool", "instructions", "agent", "skill", "memory", "injected"}


class Recorded:
    """Shows the mock's request only once the client has written an answer to its transcript."""

    def __init__(self, api: Api, home: Path) -> None:
        self.api, self.home = api, home

    def wanted(self) -> Json | None:
        transcripts = self.home.glob(".claude/projects/*/*.jsonl")
        is_written = any('"requestRef"' in path.read_text() for path in transcripts)
        return self.api.wanted() if is_written else None


def sent_part(item: Json) -> str:
    return "deferred" if item["load"] == "deferred" else "upfront"


def total(records: list[Json]) -> int:
    items = [r for r in records if r["kind"] in USERS | {"builtin"} and r["load"] != "excluded"]
    # The API writes the text of its own tools, such as the advisor, so no request has it.
    items = [item for item in items if not item.get("uncounted")]
    return sum(item["tokens"][sent_part(item)]["claude"] for item in items)


def users_items(records: list[Json]) -> set[tuple[str, str, int]]:
    """A request does not name a hook, so a hook goes by its size alone."""
    return {
        (
            item["kind"],
            "" if item.get("of") == "hook" else str(item.get("sent_name", item["name"])),
            item["tokens"][sent_part(item)]["utf16"],
        )
        for item in records
        if item["kind"] in USERS and item["load"] != "excluded"
    }


def run(case: Json, root: Path, bin_dir: Path, version: str) -> Json:
    """This is called inside the namespace."""
    lay_out(json.loads(json.dumps(case).replace("{SLUG}", slug(root))), root)
    mount_managed(root)
    api, cwd = Api(root), root / case.get("cwd", "project")
    env = environment(case, root)
    flags = ["--client", "claude-code", "--client-version", version, "--trust"]
    flags += [] if case.get("interactive") else ["--headless"]
    flags += ["--model", case["model"]] if "model" in case else []

    def pipe(*commands: list[str]) -> list[Json]:
        stream = b""
        for program, *args in commands:
            stream = subprocess.run(
                [str(bin_dir / program), *args],
                input=stream,
                cwd=cwd,
                env=env | {"TARE_VOCAB": os.environ["TARE_VOCAB"]},
                stdout=subprocess.PIPE,
                check=True,
            ).stdout
        return [json.loads(line) for line in stream.splitlines()]

    def split(*args: str) -> list[Json]:
        return pipe(["request-split", *args], ["tok-count"])

    # The probe comes first, so that it meets a home in which the client has never run.
    state = root / "home/.claude.json"
    saved = state.read_text() if state.exists() else "{}"
    streams = {"--probe": split("--probe", "--client-bin", os.environ["CLAUDE_BIN"], *flags)}
    faults = [f"--probe left {path}" for path in root.glob("home/.claude/**/*.jsonl")]
    state.write_text(saved)
    if case.get("interactive"):
        watched = cast(Api, Recorded(api, root / "home"))
        type_on_a_terminal(case, cwd, api.client_environment() | env, watched)
    else:
        subprocess.run(
            [*command(case), "-p", "hi"],
            cwd=cwd,
            env=api.client_environment() | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            check=True,
        )
    body = main_request({"requests": api.requests})
    (root / "body.json").write_text(json.dumps(body))
    streams |= {"the body": split(str(root / "body.json")), "--last": split("--last")}
    listing = ["agent-listing", "-", "--run-hooks", "--trust"]
    predicted = pipe(["mcp-capture", *flags], listing, ["tok-count"], ["deferral-resolve"])

    # On a terminal the session's only request may go out before a server has connected. Then its
    # transcript must say so, and only the probe, which waits, can have the server's items.
    servers = [record for record in streams["--last"] if record["kind"] == "server"]
    late = {server["name"] for server in servers if server["status"] == "incomplete"}
    sent, errors = size(body, bin_dir), []
    for source, records in streams.items():
        waited = source == "--probe"
        errors.append(0 if late and waited else abs(total(records) - sent) / sent)
        if errors[-1] > 0.01:
            faults.append(f"{source} adds up to {total(records)}, and the client sent {sent}")
        wanted = [record for record in predicted if waited or record.get("server") not in late]
        if differing := users_items(records) ^ users_items(wanted):
            faults.append(f"{source} and the prediction differ in {sorted(differing)[:6]}")
    return {"faults": faults, "error": max(errors)}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", help="the release at CLAUDE_BIN, such as 2.1.358")
    parser.add_argument("bin_dir", type=Path, help="the folder with the filters")
    parser.add_argument("--cases", type=Path, help="a file of set-ups")
    parser.add_argument("--random", type=int, default=0, metavar="N", help="add N random set-ups")
    parser.add_argument("--seed", type=int, default=0, help="the first random set-up's seed")
    return parser.parse_args()


def main() -> int:
    if "--inside" in sys.argv:
        job = json.load(sys.stdin)
        print(json.dumps(run(job["case"], Path(job["root"]), Path(job["bin"]), job["version"])))
        return 0
    options = arguments()
    cases = recordings.load(options.cases) if options.cases else []
    cases += [lever_case(options.seed + n) for n in range(options.random)]
    results = []
    for case in cases:
        with tempfile.TemporaryDirectory(prefix="case") as folder:
            job = {"case": case, "root": str(Path(folder).resolve()), "version": options.version}
            job["bin"] = str(options.bin_dir.resolve())
            results.append(in_namespace(Path(__file__), job, timeout=400))
        for fault in results[-1]["faults"]:
            print(f"{case['name']}: {fault}", flush=True)
    right = sum(not result["faults"] for result in results)
    worst = max(result["error"] for result in results)
    print(f"{right} of {len(results)} set-ups agree; the worst sum is off by {worst:.2%}")
    return 0 if right == len(results) else 1


if __name__ == "__main__":
    sys.exit(main())
