"""One set-up of one case: the function's arguments in the harness's buffers, and its launches."""

import ctypes
import gc
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from harness import _abi, _frameworks
from harness._arrays import Layout, Located, is_input_array, locate_all, map_leaves
from harness._buffers import Buffer, Host
from harness._suite import Variant, named_by
from harness._workload import Error, Skip

# A pool or a cache stops growing. Memory that grows in this many calls on the same values does not.
_LEAKING_CALLS = 16


@dataclass(frozen=True)
class Habits:
    """What a case's first calls in a process have shown. They compile and autotune too."""

    outputs: list[Layout]
    generators: list[Any]  # that it draws from
    unchanged: set[str]  # the in-place buffers that a reference leaves alone
    peak_bytes: int = 0
    leaked_bytes: int = 0


class Setup:
    def __init__(
        self, host: Host, variant: Variant, params: Mapping[str, Any], inputs: tuple[Any, ...]
    ) -> None:
        self.host = host
        self.variant = variant
        self.params = params
        self.inputs: list[Buffer] = []
        self.in_place: list[Buffer] = []
        self.outputs: list[Buffer] = []
        self.returned: list[Located] = []  # by the last launch
        self._with_grad: set[str] = set()
        self._sources: list[Located] = []

        declared = variant.declaration
        for position in (*(declared.inplace or ()), *(declared.fixed or ())):
            if position not in range(len(inputs)):
                raise Error(f"inplace or fixed names argument {position}, of {len(inputs)}")
        names = variant.input_names
        self._tree = [
            map_leaves(value, names[i] if i < len(names) else f"arg{i}", self._placer(i))
            for i, value in enumerate(inputs)
        ]
        frameworks = {each.layout.framework for each in self.inputs}
        if host.on_gpu and frameworks == {"numpy"}:
            raise Skip("it has only NumPy arrays; --device cpu runs it")
        self._arguments = self.arguments(lambda buffer: buffer)
        self._keywords = named_by(variant.function, params, len(inputs))

    def _placer(self, position: int) -> Callable[[Any, str], Any]:
        declared = self.variant.declaration
        in_place = position in (declared.inplace or ())

        def place(value: Any, name: str) -> Any:
            if not is_input_array(value):
                return value
            (source,) = locate_all(value)
            _, address, layout = source
            if self.host.on_gpu:
                _frameworks.require_gpu_build(layout.framework)
            layout = replace(layout, on_gpu=self.host.on_gpu and layout.framework != "numpy")
            buffer = self.host.allocate(
                name, _abi.INOUT if in_place else _abi.INPUT, layout, address
            )
            if position in (declared.fixed or ()):
                self.host.fix(buffer)
            if getattr(value, "requires_grad", False):
                self._with_grad.add(name)
            self._sources.append(source)
            self.inputs.append(buffer)
            if in_place:
                self.in_place.append(buffer)
            return buffer

        return place

    def arguments(self, choose: Callable[[Buffer], Buffer]) -> list[Any]:
        """New arrays on the buffers, or on those that `choose` gives in their place."""

        def lend(value: Any, _: str) -> Any:
            if not isinstance(value, Buffer):
                return value
            array = choose(value).lend()
            return array.requires_grad_() if value.name in self._with_grad else array

        return [map_leaves(each, "", lend) for each in self._tree]

    def call(self) -> list[Located]:
        value = self.variant.function(*self._arguments, **self._keywords)
        return without(self.in_place, locate_all(value)) if self.in_place else locate_all(value)

    def warm_up(self, is_ref: bool) -> Habits:
        """The buffers hold the true inputs, and do so again afterwards."""
        outputs: list[Layout] = []
        unchanged: set[str] = set()

        def call() -> None:
            returned = self.call()
            self.host.wait()
            if is_ref:  # it may return the new value of an argument that the function changes
                unchanged.update(it.name for it in self.in_place if self.host.is_unchanged(it))
            outputs[:] = [layout for _, _, layout in returned]
            self.host.discard(returned, self.inputs)
            for buffer, (_, address, layout) in zip(self.inputs, self._sources, strict=True):
                source = buffer.row(address + layout.extent.start)
                source.on_gpu = layout.on_gpu
                self.host.copy(buffer.row(), source)
            self.host.wait()

        generators = _frameworks.drawn_generators(call)
        if not self.host.on_gpu:
            return Habits(outputs, generators, unchanged)
        before, _ = _frameworks.pooled_bytes()
        call()
        now, peak = _frameworks.pooled_bytes()
        peak = peak and peak - before + sum(len(each.layout.extent) for each in self.inputs)
        for _ in range(_LEAKING_CALLS):
            if now <= before:
                break
            call()
            time.sleep(0.001)  # for its other threads to let go
            gc.collect()
            before, (now, _) = now, _frameworks.pooled_bytes()
        return Habits(outputs, generators, unchanged, peak, max(now - before, 0))

    def declare_outputs(self, habits: Habits) -> int:
        """Returns the workload's `self`."""
        self._sources.clear()
        self._generators = habits.generators
        self.kinds = habits.outputs
        self.exempt = habits.unchanged
        for buffer in self.in_place:
            if buffer.name in self.exempt:
                self.host.exempt(buffer)
        for index, layout in enumerate(habits.outputs):
            name = "out" if len(habits.outputs) == 1 else f"out.{index}"
            packed = layout.packed(self.host.on_gpu)
            self.outputs.append(self.host.allocate(name, _abi.OUTPUT, packed))
        each = (_abi.Output * len(self.outputs))(*(_abi.Output(it.array()) for it in self.outputs))
        self._slots = list(each)
        self._known: list[tuple[int, Layout] | None] = [None] * len(each)
        self._outputs = _abi.Outputs(self.host.pointer, each, len(each))
        return ctypes.addressof(self._outputs)

    def launch(self) -> None:
        """Timed. The last outputs are freed here too, since that may run the workload's code."""
        self.returned = []
        for generator in self._generators:
            generator.manual_seed(_frameworks.SEED)
        self.returned = returned = self.call()
        if len(returned) != len(self._known):
            raise Error(
                f"a call returned {len(returned)} outputs, and the first {len(self._known)}"
            )
        for index, (_, address, layout) in enumerate(returned):
            known = self._known[index]
            if known is None or known[1] is not layout or known[0] != address:
                self._point_at(index, known is not None and known[1] is layout)

    def _point_at(self, index: int, same_layout: bool) -> None:
        _, address, layout = array = self.returned[index]
        slot = self._slots[index]
        if not same_layout:
            slot.returned = layout.at(None)
        slot.returned.data = address if fits(layout, self.outputs[index].layout) else None
        slot.overwrite = self.host.may_overwrite(array, self.inputs)
        self._known[index] = (address, layout)

    def close(self) -> None:
        self.host.discard(self.returned, self.inputs)


def fits(layout: Layout, buffer: Layout) -> bool:
    return layout.shape == buffer.shape and layout.type_name == buffer.type_name


def without(in_place: list[Buffer], arrays: list[Located]) -> list[Located]:
    """An argument that is changed in place is one output, whether or not it is returned too."""
    own = {(each.address, each.layout.shape) for each in in_place}
    return [each for each in arrays if (each[1], each[2].shape) not in own]
