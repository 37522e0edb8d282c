"""Compares what a launch left in the harness's buffers with the reference's answer."""

from dataclasses import replace
from typing import Any

from harness import _abi, _frameworks
from harness._arrays import Layout, Located, lend, locate_all
from harness._buffers import Buffer
from harness._setup import Setup, without
from harness._suite import named_by
from harness._workload import Function


class Wrong(Exception):
    """The answer is."""


def check(setup: Setup) -> None:
    """The reference runs now, on what the inputs hold now, and nothing of its answer is kept."""
    host, declared = setup.host, setup.variant.declaration
    initial = {each.name: _copy_of_initial(setup, each) for each in setup.in_place}
    arguments = setup.arguments(lambda buffer: initial.get(buffer.name, buffer))
    host.wait()
    if declared.ref is None:
        assert declared.check is not None
        return _call_check(setup, declared.check, arguments)

    copies = list(initial.values())
    _frameworks.seed_generators()
    answer = declared.ref(*arguments, **named_by(declared.ref, setup.params, len(arguments)))
    returned = without(copies, locate_all(answer))
    host.wait()
    # It may change its own arguments, or return their new values after the function's outputs.
    if len(returned) not in (len(setup.outputs), len(setup.outputs) + len(copies)):
        raise Wrong(f"it gave {len(setup.outputs)} outputs, and its reference {len(returned)}")
    try:
        if declared.check is not None:
            changed = (
                [each.lend() for each in copies] if len(returned) == len(setup.outputs) else []
            )
            expected = [*(lend(layout, address) for _, address, layout in returned), *changed]
            return _call_check(setup, declared.check, [_one_or_all(expected)])
        for index, output in enumerate(setup.outputs):
            _compare_output(setup, index, output, returned[index])
        for buffer, copy, (_, address, layout) in zip(
            setup.in_place, copies, returned[len(setup.outputs) :], strict=False
        ):
            _require_alike(setup, buffer.name, buffer.layout, layout)
            host.copy(copy.array(), layout.at(address))
        for buffer, copy in zip(setup.in_place, copies, strict=True):
            if buffer.name not in setup.exempt:
                _compare(setup, buffer, copy)
    finally:
        host.discard(returned, [*setup.inputs, *copies])


def _copy_of_initial(setup: Setup, buffer: Buffer) -> Buffer:
    copy = setup.host.allocate(buffer.name, _abi.SCRATCH, buffer.layout)
    source = buffer.row(setup.host.fetch(buffer, _abi.VIEW_INITIAL))
    source.on_gpu = False
    setup.host.copy(copy.row(), source)
    return copy


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)


def _call_check(setup: Setup, function: Function, rest: list[Any]) -> None:
    def as_returned(output: Buffer, layout: Layout) -> Any:
        if layout.on_gpu == output.layout.on_gpu:
            return output.lend()
        on_host = replace(output.layout, on_gpu=False)
        return lend(on_host, setup.host.fetch(output, _abi.VIEW_CURRENT))

    outputs = [*map(as_returned, setup.outputs, setup.kinds)]
    changed = [each.lend() for each in setup.in_place if each.name not in setup.exempt]
    arguments = [_one_or_all(outputs + changed), *rest]
    try:
        verdict = function(*arguments, **named_by(function, setup.params, len(arguments)))
    except AssertionError as error:
        raise Wrong(f"its check failed: {error}".removesuffix(": ")) from None
    if verdict is not None and not verdict:
        raise Wrong("its check returned False")
    setup.host.report(_abi.REPORT_PASSED, "")


def _require_alike(setup: Setup, name: str, actual: Layout, expected: Layout) -> None:
    """A reference may be more precise. But the function may not choose a type of its own, since
    the tolerance would follow."""
    rounds = (
        setup.variant.declaration.task_tolerances is None
        and actual.type.real != 0 != expected.type.real
        and actual.type.units == expected.type.units
        and (
            actual.type.rtol <= expected.type.rtol
            or any(each.layout.type_name == actual.type_name for each in setup.inputs)
            or setup.variant.declaration.rtol is not None
        )
    )
    if actual.shape != expected.shape or not (actual.type_name == expected.type_name or rounds):
        raise Wrong(f"{name} is {actual}, and its reference is {expected}")


def _gathered(setup: Setup, name: str, like: Layout, array: Located) -> Buffer:
    buffer = setup.host.allocate(name, _abi.SCRATCH, like.packed(setup.host.on_gpu))
    setup.host.copy(buffer.array(), array[2].at(array[1]))
    return buffer


def _compare_output(setup: Setup, index: int, output: Buffer, expected: Located) -> None:
    shape = expected[2].shape
    if setup.returned and shape != output.layout.shape and shape == setup.returned[index][2].shape:
        # Other values give an answer of another shape, which the buffer could not take.
        output = _gathered(setup, output.name, setup.returned[index][2], setup.returned[index])
    _require_alike(setup, output.name, output.layout, expected[2])
    _compare(setup, output, _gathered(setup, "reference", output.layout, expected))


def _compare(setup: Setup, actual: Buffer, expected: Buffer) -> None:
    declared, layout = setup.variant.declaration, actual.layout
    task = (declared.task_tolerances or {}).get(layout.type_name)
    rtol = next(each for each in (declared.rtol, task, layout.type.rtol) if each is not None)
    atol = next(each for each in (declared.atol, task, layout.type.atol) if each is not None)
    signed = layout.type_name.startswith("int")
    host = setup.host.pointer
    _abi.compare(host, actual.row(), signed, actual.handle, expected.handle, rtol, atol)
