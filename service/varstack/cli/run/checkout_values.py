"""The repository's files of values for one run, which the service compares with the last sync, or uses."""

import base64
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import read_bytes
from varstack.cli.repository import git
from varstack.cli.repository.code import code_digests
from varstack.cli.repository.config import Config, config_of
from varstack.cli.repository.rule_paths import find_rule_files
from varstack.cli.repository.toml_file import read_file
from varstack.cli.repository.value_files import AUTOMATIC, ValueFile, find_value_files
from varstack.model.exact_json import Document
from varstack.model.names import is_literal, with_prefix, without_prefix


@dataclass(frozen=True)
class RepositoryModule:
    """A module of the checkout's varstack.toml. `local_name` is what the repository calls it."""

    config: Config
    local_name: str

    @property
    def name(self) -> str:
        """Its name in the service."""
        config, name = self.config, self.local_name
        return with_prefix(config.prefix, name) if name in config.modules else name

    @property
    def publish(self) -> tuple[str, ...]:
        """Globs of the sensitive outputs that it sends."""
        module = self.config.modules.get(self.local_name)
        return module.publish if module else ()

    @cached_property
    def value_files(self) -> list[ValueFile]:
        search = find_value_files(self.config)
        if search.problems:
            summary = "the repository's files of values cannot be read"
            raise CommandError("invalid_file", summary, "", search.problems, str(self.config.top))
        return search.files

    def code_digest(self, environment: str) -> str | None:
        config, name, of_units = self.config, self.local_name, {}
        if any(unit.module == name for unit in config.units.values()):
            # The one-file client has no parser with which to find a unit's source.
            with suppress(ModuleNotFoundError):
                from varstack.cli.repository.terragrunt.pairs import unit_code

                of_units = {name: code} if (code := unit_code(config, environment, name)) else {}
        return code_digests(config, [name], self.value_files, of_units).get(name)

    def document(self, environment: str, use: str, under_terragrunt: bool) -> Document:
        """The `checkout` of `POST /resolve`."""
        config = self.config
        files = [file for file in self.value_files if _may_apply(config, file, environment, self.local_name)]
        automatic = [file.path for file in files if file.settings.get("tier") == AUTOMATIC]
        untracked = set(automatic) - git.tracked(config.top, automatic)
        return {
            "managed_by": config.address(),
            "prefix": config.prefix,
            "use": use,
            "modules": list(config.modules),
            "environments": {
                name: {key: table[key] for key in ("inherits", "uses", "workspace") if key in table}
                for name, table in config.environments.items()
            },
            "unit": under_terragrunt
            and any(unit.module == self.local_name for unit in config.units.values()),
            "files": [_document(config, file, file.path in untracked) for file in files],
            **({"rules": self._rules()} if use == "local" else {}),
        }

    def _rules(self) -> dict[str, str]:
        files, problems = find_rule_files(self.config)
        if problems:
            summary = "the repository's files of rules cannot be read"
            raise CommandError("invalid_file", summary, "", problems, str(self.config.top))
        return {
            path.encode(errors="replace").decode(): base64.b64encode(data).decode()
            for path, data in files.items()
        }


def find_repository_module(path: Path, module: str) -> RepositoryModule | None:
    """The module in the varstack.toml at that path, or None if the file lacks it."""
    config = config_of(read_file(path))
    local_name = module if module in config.module_names else without_prefix(config.prefix, module)
    return RepositoryModule(config, local_name) if local_name in config.module_names else None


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
