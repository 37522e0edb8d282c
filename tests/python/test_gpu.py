"""What only a GPU shows. The other files' PyTorch and JAX tests use one too."""

from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import HERE, SOURCE, job, needs_gpu, said

pytestmark = needs_gpu
FILE = HERE / "workloads/gpu.py"


def test_kernels_are_timed_and_their_faults_named(tmp_path: Path) -> None:
    names = "tuned on_the_default_stream slow_host misses_the_last leaks illegal_address"
    workloads = [
        f'{{"name": "{name}", "params": {{"variant": "{name}"}}}}' for name in names.split()
    ]
    config = tmp_path / "gpu.json"
    config.write_text(f'{{"plugin": "{FILE}", "workloads": [{", ".join(workloads)}]}}')
    ran = job(tmp_path, config)
    tuned = ran.case("tuned")
    assert tuned["verified"] and tuned["timing"]["timer"] == "cupti"
    (kernel,) = tuned["kernels"]
    assert kernel["name"] == "twice" and kernel["code_hash"]
    assert len(kernel["run_ns"]) == len(tuned["timing"]["series"]["dispatch_ns"]) >= 4
    assert tuned["peak_device_bytes"] == 2 * 4 << 16
    assert ran.case("on_the_default_stream")["verified"]
    assert ran.case("slow_host")["timing"]["timer"] == "wall"
    assert "out[65535] was never written" in said(ran.case("misses_the_last"))
    assert "[leak] device memory grows by 256" in said(ran.case("leaks"))
    assert "[illegal_address]" in said(ran.case("illegal_address"))


def test_memcheck_sees_inside_the_frameworks_pool(tmp_path: Path) -> None:
    ran = job(
        tmp_path, FILE, "--only", "overruns", "--mode", "memcheck", "--set", "variant=overruns"
    )
    assert ran.case("overruns")["findings"][0]["file"] == "gpu.py"


def test_memcheck_finds_nothing_in_a_sound_one(tmp_path: Path) -> None:
    ran = job(tmp_path, SOURCE / "examples/python/softmax.py", "--mode", "memcheck")
    assert [each["status"] for each in ran.result["cases"]] == ["ok"] * 6


def test_counters_machine_code_and_a_profile(tmp_path: Path) -> None:
    words = ("--set", "variant=fused,rows=4096", "--mode", "counters,code,profile")
    ran = job(tmp_path, SOURCE / "examples/python/softmax.py", *words)
    by_mode = {each["mode"]: each for each in ran.result["cases"]}
    assert by_mode["code"]["kernels"][0]["opcodes"]["MUFU"] > 0
    assert by_mode["counters"]["kernels"][0]["bottleneck"]
    assert by_mode["profile"]["profile"]["api_calls"]


@pytest.mark.parametrize(("name", "count"), [("softmax", 6), ("matmul", 9)])
def test_an_example(tmp_path: Path, name: str, count: int) -> None:
    ran = job(tmp_path, SOURCE / f"examples/python/{name}.py")
    assert [each["verified"] for each in ran.result["cases"]] == [True] * count


def test_cupy(tmp_path: Path, write: Callable[[str, str], Path]) -> None:
    pytest.importorskip("cupy")
    text = """
        import cupy, harness, numpy

        twice = cupy.ElementwiseKernel("T x", "T y", "y = 2 * x", "twice")

        @harness.workload(
            inputs=lambda: (cupy.random.rand(64, 48).T[::-1], numpy.ones(1)),
            ref=lambda x, unit: x + x,
        )
        def double(x, unit):
            assert x.strides == (-8, 384) and unit[0] > 0
            return twice(x)
    """
    ran = job(tmp_path, write("double.py", text))
    assert "x" in ran.case("double")["followed"] and ran.case("double")["verified"]
