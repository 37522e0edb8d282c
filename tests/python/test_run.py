"""`harness.run`: under pytest, in a script and in a Jupyter kernel."""

import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from conftest import DEVICE, SOURCE, command

import harness


@harness.workload(inputs=lambda n: np.random.rand(n), ref=lambda x: x + x, n=[8, 16])
def double(x: np.ndarray) -> np.ndarray:
    return 2 * x


def test_a_result_prints_and_saves(tmp_path: Path) -> None:
    assert double(np.ones(2)).tolist() == [2, 2]
    result = harness.run(double, n=[32], device="cpu", budget=0, label="a, b")
    assert result.ok and result.verified
    assert [each["params"] for each in result.cases] == [
        {"n": 32, "variant": "double"},
        {"n": 32, "variant": "ref"},
    ]
    result.save(tmp_path / "saved.json")
    assert json.loads((tmp_path / "saved.json").read_text())["label"] == "a, b"
    assert command(tmp_path, "report", "saved.json").out.rstrip() == str(result)


def test_a_closure_that_fails() -> None:
    factor = 3

    @harness.workload(inputs=lambda: np.random.rand(8), ref=lambda x: x + x)
    def triple(x: np.ndarray) -> np.ndarray:
        return factor * x

    result = harness.run(triple, variant="triple", device="cpu", budget=0)
    assert not result.ok and not result.verified
    assert [each["status"] for each in result.cases] == ["wrong_result"]


def test_what_cannot_be_done_is_an_error() -> None:
    with pytest.raises(harness.Error, match="--rowz"):
        harness.run(double, rowz=3)
    with pytest.raises(harness.Error, match="not decorated"):
        harness.run(abs)
    lock = threading.Lock()
    with pytest.raises(harness.Error, match="cannot be sent to a worker"):
        harness.run(harness.workload(inputs=tuple)(lambda: lock.locked()))


def test_a_script_needs_no_guard(tmp_path: Path, write: Callable[[str, str], Path]) -> None:
    write("helper.py", "def halve(x): return x / 2")
    text = """
        import harness, numpy as np
        from helper import halve

        @harness.workload(inputs=lambda: np.random.rand(8), ref=halve)
        def half(x):
            return x * 0.5

        print("once", harness.run(half, device="cpu", budget=0).verified)
    """
    ran = subprocess.run([sys.executable, write("a.py", text)], capture_output=True, text=True)
    assert ran.stdout == "once True\n", ran.stderr


CELLS = [
    """
import harness, torch, triton, triton.language as tl

@triton.jit
def never_interpreted(x):
    tl.store(x, 17)

triton.knobs.runtime.interpret = not torch.cuda.is_available()
""",
    """
@triton.jit
def twice(value):
    return value + value

@triton.autotune([triton.Config({"BLOCK": 64})], key=["n"])
@triton.heuristics({"EVEN": lambda args: args["n"] % 64 == 0})
@triton.jit(do_not_specialize=["n"])
def kernel(x, y, n, BLOCK: tl.constexpr, EVEN: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, twice(tl.load(x + i, i < n)), i < n)
""",
    """
@harness.workload(inputs=lambda: torch.randn(100), ref=lambda x: 2 * x)
def double(x):
    assert "17" in never_interpreted.src
    y = torch.empty_like(x)
    kernel[(2,)](x, y, len(x))
    return y

double(torch.ones(100, device="cuda" if torch.cuda.is_available() else "cpu"))
result = harness.run(double, budget=0, device="gpu" if torch.cuda.is_available() else "cpu")
assert result.verified and all(case["status"] == "ok" for case in result.cases), result
result
""",
]


def test_a_notebook_with_triton_kernels(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    pytest.importorskip("triton")
    manager = pytest.importorskip("jupyter_client.manager")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    messages: list[dict[str, dict[str, dict[str, str]]]] = []
    with manager.run_kernel() as client:
        for cell in CELLS:
            reply = client.execute_interactive(cell, timeout=120, output_hook=messages.append)
            assert reply["content"]["status"] == "ok", "\n".join(reply["content"]["traceback"])
    (shown,) = (each["content"]["data"] for each in messages if "data" in each["content"])
    assert "baseline" in shown["text/plain"]


def test_the_manuals_examples(tmp_path: Path) -> None:
    pytest.importorskip("torch")
    manual = (SOURCE / "docs/python.md").read_text()
    workload, script = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    script = script.replace("budget=0", f"budget=0, device={DEVICE!r}")
    (tmp_path / "softmax.py").write_text(workload)
    ran = subprocess.run([sys.executable, "-c", workload + script], capture_output=True, text=True)
    assert "baseline" in ran.stdout, ran.stderr
    for line in re.findall(r"^harness (softmax.py --set.*)$", manual, re.MULTILINE):
        assert command(tmp_path, *line.split(), "--dry-run").out.endswith("8 cases\n")
