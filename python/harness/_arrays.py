"""Each framework's arrays as an address and a layout, and back."""

import ctypes
import functools
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from harness import _abi
from harness._dlpack import Loan
from harness._workload import Error


class Type(NamedTuple):
    unit_bytes: int
    element: int  # HARNESS_ELEMENT_*
    real: int  # as worker::Real
    code: int  # DLPack's
    units: int = 1
    rtol: float = 0  # these two are torch.testing.assert_close's, and a step of fp8
    atol: float = 0


TYPES = {
    "bool": Type(1, 1, 0, 6),
    **{f"int{8 * size}": Type(size, 1, 0, 0) for size in (1, 2, 4, 8)},
    **{f"uint{8 * size}": Type(size, 1, 0, 1) for size in (1, 2, 4, 8)},
    "float64": Type(8, 2, 1, 2, 1, 1e-7, 1e-7),
    "float32": Type(4, 2, 2, 2, 1, 1.3e-6, 1e-5),
    "float16": Type(2, 2, 3, 2, 1, 1e-3, 1e-5),
    "bfloat16": Type(2, 3, 4, 4, 1, 1.6e-2, 1e-5),
    "float8_e4m3fn": Type(1, 4, 5, 10, 1, 2**-3, 2**-9),
    "float8_e5m2": Type(1, 5, 6, 12, 1, 2**-2, 2**-16),
    "complex128": Type(8, 2, 1, 5, 2, 1e-7, 1e-7),
    "complex64": Type(4, 2, 2, 5, 2, 1.3e-6, 1e-5),
}


