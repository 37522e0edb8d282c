"""A softmax over each row: by three of PyTorch's operations, and as one Triton kernel.

harness softmax.py
"""

import torch
import triton
import triton.language as tl

import harness


@harness.workload(
    name="softmax",
    inputs=lambda rows, device: torch.randn(rows, 1024, device=device),
    ref=lambda x: x.softmax(1),
    bytes=lambda rows: 2 * rows * 1024 * 4,
    rows=[64, 4096],
)
def composed(x: torch.Tensor) -> torch.Tensor:
    powers = (x - x.amax(1, keepdim=True)).exp()
    return powers / powers.sum(1, keepdim=True)


@triton.jit
def softmax_row(x: tl.tensor, y: tl.tensor, width: tl.int32, BLOCK: tl.constexpr) -> None:
    columns = tl.arange(0, BLOCK)
    places = tl.program_id(0).to(tl.int64) * width + columns
    values = tl.load(x + places, mask=columns < width, other=-float("inf"))
    powers = tl.exp(values - tl.max(values))
    tl.store(y + places, powers / tl.sum(powers), mask=columns < width)


# It shares the name, and so the inputs, the reference and the axis.
@harness.workload(name="softmax")
def fused(x: torch.Tensor) -> torch.Tensor:
    y = torch.empty_like(x)
    rows, width = x.shape
    softmax_row[(rows,)](x, y, width, BLOCK=triton.next_power_of_2(width))
    return y
