"""The harness command, with this interpreter for Python workloads."""

import os
import signal
import sys

from harness._tree import PROGRAM


def main() -> None:
    os.environ.setdefault("HARNESS_PYTHON", sys.executable)
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):  # by Python, and so by what it executes
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(PROGRAM, ["harness", *sys.argv[1:]])


if __name__ == "__main__":
    main()
