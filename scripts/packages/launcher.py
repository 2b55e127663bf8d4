"""Starts the context-tare program under the name of the filter that was run."""

import os
import sys


def main() -> None:
    # pipx and uv link this command from elsewhere; the program is beside the real one.
    folder, name = os.path.split(os.path.realpath(sys.argv[0]))
    words = [name, *sys.argv[1:]]
    if sys.platform == "win32":
        import signal
        import subprocess

        # Windows cannot replace a process. Ctrl-C reaches the program by itself.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(words, executable=os.path.join(folder, "context-tare.exe")))
    os.execv(os.path.join(folder, "context-tare"), words)
