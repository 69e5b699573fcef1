"""Paths as a module writes them, and the files of its bundle that they name. The disk is never read."""

import posixpath

from varstack.engine.bundle.manifest import PathSpan
from varstack.engine.bundle.view import BundleView
from varstack.engine.functions.signature import FunctionError, Invocation
from varstack.engine.functions.textual import excerpt

_CHARACTERS_PER_STEP = 8
_BYTES_PER_STEP = 128
_NAMES_PER_STEP = 8


def clean(path: str) -> str:
    """The shortest path to the same place. Unlike POSIX, Go gives no meaning to a leading `//`."""
    cleaned = posixpath.normpath(path)
    return cleaned[1:] if cleaned.startswith("//") else cleaned


def view_of(call: Invocation) -> BundleView:
    files = call.context.files
    return files if isinstance(files, BundleView) else BundleView(files)


def has_all(call: Invocation, span: PathSpan) -> bool:
    manifest = (view := view_of(call)).manifest
    call.budget.charge_steps(len(manifest.searched) + len(manifest.unread))
    return view.has_all(span)


def is_in_home(path: str) -> bool:
    """Whether it starts from the home folder of whoever runs Terraform. Raises FunctionError for `~name`."""
    if path.startswith("~") and path[1:2] not in ("", "/", "\\"):
        raise FunctionError(f"{excerpt(path)} names a user's home folder; only ~/ is expanded", 0)
    return path.startswith("~")


def require_file_access(call: Invocation) -> None:
    if not call.context.may_read_files:
        raise FunctionError(
            "a template given to templatestring cannot read files; pass the text as a variable"
        )


def locate(call: Invocation, path: str) -> str | None:
    """The path's name in the bundle, or None if it may have been left behind, so that nothing is known."""
    require_file_access(call)
    call.budget.charge_steps(len(path) // _CHARACTERS_PER_STEP)
    view = view_of(call)
    if is_in_home(path) or (name := view.shortest(path)) is None:
        return None
    return name if name in view or has_all(call, PathSpan(name)) else None


def is_folder(call: Invocation, name: str) -> bool:
    files, inside = call.context.files, f"{name}/"
    call.budget.charge_steps(len(files) // _NAMES_PER_STEP)
    return name == "." or any(other.startswith(inside) for other in files)


def read_bytes(call: Invocation, path: str) -> bytes | None:
    """The file's content, or None if it cannot be known. Raises FunctionError if there is no such file."""
    if (name := locate(call, path)) is None:
        return None
    if (content := call.context.files.get(name)) is None:
        problem = "is a folder, not a file" if is_folder(call, name) else "is not among the module's files"
        raise FunctionError(f"{excerpt(path)} {problem}", 0)
    call.budget.charge_steps(len(content) // _BYTES_PER_STEP)
    return content


def read_text(call: Invocation, path: str) -> str | None:
    if (content := read_bytes(call, path)) is None:
        return None
    call.budget.charge_bytes(len(content))
    try:
        return content.decode()
    except UnicodeError:
        raise FunctionError(f"{excerpt(path)} is not UTF-8 text; filebase64 reads any bytes", 0) from None
