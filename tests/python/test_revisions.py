"""`ab` and `bisect` on a Python project."""

import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import command

BENCH = """
    import harness, numpy as np

    @harness.workload(inputs=lambda: np.random.rand(8), check=lambda y, x: (y == x + x).all())
    def double(x):
        import kernels  # only once it runs

        return kernels.double(x)
"""
KERNELS = "import time\ndef double(x):\n    time.sleep({})\n    return 2 * x\n"
OPTIONS = ("--device", "cpu", "--budget", 1, "--threshold", "100%")


@pytest.fixture
def commits(
    tmp_path: Path, write: Callable[[str, str], Path], monkeypatch: pytest.MonkeyPatch
) -> list[str]:
    """The third is slow. The working tree's package is installed, as by `pip install -e`."""

    def git(*words: str) -> str:
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *words]
        return subprocess.check_output(command, cwd=tmp_path / "project", text=True).strip()

    write("project/bench.py", BENCH)
    git("init", "-q")
    hashes = []
    for index, seconds in enumerate([0.0001, 0.0001, 0.005, 0.005]):
        write("project/src/kernels.py", KERNELS.format(seconds) + f"# {index}\n")
        git("add", ".")
        git("commit", "-qm", f"Step {index}")
        hashes.append(git("rev-parse", "HEAD"))
    write("site/sitecustomize.py", f"import sys; sys.path.append('{tmp_path}/project/src')")
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}/site:{os.environ.get('PYTHONPATH', '')}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return hashes


def test_each_side_imports_its_own_modules(tmp_path: Path, commits: list[str]) -> None:
    ran = command(tmp_path / "project", "ab", "bench.py", f"git:{commits[0]}", ".", *OPTIONS)
    assert ran.status == 1, ran.out + ran.err
    assert "slower" in ran.out
    assert "same binary" not in ran.out


def test_bisect_finds_the_commit(tmp_path: Path, commits: list[str]) -> None:
    words = ("bisect", "bench.py", commits[0], "--format", "json", *OPTIONS)
    ran = command(tmp_path / "project", *words)
    assert json.loads(ran.out)["first_bad"] == commits[2], ran.err
