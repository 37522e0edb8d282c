"""A KernelBench task and a solution to it, as a workload."""

import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness._frameworks import seed
from harness._source import import_file
from harness._suite import positional_names
from harness._workload import Declaration, Error, Function, Workload

_TOLERANCES = {"float64": 1e-4, "float32": 1e-4, "float16": 1e-2, "bfloat16": 1e-2}


def workload_for(solution: Path, task_file: Path) -> Workload[..., Any]:
    compile(solution.read_bytes(), solution, "exec", dont_inherit=True)
    task = import_file(task_file)
    for name in ("Model", "get_inputs", "get_init_inputs"):
        if not hasattr(task, name):
            raise Error(f"its reference {task_file.name} is no KernelBench task: it has no {name}")
    torch = sys.modules["torch"]
    torch.set_grad_enabled(False)
    make_reference, get_inputs, get_init_inputs = task.Model, task.get_inputs, task.get_init_inputs

    def inputs(device: str) -> Any:
        with torch.device(device):  # some are of gigabytes, which a CPU takes seconds to draw
            return tuple(get_inputs())

    def model_new() -> Any:
        module = import_file(solution)
        if not hasattr(module, "ModelNew"):
            raise Error(f"{solution.name} has no class ModelNew")
        return module.ModelNew

    def function_of(name: str, find_class: Callable[[], Any]) -> Function:
        # A first call builds the model, so the solution's import cannot touch the task's settings.
        @functools.cache
        def model(device: str) -> Any:
            make = find_class()
            seed()
            arguments = get_init_inputs()
            seed()
            made = make(*arguments).to(device)
            seed()
            return made

        def function(*arguments: object, device: str) -> Any:
            return model(device)(*arguments)

        kind = inspect.Parameter
        names = positional_names(make_reference.forward)[1:]
        parameters = [kind(each, kind.POSITIONAL_ONLY) for each in names if each != "device"]
        parameters.append(kind("device", kind.KEYWORD_ONLY))
        vars(function)["__signature__"] = inspect.Signature(parameters)
        function.__name__ = name
        return function

    ref = function_of("ref", lambda: make_reference)
    declaration = Declaration(solution.stem, inputs, ref, task_tolerances=_TOLERANCES)
    return Workload(function_of("ModelNew", model_new), declaration)
