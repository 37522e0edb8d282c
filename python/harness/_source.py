"""The user's file: which frameworks it needs, which side's modules it gets, and its workloads."""

import ast
import importlib.machinery
import importlib.util
import json
import sys
import sysconfig
import types
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import _workload
from harness._frameworks import NAMES, seed
from harness._suite import Suite, suites_of
from harness._tree import PACKAGE
from harness._workload import Error

# By `harness.run`, for the parameters that it was given.
overrides: dict[str, object] = {}


@dataclass(frozen=True)
class Source:
    file: Path
    task: Path | None = None  # of KernelBench
    # For a side of a comparison: `copy` holds another version of the files under `original`.
    original: Path | None = None
    copy: Path | None = None

    @staticmethod
    def parse(text: str) -> "Source":
        return Source(**{key: Path(path) for key, path in json.loads(text).items()})

    def lead_imports_into_side(self) -> None:
        if self.original and self.copy and _SideFinder not in map(type, sys.meta_path):
            sys.meta_path.insert(0, _SideFinder(self.original, self.copy))

    def frameworks(self) -> tuple[list[str], set[str]]:
        """Those that may be imported ahead of the file, and those that may not: it has a module of
        that name beside it, or first mentions `environ`, which they may read."""
        names = list(_imports(filter(None, (self.task, self.file)), set()))
        early = names[: names.index(None)] if None in names else names
        folder = self.file.parent
        own = {name for name in NAMES if (folder / name / "__init__.py").exists()}
        shared = [name for name in NAMES if name in early and name not in own]
        return shared, {name for name in NAMES if name in names and name not in shared}

    def files(self) -> list[str]:
        """The user's own, once they have been imported."""
        files: set[Path] = set()
        list(_imports(filter(None, (self.task, self.file)), files))
        loaded = (
            getattr(module, "__dict__", {}).get("__file__") for module in sys.modules.values()
        )
        files.update(Path(str(file)) for file in loaded if _is_users(file))
        return sorted((str(each) for each in files), key=lambda file: Path(file).parts[::-1])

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


_OWN_FOLDERS = (sysconfig.get_path("stdlib") + "/", f"{PACKAGE}/")


def _is_installed(file: str) -> bool:
    return "/site-packages/" in file or "/dist-packages/" in file or file.startswith(_OWN_FOLDERS)


def _is_users(file: object) -> bool:
    """Not an extension module, which each import may build again."""
    is_source = isinstance(file, str) and file.startswith("/") and file.endswith(".py")
    return is_source and not _is_installed(str(file)) and Path(str(file)).exists()


def _imports(files: Iterable[Path], seen: set[Path]) -> Iterator[str | None]:
    """The top-level names that these files and their neighbours import, in order, and None for
    each other statement that mentions `environ`."""
    for file in files:
        if file in seen or not file.is_file():
            continue
        seen.add(file)
        try:
            statements = ast.parse(file.read_bytes()).body
        except (SyntaxError, ValueError):  # which its import will report
            continue
        for statement in statements:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                yield from _imported_by(statement, file.parent, seen)
            elif not isinstance(statement, ast.FunctionDef | ast.ClassDef):
                names = (getattr(it, "attr", getattr(it, "id", "")) for it in ast.walk(statement))
                if "environ" in names:
                    yield None


def _imported_by(
    statement: ast.Import | ast.ImportFrom, folder: Path, seen: set[Path]
) -> Iterator[str | None]:
    if isinstance(statement, ast.Import):
        names = [each.name for each in statement.names]
    else:
        names = [statement.module or ""]
    for name in filter(None, names):
        top = name.partition(".")[0]
        path = folder.joinpath(*name.split("."))
        yield from _imports([folder / top / "__init__.py", path.with_suffix(".py")], seen)
        yield top


@dataclass(frozen=True)
class _SideFinder:
    """Leads an import from the working tree into the side's copy, as for an editable install."""

    original: Path
    copy: Path

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        others = (each.find_spec(name, path, target) for each in sys.meta_path if each is not self)
        spec = next(filter(None, others), None)
        if spec is None or not spec.has_location or spec.origin is None:
            return spec
        file = Path(spec.origin).resolve()
        if not file.is_relative_to(self.original) or file.is_relative_to(self.copy):
            return spec
        if _is_installed(str(file)):
            return spec
        inner = file.relative_to(self.original)
        if not (self.copy / inner).is_file():
            raise ImportError(
                f"this side lacks {inner}, and the working tree's would not be its code. Give the "
                "config a build.command that makes it, or list it in build.from_working_tree"
            )
        return importlib.util.spec_from_file_location(name, self.copy / inner)
