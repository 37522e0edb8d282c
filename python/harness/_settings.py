"""PyTorch's global switches. One variant's must not reach another, or the reference's answer."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

# Under torch.backends. The older names come first, since setting one sets newer ones too.
_FLAGS = (
    "cudnn.allow_tf32",
    "cudnn.benchmark",
    "cudnn.deterministic",
    "cudnn.enabled",
    "cuda.matmul.allow_fp16_reduced_precision_reduction",
    "cuda.matmul.allow_bf16_reduced_precision_reduction",
    "cuda.matmul.allow_fp16_accumulation",
    "fp32_precision",
    "cudnn.fp32_precision",
    "cudnn.conv.fp32_precision",
    "cudnn.rnn.fp32_precision",
    "cuda.matmul.fp32_precision",
    "mkldnn.matmul.fp32_precision",
    "mkldnn.conv.fp32_precision",
)

Settings = dict[str, object]
_Switch = tuple[Callable[[], object], Callable[[Any], object]]


@functools.cache
def _switches(torch: Any) -> dict[str, _Switch]:
    bind = functools.partial
    switches: dict[str, _Switch] = {
        "dtype": (torch.get_default_dtype, torch.set_default_dtype),
        "grad": (torch.is_grad_enabled, torch.set_grad_enabled),
        "threads": (torch.get_num_threads, torch.set_num_threads),
        "matmul": (torch.get_float32_matmul_precision, torch.set_float32_matmul_precision),
    }
    for device in ("cpu", "cuda"):
        enabled, enable = torch.is_autocast_enabled, torch.set_autocast_enabled
        switches[f"autocast {device}"] = (bind(enabled, device), bind(enable, device))
    for flag in _FLAGS:
        *path, name = flag.split(".")
        with contextlib.suppress(AttributeError):  # in an older release
            owner = functools.reduce(getattr, path, torch.backends)
            switches[flag] = (bind(getattr, owner, name), bind(setattr, owner, name))
    return switches


def current() -> Settings:
    settings: Settings = {}
    for name, (get, _) in _switches(sys.modules["torch"]).items() if "torch" in sys.modules else ():
        # An older name cannot be read once a newer one has been set against it.
        with contextlib.suppress(AttributeError, RuntimeError):
            settings[name] = get()
    return settings


def restore(settings: Settings) -> None:
    for name, value in settings.items():
        get, set_to = _switches(sys.modules["torch"])[name]
        with contextlib.suppress(RuntimeError):
            if get() == value:
                continue
        set_to(value)


@contextlib.contextmanager
def under(settings: Settings) -> Iterator[None]:
    own = current()
    restore(settings)
    try:
        yield
    finally:
        restore(own)
