"""Takes workloads from a running interpreter to the workers, as a file that the command runs."""

import hashlib
import importlib
import importlib.machinery
import importlib.util
import io
import linecache
import marshal
import os
import pickle
import sys
import types
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from harness import _source, _workload
from harness._frameworks import NAMES
from harness._suite import suites_of
from harness._workload import Error, Workload


def _is_importable(module: str) -> bool:
    """By another process with this one's search path. A script or a notebook is not."""
    top = module.partition(".")[0]
    if top == "__main__" or module not in sys.modules:
        return False
    specs = (finder.find_spec(top, None) for finder in sys.meta_path)
    found = next(filter(None, specs), None)
    return found is not None and found.origin == getattr(sys.modules.get(top), "__file__", None)


def _global(module: str, name: str) -> object:
    return getattr(importlib.import_module(module), name)


def _extension(name: str, file: str) -> types.ModuleType:
    loader = importlib.machinery.ExtensionFileLoader(name, file)
    module = importlib.util.module_from_spec(
        importlib.machinery.ModuleSpec(name, loader, origin=file)
    )
    loader.exec_module(module)
    return module


def _made(kind: type, function: object, options: dict[str, Any]) -> object:
    return kind(function, **options)


def _retuned(tuner: Any, state: dict[str, Any]) -> None:
    knobs = sys.modules["triton"].knobs
    state["cache_results"] = knobs.autotuning.cache and not knobs.runtime.interpret
    vars(tuner).update(state)


def _reduce_triton(value: Any) -> tuple[Any, ...] | None:
    """A kernel holds locks and compiled code, so it is made again from its function."""
    runtime = sys.modules["triton"].runtime
    kind = type(value)
    if isinstance(value, runtime.Autotuner):
        state = {key: each for key, each in vars(value).items() if key != "nargs"}
        return object.__new__, (kind,), state, None, None, _retuned
    if kind.__name__ == "InterpretedFunction":
        return _made, (kind, value.fn, value.kwargs)
    if isinstance(value, runtime.JITFunction):
        names = "version do_not_specialize do_not_specialize_on_alignment debug noinline".split()
        options = {name: getattr(value, name) for name in [*names, "launch_metadata"]}
        return _made, (kind, value.fn, {**options, "repr": value._repr})
    if isinstance(value, runtime.jit.JITCallable):
        return kind, (value.fn,)
    return None


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sources: dict[str, list[str]] = {}  # which Triton and tracebacks read

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.CodeType):  # with its file's name, which cloudpickle drops
            if not os.path.exists(value.co_filename):
                self.sources[value.co_filename] = linecache.getlines(value.co_filename)
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, types.ModuleType):
            file = getattr(value, "__file__", None) or ""
            if file.endswith(".so") and not _is_importable(value.__name__):
                return _extension, (value.__name__, file)  # such as load_inline's
        if isinstance(value, Workload) and hasattr(value, "__name__"):
            module, name = value.__module__, value.__name__
            if _is_importable(module) and getattr(sys.modules[module], name, None) is value:
                return _global, (module, name)
        if type(value).__module__.startswith("triton.") and (reduced := _reduce_triton(value)):
            return reduced
        return super().reducer_override(value)


def pack(
    workloads: Sequence[Workload[..., Any]], overrides: Mapping[str, object], folder: Path
) -> Path:
    """Writes the workloads into `folder`, and returns the file that stands for them."""
    suites_of(workloads, overrides)  # which raises here what the workers would
    names = {each.__module__ for each in workloads} & sys.modules.keys() - {"__main__"}
    hidden = [sys.modules[name] for name in names if not _is_importable(name)]
    payload = io.BytesIO()
    pickler = _Pickler(payload)
    try:
        for module in hidden:
            cloudpickle.register_pickle_by_value(module)
        pickler.dump((workloads, overrides))
    except (pickle.PicklingError, TypeError, AttributeError, ValueError) as error:
        raise Error(
            f"the workload uses something that cannot be sent to a worker ({error}). Make that in "
            "a module that the workload imports, or put the workload in a file and run the file"
        ) from error
    finally:
        for module in hidden:
            cloudpickle.unregister_pickle_by_value(module)

    path = [os.path.abspath(each) for each in sys.path]
    data = pickle.dumps((path, pickler.sources, payload.getvalue()))
    (folder / "workloads.pickle").write_bytes(data)
    file = folder / "workloads.py"
    imports = "".join(f"import {name}\n" for name in NAMES if name in sys.modules)
    # The fork server reads the imports, and the result has the file's hash.
    file.write_text(
        f"{imports}from harness._transport import unpack\n\n"
        f"unpack(__file__)  # {hashlib.sha256(payload.getvalue()).hexdigest()}\n"
    )
    return file


def unpack(file: str) -> None:
    path, sources, payload = pickle.loads(Path(file).with_suffix(".pickle").read_bytes())
    sys.path[:] = path
    for name, lines in sources.items():
        linecache.cache[name] = (sum(map(len, lines)), None, lines, name)
    workloads, overrides = pickle.loads(payload)
    _workload.declared = list(workloads)  # without the others of any module that was imported
    _source.overrides.update(overrides)
