"""Workloads for a GPU: sound ones, and then one fault each."""

import time

import torch
import triton
import triton.language as tl
from torch import Tensor

from harness import workload

doubling = workload(
    inputs=lambda device: torch.randn(1 << 16, device=device) + 4, ref=lambda x: x + x
)


@triton.jit
def twice(x: tl.tensor, y: tl.tensor, n: tl.int32, BLOCK: tl.constexpr) -> None:
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + places, 2 * tl.load(x + places, places < n), places < n)


tuned_twice = triton.autotune([triton.Config({"BLOCK": size}) for size in (256, 512)], ["n"])(twice)


def launch(x: Tensor, n: int) -> Tensor:
    y = torch.empty_like(x)
    twice[(triton.cdiv(n, 256),)](x, y, n, BLOCK=256)
    return y


@doubling
def tuned(x: Tensor) -> Tensor:
    y = torch.empty_like(x)
    tuned_twice[lambda meta: (len(x) // meta["BLOCK"],)](x, y, len(x))
    return y


@doubling
def on_the_default_stream(x: Tensor) -> Tensor:
    with torch.cuda.stream(torch.cuda.default_stream()):
        return 2 * x


@doubling
def slow_host(x: Tensor) -> Tensor:
    time.sleep(0.002)
    return 2 * x


@doubling
def misses_the_last(x: Tensor) -> Tensor:
    return launch(x, len(x) - 1)


kept: list[Tensor] = []


@doubling
def leaks(x: Tensor) -> Tensor:
    kept.append(x[:64].clone())
    return 2 * x


@doubling
def overruns(x: Tensor) -> Tensor:
    return launch(x, len(x) + 1)


@doubling
def illegal_address(x: Tensor) -> Tensor:
    return launch(x, 1 << 30)
