"""Decorated functions as a plugin: its variants and its parameters."""

import contextlib
import dataclasses
import inspect
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from harness._workload import Declaration, Error, Function, Workload, name_of

_Kind = inspect.Parameter


# By identity, since not every callable has a hash. Each entry keeps its function alive.
_signatures: dict[int, tuple[object, list[inspect.Parameter]]] = {}


def _parameters_of(function: object) -> list[inspect.Parameter]:
    if id(function) not in _signatures:
        parameters = []
        with contextlib.suppress(ValueError):  # a builtin, such as torch.relu
            if callable(function):
                parameters = list(inspect.signature(function).parameters.values())
        _signatures[id(function)] = (function, parameters)
    return _signatures[id(function)][1]


def positional_names(function: Function) -> list[str]:
    kinds = (_Kind.POSITIONAL_ONLY, _Kind.POSITIONAL_OR_KEYWORD)
    return [each.name for each in _parameters_of(function) if each.kind in kinds]


def named_by(function: object, params: Mapping[str, Any], taken: int = 0) -> dict[str, Any]:
    """The parameters that a function names after its first `taken` arguments."""
    own = _parameters_of(function)
    given = positional_names(function)[:taken] if callable(function) else []
    names = {each.name for each in own if each.kind != _Kind.POSITIONAL_ONLY}
    if any(each.kind == _Kind.VAR_KEYWORD for each in own):
        names |= params.keys() - {"device"}
    return {name: params[name] for name in params if name in names and name not in given}


class Param:
    """Values of any type but the harness's four are choices, which go by their names."""

    def __init__(self, name: str, written: object) -> None:
        values: list[Any] = list(written) if isinstance(written, list | range) else [written]
        if not values:
            raise Error(f"the parameter '{name}' has no values")
        self.objects: dict[str, Any] = {}
        self.values: list[Any]
        if all(isinstance(each, bool) for each in values):
            self.type, self.values = "bool", values
        elif all(isinstance(each, numbers.Integral) and abs(int(each)) < 2**63 for each in values):
            self.type, self.values = "int", [int(each) for each in values]
        elif all(isinstance(each, numbers.Real) and math.isfinite(each) for each in values):
            self.type, self.values = "real", [float(each) for each in values]
        elif all(isinstance(each, str) for each in values):
            self.type, self.values = "text", values
        else:
            self.objects = {_label(each): each for each in values}
            if len(self.objects) < len(values) or any(" at 0x" in each for each in self.objects):
                raise Error(
                    f"the values of '{name}' have no names of their own, by which a result could "
                    "tell them apart; give strings, and look the objects up"
                )
            self.type, self.values = "text", list(self.objects)


def _label(value: object) -> str:
    if isinstance(value, tuple):
        return "x".join(map(_label, value))
    return str(getattr(value, "__name__", value)).removeprefix("torch.")


@dataclasses.dataclass(frozen=True)
class Variant:
    function: Function
    declaration: Declaration
    input_names: list[str]

    def reads(self, params: Mapping[str, Any]) -> set[str]:
        it = self.declaration
        users = (self.function, it.inputs, it.ref, it.check, it.bytes, it.flops)
        return {name for user in users for name in named_by(user, params)}


class Suite:
    """The functions that share a name. `overrides` replace the values of their parameters."""

    def __init__(
        self, workloads: Sequence[Workload[..., Any]], overrides: Mapping[str, object]
    ) -> None:
        first = workloads[0].declaration
        self.name = first.name
        self.variants: dict[str, Variant] = {}
        self.params: dict[str, Param] = {}
        for each in workloads:
            given = {
                key: value for key, value in vars(each.declaration).items() if value is not None
            }
            declaration = dataclasses.replace(first, **given)
            names = positional_names(each.function)
            self._add(name_of(each.function), Variant(each.function, declaration, names))
            for name, written in each.declaration.params.items():
                self._add_param(name, Param(name, overrides.get(name, written)))
        for variant in list(self.variants.values()):
            if variant.declaration.ref:
                self._add("ref", dataclasses.replace(variant, function=variant.declaration.ref))
                break
        read = {name for each in self.variants.values() for name in each.reads(self.params)}
        for name in self.params.keys() - read:
            raise Error(f"{self.name}: no function takes the parameter '{name}'; is it misspelt?")

    def _add(self, name: str, variant: Variant) -> None:
        it = variant.declaration
        if name in self.variants:
            raise Error(f"{self.name} has two variants called '{name}'; rename one")
        if it.inputs is None:
            raise Error(f"{self.name} has no inputs; give inputs=lambda: () if it needs none")
        if not all(isinstance(each, Sequence | None) for each in (it.inplace, it.fixed)):
            raise Error(f"{self.name}: inplace and fixed are lists of positions, such as [0]")
        if not all(each is None or each >= 0 for each in (it.rtol, it.atol)):
            raise Error(f"{self.name}: rtol and atol must be 0 or more")
        self.variants[name] = variant

    def _add_param(self, name: str, param: Param) -> None:
        if name in ("variant", "device"):
            raise Error(f"{self.name}: '{name}' is the harness's own; rename that parameter")
        if self.params.setdefault(name, param).values != param.values:
            raise Error(
                f"{self.name}: its variants give '{name}' different values; give them once, "
                "or use a name for each variant"
            )

    def description(self) -> dict[str, Any]:
        """As PythonFile::Declared."""
        params = {"variant": Param("variant", list(self.variants)), **self.params}
        choices = {name: list(param.objects) for name, param in self.params.items()}
        return {
            "name": self.name,
            "order": list(params),
            "types": {name: param.type for name, param in params.items()},
            "choices": {"variant": list(self.variants), **choices},
            "axes": {name: param.values for name, param in params.items()},
            "baseline": {"variant": "ref"} if "ref" in self.variants else {},
            "unread": {
                name: sorted(self.params.keys() - variant.reads(self.params))
                for name, variant in self.variants.items()
            },
        }


def suites_of(
    workloads: Iterable[Workload[..., Any]], overrides: Mapping[str, object]
) -> dict[str, Suite]:
    by_name: dict[str, list[Workload[..., Any]]] = {}
    for each in workloads:
        by_name.setdefault(each.declaration.name, []).append(each)
    return {name: Suite(group, overrides) for name, group in by_name.items()}
