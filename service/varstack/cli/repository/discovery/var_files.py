"""Finding a repository's tfvars files, and telling values from backend settings and examples."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from varstack.cli.local_inputs import read_bytes
from varstack.cli.repository import git
from varstack.cli.repository.discovery import words
from varstack.cli.repository.discovery.roots import EXAMPLE, Root, is_aside
from varstack.cli.transfer.patterns import SKIPPED_FOLDERS
from varstack.engine.bundle.paths import is_metadata
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.importing.reader import read_import
from varstack.engine.limits import Limits

BACKEND = "backend settings"
_ENDING = re.compile(r"(?:(?:\.auto)?\.tfvars(?:\.json)?|\.varstack\.hcl)\Z")
_SKIPPED = {*SKIPPED_FOLDERS, "node_modules", ".venv", "venv", ".external_modules"}
_UNNAMEABLE = re.compile(r"[*?{}\\\x00-\x1f\x7f\ud800-\udfff]")
_STATE_PLACES = words.listed(
    "bucket key container_name storage_account_name dynamodb_table conn_str lock_address secret_suffix "
)
_BACKEND_SETTINGS = _STATE_PLACES | words.listed(
    "region prefix profile encrypt acl kms_key_id role_arn assume_role workspace_key_prefix use_lockfile "
    "endpoint endpoints access_key secret_key resource_group_name subscription_id tenant_id client_id "
    "client_secret sas_token use_azuread_auth use_oidc use_msi environment credentials "
    "impersonate_service_account address unlock_address lock_method unlock_method username password path "
    "scheme organization hostname workspaces namespace schema_name skip_credentials_validation "
    "skip_region_validation skip_metadata_api_check skip_requesting_account_id skip_s3_checksum "
    "use_path_style force_path_style "
)


@dataclass(frozen=True, slots=True)
class TfvarsFile:
    """A file of values.

    `names` are the variables that it sets. `target` is the path that it links to, if it does.
    """

    path: str
    names: frozenset[str]
    target: str | None

    @property
    def folders(self) -> tuple[str, ...]:
        return tuple(self.path.split("/")[:-1])

    @property
    def stem(self) -> str:
        return _ENDING.sub("", posixpath.basename(self.path))


class VarFiles(NamedTuple):
    """The files of values, those of backend settings, and by path the reason for each that is no values."""

    values: list[TfvarsFile]
    backends: list[TfvarsFile]
    passed: dict[str, str]


def list_files(top: Path, prefix: str = "", above: frozenset[Path] = frozenset()) -> Iterator[str]:
    """Every file of the repository.

    A link to a folder is followed within the repository, but never round in a circle.
    """
    real = (top / prefix).resolve()
    if real in above or not real.is_relative_to(top.resolve()) or not os.access(real, os.R_OK | os.X_OK):
        return
    for entry in sorted(os.scandir(real), key=lambda entry: entry.name):
        if not os.path.isdir(entry):  # noqa: PTH112
            yield prefix + entry.name
        elif entry.name not in _SKIPPED and not _UNNAMEABLE.search(entry.name):
            yield from list_files(top, f"{prefix}{entry.name}/", above | {real})


def find_var_files(top: Path, files: Collection[str], roots: Collection[Root], limits: Limits) -> VarFiles:
    """Sort the repository's tfvars files."""
    paths = [path for path in files if _ENDING.search(path) and not is_metadata(path)]
    ignored, tree = git.ignored(top, paths), git.work_tree(top)
    keeps_examples = any(is_aside(top, root.path) for root in roots)
    var_files, backends, passed = [], [], {}
    for path in paths:
        folder, name = posixpath.split(path)
        real = Path(os.path.realpath(top / path))
        if path in ignored:
            passed[path] = "git ignores it, so it may hold secrets"
        elif _UNNAMEABLE.search(name):
            passed[path] = "a pattern cannot spell its name"
        elif not (real.is_file() and real.is_relative_to(tree)):
            passed[path] = "a link that leads nowhere, or out of the repository"
        elif _is_example(name, roots) or (is_aside(top, folder) and not keeps_examples):
            passed[path] = EXAMPLE
        else:
            target = os.path.relpath(real, top.resolve())
            try:
                names = frozenset(
                    imported.name for imported in read_import(path, read_bytes(top / path), limits)
                )
            except DiagnosticError as failure:
                first = failure.diagnostics[0]
                passed[path] = (
                    f"it cannot be read: {f'line {first.range.line}: ' if first.range else ''}{first.summary}"
                )
                continue
            if _is_backend(file := TfvarsFile(path, names, target if target != path else None), roots):
                passed[path] = BACKEND
                backends.append(file)
            else:
                var_files.append(file)
    return VarFiles(var_files, backends, passed)


def _is_example(name: str, roots: Collection[Root]) -> bool:
    """Whether the name marks an example.

    Not if Terraform loads it unasked, or the word is in a module's name.
    """
    is_named = any(part in name for root in roots for part in root.parts[-1:] if words.is_example(part))
    return words.is_example(name) and not is_named and ".auto.tfvars" not in name


def _is_backend(file: TfvarsFile, roots: Collection[Root]) -> bool:
    def speaks_of_state(parts: Collection[str]) -> bool:
        return any({"backend", "backends", "state", "tfstate"} & {*words.tokens(part)} for part in parts)

    takers = [root for root in roots if file.names <= root.declared]
    if speaks_of_state([*file.folders[-1:], file.stem]):
        mostly = 2 * len(file.names & _BACKEND_SETTINGS) >= len(file.names)
        return mostly and not any(speaks_of_state(root.parts) for root in takers)
    return file.names <= _BACKEND_SETTINGS and bool(file.names & _STATE_PLACES) and not takers
