"""The wheel for PyPI. A wheel cannot hold links, so each filter is an entry point in Python."""

import base64
import hashlib
import stat
import zipfile
from pathlib import Path

from .contents import FILTERS, HERE, NAME, ROOT, SUMMARY, VERSION, Contents, File, below

MODULE = "context_tare"


def write(contents: Contents, folder: Path) -> Path:
    stem, tag = f"{MODULE}-{VERSION}", f"py3-none-{contents.platform.wheel}"
    licences = contents.licences()
    metadata = ["Metadata-Version: 2.4", f"Name: {NAME}", f"Version: {VERSION}"]
    metadata += [f"Summary: {SUMMARY}", "License-Expression: MIT", "Requires-Python: >=3.8"]
    metadata += [f"License-File: {name}" for name in licences]
    metadata += ["Description-Content-Type: text/markdown", ""]
    about = {
        "METADATA": lines(*metadata, (ROOT / "README.md").read_text(encoding="utf-8")),
        "WHEEL": lines("Wheel-Version: 1.0", "Root-Is-Purelib: false", f"Tag: {tag}"),
        "entry_points.txt": lines(
            "[console_scripts]", *(f"{it} = {MODULE}:main" for it in FILTERS)
        ),
        **below("licenses", licences),
    }
    manual = {f"man{it.suffix[1:]}/{it.name}": File(it.read_bytes()) for it in ROOT.glob("man/*")}
    files = {
        f"{MODULE}.py": File((HERE / "launcher.py").read_bytes()),
        **below(f"{stem}.data/scripts", contents.program()),
        **below(f"{stem}.data/data/share/man", manual),
        **below(f"{stem}.dist-info", about),
    }
    record = f"{stem}.dist-info/RECORD"
    files[record] = lines(*(listed(*entry) for entry in files.items()), f"{record},,")

    path = folder / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, file in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | file.mode) << 16
            archive.writestr(entry, file.data, zipfile.ZIP_DEFLATED)
    return path


def lines(*texts: str) -> File:
    return File("".join(f"{text}\n" for text in texts).encode())


def listed(name: str, file: File) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(file.data).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(file.data)}"
