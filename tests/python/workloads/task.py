"""A task in KernelBench's form."""

import torch


class Model(torch.nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = torch.nn.Linear(width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.linear(x).relu()


def get_inputs() -> list[torch.Tensor]:
    return [8 * torch.rand(256, 256)]


def get_init_inputs() -> list[int]:
    return [256]
