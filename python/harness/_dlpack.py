"""Lends memory to a framework, through DLPack."""

import ctypes as c
from collections.abc import Sequence

_CPU, _CUDA = 1, 2


class _Managed(c.Structure):
    _fields_ = [
        ("data", c.c_void_p),
        ("device_type", c.c_int32),
        ("device_id", c.c_int32),
        ("rank", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.c_void_p),
        ("strides", c.c_void_p),
        ("byte_offset", c.c_uint64),
        ("manager", c.c_void_p),
        ("deleter", c.c_void_p),
    ]


_libc = c.CDLL(None)
_calloc = c.CFUNCTYPE(c.c_void_p, c.c_size_t, c.c_size_t)(("calloc", _libc))
_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(
    ("PyCapsule_New", c.pythonapi)
)
_NAME = b"dltensor"  # a capsule keeps the pointer


class Loan:
    """For one consumer. `strides` are in elements, and `code` is DLPack's for the type."""

    def __init__(
        self,
        address: int,
        on_gpu: bool,
        code: int,
        item_bytes: int,
        shape: Sequence[int],
        strides: Sequence[int],
    ) -> None:
        self._device = (_CUDA if on_gpu else _CPU, 0)
        # One block, so that its deleter is `free`, which any thread may call at any time.
        rank = len(shape)
        block = _calloc(1, c.sizeof(_Managed) + 16 * rank)
        sizes = block + c.sizeof(_Managed)
        (c.c_int64 * (2 * rank)).from_address(sizes)[:] = [*shape, *strides]
        free = c.cast(_libc.free, c.c_void_p)
        fields = (rank, code, 8 * item_bytes, 1, sizes, sizes + 8 * rank, 0, None, free)
        managed = _Managed(address, *self._device, *fields)
        c.memmove(block, c.byref(managed), c.sizeof(managed))
        self.capsule: object = _capsule(block, _NAME, None)

    def __dlpack__(self, **_: object) -> object:
        return self.capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device
