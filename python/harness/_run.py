"""`harness.run`: a client of the command and of its result file."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from harness import _workload
from harness._tree import PROGRAM
from harness._workload import Error, Workload


class Result:
    """What a job found. It prints as the command's table."""

    def __init__(self, path: Path, table: str, status: int) -> None:
        self._path = path
        self._table = table
        self.cases: list[dict[str, Any]] = json.loads(path.read_bytes())["cases"]
        """As the result file has them."""
        self.ok: bool = status == 0
        """No case failed, as when the command's exit status is 0."""
        self.verified: bool = self.ok and all(
            case.get("verified") for case in self.cases if case["status"] != "skipped"
        )
        """Also, every case that ran is verified."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the result file, and beside it any timelines that it names."""
        for case in self.cases:
            if timeline := case.get("profile", {}).get("timeline"):
                shutil.copyfile(self._path.with_name(timeline), Path(path).with_name(timeline))
        shutil.copyfile(self._path, path)

    def __repr__(self) -> str:
        return self._table


def _text(value: object) -> str:
    if isinstance(value, list | tuple | range):
        return ",".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value).replace(",", r"\,")


def _words(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        option = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            yield f"{option}={','.join(f'{key}={_text(each)}' for key, each in value.items())}"
        elif value is True:
            yield option
        elif value is not None and value is not False:
            yield f"{option}={value if isinstance(value, str | os.PathLike) else _text(value)}"


def _execute(words: list[str], folder: Path) -> tuple[int, str]:
    """Returns its status and what it printed. Raises Error with its last words."""
    said: list[str] = []
    with (
        open(folder / "table", "w+", encoding="utf-8") as table,
        subprocess.Popen(
            [PROGRAM, *words],
            stdin=subprocess.DEVNULL,
            stdout=table,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            env={**os.environ, "HARNESS_PYTHON": sys.executable},
        ) as process,
    ):
        try:
            for line in process.stderr or ():
                said.append(line)
                if "waiting for another run" in line:
                    sys.stderr.write(line)
        except BaseException:
            process.send_signal(signal.SIGINT)
            process.wait()
            raise
        if process.wait() not in (0, 1):
            table.seek(0)
            raise Error("".join([table.read(), *said]).strip().removeprefix("harness: "))
        table.seek(0)
        return process.returncode, table.read()


def run(*workloads: Workload[..., Any] | str | os.PathLike[str], **options: object) -> Result:
    """Runs decorated functions, or files as the command does, each case in workers of its own.

    A keyword is a parameter of one of the functions, or else an option of the command, such as
    `mode="memcheck"`, `best="BLOCK"` or `set={"rows": [64, 128]}`.
    """
    if _workload.declared is not None:
        raise Error('harness.run was called in a worker; put it under if __name__ == "__main__":')
    functions = [each for each in workloads if isinstance(each, Workload)]
    files = [each for each in workloads if not isinstance(each, Workload)]
    for each in files:
        if not isinstance(each, str | os.PathLike):
            raise Error(f"{each!r} is no file, and is not decorated with harness.workload")
    if options.get("dry_run"):
        raise Error("a dry run has no result; use the command")
    params = {name for each in functions for name in each.declaration.params}
    overrides = {name: options.pop(name) for name in params & options.keys()}
    chosen = {"set": {"variant": options.pop("variant")}} if "variant" in options else {}
    output = options.pop("output", None)

    folder = Path(tempfile.mkdtemp(prefix="harness-"))
    try:
        if functions:
            from harness._transport import pack

            files.append(pack(functions, overrides, folder))
        path = Path(str(output)).absolute() if output else folder / "result.json"
        words = ["run", "-o", str(path), *_words(options), *_words(chosen)]
        status, table = _execute([*words, "--", *(os.fspath(each) for each in files)], folder)
        result = Result(path, table.rpartition("Result: ")[0].rstrip(), status)
    except BaseException:
        shutil.rmtree(folder)
        raise
    # Until then, the commands that repeat its failures work.
    weakref.finalize(result, shutil.rmtree, folder, ignore_errors=True)
    return result
