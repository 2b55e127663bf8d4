"""Compare the predicted size of the whole request with what the Claude Code at CLAUDE_BIN sends.

Sizes are in Claude tokens, without the API's overhead, and must agree within 1%. The client runs
with a dummy key, in a network namespace that has only loopback, against a mock. Linux only.
TARE_VOCAB must name Claude's vocabulary.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import recordings
from claude_facts import CLOUDS, GATEWAY, joined, settings, signed_in, variable
from claude_levers import lever_case
from claude_session import observe, slug
from claude_summary import main_request, texts
from sandbox import Json, environment, lay_out


def ordinary_case(seed: int) -> Json:
    """Random settings and files, with a random way to sign in, to start and to connect."""
    pick = random.Random(f"ordinary {seed}").choice
    plans = [signed_in(plan) for plan in ("max", "max", "pro", "enterprise")]
    way_in = pick([*plans, {}, {}, {}, {"env": pick(list(CLOUDS.values()))}])
    app = variable("ENTRYPOINT", pick(["claude-vscode", "claude-desktop"]))
    start = pick(
        [{"interactive": True}] * 2 + [{"interactive": False}, {"interactive": False} | app]
    )
    quiet = [variable("DISABLE_NONESSENTIAL_TRAFFIC"), {"env": {"DISABLE_TELEMETRY": "1"}}]
    less = [settings(enableArtifact=False), settings(permissions={"deny": ["Artifact"]})]
    return joined(lever_case(seed), way_in, start, pick([*quiet, *less, GATEWAY, *[{}] * 8]))


def size(request: Json, bin_dir: Path) -> int:
    """Count each text block but the prompt and the billing header, and each tool that is loaded."""
    counted = [t for t in texts(request) if t != "hi" and not t.startswith("x-anthropic-billing")]
    tools = [t for t in request["tools"] if "input_schema" in t and not t.get("defer_loading")]
    for tool in tools:
        shown = {key: tool[key] for key in ("name", "description")}
        shown["parameters"] = tool["input_schema"]
        line = json.dumps(shown, sort_keys=True, ensure_ascii=False)
        counted.append(f"<function>{line}</function>")
    flags = ["--select", ".text", "--total", "--unit", "claude", "--model", request["model"]]
    output = subprocess.run(
        [str(bin_dir / "tok-count"), *flags],
        input="".join(json.dumps({"text": text}) + "\n" for text in counted).encode(),
        env={"TARE_VOCAB": os.environ["TARE_VOCAB"]},
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    total = next(record for record in map(json.loads, output.splitlines()) if "tokens" in record)
    line_feeds = len(tools)
    return int(total["tokens"]["upfront"]["claude"]) + line_feeds


def sent(case: Json, root: Path) -> Json:
    """The client's first request, as it would be for a case laid out below `root`."""
    text = json.dumps(main_request(observe(case | {"request_only": True})))
    request: Json = json.loads(text.replace("{ROOT}", str(root)).replace("{SLUG}", slug(root)))
    return request


def predicted(case: Json, root: Path, bin_dir: Path, version: str) -> int:
    lay_out(json.loads(json.dumps(case).replace("{SLUG}", slug(root))), root)
    flags = ["--client", "claude-code", "--client-version", version, "--trust"]
    flags += ["--managed-dir", str(root / "managed")]
    flags += [] if case.get("interactive") else ["--headless"]
    flags += ["--model", case["model"]] if "model" in case else []
    output = subprocess.run(
        [str(bin_dir / "context-tare"), *flags],
        cwd=root / case.get("cwd", "project"),
        env=environment(case, root) | {"TARE_VOCAB": os.environ["TARE_VOCAB"]},
        stdout=subprocess.PIPE,
        check=False,
    ).stdout
    total = next(r for r in map(json.loads, output.splitlines()) if r["kind"] == "total")
    return int(total["per_request"] + total["builtin"])


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", help="the release at CLAUDE_BIN, such as 2.1.358")
    parser.add_argument("bin_dir", type=Path, help="the folder with context-tare and tok-count")
    parser.add_argument("--random", type=int, default=50, metavar="N", help="how many set-ups")
    parser.add_argument("--seed", type=int, default=0, help="the first set-up's seed")
    parser.add_argument("--cases", type=Path, help="record the sizes of this file's cases again")
    return parser.parse_args()


def main() -> int:
    options = arguments()
    bin_dir = options.bin_dir.resolve()
    seeds = range(options.seed, options.seed + options.random)
    cases = recordings.load(options.cases) if options.cases else [ordinary_case(n) for n in seeds]

    def error(case: Json) -> float:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            theirs = size(sent(case, root), bin_dir)
            ours = predicted(case, root, bin_dir, options.version)
        case.setdefault("tokens", {})[options.version] = theirs
        if abs(ours - theirs) > theirs / 100:
            print(f"{case['name']}: the client sent {theirs}, and we predict {ours}", flush=True)
        return abs(ours - theirs) / theirs

    with ThreadPoolExecutor(2) as pool:
        errors = sorted(pool.map(error, cases))
    if options.cases:
        recordings.save(options.cases, cases)
    close = sum(share <= 0.01 for share in errors)
    median, worst = errors[len(errors) // 2], errors[-1]
    print(f"{close} of {len(errors)} are within 1%; median {median:.2%}, worst {worst:.2%}")
    return 0 if close == len(errors) else 1


if __name__ == "__main__":
    sys.exit(main())
