"""What Terraform would read in a folder, as the API's inputs."""

import os
import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple, cast

from varstack.cli.api_types import InputsBody
from varstack.cli.failures import CommandError, file_error
from varstack.engine.syntax.raw_text import with_valid_comments

ENV_PREFIX = "TF_VAR_"
_FIRST_FILES = ("terraform.tfvars", "terraform.tfvars.json")
_AUTO_ENDINGS = (".auto.tfvars", ".auto.tfvars.json")


class Argument(NamedTuple):
    """A `-var` with its `name=value`, or a `-var-file` with its path."""

    kind: Literal["var", "var_file"]
    text: str

    def __repr__(self) -> str:
        return f"<{self.kind} argument>"


def read_inputs(folder: Path, environ: Mapping[str, str], arguments: Iterable[Argument] = ()) -> InputsBody:
    """The `env_vars`, `files` and `args` that Terraform would read in `folder`.

    An empty field is left out.
    """
    env_vars = {
        _as_terraform_reads(name, name): _as_terraform_reads(text, name)
        for name, text in environ.items()
        if name.startswith(ENV_PREFIX)
    }
    files = {name: read_text(folder / name) for name in automatic_files(folder)}
    return _inputs(folder, env_vars, files, arguments)


def read_arguments(arguments: Iterable[Argument]) -> InputsBody:
    """The inputs for these arguments alone."""
    return _inputs(Path(), {}, {}, arguments)


def _inputs(
    folder: Path, env_vars: dict[str, str], files: dict[str, str], arguments: Iterable[Argument]
) -> InputsBody:
    names = {os.path.realpath(folder / name): name for name in files}
    args = [
        {kind: _label(_add_file(folder, text, files, names))}
        if kind == "var_file"
        else {kind: _as_terraform_reads(text, "a -var")}
        for kind, text in arguments
    ]
    inputs = {
        "env_vars": env_vars,
        "files": {_label(name): text for name, text in files.items()},
        "args": args,
    }
    return cast(InputsBody, {field: given for field, given in inputs.items() if given})


def automatic_files(folder: Path) -> list[str]:
    """The names of the tfvars files that Terraform loads unasked, lowest first."""
    try:
        names = sorted(path.name for path in folder.iterdir())
    except OSError as failure:
        raise file_error(folder, failure) from None
    first = [name for name in _FIRST_FILES if (folder / name).exists()]
    return first + [name for name in names if name.endswith(_AUTO_ENDINGS)]


def _add_file(folder: Path, path: str, files: dict[str, str], names: dict[str, str]) -> str:
    """Read a var file into `files`, and give its name there. It is read only once, since it may be a pipe."""
    if not path:
        raise CommandError("invalid_arguments", "a -var-file names no file", "Is a shell variable unset?")
    name, real = posixpath.normpath(path), os.path.realpath(folder / path)
    if names.get(real) == name:
        return name
    # Through a link to a folder, "link/../x" is another file than "x".
    if name in files or os.path.realpath(folder / name) != real:
        name = os.path.join(os.path.realpath((folder / path).parent), Path(path).name)  # noqa: PTH118
    if name not in files:
        files[name] = read_text(folder / path)
    names[real] = name
    return name


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as failure:
        raise file_error(path, failure) from None


def read_text(path: Path) -> str:
    """The file as Terraform reads it: UTF-8 outside its comments, with its line endings as they are."""
    return decode_file(path, read_bytes(path))


def decode_file(path: Path, data: bytes) -> str:
    return _decode(with_valid_comments(path.name, data), str(path))


def _as_terraform_reads(text: str, origin: str) -> str:
    """An argument or an environment variable as UTF-8, whatever the locale made of its bytes."""
    return _decode(os.fsencode(text), origin)


def _label(name: str) -> str:
    """A file's name as JSON can carry it. Unlike the content, it may be any bytes."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _decode(data: bytes, origin: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        summary = f"{origin} is not valid UTF-8, at line {line}"
        raise CommandError("invalid_encoding", summary, "Terraform reads no other encoding.") from None
