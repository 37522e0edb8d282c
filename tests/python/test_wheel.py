"""The wheel, packed from this build and installed away from it."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from conftest import HERE, SOURCE

from harness._tree import ROOT

USER = """
import harness

@harness.workload(inputs=lambda n: n, ref=lambda n: n * (n - 1) // 2, n=100)
def total(n):
    return sum(range(n))

if __name__ == "__main__":
    assert harness.run(total, device="cpu", budget=0).ok
"""


def test_the_wheel_gives_the_module_and_the_command(tmp_path: Path) -> None:
    def run(*words: object, **variables: str) -> str:
        environment = variables or {**os.environ, "PYTHONPATH": ""}
        return subprocess.check_output([*map(str, words)], cwd=tmp_path, env=environment, text=True)

    pip = (sys.executable, "-m", "pip", "--quiet")
    prebuilt = (f"-Ccmake.source-dir={HERE}/prebuilt", f"-Ccmake.define.BUILD={ROOT}")
    run(*pip, "wheel", "--no-build-isolation", *prebuilt, SOURCE)
    (wheel,) = tmp_path.glob("cuda_harness-*-py3-none-linux_*.whl")
    assert wheel.stat().st_size < 40e6
    assert "harness/py.typed" in zipfile.ZipFile(wheel).namelist()

    # The system's Python has an older C++ library than the build's, and the PATH has no compiler.
    run("/usr/bin/python3", "-m", "venv", "--without-pip", "env")
    run(*pip, "--python", "env/bin/python", "install", "--no-index", "--find-links", ".", wheel)
    (tmp_path / "user.py").write_text(USER)
    bare = {"PATH": str(tmp_path / "env/bin")}
    run("python", "user.py", **bare)
    assert "2 ok" in run("harness", "user.py", "--device", "cpu", "--budget", 0, **bare)
    assert "mtgp" in run("harness", "list", **bare)
