"""Fetches the vocabulary and compiles the program."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from .contents import HERE, ROOT

OUTPUT = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
# The C library of manylinux2014.
OLDEST_GLIBC = "2.17"


def host() -> str:
    return subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()


def pip(python: str | Path, *words: str | Path) -> None:
    command = [python, "-m", "pip", "--quiet", "--disable-pip-version-check", *words]
    subprocess.run(command, check=True, stdout=sys.stderr)


def vocabulary() -> Path:
    """The ctok wheel. pip checks its hash."""
    folder = OUTPUT / "vocabulary"
    any_python = ["--no-deps", "--python-version", "3.12", "--only-binary", ":all:"]
    pip(sys.executable, "download", *any_python, "--dest", folder, "-r", HERE / "vocabulary.txt")
    return max(folder.glob("ctok-*.whl"), key=os.path.getmtime)


def path_with_zig() -> str:
    """PATH, with cargo-zigbuild on it. If it is missing, it is installed below target."""
    path = os.environ["PATH"]
    if shutil.which("cargo-zigbuild"):
        return path
    tools = OUTPUT / "zig"
    if not (tools / "bin/cargo-zigbuild").exists():
        subprocess.run([sys.executable, "-m", "venv", tools], check=True)
        pip(tools / "bin/python", "install", "-r", HERE / "zig.txt")
    return f"{tools / 'bin'}{os.pathsep}{path}"


def program(target: str, profile: str, vocabulary: Path) -> Path:
    env = os.environ | {"TARE_BUNDLED_VOCAB": str(vocabulary)}
    command = ["cargo", "build", "--target", target]
    if "linux" in target or ("apple" in target and sys.platform != "darwin"):
        env["PATH"] = path_with_zig()
        glibc = f".{OLDEST_GLIBC}" if "linux" in target else ""
        command = ["cargo", "zigbuild", "--target", target + glibc]
    command += ["--locked", "--profile", profile, "--package", "context-tare"]
    command += ["--features", "tare-tokens/bundled"]
    subprocess.run(command, check=True, cwd=ROOT, env=env, stdout=sys.stderr)
    built = OUTPUT / target / ("debug" if profile == "dev" else profile)
    return built / ("context-tare.exe" if "windows" in target else "context-tare")
