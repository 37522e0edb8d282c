"""The decorator, and what it records of a function."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
Function = Callable[..., Any]


class Error(Exception):
    """The job could not be done. A case that fails is no error: see `Result.ok`."""


class Skip(Exception):
    """Raised by a workload or its `inputs` for a case that does not apply, with the reason."""


@dataclass(frozen=True)
class Declaration:
    """The decorator's arguments. None stands for one that was not given."""

    name: str
    inputs: Function | None = None
    ref: Function | None = None
    check: Function | None = None
    rtol: float | None = None
    atol: float | None = None
    inplace: Sequence[int] | None = None
    fixed: Sequence[int] | None = None
    bytes: float | Function | None = None
    flops: float | Function | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    # By the output's type: the default rtol and atol, where a task decides them and that type.
    task_tolerances: Mapping[str, float] | None = None


def name_of(function: object) -> str:
    return getattr(function, "__name__", type(function).__name__)


class Workload(Generic[P, R]):
    """A decorated function, which can still be called."""

    def __init__(self, function: Callable[P, R], declaration: Declaration) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self.declaration = declaration

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)


# In a worker: those of the file that is being imported. Elsewhere nothing keeps them.
declared: list[Workload[..., Any]] | None = None


def workload(
    *,
    inputs: Function | None = None,
    ref: Function | None = None,
    name: str | None = None,
    inplace: Sequence[int] | None = None,
    fixed: Sequence[int] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    check: Function | None = None,
    bytes: float | Function | None = None,
    flops: float | Function | None = None,
    **params: object,
) -> Callable[[Callable[P, R]], Workload[P, R]]:
    """Declares a function as a workload.

    inputs: returns the function's arguments, under a seed.
    ref: gives the right answer for the same arguments, and is timed as the baseline.
    name: functions that share one are variants, and take what they omit from the first.
    inplace: the positions of arguments that the function changes.
    fixed: the positions of arguments that it may prepare from, and that keep their values.
    rtol, atol: replace the default tolerance.
    check: replaces the comparison, as `check(out, expected)`, or with no ref `check(out, *inputs)`.
    bytes, flops: the work of one call, as a number or a function of the parameters.
    params: a list or a range is an axis. Each function above gets those that it names.
    """

    def declare(function: Callable[P, R]) -> Workload[P, R]:
        declaration = Declaration(
            name or name_of(function),
            inputs,
            ref,
            check,
            rtol,
            atol,
            inplace,
            fixed,
            bytes,
            flops,
            params,
        )
        made = Workload(function, declaration)
        if declared is not None:
            declared.append(made)
        return made

    return declare
