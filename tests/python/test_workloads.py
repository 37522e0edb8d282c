"""Files of decorated functions: what is verified, and how each fault is told."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import HAS_GPU, HERE, SOURCE, Ran, command, job, said

Write = Callable[[str, str], Path]


def test_honest_workloads_are_verified(tmp_path: Path) -> None:
    pytest.importorskip("torch")
    ran = job(tmp_path, HERE / "workloads/honest.py")
    assert ran.status == 0
    assert len(ran.result["cases"]) == 33
    assert [(it["plugin"], said(it)) for it in ran.result["cases"] if not it["verified"]] == []
    assert ran.case("strided_inputs")["followed"] == ["a", "b", "c"]
    assert ran.case("repacks")["followed"] == ["xs.0", "xs.1"]
    assert ran.case("repacks")["prepared"] == ["w"]
    assert ran.case("with_fixed")["followed"] == ["x"]
    libraries = ran.result["environment"]["plugins"][0]["libraries"]
    assert {"python", "torch"} <= {each["name"] for each in libraries}


@pytest.fixture(scope="module")
def faults(tmp_path_factory: pytest.TempPathFactory) -> Ran:
    folder = tmp_path_factory.mktemp("faults")
    return job(folder, HERE / "workloads/faults.py", "--device", "cpu", "--timeout", 2)


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("raises", "error", "[exception] ZeroDivisionError: division by zero"),
        ("crashes", "crashed", "[segfault]"),
        ("hangs", "timeout", "[timeout]"),
        ("exits", "crashed", "exited with status 139"),
        ("quits", "error", "SystemExit: 3"),
        ("skips", "skipped", "not today"),
        ("wrong", "wrong_result", "out[7] is"),
        ("misses_the_last", "wrong_result", "out[255]"),
        (
            "other_shape",
            "wrong_result",
            "out is float64[1, 256], and its reference is float64[256]",
        ),
        ("other_type", "wrong_result", "out is float16[256], and its reference is float64[256]"),
        ("returns_nothing", "wrong_result", "it gave 0 outputs, and its reference 1"),
        ("returns_text", "error", "returned a str"),
        ("changes_its_input", "wrong_result", "[input_changed]"),
        ("overruns", "wrong_result", "past the end of the buffer 'x'"),
        ("blind_check", "ok", "the check passes with zeros"),
        ("unchecked", "ok", "has no check"),
    ],
)
def test_a_fault_is_named(faults: Ran, name: str, status: str, words: str) -> None:
    case = faults.case(name)
    assert (case["status"], case.get("verified", False)) == (status, False)
    assert words in said(case)


def test_the_other_cases_survive_the_faults(faults: Ran) -> None:
    assert faults.status == 1
    assert faults.case("sound")["verified"]
    assert faults.case("crashes", variant="ref")["verified"]


def test_a_failure_has_pythons_frames(faults: Ran) -> None:
    def frames(name: str) -> list[str]:
        return [re.sub(r":\d+$", "", each) for each in faults.case(name)["backtrace"]]

    assert frames("raises") == ["divide at faults.py", "raises at faults.py"]
    assert frames("crashes")[-1] == "crashes at faults.py"
    assert frames("hangs") == ["hangs at faults.py"]


def test_a_hung_workers_child_is_killed(faults: Ran) -> None:
    child = faults.case("hangs")["output"].split()[1]
    assert not Path("/proc", child).exists()


def test_a_failures_command_repeats_it(faults: Ran, tmp_path: Path) -> None:
    words = faults.case("raises")["repeat"].replace('"$HOME"', str(Path.home())).replace("'", "")
    ran = command(tmp_path, *words.split()[1:])
    assert ran.status == 1
    assert "ZeroDivisionError" in ran.err
    assert "divide at faults.py" in ran.err


SWEEP = """
    import harness, numpy as np

    @harness.workload(
        name="total", inputs=lambda n: np.random.rand(n), ref=lambda x: x.sum(),
        bytes=lambda n: 8 * n, n=[512, 1024], BLOCK=[1, 512],
    )
    def blocked(x, BLOCK):
        return sum(x[i : i + BLOCK].sum() for i in range(0, len(x), BLOCK))

    @harness.workload(name="total")
    def whole(x):
        return np.add.reduce(x)