@dataclass(frozen=True)
class Layout:
    framework: str  # or "number"
    dtype: Any  # the framework's own
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    on_gpu: bool
    writable: bool = True

    @functools.cached_property
    def type_name(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    @functools.cached_property
    def type(self) -> Type:
        if self.type_name not in TYPES:
            raise Error(f"an array of {self.type_name} is not supported; view it as integers")
        return TYPES[self.type_name]

    @property
    def item_bytes(self) -> int:
        return self.type.unit_bytes * self.type.units

    @functools.cached_property
    def extent(self) -> range:
        """The bytes from its lowest element to its highest, counted from its address."""
        if 0 in self.shape:
            return range(0)
        reaches = [(size - 1) * step for size, step in zip(self.shape, self.strides, strict=True)]
        low = sum(reach for reach in reaches if reach < 0)
        return range(low, sum(reaches) - low + self.item_bytes)

    def packed(self, on_gpu: bool) -> "Layout":
        return replace(self, strides=_c_order(self.shape, self.item_bytes), on_gpu=on_gpu)

    def at(self, address: int | None) -> _abi.Array:
        shape, strides = self.shape, self.strides
        if self.type.units > 1:
            shape, strides = (*shape, self.type.units), (*strides, self.type.unit_bytes)
        if len(shape) > _abi.MOST_DIMENSIONS:
            raise Error(f"an array has over {_abi.MOST_DIMENSIONS} dimensions")
        unit_bytes, real = self.type.unit_bytes, self.type.real
        return _abi.Array(address, unit_bytes, real, self.on_gpu, len(shape), shape, strides)

    def __str__(self) -> str:
        return f"{self.type_name}{list(self.shape)}"


def _c_order(shape: Sequence[int], item_bytes: int) -> tuple[int, ...]:
    return tuple(item_bytes * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


# What keeps the memory, its address, and its layout. Launches are timed with the finding of these,
# so a layout is made once, and is then known by its identity.
Located = tuple[object, int, Layout]
_layout = functools.cache(Layout)


@functools.cache
def _torch_layout(dtype: Any, shape: Sequence[int], steps: Sequence[int], on_gpu: bool) -> Layout:
    strides = tuple(step * dtype.itemsize for step in steps)
    return Layout("torch", dtype, tuple(shape), strides, on_gpu)


def _locate_torch(tensor: Any) -> Located:
    if tensor.is_conj() or tensor.is_neg():
        tensor = tensor.resolve_conj().resolve_neg()
    layout = _torch_layout(tensor.dtype, tensor.shape, tensor.stride(), tensor.is_cuda)
    if tensor.is_meta:
        raise Error("a tensor is on the meta device, and has no values")
    return tensor, tensor.data_ptr(), layout


def _locate_numpy(value: Any) -> Located:
    array = sys.modules["numpy"].asarray(value)
    layout = _layout("numpy", array.dtype, array.shape, array.strides, False, array.flags.writeable)
    return array, array.ctypes.data, layout


def _locate_cupy(array: Any) -> Located:
    return array, array.data.ptr, _layout("cupy", array.dtype, array.shape, array.strides, True)


@functools.cache
def _jax_layout(dtype: Any, shape: tuple[int, ...], device: Any) -> Layout:
    return Layout("jax", dtype, shape, _c_order(shape, dtype.itemsize), device.platform != "cpu")


def _locate_jax(array: Any) -> Located:
    array.block_until_ready()  # its stream and its threads are its own
    return array, array.unsafe_buffer_pointer(), _jax_layout(array.dtype, array.shape, array.device)


_NUMBERS: dict[str, Any] = {
    "bool": ctypes.c_bool,
    "int64": ctypes.c_int64,
    "float64": ctypes.c_double,
}


def _locate_number(number: float) -> Located:
    name = "bool" if isinstance(number, bool) else "int64" if isinstance(number, int) else "float64"
    cell = _NUMBERS[name](number)
    if name == "int64" and cell.value != number:
        raise Error(f"the output {number} does not fit in 64 bits")
    return cell, ctypes.addressof(cell), _layout("number", name, (), (), False, False)


@functools.cache
def _locator_for(kind: Any) -> Callable[[Any], Located] | None:
    """None for a type that is neither an array nor a number."""
    modules = sys.modules
    if "torch" in modules and issubclass(kind, modules["torch"].Tensor):
        if kind not in (modules["torch"].Tensor, modules["torch"].nn.Parameter):
            raise Error(
                f"{kind.__name__} is a subclass of Tensor, which may put off its work until it is "
                "read; use a plain tensor"
            )
        return _locate_torch
    if "numpy" in modules and issubclass(kind, modules["numpy"].ndarray | modules["numpy"].generic):
        return _locate_numpy
    if "cupy" in modules and issubclass(kind, modules["cupy"].ndarray):
        return _locate_cupy
    if "jax" in modules and kind.__name__ == "ArrayImpl":
        return _locate_jax
    return _locate_number if issubclass(kind, int | float) else None


def is_input_array(value: object) -> bool:
    """Anything else, a NumPy scalar included, reaches the function as it is."""
    kind: Any = type(value)
    locator = _locator_for(kind)
    if locator is _locate_numpy:
        return isinstance(value, sys.modules["numpy"].ndarray)
    return locator not in (None, _locate_number)


def lend(layout: Layout, address: int) -> Any:
    """An array of the layout's framework on that memory, which must outlive its use."""
    if layout.framework == "number":
        return _NUMBERS[layout.dtype].from_address(address).value
    module = sys.modules[layout.framework]
    extent = layout.extent
    if layout.framework == "numpy":
        memory = (ctypes.c_char * len(extent)).from_address(address + extent.start)
        return module.ndarray(layout.shape, layout.dtype, memory, -extent.start, layout.strides)
    if layout.framework == "cupy":
        memory = module.cuda.UnownedMemory(address + extent.start, len(extent), None, 0)
        pointer = module.cuda.MemoryPointer(memory, -extent.start)
        return module.ndarray(layout.shape, layout.dtype, pointer, layout.strides)
    steps = [stride // layout.item_bytes for stride in layout.strides]
    loan = Loan(address, layout.on_gpu, layout.type.code, layout.item_bytes, layout.shape, steps)
    if layout.framework == "torch":
        return module.from_dlpack(loan.capsule)
    return module.dlpack.from_dlpack(loan)


def map_leaves(value: Any, name: str, change: Callable[[Any, str], Any]) -> Any:
    """Goes through tuples, lists and dicts, and names what they hold as `name.0` or `name.key`."""
    if isinstance(value, dict):
        return {key: map_leaves(each, f"{name}.{key}", change) for key, each in value.items()}
    if not isinstance(value, tuple | list):
        return change(value, name)
    items = [map_leaves(each, f"{name}.{index}", change) for index, each in enumerate(value)]
    if hasattr(value, "_fields"):
        return type(value)(*items)
    return items if isinstance(value, list) else tuple(items)


def locate_all(value: Any) -> list[Located]:
    """The arrays and numbers that a function returned, in order."""
    kind: Any = type(value)
    locator = _locator_for(kind)
    if locator is not None:
        return [locator(value)]
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value, key=str)]
    if isinstance(value, tuple | list):
        return [found for each in value for found in locate_all(each)]
    if value is None:
        return []
    raise Error(f"the function returned a {type(value).__name__}, which is no array or number")
