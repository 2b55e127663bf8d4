"""What every package holds, and what each registry calls a platform."""

import io
import tarfile
import tomllib
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from . import notices

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
NAME = "context-tare"
VERSION: str = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
SUMMARY = "Measures, explains and cuts the tokens that a coding client sends with every request"
# The program answers to each of these names too.
FILTERS = sorted({main.parts[-3] for main in ROOT.glob("crates/*/src/main.rs")} - {NAME})


class Platform(NamedTuple):
    npm: str
    wheel: str


PLATFORMS = {
    "x86_64-unknown-linux-gnu": Platform("linux-x64", "manylinux2014_x86_64"),
    "aarch64-unknown-linux-gnu": Platform("linux-arm64", "manylinux2014_aarch64"),
    "aarch64-apple-darwin": Platform("darwin-arm64", "macosx_11_0_arm64"),
    "x86_64-apple-darwin": Platform("darwin-x64", "macosx_10_12_x86_64"),
    "x86_64-pc-windows-msvc": Platform("win32-x64", "win_amd64"),
    "x86_64-pc-windows-gnu": Platform("win32-x64", "win_amd64"),
}


class File(NamedTuple):
    data: bytes = b""
    mode: int = 0o644
    # What it points to, if it is a symbolic link.
    link: str = ""


Files = Mapping[str, File]


@dataclass
class Contents:
    target: str
    program_path: Path
    vocabulary: Path

    @property
    def platform(self) -> Platform:
        return PLATFORMS[self.target]

    def program(self) -> Files:
        return {self.program_path.name: File(self.program_path.read_bytes(), 0o755)}

    def licences(self) -> Files:
        """Ours, and those of the vocabulary and the crates inside the program."""
        with zipfile.ZipFile(self.vocabulary) as wheel:
            [theirs] = [name for name in wheel.namelist() if name.endswith("/LICENSE")]
            ctok = File(wheel.read(theirs))
        crates = File(notices.of_crates(ROOT, NAME, self.target).encode())
        return {**from_checkout("LICENSE"), "LICENSE-ctok": ctok, "LICENSE-crates": crates}


def from_checkout(*patterns: str) -> Files:
    paths = [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]
    return {
        path.relative_to(ROOT).as_posix(): File(path.read_bytes(), path.stat().st_mode & 0o755)
        for path in paths
    }


def below(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": file for name, file in files.items()}


def write_tar(path: Path, files: Files) -> Path:
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        for name, file in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(file.data), file.mode
            if file.link:
                entry.type, entry.linkname = tarfile.SYMTYPE, file.link
            archive.addfile(entry, io.BytesIO(file.data))
    return path
