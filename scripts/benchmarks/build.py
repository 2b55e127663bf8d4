"""Makes release builds of our programs."""

import os
import shutil
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
TARGET = CHECKOUT / os.environ.get("CARGO_TARGET_DIR", "target")


def release(source: Path, *flags: str) -> None:
    """Builds a workspace. All share one target folder, so dependencies are compiled once."""
    command = ["cargo", "build", "--quiet", "--release", "--workspace", "--bins", *flags]
    subprocess.run([*command, "--target-dir", TARGET], cwd=source, check=True)


def copy_programs(folder: Path, built: Path = TARGET) -> None:
    """Copies them as an install does. The file that the linker wrote lies in the page cache in
    smaller pieces, and takes about a millisecond longer to start."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in [*built.glob("release/*"), *built.glob("release/examples/*")]:
        if path.is_file() and os.access(path, os.X_OK):
            shutil.copy(path, folder)


def stand_in(program: Path, folder: Path) -> None:
    """Puts a package's one program in the place of every command, as an install does."""
    shutil.copy(program, folder / "packaged")
    for page in CHECKOUT.glob("man/*.1"):
        (folder / page.stem).unlink(missing_ok=True)
        (folder / page.stem).symlink_to("packaged")
