"""A case's true inputs, as its `inputs` function makes them."""

from collections.abc import Mapping
from typing import Any

from harness import _frameworks
from harness._arrays import is_input_array, locate_all, map_leaves
from harness._suite import named_by
from harness._workload import Function

_KEPT_BYTES = 256 << 20


class Inputs:
    """Every set-up of a case needs them, and its variants need the same, so the latest are kept."""

    def __init__(self) -> None:
        self._kept: dict[tuple[int, str], tuple[tuple[Any, ...], int]] = {}

    def get(self, function: Function, params: Mapping[str, Any], on_gpu: bool) -> tuple[Any, ...]:
        named = named_by(function, params)
        key = (id(function), repr(named))
        if key in self._kept:
            self._kept[key] = self._kept.pop(key)
            return self._kept[key][0]
        while sum(size for _, size in self._kept.values()) > _KEPT_BYTES:
            del self._kept[next(iter(self._kept))]

        _frameworks.seed_inputs(on_gpu)
        made = function(**named)
        arguments = tuple(made) if isinstance(made, tuple | list) else (made,)
        layouts = []

        def note(value: Any, _: str) -> None:
            if is_input_array(value):
                layouts.append(locate_all(value)[0][2])

        map_leaves(arguments, "", note)
        # The GPU makes large ones again in no time, and the other workers need its memory.
        if sum(len(each.extent) for each in layouts if each.on_gpu) <= _KEPT_BYTES:
            self._kept[key] = (arguments, sum(len(each.extent) for each in layouts))
        return arguments
