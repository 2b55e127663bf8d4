"""The tarball. Its bin folder works as it is, and its scripts/install adds the rest."""

from pathlib import Path

from .contents import FILTERS, NAME, VERSION, Contents, File, below, from_checkout, write_tar


def write(contents: Contents, folder: Path) -> Path:
    name = f"{NAME}-{VERSION}-{contents.target}"
    links = {} if "windows" in contents.target else dict.fromkeys(FILTERS, File(link=NAME))
    files = {
        **below("bin", {**contents.program(), **links}),
        **contents.licences(),
        **from_checkout("*.md", "man/*", "scripts/install", "scripts/context-tare.mk"),
    }
    return write_tar(folder / f"{name}.tar.gz", below(name, files))
