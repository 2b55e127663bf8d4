"""Run a real client on a made-up machine that can reach nothing but a mock."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
Json = dict[str, Any]


def in_namespace(script: Path, given: Json, timeout: float = 180) -> Json:
    """Run `script --inside` in a new network namespace that has only loopback.

    It reads `given` on stdin and prints its result, both as JSON. The namespace for process ids
    makes sure that nothing it started outlives it.
    """
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    unshare = ["unshare", *as_root, "--net", "--pid", "--mount-proc", "--kill-child"]
    inside = ["sh", "-c", 'ip link set lo up && "$@"', "sh", sys.executable, "-B", str(script)]
    done = subprocess.run(
        [*unshare, *inside, "--inside"],
        input=json.dumps(given),
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
    )
    if done.returncode:
        raise RuntimeError(done.stderr[-2000:])
    result: Json = json.loads(done.stdout)
    return result


def fill(text: str, root: Path) -> str:
    """Put the scratch folder for {ROOT}, and the replay server for {REPLAY}."""
    return text.replace("{ROOT}", str(root)).replace("{REPLAY}", str(HERE / "replay_server.py"))


def lay_out(case: Json, root: Path) -> None:
    """Write a case's `files` (text, or a value to save as JSON) and `links` below `root`."""
    for folder in ("home", case.get("cwd", "project")):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for name, content in case.get("files", {}).items():
        text = content if isinstance(content, str) else json.dumps(content)
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(
            fill(text, root).encode(case.get("encodings", {}).get(name, "utf-8"))
        )
    for name, target in case.get("links", {}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(fill(target, root))


def environment(case: Json, root: Path) -> dict[str, str]:
    """A fresh environment: the scratch home, a PATH with this Python, and the case's `env`."""
    fresh = {"HOME": f"{root}/home", "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
    return fresh | {name: fill(value, root) for name, value in case.get("env", {}).items()}
