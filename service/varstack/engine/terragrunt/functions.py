"""Terragrunt's own functions, and those of Terraform that read files."""

import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from varstack.engine.functions.encodings import base64_value
from varstack.engine.functions.hashes import DIGESTS
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation, Parameter
from varstack.engine.functions.textual import excerpt, list_of_strings, of_strings
from varstack.engine.resolution.tfvars import read_tfvars
from varstack.engine.syntax.parser import parse_template
from varstack.engine.terragrunt.config import is_mapping
from varstack.engine.terragrunt.files import ConfigFiles, PathKind, joined, parents
from varstack.engine.values.json import plain_json
from varstack.engine.values.types import BOOL, DYNAMIC, STRING, ListType
from varstack.engine.values.value import UNKNOWN, Value, boolean, object_of, string, unknown

# What these give depends on the machine, the command or a cloud.
_UNKNOWABLE = (
    "get_env",
    "run_cmd",
    "sops_decrypt_file",
    "get_aws_account_alias",
    "get_aws_account_id",
    "get_aws_caller_identity_arn",
    "get_aws_caller_identity_user_id",
    "get_platform",
    "get_terraform_command",
    "get_terragrunt_source_cli_flag",
    "get_working_dir",
)
_UNSUPPORTED = (
    "fileset",
    "constraint_check",
    "deep_merge",
    "mark_glob_as_read",
    "get_default_retryable_errors",
)
_COMMANDS = {
    "vars": "apply console destroy import plan push refresh",
    "locking": "apply destroy import plan refresh taint untaint",
    "input": "apply import init plan refresh",
    "parallelism": "apply plan destroy",
}
_ANYTHING = Parameter("arguments", allow_null=True, allow_unknown=True, allow_dynamic=True, allow_marked=True)


@dataclass(frozen=True, slots=True)
class Place:
    """Where a file is evaluated. `folder` is that of the configuration which is read, or which includes it.

    `included` has the files that the path functions measure against, by their `include` blocks' names.
    """

    file: str
    folder: str
    unit: str
    included: Mapping[str, str]


class Host(Protocol):
    """What the functions need of the file that calls them."""

    @property
    def files(self) -> ConfigFiles: ...

    @property
    def place(self) -> Place: ...

    def read_config(self, path: str) -> Value: ...

    def pass_over(self, reason: str) -> None: ...


def functions_for(host: Host) -> FunctionTable:
    return _Functions(host).table()


