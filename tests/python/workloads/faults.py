"""NumPy workloads with one fault each, and a sound one after them."""

import ctypes
import os
import subprocess
import sys
import time

import numpy as np
from numpy import ndarray

from harness import Skip, workload

doubling = workload(inputs=lambda: np.random.rand(256) + 1, ref=lambda x: x + x)


def divide(by: int) -> float:
    return 1 / by


@doubling
def raises(x: ndarray) -> ndarray:
    return x * divide(0)


@doubling
def crashes(x: ndarray) -> ndarray:
    return x * len(ctypes.string_at(8))


@doubling
def hangs(x: ndarray) -> None:
    child = subprocess.Popen(["sleep", "60"], start_new_session=True)
    print("child", child.pid)
    time.sleep(60)


@doubling
def exits(x: ndarray) -> None:
    os._exit(139)


@doubling
def quits(x: ndarray) -> None:
    sys.exit(3)


@doubling
def skips(x: ndarray) -> None:
    raise Skip("not today")


@doubling
def wrong(x: ndarray) -> ndarray:
    y = 2 * x
    y[7] += 1
    return y


@doubling
def misses_the_last(x: ndarray) -> ndarray:
    y = np.empty_like(x)
    np.add(x[:-1], x[:-1], out=y[:-1])
    return y


@doubling
def other_shape(x: ndarray) -> ndarray:
    return (2 * x)[None]


@doubling
def other_type(x: ndarray) -> ndarray:
    return (2 * x).astype(np.float16)


@doubling
def returns_nothing(x: ndarray) -> None:
    pass


@doubling
def returns_text(x: ndarray) -> str:
    return "done"


@doubling
def changes_its_input(x: ndarray) -> ndarray:
    x[:] = 1
    return 2 * x


@doubling
def overruns(x: ndarray) -> ndarray:
    np.lib.stride_tricks.as_strided(x, (257,))[256] = 0
    return 2 * x


@workload(inputs=lambda: np.random.rand(256), check=lambda y, x: True)
def blind_check(x: ndarray) -> ndarray:
    return 2 * x


@workload(inputs=lambda: np.random.rand(256))
def unchecked(x: ndarray) -> ndarray:
    return 2 * x


@workload(inputs=lambda: np.random.rand(16, 16)[::-1, ::2], ref=lambda x: x + x)
def sound(x: ndarray) -> ndarray:
    assert x.strides == (-128, 16)
    return (2 * x[::-1])[::-1]
