"""Functions over paths and the module's files. What depends on the machine that runs Terraform is unknown."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass

from varstack.engine.bundle.manifest import PathSpan, span_of_glob
from varstack.engine.bundle.paths import from_root, from_top
from varstack.engine.functions.bundle_paths import (
    clean,
    has_all,
    is_folder,
    is_in_home,
    locate,
    read_bytes,
    read_text,
    require_file_access,
    view_of,
)
from varstack.engine.functions.encodings import base64_value
from varstack.engine.functions.globs import read_glob
from varstack.engine.functions.hashes import DIGESTS
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation, Parameter
from varstack.engine.functions.textual import excerpt, of_strings
from varstack.engine.values.refinement import Refinement
from varstack.engine.values.sets import set_of
from varstack.engine.values.types import BOOL, STRING, SetType
from varstack.engine.values.value import FALSE, TRUE, Value, string, unknown

_STEPS_PER_GLOB_CHARACTER = 2
_STEPS_PER_FILE = 5
_STEPS_PER_MATCH = 10


@dataclass(frozen=True, slots=True)
class _NamedPath(Refinement):
    """A path of which only the last name is known."""

    name: str = ""


def _basename(_: Invocation, path: Value) -> Value:
    if path.is_known:
        return string(posixpath.basename(path.text.rstrip("/")) or path.text[:1] or ".")
    return string(path.refinement.name) if isinstance(path.refinement, _NamedPath) else unknown(STRING)


def _dirname(_: Invocation, path: Value) -> Value:
    return string(clean(posixpath.dirname(path.text)))


def _abspath(_: Invocation, path: Value) -> Value:
    cleaned = clean(path.text)
    if posixpath.isabs(cleaned):
        return string(cleaned)
    name = posixpath.basename(cleaned)
    return unknown(
        STRING, Refinement(prefix="/") if name in (".", "..") else _NamedPath(prefix="/", name=name)
    )


def _pathexpand(_: Invocation, path: Value) -> Value:
    return unknown(STRING) if is_in_home(path.text) else path


def _file(call: Invocation, path: Value) -> Value:
    text = read_text(call, path.text)
    return unknown(STRING) if text is None else string(text)


def _filebase64(call: Invocation, path: Value) -> Value:
    content = read_bytes(call, path.text)
    return unknown(STRING) if content is None else base64_value(call, content)


def _file_hash(digest: Callable[[bytes], str]) -> Function:
    def file_hash(call: Invocation, path: Value) -> Value:
        content = read_bytes(call, path.text)
        return unknown(STRING) if content is None else string(digest(content))

    return of_strings(file_hash, "path")


def _fileexists(call: Invocation, path: Value) -> Value:
    if (name := locate(call, path.text)) is None:
        return unknown(BOOL)
    if name in call.context.files:
        return TRUE
    if is_folder(call, name):
        raise FunctionError(f"{excerpt(path.text)} is a folder, not a file", 0)
    if "\0" in name:
        raise FunctionError("a path cannot hold a NUL character", 0)
    if any(name.startswith(other) and name[len(other)] == "/" for other in call.context.files):
        raise FunctionError(f"{excerpt(path.text)} leads through a file as if it were a folder", 0)
    return FALSE


def _fileset(call: Invocation, path: Value, glob: Value) -> Value:
    require_file_access(call)
    budget, files = call.budget, view_of(call)
    budget.charge_steps((len(path.text) + len(glob.text)) * _STEPS_PER_GLOB_CHARACTER)
    folder, whole = files.shortest(path.text), files.shortest(f"{clean(path.text)}/{glob.text}")
    if folder is None or whole is None or not has_all(call, span := span_of_glob(whole)):
        return unknown(call.return_type)
    selection = read_glob(whole)
    pattern = call.context.patterns.get(selection.pattern, budget, for_ascii=False)
    budget.charge_steps(len(files) * _STEPS_PER_FILE)
    # The span keeps a wildcard from matching "..".
    within = PathSpan(span.prefix, "", deep=True)
    names = [name for name in files if within.holds(name) and any(pattern.matches(name.encode(), budget))]
    if names and selection.malformed:
        raise FunctionError("a [...], a {...} or a backslash in it is unfinished or malformed", 1)
    budget.charge_values(len(names))
    budget.charge_steps(len(names) * (_STEPS_PER_MATCH + folder.count("/")))
    start = from_top(folder, files.path) or ""
    return set_of(STRING, [string(from_root(from_top(name, files.path) or "", start)) for name in names])


FUNCTIONS: FunctionTable = {
    "abspath": of_strings(_abspath, "path"),
    "basename": Function((Parameter("path", STRING, allow_unknown=True),), STRING, _basename),
    "dirname": of_strings(_dirname, "path"),
    "file": of_strings(_file, "path"),
    "filebase64": of_strings(_filebase64, "path"),
    "fileexists": of_strings(_fileexists, "path", returns=BOOL),
    "fileset": of_strings(_fileset, "path", "pattern", returns=SetType(STRING)),
    "pathexpand": of_strings(_pathexpand, "path"),
    **{f"file{name}": _file_hash(digest) for name, digest in DIGESTS.items()},
}
