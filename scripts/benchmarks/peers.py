"""Installs the programs that we are compared with, once, and the text that they all count."""

import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from . import build
from .harness import needed

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
FOLDER = Path(os.environ.get("TARE_PEERS") or CACHE / "context-tare-bench").resolve()
PYTHON_PEERS = ["gigatoken==0.10.0", "tokenizers==1.0.0"]
CCUSAGE = "ccusage@20.0.24"
KVLEAK = "kvleak==0.12.0"
FIRST_RELEASE = "7a7148d"
PEER_COUNT = Path(__file__).with_name("peer_count.py")


def installed(name: str, install: Callable[[Path], object]) -> Path:
    """The folder of this name, which `install` fills unless it has done so to the end before."""
    folder = FOLDER / name
    if not (folder / ".complete").exists():
        print(f"bench: installing {folder}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        install(folder)
        (folder / ".complete").touch()
    return folder


def call(*words: str | Path) -> bytes:
    return subprocess.run(words, cwd=build.CHECKOUT, stdout=subprocess.PIPE, check=True).stdout


def crates() -> dict[str, Path]:
    """The source of each crate that we depend on."""
    flags = ["--format-version=1", "--filter-platform=host-tuple"]
    packages = json.loads(call("cargo", "metadata", *flags))["packages"]
    return {it["name"]: Path(it["manifest_path"]).parent for it in packages if it["source"]}


def python() -> Path:
    """A Python environment with gigatoken and tokenizers, and o200k in the format of each."""

    def install(folder: Path) -> None:
        call(needed("TARE_CTOK_PYTHON"), "-m", "venv", folder)
        call(folder / "bin/python", "-m", "pip", "install", "--quiet", *PYTHON_PEERS)
        shutil.copy(crates()["tiktoken-rs"] / "assets/o200k_base.tiktoken", folder)
        call(folder / "bin/python", PEER_COUNT, "convert")

    return installed("+".join(PYTHON_PEERS), install) / "bin/python"


def ccusage() -> Path:
    """The compiled program, without the Node script that would start it."""

    def install(folder: Path) -> None:
        quiet = ["--silent", "--ignore-scripts", "--no-audit", "--no-fund"]
        call("npm", "install", *quiet, "--prefix", folder, CCUSAGE)
        next(folder.glob("node_modules/@ccusage/*/bin/ccusage")).chmod(0o755)

    return next(installed(CCUSAGE, install).glob("node_modules/@ccusage/*/bin/ccusage"))


def kvleak() -> Path:
    def install(folder: Path) -> None:
        call(needed("TARE_CTOK_PYTHON"), "-m", "venv", folder)
        call(folder / "bin/python", "-m", "pip", "install", "--quiet", KVLEAK)

    return installed(KVLEAK, install) / "bin/kvleak"


def first_release() -> Path:
    """The folder of our first release's programs, whose report had only the user's items."""

    def install(folder: Path) -> None:
        call("git", "archive", "--output", folder / "source.tar", FIRST_RELEASE)
        call("tar", "-xf", folder / "source.tar", "-C", folder)
        build.release(folder)
        build.copy_programs(folder / "bin")
        shutil.copy(folder / "scripts/context-tare", folder / "bin")
        # That build took the place of ours.
        build.release(build.CHECKOUT, "--examples")

    return installed(FIRST_RELEASE, install) / "bin"


def texts() -> list[Path]:
    """3,000 different files of Rust, Python, C and documentation, about 50 MB in all. They come
    from our dependencies, the peers' and Python's own library."""

    def install(folder: Path) -> None:
        library = Path(needed("TARE_CTOK_PYTHON")).resolve().parents[1] / "lib/python3.12"
        found = {}
        for root in [*crates().values(), python().parents[1], library]:
            for path in root.rglob("*"):
                is_source = path.suffix in (".rs", ".py", ".pyi", ".c", ".h", ".pl", ".md")
                if is_source and path.is_file() and 3_000 < path.stat().st_size < 90_000:
                    text = path.read_text("utf-8-sig", "ignore").encode()
                    found[hashlib.sha256(text).hexdigest()] = text
        for number, key in enumerate(sorted(found)[:3000]):
            (folder / f"{number:04}.txt").write_bytes(found[key])

    return sorted(installed("texts", install).glob("*.txt"))


@functools.cache
def source_code() -> str:
    """All of those files as one text."""
    return "".join(path.read_text("utf-8") for path in texts())