class _Functions:
    def __init__(self, host: Host) -> None:
        self._host, self._files = host, host.files

    def table(self) -> FunctionTable:
        host, top = self._host, self._files.top
        paths: dict[str, Callable[..., str]] = {
            "get_terragrunt_dir": lambda: host.place.folder,
            "get_original_terragrunt_dir": lambda: host.place.unit,
            "get_repo_root": lambda: top,
            "get_path_from_repo_root": lambda: posixpath.relpath(host.place.folder, top),
            "get_path_to_repo_root": lambda: posixpath.relpath(top, host.place.folder),
        }
        by_include: dict[str, Callable[[str], str]] = {
            "get_parent_terragrunt_dir": lambda parent: parent,
            "path_relative_to_include": lambda parent: posixpath.relpath(host.place.folder, parent),
            "path_relative_from_include": lambda parent: posixpath.relpath(parent, host.place.folder),
        }
        return {
            **_FIXED,
            **{name: _constant(path) for name, path in paths.items()},
            **{name: self._of_include(path) for name, path in by_include.items()},
            **{name: self._unsupported(name) for name in _UNSUPPORTED},
            **{f"file{name}": self._digest(digest) for name, digest in DIGESTS.items()},
            "file": self._of_file(lambda _, path, data: string(data.decode(errors="replace"))),
            "filebase64": self._of_file(lambda call, _, data: base64_value(call, data)),
            "fileexists": of_strings(self._exists, "path", returns=BOOL),
            "find_in_parent_folders": Function((), STRING, self._find, Parameter("names", STRING)),
            "read_terragrunt_config": Function(
                (Parameter("path", STRING),), DYNAMIC, self._read_config, _ANYTHING, never_null=False
            ),
            "read_tfvars_file": of_strings(self._read_tfvars, "path"),
            "templatefile": Function((Parameter("path", STRING), Parameter("vars")), DYNAMIC, self._template),
        }

    def _of_include(self, path_from: Callable[[str], str]) -> Function:
        def implementation(_: Invocation, *names: Value) -> Value:
            place = self._host.place
            chosen = [
                file
                for name, file in place.included.items()
                if len(place.included) == 1 or [name] == [given.text for given in names]
            ]
            if place.included and not chosen:
                raise FunctionError("with several include blocks, it needs the name of one")
            return string(path_from(posixpath.dirname(chosen[0]) if chosen else place.folder))

        return Function((), STRING, implementation, Parameter("name", STRING))

    def _unsupported(self, name: str) -> Function:
        def implementation(*_: object) -> Value:
            self._host.pass_over(f"{name}() is not supported")
            return UNKNOWN

        return Function((), DYNAMIC, implementation, _ANYTHING)

    def _beside(self, path: Value) -> str:
        """Terraform's functions take a path from the file that calls them, even an included one."""
        return joined(posixpath.dirname(self._host.place.file), path.text)

    def _content(self, path: str) -> bytes | None:
        """The file's bytes, or None if it may not be read."""
        if (kind := self._files.kind(path)) is PathKind.FILE:
            return self._files.read(path)
        if kind is not PathKind.WITHHELD:
            raise FunctionError(f"there is no file {excerpt(self._files.name(path))}", 0)
        self._host.pass_over("it reads a file that git ignores, or that is outside the repository")
        return None

    def _of_file(self, convert: Callable[[Invocation, str, bytes], Value]) -> Function:
        def implementation(call: Invocation, path: Value) -> Value:
            data = self._content(self._beside(path))
            return unknown(STRING) if data is None else convert(call, path.text, data)

        return of_strings(implementation, "path")

    def _digest(self, digest: Callable[[bytes], str]) -> Function:
        return self._of_file(lambda _call, _path, data: string(digest(data)))

    def _exists(self, _: Invocation, path: Value) -> Value:
        kind = self._files.kind(self._beside(path))
        return unknown(BOOL) if kind is PathKind.WITHHELD else boolean(kind is PathKind.FILE)

    def _template(self, call: Invocation, path: Value, variables: Value) -> Value:
        if not is_mapping(variables) or call.context.template_depth:
            raise FunctionError("it takes a map of variables, and can't be called from a template")
        if (data := self._content(self._beside(path))) is None:
            return UNKNOWN
        template = parse_template(data.decode(errors="replace"), path.text, call.budget)
        return call.context.render(template, variables.entries, may_read_files=True)

    def _find(self, _: Invocation, *names: Value) -> Value:
        files, name = self._files, names[0].text if names else ""
        for folder in parents(self._host.place.folder):
            if len(folder) < len(files.top):
                break
            path = joined(folder, name) if name else files.unit_file(folder)
            if path and files.kind(path) is not PathKind.MISSING:
                return string(path)
        if len(names) < 2:
            raise FunctionError(f"no folder above has {excerpt(name or 'terragrunt.hcl')}")
        return names[1]

    def _read_config(self, _: Invocation, given: Value, *default: Value) -> Value:
        path = joined(self._host.place.folder, given.text)
        path = (self._files.kind(path) is PathKind.FOLDER and self._files.unit_file(path)) or path
        if default and self._files.kind(path) is PathKind.MISSING:
            return default[0]
        return UNKNOWN if self._content(path) is None else self._host.read_config(path)

    def _read_tfvars(self, call: Invocation, given: Value) -> Value:
        if (data := self._content(path := joined(self._host.place.unit, given.text))) is None:
            return unknown(STRING)
        limits = call.budget.limits
        entries = read_tfvars(self._files.name(path), data.decode(errors="replace"), limits)
        return string(plain_json(object_of({name: entry.value for name, entry in entries.items()}), limits))


def _constant(text: Callable[[], str]) -> Function:
    return Function((), STRING, lambda _: string(text()))


def _commands(names: str) -> Function:
    return Function((), ListType(STRING), lambda call: list_of_strings(names.split(), call.budget))


_FIXED: FunctionTable = {
    **dict.fromkeys(_UNKNOWABLE, Function((), STRING, lambda *_: unknown(STRING), _ANYTHING)),
    **{f"get_terraform_commands_that_need_{need}": _commands(names) for need, names in _COMMANDS.items()},
    "get_terraform_cli_args": Function((), DYNAMIC, lambda _: UNKNOWN),
    "mark_as_read": of_strings(lambda _, path: path, "path"),
}
