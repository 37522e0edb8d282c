"""harness/abi.h and the worker library's own types, for ctypes.

Every call keeps the GIL. So no other Python thread runs between a launch's return and the reading
of its outputs, and none can finish the work outside the time.
"""

import ctypes as c
from typing import Any

from harness._tree import HELPERS

INPUT, OUTPUT, INOUT, SCRATCH = range(4)
DEVICE, PINNED = range(2)
FILL_GIVEN = 2
VIEW_CURRENT, VIEW_INITIAL = range(2)
REPORT_ERROR, REPORT_SKIP, REPORT_PASSED, REPORT_WRONG = range(4)
MOST_DIMENSIONS = 12

_pointer = c.c_void_p


class Reported(Exception):
    """The host has refused something, and knows why."""


class Value(c.Structure):
    _fields_ = [("integer", c.c_int64), ("real", c.c_double), ("text", c.c_char_p)]


class BufferSpec(c.Structure):
    _fields_ = [
        ("name", c.c_char_p),
        ("role", c.c_uint32),
        ("memory", c.c_uint32),
        ("element", c.c_uint32),
        ("fill", c.c_uint32),
        ("element_bytes", c.c_uint64),
        ("count", c.c_uint64),
        ("low", Value),
        ("high", Value),
        ("given", _pointer),
    ]


class Buffer(c.Structure):
    _fields_ = [("name", c.c_char_p), ("data", _pointer), ("views", _pointer * 2)]


class Host(c.Structure):
    _fields_ = [
        ("self", _pointer),
        ("on_gpu", c.c_uint32),
        ("stream", _pointer),
        ("param", c.PYFUNCTYPE(c.POINTER(Value), _pointer, c.c_char_p)),
        ("allocate", c.PYFUNCTYPE(c.POINTER(Buffer), _pointer, c.POINTER(BufferSpec))),
        ("fetch", c.PYFUNCTYPE(_pointer, _pointer, c.POINTER(Buffer), c.c_uint32)),
        ("same", _pointer),
        ("report", c.PYFUNCTYPE(None, _pointer, c.c_uint32, c.c_char_p)),
        ("metric", _pointer),
        ("extension", c.PYFUNCTYPE(_pointer, _pointer, c.c_char_p)),
    ]


class ChecksExtension(c.Structure):
    NAME = b"harness.checks/1"
    _fields_ = [
        ("passed", _pointer),
        ("first", c.PYFUNCTYPE(None, _pointer, c.POINTER(Buffer), c.c_uint64)),
    ]


class InputsExtension(c.Structure):
    NAME = b"harness.inputs/1"
    _fields_ = [("fixed", c.PYFUNCTYPE(None, _pointer, c.POINTER(Buffer)))]


Step = c.PYFUNCTYPE(c.c_int32, _pointer)
Destroy = c.PYFUNCTYPE(None, _pointer)


class Workload(c.Structure):
    _fields_ = [
        ("self", _pointer),
        ("bytes", c.c_double),
        ("items", c.c_double),
        ("flops", c.c_double),
        ("gpu", Step),
        ("cpu", Step),
        ("reset", Step),
        ("check", Step),
        ("destroy", Destroy),
    ]


class Array(c.Structure):
    _fields_ = [
        ("data", _pointer),
        ("unit_bytes", c.c_int32),
        ("real", c.c_int32),
        ("on_gpu", c.c_int32),
        ("rank", c.c_int32),
        ("shape", c.c_int64 * MOST_DIMENSIONS),
        ("strides", c.c_int64 * MOST_DIMENSIONS),
    ]


class Output(c.Structure):
    _fields_ = [("buffer", Array), ("returned", Array), ("overwrite", c.c_int32)]


class Outputs(c.Structure):
    _fields_ = [("host", c.POINTER(Host)), ("each", c.POINTER(Output)), ("count", c.c_uint64)]


Load = c.PYFUNCTYPE(_pointer)
SetUp = c.PYFUNCTYPE(c.c_int32, c.POINTER(Host), c.POINTER(Workload))


class Python(c.Structure):
    _fields_ = [
        ("load", Load),
        ("setup", SetUp),
        ("stack_file", c.c_int32),
        ("stack_signal", c.c_int32),
        ("package", c.c_char_p),
        ("peak_bytes", c.c_int64),
        ("leaked_bytes", c.c_int64),
    ]


def _raise_if_reported(status: object, *_: object) -> Any:
    if status != 0:
        raise Reported


library = c.PyDLL(f"{HELPERS}/python-worker.so")


def _service(name: str, *types: Any) -> Any:
    function = library[f"harness_python_{name}"]
    function.argtypes = [c.POINTER(Host), *types]
    function.errcheck = _raise_if_reported
    return function


_array, _buffer = c.POINTER(Array), c.POINTER(Buffer)
copy = _service("copy", _array, _array)
poison = _service("poison", _array)
wait = _service("wait")
compare = _service("compare", _array, c.c_int32, _buffer, _buffer, c.c_double, c.c_double)
