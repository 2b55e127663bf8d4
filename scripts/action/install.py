"""Gets the program for the GitHub Action in .github/actions/gate: install.py key|download|build.

A release serves any revision whose sources are the release's, whether the workflow names it by a
tag, a branch or a commit.
"""

import hashlib
import http.client
import io
import os
import platform
import subprocess
import sys
import tarfile
import tomllib
import urllib.request
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2]
SYSTEMS = {"linux": "unknown-linux-gnu", "darwin": "apple-darwin"}


def prefix() -> Path:
    return Path(os.environ["RUNNER_TEMP"]) / "context-tare"


def key() -> str:
    """A hash of all that the program is built from."""
    digest = hashlib.sha256()
    for pattern in ["Cargo.*", "crates/**/*", "scripts/install"]:
        for path in sorted(filter(Path.is_file, SOURCES.glob(pattern))):
            digest.update(path.relative_to(SOURCES).as_posix().encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()[:32]


def released_program() -> bytes:
    """Raises if there is no release of these sources for this machine, or it is damaged."""
    manifest = tomllib.loads((SOURCES / "Cargo.toml").read_text())
    version = manifest["workspace"]["package"]["version"]
    repository = os.environ.get("ACTION_REPOSITORY") or os.environ["GITHUB_REPOSITORY"]
    release = f"{os.environ['GITHUB_SERVER_URL']}/{repository}/releases/download/v{version}"

    def asset(name: str) -> bytes:
        with urllib.request.urlopen(f"{release}/{name}", timeout=60) as reply:
            return bytes(reply.read())

    if asset("SOURCES").decode().strip() != key():
        raise LookupError(f"this revision differs from v{version}")
    cpu = platform.machine().replace("arm64", "aarch64")
    name = f"context-tare-{version}-{cpu}-{SYSTEMS[sys.platform]}"
    packed = asset(f"{name}.tar.gz")
    listed = f"{hashlib.sha256(packed).hexdigest()}  {name}.tar.gz"
    if listed not in asset("SHA256SUMS").decode().splitlines():
        raise LookupError("the download does not have the SHA-256 that the release lists")
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        return (archive.extractfile(f"{name}/bin/context-tare") or io.BytesIO()).read()


def download() -> None:
    # A program that was built here may need this machine's C library.
    system = "-".join([sys.platform, platform.machine(), *platform.libc_ver()])
    outputs = f"key={system}-{key()}\n"
    try:
        content = released_program()
    except (OSError, LookupError, ValueError, http.client.HTTPException) as error:
        print(f"No released program is used ({error}), so it comes from the cache or is built.")
    else:
        program = prefix() / "bin/context-tare"
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_bytes(content)
        program.chmod(0o755)
        outputs += "downloaded=true\n"
    with Path(os.environ["GITHUB_OUTPUT"]).open("a") as file:
        file.write(outputs)


def build() -> None:
    if subprocess.run([SOURCES / "scripts/install", "--prefix", prefix()], check=False).returncode:
        sys.exit("context-tare could not be built")
    # A cache cannot be changed, so one without the vocabulary would give ranges for good.
    if not any(prefix().glob("share/context-tare/ctok-*.whl")):
        sys.exit(
            "Claude's vocabulary could not be fetched, so nothing is cached; run the job again"
        )


if __name__ == "__main__":
    {"key": lambda: print(key()), "download": download, "build": build}[sys.argv[1]]()
