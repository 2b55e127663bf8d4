"""The licence notices of the crates that are compiled into the program."""

import functools
import json
import re
import subprocess
from pathlib import Path

NOTICE = re.compile("licen[cs]e|copying|notice|unlicense", re.IGNORECASE)


@functools.cache
def of_crates(checkout: Path, package: str, target: str) -> str:
    """Each crate with its licence, and then each distinct notice after the crates that have it."""

    def cargo(*words: str) -> str:
        return subprocess.check_output(
            ["cargo", *words, "--locked"], cwd=checkout, encoding="utf-8"
        )

    tree = cargo("tree", "-p", package, "--target", target, "-e", "normal", "--prefix", "none")
    used = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(cargo("metadata", "--format-version", "1", "--filter-platform", target))
    crates = []
    notices: dict[str, list[str]] = {}
    for crate in metadata["packages"]:
        name = f"{crate['name']} v{crate['version']}"
        # Our own crates have no source in a registry.
        if crate["source"] and name in used:
            crates.append(f"{name}: {crate['license']}")
            for file in sorted(Path(crate["manifest_path"]).parent.iterdir()):
                if NOTICE.match(file.name) and file.is_file():
                    notices.setdefault(file.read_text("utf-8", "replace"), []).append(name)
    texts = [f"{', '.join(names)}\n\n{text}" for text, names in notices.items()]
    return f"\n\n{'=' * 72}\n".join(["\n".join(crates), *texts])
