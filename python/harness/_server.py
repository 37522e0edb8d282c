"""Where the harness enters Python: as a side's fork server, or as one worker under a tool.

The server imports each file's frameworks and nothing else of it, since a fork is safe only before
CUDA has started. `target/fork_server.cpp` is its other end.
"""

import faulthandler
import functools
import gc
import importlib
import json
import os
import select
import signal
import socket
import struct
import sys
import traceback
from typing import NoReturn

from harness import _frameworks
from harness._source import Source
from harness._tree import HELPERS, PACKAGE
from harness._workload import Error

CHANNEL = 3


def main() -> NoReturn:
    """The arguments are none, or else a source and then a worker's."""
    if len(sys.argv) == 1:
        _serve()
    _work(Source.parse(sys.argv[1]), sys.argv[2:])


def _serve() -> NoReturn:
    _frameworks.set_variables(sanitized=False)
    gc.disable()  # imports leave little garbage, and the search for it is a tenth of their time
    control = socket.socket(fileno=CHANNEL)
    control.sendall(os.fsencode(sys.executable) + b"\n")
    frameworks_of = functools.cache(_preload)
    keepers: dict[int, int] = {}  # by their lifelines
    poll = select.poll()
    poll.register(control, select.POLLIN)
    while True:
        for ready, _ in poll.poll():
            if ready in keepers:
                poll.unregister(ready)
                _stop(keepers.pop(ready), ready)
                continue
            _, descriptors, _, _ = socket.recv_fds(control, 1, 3)
            if not descriptors:
                os._exit(0)
            lifeline, channel, output = descriptors
            with open(lifeline, "rb", closefd=False) as lines:
                request = json.loads(lines.readline())
            source = Source.parse(request["source"])
            late = frameworks_of(source)
            keeper = os.fork()
            if keeper == 0:
                control.detach()
                for old, new in ((output, 1), (output, 2), (channel, CHANNEL)):
                    os.dup2(old, new)
                for descriptor in (*descriptors, *keepers):
                    os.close(descriptor)
                _fork_under_keeper()
                gc.enable()
                os.environ.update(request["variables"])
                if late & sys.modules.keys():  # which another file wanted
                    words = [request["source"], *request["arguments"]]
                    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:], *words])
                _work(source, request["arguments"])
            keepers[lifeline] = keeper
            poll.register(lifeline, select.POLLIN)
            os.close(channel)
            os.close(output)


def _preload(source: Source) -> set[str]:
    """Returns the frameworks that the file must import itself."""
    early, late = source.frameworks()
    source.lead_imports_into_side()
    _frameworks.preload(early)
    importlib.import_module("harness._worker")  # only now, so that they choose the C++ library
    gc.freeze()  # or a worker's first collection would copy every page
    return late


def _stop(keeper: int, lifeline: int) -> None:
    os.kill(keeper, signal.SIGTERM)
    os.write(lifeline, struct.pack("i", os.waitpid(keeper, 0)[1]))
    os.close(lifeline)


def _fork_under_keeper() -> None:
    """Returns in a child, whose keeper this process becomes."""
    server = os.getppid()
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD, signal.SIGTERM})
    if worker := os.fork():
        keeper = f"{HELPERS}/harness-keeper"
        os.execv(keeper, [keeper, str(server), "--forked", str(worker)])
    os.setpgid(0, 0)
    signal.pthread_sigmask(signal.SIG_SETMASK, usual)


def _work(source: Source, arguments: list[str]) -> NoReturn:
    try:
        source.lead_imports_into_side()
        if arguments != ["describe"]:
            importlib.import_module("harness._worker").run(source, arguments)
        _describe(source)
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def _is_own(file: str) -> bool:
    return file.startswith((f"{PACKAGE}/", "<frozen"))


def _text_with_traceback(error: BaseException) -> str:
    if isinstance(error, Error):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not _is_own(frame.filename)]
    return "its import failed\n" + "".join(report.format()).rstrip()


def _describe(source: Source) -> NoReturn:
    os.set_inheritable(CHANNEL, False)
    faulthandler.enable(all_threads=False)
    answer: dict[str, object]
    try:
        workloads = [suite.description() for suite in source.suites().values()]
        answer = {"workloads": workloads, "files": source.files()}
    except BaseException as error:
        answer = {"error": _text_with_traceback(error)}
    with open(CHANNEL, "w", encoding="ascii") as channel:
        print(json.dumps(answer), file=channel, flush=True)
        os._exit(0)
