"""A product of square half-precision matrices in Triton, tuned over its tiles, against cuBLAS.

harness matmul.py --best TILE_M,TILE_N,warps
"""

import torch
import triton
import triton.language as tl

import harness


@triton.jit
def product_tile(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    n: tl.constexpr,
    TILE_M: tl.constexpr,
    TILE_N: tl.constexpr,
    TILE_K: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * TILE_M + tl.arange(0, TILE_M)[:, None]
    columns = tl.program_id(1) * TILE_N + tl.arange(0, TILE_N)[None, :]
    inner = tl.arange(0, TILE_K)
    sums = tl.zeros((TILE_M, TILE_N), tl.float32)
    for k in range(0, n, TILE_K):
        left = tl.load(a + rows * n + k + inner[None, :])
        right = tl.load(b + (k + inner[:, None]) * n + columns)
        sums = tl.dot(left, right, sums)
    tl.store(c + rows * n + columns, sums.to(tl.float16))


def matrices(n: int, device: str) -> list[torch.Tensor]:
    return [torch.randn(n, n, dtype=torch.float16, device=device) for _ in range(2)]


@harness.workload(
    inputs=matrices,
    ref=torch.matmul,
    rtol=2e-3,
    atol=5e-2,  # the sums are of n terms, in another order
    flops=lambda n: 2 * n**3,
    n=2048,
    TILE_M=[64, 128],
    TILE_N=[128, 256],
    warps=[4, 8],
)
def matmul(a: torch.Tensor, b: torch.Tensor, TILE_M: int, TILE_N: int, warps: int) -> torch.Tensor:
    n = len(a)
    if n % TILE_M or n % TILE_N or n % 64:
        raise harness.Skip("its tiles must divide n")
    c = torch.empty_like(a)
    grid = (n // TILE_M, n // TILE_N)
    product_tile[grid](a, b, c, n, TILE_M, TILE_N, TILE_K=64, num_warps=warps, num_stages=3)
    return c
