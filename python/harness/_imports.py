"""What the user's files import, read without running them, and which side's modules they get."""

import ast
import importlib.machinery
import importlib.util
import sys
import sysconfig
import types
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness._tree import PACKAGE

_Import = ast.Import | ast.ImportFrom
_OWN_FOLDERS = (sysconfig.get_path("stdlib") + "/", f"{PACKAGE}/")


def is_installed(path: str) -> bool:
    """Or else it is the user's own."""
    return "/site-packages/" in path or "/dist-packages/" in path or path.startswith(_OWN_FOLDERS)


def _tree_of(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # which its import will report
        return ast.Module([], [])


def _names_in(statement: _Import) -> list[str]:
    prefix = (
        f"{statement.module}." if isinstance(statement, ast.ImportFrom) and statement.module else ""
    )
    return [prefix + each.name for each in statement.names]


def _files_of(name: str, folder: Path) -> Iterator[Path]:
    for part in name.split("."):
        folder /= part
        yield from filter(Path.is_file, (folder / "__init__.py", Path(f"{folder}.py")))


def top_level_imports(files: Iterable[Path], seen: set[Path]) -> Iterator[str | None]:
    """The packages that these files and their neighbours import as they load, in order, with None
    for each other statement that mentions `environ`."""
    for file in files:
        if file in seen:
            continue
        seen.add(file)
        for statement in _tree_of(file).body:
            if isinstance(statement, _Import):
                for name in _names_in(statement):
                    yield from top_level_imports(_files_of(name, file.parent), seen)
                    yield name.partition(".")[0]
            elif not isinstance(statement, ast.FunctionDef | ast.ClassDef):
                names = (getattr(it, "attr", getattr(it, "id", "")) for it in ast.walk(statement))
                if "environ" in names:
                    yield None


def with_imported(files: Iterable[Path], folders: Sequence[Path]) -> set[Path]:
    """Adds what they may import from `folders` or their own, inside a function too."""
    found = set(files)
    pending = list(found)
    while pending:
        file = pending.pop()
        statements = (each for each in ast.walk(_tree_of(file)) if isinstance(each, _Import))
        names = {name for each in statements for name in _names_in(each)}
        more = {
            it for name in names for at in (file.parent, *folders) for it in _files_of(name, at)
        }
        pending += more - found
        found |= more
    return found


@dataclass(frozen=True)
class Side:
    """`copy` holds another version of the files under `original`. As a finder, this leads an import
    from the working tree into the copy."""

    original: Path
    copy: Path

    def counterpart(self, path: Path) -> Path:
        real = path.resolve()
        inside = real.is_relative_to(self.original) and not real.is_relative_to(self.copy)
        return (
            self.copy / real.relative_to(self.original)
            if inside and not is_installed(str(real))
            else path
        )

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        others = (each.find_spec(name, path, target) for each in sys.meta_path if each is not self)
        spec = next(filter(None, others), None)
        if spec is None or not spec.has_location or spec.origin is None:
            return spec
        file = self.counterpart(Path(spec.origin))
        if file == Path(spec.origin):
            return spec
        if not file.is_file():
            raise ImportError(
                f"this side lacks {file.relative_to(self.copy)}, and the working tree's would not "
                "be its code. Give the config a build.command that makes it, or list it in "
                "build.from_working_tree"
            )
        return importlib.util.spec_from_file_location(name, file)
