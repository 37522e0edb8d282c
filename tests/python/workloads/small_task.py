"""A task whose whole answer is within KernelBench's tolerance of zero."""

import torch


class Model(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.softmax(1)


def get_inputs() -> list[torch.Tensor]:
    return [torch.rand(2, 65536)]


def get_init_inputs() -> list[int]:
    return []
