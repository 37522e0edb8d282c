"""The tests drive the real program, on the GPU where there is one."""

import importlib
import json
import os
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).parent
SOURCE = HERE.parents[1]
HAS_GPU = bool(shutil.which("nvidia-smi")) and importlib.import_module("torch").cuda.is_available()
DEVICE = "gpu" if HAS_GPU else "cpu"
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="there is no GPU that this PyTorch can use")
collect_ignore = ["workloads"]


@dataclass
class Ran:
    status: int
    out: str
    err: str
    result: dict[str, Any]

    def cases(self, plugin: str, **params: object) -> list[dict[str, Any]]:
        assert self.result, self.err
        named = (each for each in self.result["cases"] if each["plugin"] == plugin)
        return [each for each in named if params.items() <= each["params"].items()]

    def case(self, plugin: str, **params: object) -> dict[str, Any]:
        """The function's own, unless a variant is given."""
        found = self.cases(plugin, **params)
        (one,) = (it for it in found if "variant" in params or it["params"]["variant"] != "ref")
        return one


def said(case: dict[str, Any]) -> str:
    return " ".join(f"[{each['code']}] {each['message']}" for each in case.get("diagnoses", ()))


def command(folder: Path, *words: object, **variables: str) -> Ran:
    ran = subprocess.run(
        [sys.executable, "-m", "harness", *map(str, words)],
        cwd=folder,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
    )
    return Ran(ran.returncode, ran.stdout, ran.stderr, {})


def job(folder: Path, *words: object, **variables: str) -> Ran:
    file = folder / "result.json"
    file.unlink(missing_ok=True)
    device = () if "--device" in words else ("--device", DEVICE)
    ran = command(folder, *words, *device, "--budget", 0, "-o", file, **variables)
    ran.result = json.loads(file.read_text()) if file.exists() else {}
    print(ran.out, ran.err)  # which pytest shows if the test fails
    return ran


@pytest.fixture
def write(tmp_path: Path) -> Callable[[str, str], Path]:
    def write_file(name: str, text: str) -> Path:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text))
        return tmp_path / name

    return write_file
