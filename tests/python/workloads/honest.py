"""PyTorch workloads that must all be verified, on either device."""

import torch
from torch import Tensor

from harness import workload


def matrix() -> Tensor:
    return torch.randn(48, 40)


@workload(
    inputs=lambda: (matrix().t(), matrix()[::2, 3:9], torch.randn(5).expand(4, 5), 2.5),
    ref=lambda a, b, c, scale: (a * scale, b + b, c + c),
)
def strided_inputs(a: Tensor, b: Tensor, c: Tensor, scale: float) -> tuple[Tensor, ...]:
    assert (a.stride(), b.stride(), c.stride()) == ((1, 40), (80, 1), (0, 1))
    return scale * a, 2 * b, 2 * c


@workload(inputs=matrix, ref=lambda x: {"b": (x + x)[:, :7].contiguous(), "a": x.t() + 1, "x": x})
def strided_outputs(x: Tensor) -> dict[str, Tensor]:
    return {"a": (x + 1).t().contiguous(), "b": (2 * x)[:, :7], "x": x}


@workload(inputs=lambda: (matrix(), matrix()), ref=lambda y, x: y.add_(x), inplace=[0])
def in_place(y: Tensor, x: Tensor) -> None:
    y += x


@workload(inputs=lambda: (matrix().t(), 3), ref=lambda y, n: y * n, inplace=[0])
def in_place_against_a_new_value(y: Tensor, n: int) -> Tensor:
    return y.mul_(n)


@workload(
    inputs=lambda dtype: matrix().to(dtype),
    ref=lambda x: x.double() * 3,
    dtype=[torch.bfloat16, torch.float16],
)
def narrow(x: Tensor) -> Tensor:
    return x * 3


@workload(inputs=lambda: matrix().to(torch.float8_e4m3fn), ref=lambda x: x.float() + x.float())
def from_fp8(x: Tensor) -> Tensor:
    return x.float() * 2


@workload(inputs=lambda: torch.randn(64, dtype=torch.complex64), ref=lambda z: z.conj() + z.conj())
def conjugate(z: Tensor) -> Tensor:
    return (z * 2).conj()


@workload(inputs=matrix, ref=lambda x: (x.argmax(1), x > 0.5, float(x.max())))
def integers_and_numbers(x: Tensor) -> tuple[Tensor, Tensor, float]:
    return x.max(1).indices, ~(x <= 0.5), x.max().item()


@workload(inputs=matrix, ref=lambda x: x[x > 0.5])
def shape_by_the_values(x: Tensor) -> Tensor:
    return x.masked_select(x > 0.5)


@workload(inputs=matrix, ref=lambda x: torch.nn.functional.dropout(x, 0.5))
def dropout(x: Tensor) -> Tensor:
    return torch.dropout(x, 0.5, True)


@workload(inputs=lambda: matrix().requires_grad_(), ref=lambda x: 2 * x)
def backward(x: Tensor) -> Tensor:
    return torch.autograd.grad((x * x).sum(), x)[0]


packed: list[Tensor] = []


@workload(inputs=lambda: ([matrix(), matrix()], matrix()), ref=lambda xs, w: (xs[0] + xs[1]) * w)
def repacks(xs: list[Tensor], w: Tensor) -> Tensor:
    if not packed:
        packed.append(w.clone())
    return (xs[0] + xs[1]) * packed[0]


@workload(inputs=lambda: (matrix(), matrix()), ref=torch.add, fixed=[1])
def with_fixed(x: Tensor, w: Tensor) -> Tensor:
    return x + w


@workload(inputs=matrix, ref=torch.exp, check=lambda y, expected: (y - expected).norm() < 1e-2)
def own_check(x: Tensor) -> Tensor:
    return 1 / (-x).exp()


@workload(inputs=matrix, check=lambda y, x: torch.testing.assert_close(y.log(), x))
def own_check_alone(x: Tensor) -> Tensor:
    return x.exp()


kept: dict[str, Tensor] = {}


@workload(inputs=matrix, ref=torch.neg)
def own_output(x: Tensor, device: str) -> Tensor:
    if device not in kept:
        kept[device] = torch.empty_like(x)
    return torch.mul(x, -1, out=kept[device])
