"""The harness's services for one set-up, and its buffers as arrays."""

import ctypes
from dataclasses import dataclass
from typing import Any

from harness import _abi
from harness._arrays import Layout, Located, lend


@dataclass(frozen=True)
class Buffer:
    name: str
    handle: Any
    layout: Layout
    start: int

    @property
    def address(self) -> int:
        return self.start - self.layout.extent.start

    @property
    def count(self) -> int:
        return len(self.layout.extent) // self.layout.type.unit_bytes

    def array(self) -> _abi.Array:
        return self.layout.at(self.address)

    def row(self, start: int | None = None) -> _abi.Array:
        """All its memory, with any gaps, or else that much at `start`."""
        unit_bytes, real = self.layout.type.unit_bytes, self.layout.type.real
        sizes = (self.count,), (unit_bytes,)
        return _abi.Array(start or self.start, unit_bytes, real, self.layout.on_gpu, 1, *sizes)

    def lend(self) -> Any:
        return lend(self.layout, self.address)


class Host:
    def __init__(self, pointer: Any) -> None:
        self.pointer = pointer
        self._host = pointer.contents
        self.on_gpu = bool(self._host.on_gpu)
        self.stream: int = self._host.stream or 0

    def param(self, name: str) -> Any:
        return _granted(self._host.param(self._host.self, name.encode())).contents

    def report(self, kind: int, text: str) -> None:
        self._host.report(self._host.self, kind, text.encode(errors="replace"))

    def allocate(self, name: str, role: int, layout: Layout, given: int | None = None) -> Buffer:
        """`given` is the address of an array of that layout, on either device."""
        spec = _abi.BufferSpec(name.encode(), role, _abi.DEVICE, layout.type.element)
        spec.element_bytes = layout.type.unit_bytes
        spec.count = len(layout.extent) // layout.type.unit_bytes
        if self.on_gpu and not layout.on_gpu:
            spec.memory = _abi.PINNED
        if given is not None:
            spec.fill, spec.given = _abi.FILL_GIVEN, given + layout.extent.start
        handle = _granted(self._host.allocate(self._host.self, spec))
        return Buffer(name, handle, layout, handle.contents.data)

    def fetch(self, buffer: Buffer, view: int) -> int:
        """The start of a copy on the host."""
        return int(_granted(self._host.fetch(self._host.self, buffer.handle, view)))

    def fix(self, buffer: Buffer) -> None:
        self._extension(_abi.InputsExtension).fixed(self._host.self, buffer.handle)

    def exempt(self, buffer: Buffer) -> None:
        """Says that it is no part of the answer."""
        self._extension(_abi.ChecksExtension).first(self._host.self, buffer.handle, 0)

    def _extension(self, kind: Any) -> Any:
        return kind.from_address(self._host.extension(self._host.self, kind.NAME))

    def copy(self, to: _abi.Array, source: _abi.Array) -> None:
        _abi.copy(self.pointer, to, source)

    def wait(self) -> None:
        _abi.wait(self.pointer)

    def may_overwrite(self, array: Located, own: list[Buffer]) -> bool:
        """Whether a returned array is the function's to write again, and no view of an argument."""
        _, address, layout = array
        return (
            layout.writable
            and layout.on_gpu == self.on_gpu
            and not any(address - each.start in range(len(each.layout.extent)) for each in own)
        )

    def discard(self, arrays: list[Located], own: list[Buffer]) -> None:
        """Poisons them, since a framework hands a freed answer to the next `empty`."""
        for array in arrays:
            if self.may_overwrite(array, own):
                _abi.poison(self.pointer, array[2].at(array[1]))
        self.wait()  # they may be freed to another stream's pool

    def is_unchanged(self, buffer: Buffer) -> bool:
        kind = ctypes.c_char * len(buffer.layout.extent)
        now, initial = (self.fetch(buffer, view) for view in (_abi.VIEW_CURRENT, _abi.VIEW_INITIAL))
        return kind.from_address(now).raw == kind.from_address(initial).raw


def _granted(pointer: Any) -> Any:
    if not pointer:
        raise _abi.Reported
    return pointer