"""


def test_a_variant_is_swept_over_what_it_reads(tmp_path: Path, write: Write) -> None:
    file = write("sweep.py", SWEEP)
    ran = job(tmp_path, file, "--device", "cpu", "--set", "BLOCK=2,256", "--best", "BLOCK")
    runs = [(it["params"]["variant"], it["params"]["BLOCK"]) for it in ran.cases("total", n=512)]
    assert sorted(runs) == [("blocked", 2), ("blocked", 256), ("ref", 1), ("whole", 1)]
    case = ran.case("total", variant="blocked", n=1024, BLOCK=256)
    assert case["baseline"] == {"variant": "ref", "BLOCK": 1}
    assert case["work"]["bytes"] == 8192
    assert case["finalist"] == 1


def test_a_config_outranks_the_file(tmp_path: Path, write: Write) -> None:
    write("sweep.py", SWEEP)
    write(
        "c.json", '{"plugin": "sweep.py", "name": "total", "params": {"n": 7, "variant": "whole"}}'
    )
    ran = command(tmp_path, "c.json", "--dry-run")
    assert ran.out == "timing    total BLOCK=1 n=7 variant=whole\n1 case\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("def f(:", "SyntaxError"),
        ("import absent_module", 'bad.py", line 2, in <module>'),
        ("import ctypes; ctypes.string_at(8)", "ended its process while it was imported"),
        ("", "no function under @harness.workload"),
        ("class ModelNew: ...", "--reference"),
        ("harness.workload()(abs)", "has no inputs"),
        ("harness.workload(inputs=tuple, rtoll=1)(lambda: 1)", "no function takes the parameter"),
        ("harness.workload(inputs=tuple, inplace=0)(abs)", "lists of positions"),
        ("harness.workload(inputs=tuple, rtol=-1)(abs)", "0 or more"),
        ("harness.workload(inputs=lambda n: n, n=[])(abs)", "has no values"),
        ("harness.workload(inputs=lambda n: n, n=[object()])(abs)", "no names of their own"),
        ("[harness.workload(inputs=tuple)(abs) for _ in 'ab']", "two variants called 'abs'"),
        ("harness.run(harness.workload(inputs=tuple)(abs))", "__main__"),
    ],
)
def test_a_bad_file_is_refused(tmp_path: Path, write: Write, text: str, words: str) -> None:
    ran = command(tmp_path, write("bad.py", f"import harness\n{text}\n"), "--dry-run")
    assert ran.status == 2
    assert words in ran.err


def test_a_framework_is_imported_once_unless_a_variable_comes_first(
    tmp_path: Path, write: Write
) -> None:
    # It stands in for a framework, and notes each import.
    write("site/cupy.py", "import os\nprint(os.getenv('TUNE'), file=open('imports', 'a'))\n")
    body = "import harness\nharness.workload(name='{}', inputs=tuple)(int)\n"
    write("a.py", "'An environment'\nimport helper\n" + body.format("a"))
    write("helper.py", "import cupy\n")
    write("b.py", "import os\nos.environ['TUNE'] = 'on'\nimport cupy\n" + body.format("b"))
    path = f"{tmp_path}/site:{os.environ.get('PYTHONPATH', '')}"
    assert command(tmp_path, "a.py", "b.py", "--dry-run", PYTHONPATH=path).status == 0
    assert (tmp_path / "imports").read_text().split() == ["None", "on"]


def test_a_lazy_module_stays_unloaded(tmp_path: Path, write: Write) -> None:
    write("lazy.py", "raise ImportError")
    text = """
        import harness, importlib.util, sys

        spec = importlib.util.find_spec("lazy")
        sys.modules["lazy"] = importlib.util.module_from_spec(spec)
        importlib.util.LazyLoader(spec.loader).exec_module(sys.modules["lazy"])
        harness.workload(inputs=tuple)(int)
    """
    assert command(tmp_path, write("a.py", text), "--dry-run").status == 0


def test_a_file_that_changes_stops_the_job(tmp_path: Path, write: Write) -> None:
    body = "def f():\n    print(file=open(__file__, 'a'))\n    raise ValueError\n"
    write("a.py", f"import harness\n@harness.workload(inputs=lambda n: (), n=[1, 2])\n{body}")
    ran = job(tmp_path, "a.py", "--device", "cpu")
    assert ran.status == 2
    assert "a.py changed while the job ran" in ran.err


def test_jax(tmp_path: Path, write: Write) -> None:
    pytest.importorskip("jax")
    text = """
        import harness, jax, jax.numpy as jnp

        @harness.workload(
            inputs=lambda dtype: jax.random.normal(jax.random.key(0), (64, 256), dtype),
            ref=lambda x: jnp.maximum(x, 0) * 2, dtype=["float32", "bfloat16"],
        )
        @jax.jit
        def relu(x):
            return x + jnp.abs(x)
    """
    ran = job(tmp_path, write("relu.py", text))
    assert [each["followed"] for each in ran.result["cases"] if each["verified"]] == [["x"]] * 4


@pytest.mark.skipif(HAS_GPU, reason="test_gpu.py runs the examples whole")
def test_the_examples_skip_their_kernels_or_interpret_them(tmp_path: Path) -> None:
    pytest.importorskip("triton")
    softmax, matmul = (SOURCE / f"examples/python/{name}.py" for name in ("softmax", "matmul"))
    ran = job(tmp_path, softmax, "--set", "rows=2")
    assert ran.case("softmax", variant="composed")["verified"]
    assert "TRITON_INTERPRET" in said(ran.case("softmax", variant="fused"))
    small = "rows=1,n=64,TILE_M=64,TILE_N=64,warps=4"
    ran = job(tmp_path, softmax, matmul, "--set", small, TRITON_INTERPRET="1")
    assert [each["verified"] for each in ran.result["cases"]] == [True] * 5
