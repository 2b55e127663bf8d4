"""The npm packages: a launcher, and the program for one platform. Neither has an install script."""

import json
import os
from pathlib import Path

from .contents import (
    FILTERS,
    HERE,
    NAME,
    PLATFORMS,
    SUMMARY,
    VERSION,
    Contents,
    File,
    Files,
    below,
    from_checkout,
    write_tar,
)


def write_launcher(_: Contents, folder: Path) -> Path:
    # A file for each command, since npm's shims on Windows do not pass on their own names.
    commands = {command: f"bin/{command}.js" for command in [NAME, *FILTERS]}
    files = {
        path: File(f'#!/usr/bin/env node\nrequire("../launcher.js")("{name}");\n'.encode(), 0o755)
        for name, path in commands.items()
    }
    files["launcher.js"] = File((HERE / "launcher.js").read_bytes())
    manual = from_checkout("man/*")
    fields: dict[str, object] = {
        "bin": commands,
        "man": list(manual),
        "engines": {"node": ">=18"},
        "optionalDependencies": {f"{NAME}-{it.npm}": VERSION for it in PLATFORMS.values()},
    }
    others = from_checkout("*.md", "LICENSE", "scripts/context-tare.mk")
    return write(NAME, fields, {**files, **manual, **others}, folder)


def write_program(contents: Contents, folder: Path) -> Path:
    system, cpu = contents.platform.npm.split("-")
    fields: dict[str, object] = {"os": [system], "cpu": [cpu], "preferUnplugged": True}
    if system == "linux":
        fields["libc"] = ["glibc"]
    files = {**below("bin", contents.program()), **contents.licences()}
    return write(f"{NAME}-{contents.platform.npm}", fields, files, folder)


def write(name: str, fields: dict[str, object], files: Files, folder: Path) -> Path:
    about = {"name": name, "version": VERSION, "description": SUMMARY, "license": "MIT", **fields}
    # npm takes a package from a workflow only if it names that workflow's repository.
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        about["repository"] = {"type": "git", "url": f"git+https://github.com/{repository}.git"}
    manifest = {"package.json": File(json.dumps(about, indent=2).encode())}
    return write_tar(folder / f"{name}-{VERSION}.tgz", below("package", {**manifest, **files}))
