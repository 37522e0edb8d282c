"""The user's file: its frameworks, the files that it is made of, and its workloads."""

import inspect
import json
import sys
import types
from dataclasses import dataclass
from pathlib import Path

from harness import _workload
from harness._frameworks import NAMES, seed
from harness._imports import Side, is_installed, top_level_imports, with_imported
from harness._suite import Suite, suites_of
from harness._workload import Error

# By `harness.run`, for the parameters that it was given.
overrides: dict[str, object] = {}


@dataclass(frozen=True)
class Source:
    file: Path
    task: Path | None = None  # of KernelBench
    side: Side | None = None  # of a comparison

    @staticmethod
    def parse(text: str) -> "Source":
        paths = {key: Path(path) for key, path in json.loads(text).items()}
        side = Side(paths["original"], paths["copy"]) if "copy" in paths else None
        return Source(paths["file"], paths.get("task"), side)

    def lead_imports_into_side(self) -> None:
        if self.side and self.side not in sys.meta_path:
            sys.meta_path.insert(0, self.side)
            # Its age goes by the second, and a side's folder may hold another revision sooner.
            sys.dont_write_bytecode = True
            copies = (self.side.counterpart(Path(each)) for each in sys.path)
            sys.path[:] = [
                str(it) if it.exists() else was for it, was in zip(copies, sys.path, strict=True)
            ]

    def frameworks(self) -> tuple[list[str], set[str]]:
        """Those that may be imported ahead of the file, and those that may not: it has a module of
        that name beside it, or first mentions `environ`, which they may read."""
        names = list(top_level_imports(filter(None, (self.task, self.file)), set()))
        early = names[: names.index(None)] if None in names else names
        folder = self.file.parent
        own = {name for name in NAMES if (folder / name / "__init__.py").exists()}
        shared = [name for name in NAMES if name in early and name not in own]
        return shared, {name for name in NAMES if name in names and name not in shared}

    def files(self) -> list[str]:
        """The user's own, once the workloads are known. An extension module is left out, since
        each import may build it again."""
        # Statically, since a lazy module would load when asked.
        modules = list(sys.modules.values())
        loaded = {str(inspect.getattr_static(each, "__file__", "")) for each in modules}
        own = (Path(it) for it in loaded if it.endswith(".py") and not is_installed(it))
        folders = [Path(each) for each in sys.path if not is_installed(f"{each}/")]
        files = with_imported([self.file, *filter(Path.is_file, own)], folders)
        return [str(each) for each in sorted(files, key=lambda file: file.parts[::-1])]

    def suites(self) -> dict[str, Suite]:
        sys.path.insert(0, str(self.file.parent))  # as for a script
        sys.argv[:] = [str(self.file)]
        _workload.declared = []
        seed()
        if self.task:
            from harness._kernelbench import workload_for

            return suites_of([workload_for(self.file, self.task)], {})
        module = import_file(self.file)
        if not _workload.declared:
            raise Error(
                "it looks like a KernelBench solution; name its task with --reference"
                if hasattr(module, "ModelNew")
                else "it has no function under @harness.workload(...). "
                "To time a whole script, use: harness record -- python3 FILE"
            )
        return suites_of(_workload.declared, overrides)


def import_file(file: Path) -> types.ModuleType:
    name = file.stem.replace(".", "_")
    while name in sys.modules:
        name += "_"
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(file)
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module
