"""The repository's files of values for one run, which the service compares with the last sync, or uses."""

import base64
from pathlib import Path

from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import read_bytes
from varstack.cli.repository import git
from varstack.cli.repository.config import Config, config_of
from varstack.cli.repository.toml_file import read_file
from varstack.cli.repository.value_files import AUTOMATIC, ValueFile, find_value_files
from varstack.model.exact_json import Document
from varstack.model.names import is_literal, with_prefix, without_prefix


def checkout_of(path: Path, environment: str, module: str, use: str) -> Document:
    """The `module` and `checkout` of `POST /resolve`. Empty if this varstack.toml lacks the module."""
    config = config_of(read_file(path))
    local = module if module in config.module_names else without_prefix(config.prefix, module)
    if local not in config.module_names:
        return {}
    found = find_value_files(config)
    if found.problems:
        summary = "the repository's files of values cannot be read"
        raise CommandError("invalid_file", summary, "", found.problems, str(config.top))
    files = [file for file in found.files if _may_apply(config, file, environment, local)]
    automatic = [file.path for file in files if file.settings.get("tier") == AUTOMATIC]
    untracked = set(automatic) - git.tracked(config.top, automatic)
    environments = {
        name: {key: table[key] for key in ("inherits", "uses", "workspace") if key in table}
        for name, table in config.environments.items()
    }
    checkout = {
        "managed_by": config.address(),
        "prefix": config.prefix,
        "use": use,
        "modules": list(config.modules),
        "environments": environments,
        "files": [_document(config, file, file.path in untracked) for file in files],
    }
    return {
        "module": with_prefix(config.prefix, local) if local in config.modules else local,
        "checkout": checkout,
    }


def _may_apply(config: Config, file: ValueFile, environment: str, module: str) -> bool:
    """Whether to send the file. For an environment that was made by hand, any file may be inherited."""
    modules = file.settings.get("modules")
    is_inherited = environment not in config.environments or file.environment in config.lineage(environment)
    return is_inherited and (not modules or module in modules or not all(map(is_literal, modules)))


def _document(config: Config, file: ValueFile, untracked: bool) -> Document:
    return {
        "path": file.path.encode(errors="replace").decode(),
        "set": file.place,
        "settings": file.settings,
        "sensitive": file.sensitive,
        "merge": file.merge,
        "untracked": untracked,
        "base64": base64.b64encode(read_bytes(config.top / file.path)).decode(),
    }
