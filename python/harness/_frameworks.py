"""What each framework needs, so that its work is in the harness's stream and can be repeated.

None is imported here unless the user's file imports it.
"""

import contextlib
import functools
import importlib
import os
import platform
import random
import sys
import threading
from collections.abc import Callable
from typing import Any, NoReturn

from harness._workload import Skip

NAMES = ("numpy", "triton", "torch", "cupy", "jax")
_FIRST_CALL_IMPORTS = {"numpy": "numpy.random", "triton": "triton.experimental.gluon"}
SEED = 42  # KernelBench's
_SPARE_BYTES = 1 << 30  # that an allocator may keep between set-ups, while other workers wait


def set_variables(sanitized: bool) -> None:
    """Before any import. A choice that was timed under a sanitizer must not be kept."""
    os.environ.setdefault("TRITON_CACHE_AUTOTUNING", "0" if sanitized else "1")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    os.environ.setdefault("KMP_BLOCKTIME", "1")  # or its threads spin into the next case's time


def _hash_triton() -> None:
    """It hashes its own files and asks about the machine, once in a process."""
    with contextlib.suppress(Exception):
        sys.modules["triton.runtime.cache"].triton_key()
        sys.modules["triton.runtime.build"].platform_key()


def preload(names: list[str]) -> None:
    """A worker imports them again, and reports whatever goes wrong."""
    hashing = threading.Thread(target=_hash_triton)
    for name in names:
        with contextlib.suppress(Exception):
            importlib.import_module(name)
            importlib.import_module(_FIRST_CALL_IMPORTS.get(name, name))
        if name == "triton":
            hashing.start()
    if hashing.ident:
        hashing.join()


def stop_pooling() -> None:
    """A sanitizer sees no overrun inside a pool's block."""
    os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"
    os.environ["XLA_PYTHON_CLIENT_ALLOCATOR"] = "platform"


def versions() -> dict[str, str]:
    found = {name: sys.modules[name].__version__ for name in NAMES if name in sys.modules}
    return {"python": platform.python_version(), **found}


def _gpu_torch() -> Any:
    torch = sys.modules.get("torch")
    return torch if torch and torch.cuda.is_initialized() else None


class _NoTritonDriver:
    def __getattr__(self, name: str) -> NoReturn:
        raise Skip("a Triton kernel needs a GPU, or else TRITON_INTERPRET=1")


def start(on_gpu: bool) -> None:
    """What a first call would do, but now, while the other workers are starting too."""
    torch, triton, jax = (sys.modules.get(name) for name in ("torch", "triton", "jax"))
    if not on_gpu:
        if triton:
            triton.runtime.driver.set_active(_NoTritonDriver())
        if jax:
            jax.config.update("jax_platforms", "cpu")
        return
    if torch and torch.cuda.is_available():
        torch.cuda.init()
    if triton:
        with contextlib.suppress(Exception):  # a kernel's launch will say it, if there is one
            target = triton.runtime.driver.active.get_current_target()
            triton.compiler.make_backend(target).hash()
    if jax and not jax.config.jax_compilation_cache_dir:
        # It autotunes as it compiles, and every run must have the same kernels.
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        jax.config.update("jax_compilation_cache_dir", f"{cache}/harness/jax")
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


class _Stream:
    def __init__(self, handle: int) -> None:
        self.handle = handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle


def use_stream(handle: int) -> None:
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_available():
        torch.cuda.set_stream(torch.cuda.ExternalStream(handle, 0))
    if cupy := sys.modules.get("cupy"):
        _cupy_stream(handle).use()
        if "PYTORCH_NO_CUDA_MEMORY_CACHING" in os.environ:
            cupy.cuda.set_allocator(None)


@functools.cache
def _cupy_stream(handle: int) -> Any:
    return sys.modules["cupy"].cuda.Stream.from_external(_Stream(handle))


def require_gpu_build(framework: str) -> None:
    if framework == "torch" and not sys.modules["torch"].cuda.is_available():
        raise Skip("this PyTorch cannot use the GPU; --device cpu runs it")
    if framework == "jax" and sys.modules["jax"].default_backend() == "cpu":
        raise Skip("this JAX cannot use the GPU; --device cpu runs it")


def _generators() -> list[Any]:
    torch = sys.modules.get("torch")
    if not torch:
        return []
    return [torch.default_generator, *(torch.cuda.default_generators[:1] if _gpu_torch() else ())]


def seed() -> None:
    random.seed(SEED)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(SEED)
    seed_generators()


def seed_generators() -> None:
    for generator in _generators():
        generator.manual_seed(SEED)


def seed_inputs(on_gpu: bool) -> None:
    seed()
    if on_gpu and (cupy := sys.modules.get("cupy")):
        cupy.random.seed(SEED)


def drawn_generators(call: Callable[[], object]) -> list[Any]:
    """Those of PyTorch's that `call` draws from, as dropout does. It runs under the seed."""
    generators = _generators()
    before = [each.manual_seed(SEED).get_state() for each in generators]
    call()
    pairs = zip(generators, before, strict=True)
    return [each for each, state in pairs if not each.get_state().equal(state)]


def pooled_bytes() -> tuple[int, int]:
    """What the pools have handed out, and the most since the last call where that is known."""
    now = peak = 0
    if torch := _gpu_torch():
        stats = torch.cuda.memory_stats_as_nested_dict(0)["requested_bytes"]["all"]
        now, peak = stats["current"], stats["peak"]
        torch.cuda.reset_peak_memory_stats(0)
    if cupy := sys.modules.get("cupy"):
        used = cupy.get_default_memory_pool().used_bytes()
        now, peak = now + used, 0 if used else peak
    return now, peak


def trim_pools() -> None:
    if (torch := _gpu_torch()) and (
        torch.cuda.memory_stats_as_nested_dict(0)["reserved_bytes"]["all"]["current"] > _SPARE_BYTES
    ):
        torch.cuda.empty_cache()
    if cupy := sys.modules.get("cupy"):
        if cupy.get_default_memory_pool().total_bytes() > _SPARE_BYTES:
            cupy.get_default_memory_pool().free_all_blocks()
