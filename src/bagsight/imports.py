"""Which of bagsight's files a module needs, read from its source without running it."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def files_needed_by(module: str) -> list[Path]:
    """The module's own file, and all that it imports, directly or not. `module` is a name like `stages.train`."""
    return _closure([module], named_in)


def files_loaded_with(*modules: str) -> list[Path]:
    """The same, without what is imported only inside a function."""
    return _closure(modules, lambda file: _imported_in(file, ast.parse(file.read_bytes()).body))


def _closure(modules: Iterable[str], leads_to: Callable[[Path], Iterable[Path]]) -> list[Path]:
    needed: set[Path] = set()
    waiting = [file for module in modules for file in _files_of(PACKAGE, module)]
    while waiting:
        if (file := waiting.pop()) not in needed:
            needed.add(file)
            waiting += leads_to(file)
    return sorted(needed)


@cache
def named_in(file: Path) -> frozenset[Path]:
    """The modules that a file imports, also inside functions, and the templates that it renders or extends."""
    text = file.read_text(encoding="utf-8")
    is_template = file.parent.name == "templates"
    templates = (file.parent if is_template else file.parent / "templates").glob("*")
    named = {template for template in templates if f'"{template.name}"' in text}
    return frozenset(named if is_template else named | set(_imported_by(file, text)))


def _imported_in(file: Path, statements: Iterable[ast.AST]) -> Iterator[Path]:
    for statement in statements:
        if isinstance(statement, ast.ImportFrom) and statement.level:
            for name in statement.names:
                yield from _files_of(file.parents[statement.level - 1], f"{statement.module or ''}.{name.name}")


def _imported_by(file: Path, text: str) -> Iterator[Path]:
    yield from _imported_in(file, _statements(ast.parse(text)))
    # A name that is put together at run time, as a network family's is, stands for every module that fits it.
    for dots, name in re.findall(r'import_module\(f"(\.+)([^"]+)"', text):
        yield from _files_of(file.parents[len(dots) - 1], re.sub(r"\{.*?\}", "*", name))


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Quicker than `ast.walk`, as no expression can hold an import."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)


def _files_of(folder: Path, dotted_name: str) -> Iterator[Path]:
    """The module that the name leads to, and the `__init__.py` of each package on the way."""
    parts = dotted_name.strip(".").split(".")
    paths = [folder.joinpath(*parts[: length + 1]).relative_to(PACKAGE).as_posix() for length in range(len(parts))]
    found = [file for path in paths if not path.endswith("*") for file in PACKAGE.glob(f"{path}.py")]
    found += PACKAGE.glob(f"{paths[-1]}/__init__.py")
    for file in found:
        yield file
        yield from (above / "__init__.py" for above in file.parents if above.is_relative_to(PACKAGE))
