"""Where the program and its helpers are."""

from pathlib import Path

PACKAGE = Path(__file__).parent
# A wheel has the installed tree in the package. Any other tree has it in share/harness/python.
ROOT = PACKAGE if (PACKAGE / "bin").is_dir() else PACKAGE.parent.parent.parent.parent
PROGRAM = ROOT / "bin/harness"
HELPERS = ROOT / "libexec/harness"
