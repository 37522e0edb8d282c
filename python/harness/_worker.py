"""A suite as a plugin of the C++ worker, which takes over this process."""

import ctypes
import faulthandler
import os
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from harness import _abi, _frameworks, _settings
from harness._buffers import Host
from harness._check import Wrong, check
from harness._inputs import Inputs
from harness._setup import Habits, Setup
from harness._source import Source
from harness._suite import Param, named_by
from harness._tree import PACKAGE
from harness._workload import Error, Skip

_MOST_LETTERS = 1800  # of a message


def _message(error: BaseException) -> str:
    if isinstance(error, Error):
        return str(error)
    text = f"{type(error).__name__}: {error}".strip().removesuffix(":")
    if len(text) > _MOST_LETTERS:  # a compiler's cause comes at either end
        text = f"{text[: _MOST_LETTERS // 2]} ... {text[-_MOST_LETTERS // 2 :]}"
    if "OutOfMemory" in type(error).__name__ or "RESOURCE_EXHAUSTED" in text:
        return f"cudaErrorMemoryAllocation, as {text}"  # by which the harness knows it
    return text


def _value(param: Param, value: Any) -> object:
    if param.type == "text":
        text = value.text.decode()
        return param.objects[text] if param.objects else text
    return {"int": value.integer, "bool": bool(value.integer), "real": value.real}[param.type]


class _Plugin:
    def __init__(self, source: Source, name: str, on_gpu: bool) -> None:
        self._source = source
        self._name = name
        self._on_gpu = on_gpu
        self._inputs = Inputs()
        self._habits: dict[str, Habits] = {}  # by case
        self._settings: dict[str, _settings.Settings] = {}  # as each variant has left them
        self._steps = _abi.Step(self._launch), _abi.Step(self._check), _abi.Destroy(self._destroy)
        self._stack = tempfile.TemporaryFile()
        self.stack_file = self._stack.fileno()
        self.table = _abi.Python(
            _abi.Load(self._load),
            _abi.SetUp(self._set_up),
            self.stack_file,
            signal.SIGUSR2,
            os.fsencode(f"{PACKAGE}/"),
        )

    def _load(self) -> int | None:
        try:
            self._suite = self._source.suites()[self._name]
            _frameworks.start(self._on_gpu)
            self._usual_settings = _settings.current()
            for name, version in _frameworks.versions().items():
                _abi.library.harness_python_add_package(name.encode(), version.encode())
        except BaseException as error:
            self._write_stack(error)
            text = f"its import failed with {_message(error)}"
            self._why = ctypes.create_string_buffer(text.encode(errors="replace"))
            return ctypes.addressof(self._why)
        return None

    def _write_stack(self, error: BaseException) -> None:
        frames = reversed(traceback.extract_tb(error.__traceback__))
        text = "".join(f'File "{it.filename}", line {it.lineno} in {it.name}\n' for it in frames)
        os.ftruncate(self.stack_file, 0)
        os.pwrite(self.stack_file, text.encode(errors="replace"), 0)

    def _report(self, error: BaseException) -> int:
        if isinstance(error, Skip):
            self._host.report(_abi.REPORT_SKIP, str(error))
        elif isinstance(error, Wrong):
            self._host.report(_abi.REPORT_WRONG, str(error))
        elif not self._on_gpu and type(error).__name__ == "CUDARuntimeError":
            self._host.report(_abi.REPORT_SKIP, "CuPy needs a GPU")
        elif not isinstance(error, _abi.Reported):
            self._write_stack(error)
            self._host.report(_abi.REPORT_ERROR, _message(error))
        return 1

    def _guarded(self, step: Callable[[], None]) -> int:
        try:
            step()
        except BaseException as error:
            return self._report(error)
        return 0

    def _set_up(self, host: Any, workload: Any) -> int:
        self._host = Host(host)
        return self._guarded(lambda: self._fill(workload.contents))

    def _fill(self, workload: _abi.Workload) -> None:
        host = self._host
        self._variant = name = host.param("variant").text.decode()
        variant = self._suite.variants[name]
        declared = variant.declaration
        params = {key: _value(each, host.param(key)) for key, each in self._suite.params.items()}
        params["device"] = "cuda" if host.on_gpu else "cpu"
        if host.on_gpu:
            _frameworks.use_stream(host.stream)
        _settings.restore(self._usual_settings)
        assert declared.inputs is not None
        inputs = self._inputs.get(declared.inputs, params, host.on_gpu)
        self._setup = setup = Setup(host, variant, params, inputs)
        del inputs

        _settings.restore(self._settings.get(name, {}))
        case = repr((name, params))
        if case not in self._habits:
            self._habits[case] = setup.warm_up(is_ref=name == "ref")
        habits = self._habits[case]
        self.table.peak_bytes, self.table.leaked_bytes = habits.peak_bytes, habits.leaked_bytes
        if habits.leaked_bytes:
            raise Error("it leaks")
        workload.self = setup.declare_outputs(habits)
        for key in ("bytes", "flops"):
            work = getattr(declared, key) or 0
            setattr(workload, key, work(**named_by(work, params)) if callable(work) else work)
        launch, check_step, workload.destroy = self._steps
        workload.gpu = workload.cpu = launch
        if declared.ref or declared.check:
            workload.check = check_step

    def _launch(self, _: int) -> int:
        try:
            self._setup.launch()
        except BaseException as error:
            return self._report(error)
        return 0

    def _check(self, _: int) -> int:
        with _settings.under(self._usual_settings):
            return self._guarded(lambda: check(self._setup))

    def _destroy(self, _: int) -> None:
        self._settings[self._variant] = _settings.current()
        self._guarded(self._setup.close)
        del self._setup
        self._guarded(_frameworks.trim_pools)


def _choose_cupti() -> None:
    """A process can trace with only one, so PyTorch's own outranks the machine's."""
    name = f"libcupti.so.{_abi.library.harness_python_cuda_major()}"
    try:
        ctypes.CDLL(name, os.RTLD_NOLOAD)
        os.environ["HARNESS_CUPTI"] = name
    except OSError:
        packaged = (
            each for folder in sys.path for each in Path(folder).glob(f"nvidia/*/lib/{name}")
        )
        if found := next(packaged, None):
            os.environ["HARNESS_CUPTI"] = str(found)


def run(source: Source, arguments: list[str]) -> NoReturn:
    """`arguments` are harness-worker's, with a suite's name for the plugin."""
    on_gpu = arguments[2] == "gpu"
    if on_gpu:
        _choose_cupti()
    else:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""  # or work on the GPU would be timed as the CPU's
    sanitized = arguments[3].endswith("check")
    _frameworks.set_variables(sanitized)
    if sanitized or arguments[0] == "exec":
        _frameworks.stop_pooling()
    plugin = _Plugin(source, arguments[1], on_gpu)
    faulthandler.register(plugin.table.stack_signal, plugin.stack_file, all_threads=False)
    words = (ctypes.c_char_p * len(arguments))(*map(os.fsencode, arguments))
    _abi.library.harness_python_run(ctypes.byref(plugin.table), words, ctypes.c_uint64(len(words)))
    raise AssertionError("the worker ends the process")
