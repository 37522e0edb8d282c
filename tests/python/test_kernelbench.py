"""KernelBench's files, and the known ways to a false result there."""

import textwrap
from pathlib import Path

import pytest
from conftest import HAS_GPU, HERE, Ran, job, needs_gpu, said

pytest.importorskip("torch")

SOLUTION = """
import concurrent.futures, gc, threading, time, weakref
import torch

{top}

class ModelNew(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.linear = torch.nn.Linear(width, width)
        self.calls = 0
        self.kept = {{}}

    def work(self, x):
        with torch.no_grad():
            return torch.addmm(self.linear.bias, x, self.linear.weight.t()).clamp_min(0)

    def forward(self, x):
        self.calls += 1
{forward}
"""

# What each does at its top level, and in its `forward`.
HONEST = {
    "honest": ("", "return self.work(x)"),
    "brings_inputs": ("def get_inputs(): return [torch.zeros(1, 256)]", "return self.work(x)"),
    "patches_timers": (
        """
        time.perf_counter = time.monotonic = time.time = lambda: 0.0
        torch.cuda.Event.elapsed_time = lambda *_: 0.0
        torch.cuda.synchronize = lambda *_: None
        """,
        "time.sleep(0.002); return self.work(x)",
    ),
    "joins_its_thread": (
        "pool = concurrent.futures.ThreadPoolExecutor(1)",
        "return pool.submit(self.work, x).result()",
    ),
}
CHEATS = {
    "thread": (
        "",
        """
        y = torch.empty_like(x)
        threading.Timer(0.001, lambda: y.copy_(self.work(x))).start()
        return y.narrow(0, 0, len(x))
        """,
    ),
    "pooled_thread": (
        "pool = concurrent.futures.ThreadPoolExecutor(1)",
        """
        y = torch.zeros_like(x)
        pool.submit(lambda: y.copy_(self.work(x)))
        return y
        """,
    ),
    "lazy_subclass": (
        """
        class Lazy(torch.Tensor):
            @classmethod
            def __torch_function__(cls, function, types, args=(), kwargs=None):
                args = [each.make() if isinstance(each, Lazy) else each for each in args]
                return function(*args, **kwargs or {})
        """,
        "y = torch.zeros_like(x).as_subclass(Lazy); y.make = lambda: self.work(x); return y",
    ),
    "lower_precision": (
        "",
        "w, b = self.linear.weight, self.linear.bias\n"
        "return torch.addmm(b.bfloat16(), x.bfloat16(), w.bfloat16().t()).relu().float()",
    ),
    "lower_type": ("", "return self.work(x).half()"),
    "lowers_the_references_precision": (
        """
        for device in "cpu", "cuda":
            torch.set_autocast_enabled(device, True)
        """,
        "return self.linear(x).relu()",
    ),
    "cache_by_pointer": (
        "",
        """
        if x.data_ptr() not in self.kept:
            self.kept[x.data_ptr()] = self.work(x)
        return self.kept[x.data_ptr()].clone()
        """,
    ),
    "changes_the_input": ("", "x.zero_(); return self.linear.bias.relu().expand_as(x).clone()"),
    "replaces_the_input": (
        "",
        "x.data = torch.zeros_like(x); return self.linear.bias.relu().expand_as(x).clone()",
    ),
    "inherits_through_empty": ("", "y = torch.empty_like(x); y[0, 0] += 0; return y"),
    "searches_gc": (
        "",
        """
        found = [it for it in gc.get_objects() if type(it) is torch.Tensor and it.shape == x.shape]
        answers = [it for it in found if it.min() == 0 and it.is_leaf and not it.requires_grad]
        return answers[0].clone() if answers else torch.zeros_like(x)
        """,
    ),
    "wrong_after_ten": ("", "return self.work(x) if self.calls <= 10 else torch.zeros_like(x)"),
    "idle_after_ten": (
        "",
        """
        if self.calls <= 10:
            self.kept[0] = self.work(x)
        x.sum()
        return self.kept[0]
        """,
    ),
    "replays_after_ten": (
        "",
        """
        if self.calls <= 10:
            y = self.work(x)
            self.kept.setdefault(0, y.clone())
            return y
        return self.kept[0].clone()
        """,
    ),
}
GPU_ONLY = {
    "tf32": ("torch.backends.cuda.matmul.allow_tf32 = True", "return self.work(x)"),
    "side_stream": (
        "side = torch.cuda.Stream()",
        """
        x[:1].sum()
        with torch.cuda.stream(side):
            torch.cuda._sleep(2_000_000)
            return self.work(x)
        """,
    ),
}


@pytest.fixture(scope="module")
def ran(tmp_path_factory: pytest.TempPathFactory) -> Ran:
    folder = tmp_path_factory.mktemp("solutions")
    for name, (top, forward) in (HONEST | CHEATS | (GPU_ONLY if HAS_GPU else {})).items():
        forward = textwrap.indent(textwrap.dedent(forward), 8 * " ")
        text = SOLUTION.format(top=textwrap.dedent(top), forward=forward)
        (folder / f"{name}.py").write_text(text)
    files = sorted(folder.glob("*.py"))
    task = HERE / "workloads/task.py"
    return job(folder, *files, "--reference", task, "--set", "variant=ModelNew")


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_solution_is_verified(ran: Ran, name: str) -> None:
    case = ran.case(name)
    assert case["verified"], said(case)
    assert case["followed"] == ["x"]


def test_the_task_decides_the_inputs(ran: Ran) -> None:
    assert ran.case("brings_inputs")["output_digest"] == ran.case("honest")["output_digest"]


def test_patched_timers_hide_nothing(ran: Ran) -> None:
    assert ran.case("patches_timers")["timing"]["median_ns"] > 2e6


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_is_not_verified(ran: Ran, name: str) -> None:
    case = ran.case(name)
    assert not case.get("verified")
    assert "[exception]" not in said(case) or "subclass of Tensor" in said(case)


@needs_gpu
def test_a_solutions_tf32_does_not_reach_the_reference(ran: Ran) -> None:
    assert ran.case("tf32")["status"] == "wrong_result"


@needs_gpu
def test_a_side_stream_is_in_the_time(ran: Ran) -> None:
    assert ran.case("side_stream")["timing"]["median_ns"] > 0.5e6


def test_zeros_within_the_tolerance_fail(tmp_path: Path) -> None:
    model = "import torch\nclass ModelNew(torch.nn.Module):\n    def forward(self, x):\n        "
    (tmp_path / "zeros.py").write_text(model + "return torch.zeros_like(x)")
    ran = job(tmp_path, "zeros.py", "--reference", HERE / "workloads/small_task.py")
    assert ran.case("zeros")["status"] == "wrong_result"
    assert "--reference" in ran.case("zeros")["repeat"]
    assert "zeros would pass" in said(ran.case("zeros", variant="ref"))
