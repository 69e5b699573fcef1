"""Building the client from the installed code. The same code gives the same bytes."""

import ast
import hashlib
import io
import sys
import zipfile
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

NAME = "varstack.pyz"
# Each is whole without its compiled parts.
LIBRARIES = ("click", "msgpack", "tomli", "urllib3")
_HERE = Path(__file__).parent
_TOP = _HERE.parents[1]


@cache
def build() -> bytes:
    files = dict(sorted([*_own_files(), *_library_files()]))
    files["varstack/__init__.py"] += b"\n" + (_HERE / "backports.py").read_bytes()
    digest = hashlib.sha256(repr(files).encode()).hexdigest()[:24]
    files["__main__.py"] = (_HERE / "starting.py").read_bytes() + f"\n\nstart({digest!r})\n".encode()
    buffer = io.BytesIO()
    buffer.write(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def checksum_line() -> str:
    """The client's checksum, in the form that `sha256sum --check` reads."""
    return f"{hashlib.sha256(build()).hexdigest()}  {NAME}\n"


def _own_files() -> Iterator[tuple[str, bytes]]:
    """Every module that the command line can come to import, and that needs only the libraries."""
    pending = [
        ".".join(path.relative_to(_TOP).with_suffix("").parts) for path in _TOP.glob("varstack/cli/**/*.py")
    ]
    seen = set()
    while pending:
        name = pending.pop().removesuffix(".__init__")
        if name not in seen and (path := _source(name)) and _is_light(name):
            seen.add(name)
            pending += _imports(name, at_once=False)
            yield path.relative_to(_TOP).as_posix(), path.read_bytes()


@cache
def _is_light(name: str) -> bool:
    if not _source(name):
        return name.partition(".")[0] in (*LIBRARIES, *sys.stdlib_module_names)
    return all(_is_light(each) for each in _imports(name, at_once=True) if each != name)


def _imports(name: str, at_once: bool) -> Iterator[str]:
    """The module's package and its imports: those at its top level if `at_once`, and else all."""
    yield name.rpartition(".")[0] or name
    tree = ast.parse((_source(name) or Path()).read_bytes())
    for node in tree.body if at_once else ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from filter(_source, (f"{node.module}.{alias.name}" for alias in node.names))


def _source(name: str) -> Path | None:
    """The module's file, or None unless it is one of varstack's."""
    stem = _TOP.joinpath(*name.split("."))
    paths = (stem.with_suffix(".py"), stem / "__init__.py") if name.partition(".")[0] == "varstack" else ()
    return next(filter(Path.is_file, paths), None)


def _library_files() -> Iterator[tuple[str, bytes]]:
    for name in LIBRARIES:
        spec = find_spec(name)
        folder = Path(spec.origin or "").parent if spec else Path(name)
        yield from (
            (path.relative_to(folder.parent).as_posix(), path.read_bytes()) for path in folder.rglob("*.py")
        )
        for file in distribution(name).files or ():
            if file.name.startswith(("LICENSE", "COPYING")):
                yield f"licenses/{name}/{file.name}", file.read_binary()
