"""Check the promise of `context-tare --usage --plan` against the Claude Code at CLAUDE_BIN.

On each made-up set-up the client runs before `--apply` and after it. It must save within 2% of the
promise, still send all that the transcripts use, and still run the agents that a command or skill
names. `--undo` must then restore every byte. The client runs with a dummy key, in a network
namespace that has only loopback, against a mock. Linux only. TARE_VOCAB must name Claude's
vocabulary.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from claude_heavy import few_tools_case, heavy_case
from claude_session import observe
from claude_summary import texts
from claude_whole import sent, size
from sandbox import Json, environment, lay_out

TOLERANCE = 0.02
SETTINGS = ["home/.claude/settings.json", "project/.claude/settings.local.json"]


def context_tare(case: Json, root: Path, bin_dir: Path, *flags: str) -> bytes:
    return subprocess.run(
        [str(bin_dir / "context-tare"), "--managed-dir", str(root / "managed"), *flags],
        cwd=root / "project",
        env=environment(case, root) | {"TARE_VOCAB": os.environ["TARE_VOCAB"]},
        stdout=subprocess.PIPE,
        check=True,
    ).stdout


def apply_plan(case: Json, root: Path, bin_dir: Path, version: str) -> tuple[Json, Json]:
    """Give the `plan` record, and the case with the settings that `--apply` leaves."""

    def settings() -> dict[str, str]:
        return {name: (root / name).read_text() for name in SETTINGS if (root / name).exists()}

    lay_out(case, root)
    flags = ["--client", "claude-code", "--client-version", version, "--trust", "--usage"]
    flags += [] if case["interactive"] else ["--headless"]
    flags += ["--model", case["model"]] if "model" in case else []
    output = context_tare(case, root, bin_dir, *flags, "--plan", "../plan.json")
    plan: Json = next(r for r in map(json.loads, output.splitlines()) if r["kind"] == "plan")
    before = settings()
    context_tare(case, root, bin_dir, "--apply", "../plan.json")
    applied = case | {"files": case["files"] | settings()}
    context_tare(case, root, bin_dir, "--undo", "../plan.json")
    if settings() != before:
        raise RuntimeError(f"{case['name']}: --undo did not restore the settings")
    return plan, applied


def refused_agents(case: Json) -> list[str]:
    """Type /ship and /audit, and have the model start the agent that /audit names."""
    if not any(name.endswith("/ship.md") for name in case["files"]):
        return []
    case = case | {"interactive": False, "request_only": True}

    def typing(command: str) -> str:
        session = observe(case | {"instead": [os.environ["CLAUDE_BIN"], "-p", command]})
        return json.dumps(session["requests"])

    ran = {"shipper": "You are the shipper" in typing("/ship")}
    ran["/audit"] = "Ask auditor to look" in typing("/audit")
    ran["auditor"] = "You are the auditor" in json.dumps(observe(case | {"agent": "auditor"}))
    return [name for name, has_run in ran.items() if not has_run]


def sent_once_connected(case: Json, root: Path, has_plan: bool) -> Json:
    """A server that a plan cuts never answers, so with a plan the wait for servers starts short."""
    for seconds in (12, 45) if has_plan else (45, 45):
        env = case.get("env", {}) | {"MCP_CONNECT_TIMEOUT_MS": "30000"}
        patient = {"wait_for_servers": seconds, "env": env}
        request = sent(case | patient, root)
        late = re.search(r"servers are still connecting.*((?:\n.+)+)", "\n\n".join(texts(request)))
        # A signed-in client has this server of its own, which the mock does not serve.
        if not late or late[1].split() == ["claude-artifacts"]:
            return request
    raise RuntimeError(f"{case['name']}: the servers did not connect")


def offered(request: Json) -> set[str]:
    """The name of each tool, agent and skill, and `NAME:` for each that has a description."""
    lines = "\n".join(texts(request))
    described = re.findall(r"^- (\S+): ", lines, re.M)
    bare = re.findall(r"^(?:- )?(\S+)$", lines, re.M)
    tools = [tool["name"] for tool in request["tools"]]
    return {*tools, *bare, *described, *(f"{name}:" for name in described)}


def check(case: Json, bin_dir: Path, version: str) -> tuple[float, float, list[str]]:
    """Give how far off the promise is, the share that is saved, and what was used and is gone."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        plan, applied = apply_plan(case, root, bin_dir, version)
        before = sent_once_connected(case, root, has_plan=False)
        after = sent_once_connected(applied, root, has_plan=True)
    promise = plan["saves"]
    whole = size(before, bin_dir)
    saved = whole - size(after, bin_dir)
    used = {form for _, name in case["used"] for form in (name, f"{name}:")}
    gone = sorted((used & offered(before)) - offered(after)) + refused_agents(applied)
    print(f"{case['name']}: promised {promise}, saved {saved} of {whole}", *gone, flush=True)
    return abs(saved - promise) / max(promise, 1), saved / whole, gone


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", help="the release at CLAUDE_BIN, such as 2.1.358")
    parser.add_argument("bin_dir", type=Path, help="the folder with context-tare and tok-count")
    parser.add_argument("--random", type=int, default=20, metavar="N", help="how many set-ups")
    parser.add_argument("--seed", type=int, default=0, help="the first set-up's seed")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.random)
    cases = [few_tools_case(), *map(heavy_case, seeds)]
    bin_dir = options.bin_dir.resolve()
    results = [check(case, bin_dir, options.version) for case in cases]
    kept = sum(error <= TOLERANCE and share > 0 and not gone for error, share, gone in results)
    worst, share = max(error for error, _, _ in results), results[0][1]
    print(f"{kept} of {len(cases)} plans keep their promise; the worst is {worst:.2%} off")
    print(f"the plan for a signed-in user of few tools saves {share:.0%}")
    return 0 if kept == len(cases) and share >= 0.6 else 1


if __name__ == "__main__":
    sys.exit(main())
