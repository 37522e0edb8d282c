"""The same cases for three timers.

harness timers.py
python3 timers.py do_bench|cuda_bench OUTPUT.json

ROWS in the environment lists the softmax's sizes.
"""

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
import triton
import triton.language as tl

import harness

ROWS = [int(word) for word in os.environ.get("ROWS", "64 1024 4096").split()]


def matrix(rows: int, device: str) -> torch.Tensor:
    return torch.randn(rows, 1024, device=device)


def one_row(device: str) -> torch.Tensor:
    return matrix(1, device)


@triton.jit
def softmax_row(x: tl.tensor, y: tl.tensor) -> None:
    places = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    values = tl.load(x + places)
    powers = tl.exp(values - tl.max(values))
    tl.store(y + places, powers / tl.sum(powers))


@triton.jit
def negate_in_10us(x: tl.tensor, y: tl.tensor) -> None:
    start = tl.extra.cuda.globaltimer()
    places = tl.arange(0, 1024)
    tl.store(y + places, -tl.load(x + places))
    while tl.extra.cuda.globaltimer() - start < 10_000:
        pass


def reference(x: torch.Tensor) -> torch.Tensor:
    return x.softmax(1)


@harness.workload(inputs=matrix, ref=reference, rows=ROWS)
def softmax(x: torch.Tensor) -> torch.Tensor:
    y = torch.empty_like(x)
    softmax_row[(len(x),)](x, y)
    return y


@harness.workload(name="softmax", inputs=one_row, ref=torch.neg)
def spin(x: torch.Tensor) -> torch.Tensor:
    y = torch.empty_like(x)
    negate_in_10us[(1,)](x, y)
    return y


@harness.workload(name="softmax", inputs=one_row, ref=torch.neg)
def negate(x: torch.Tensor) -> torch.Tensor:
    return -x


Function = Callable[[torch.Tensor], torch.Tensor]
CASES: dict[str, tuple[Function, int]] = {"spin": (spin, 1), "negate": (negate, 1)}
for rows in ROWS:
    CASES |= {f"{rows} softmax": (softmax, rows), f"{rows} ref": (reference, rows)}


def by_do_bench(output: Path) -> None:
    times_ms = {
        name: triton.testing.do_bench(partial(function, matrix(rows, "cuda")))
        for name, (function, rows) in CASES.items()
    }
    output.write_text(json.dumps({name: 1e6 * time for name, time in times_ms.items()}))


def by_cuda_bench(output: Path) -> None:
    """With the entropy criterion, and no batch measurement, which is its quickest."""
    import cuda.bench as bench

    def measure(state: bench.State) -> None:
        function, rows = CASES[state.get_string("case")]
        with torch.cuda.stream(torch.cuda.ExternalStream(state.get_stream().addressof())):
            x = matrix(rows, "cuda")
            function(x)
            state.exec(lambda _: function(x), batched=False)

    bench.register(measure).add_string_axis("case", list(CASES))
    bench.run_all_benchmarks([__file__, "--stopping-criterion", "entropy", "--json", str(output)])


if __name__ == "__main__":
    {"do_bench": by_do_bench, "cuda_bench": by_cuda_bench}[sys.argv[1]](Path(sys.argv[2]))
