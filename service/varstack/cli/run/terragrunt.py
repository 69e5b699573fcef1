"""Terragrunt, which starts Terraform once for each unit, in a copy of its module."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import read_bytes
from varstack.cli.repository.toml_file import module_at
from varstack.cli.run.launching import Launch, find_program
from varstack.cli.run.options import RunOptions
from varstack.cli.run.wrappers import TRIPWIRE, create_shim, is_wrapper, with_flags

_CACHE = ".terragrunt-cache"
_SETTINGS = ("TG_TF_PATH", "TERRAGRUNT_TFPATH")
_FLAGS = ("tf-path", "terragrunt-tfpath")
_BINARY = re.compile(
    rb'^[ \t]*terraform_binary[ \t]*=[ \t]*(?:"([^"$%\\]+)"[ \t]*(?:#|//|\r?$))?', re.MULTILINE
)


def launch(words: Sequence[str], program: int, options: RunOptions) -> Launch:
    """Terragrunt's command, with its arguments unchanged but told to start the shim as its Terraform."""
    if is_wrapper(words, program):
        words = [*words[:program], create_shim(words[program], options), *words[program + 1 :]]
        return Launch(words, with_flags(os.environ, [TRIPWIRE]))
    binary = next(filter(None, map(os.environ.get, _SETTINGS)), "")
    kept, remaining = list(words[: program + 1]), iter(words[program + 1 :])
    for word in remaining:
        name, is_joined, value = word.partition("=")
        if name.startswith("-") and name.lstrip("-") in _FLAGS:
            binary = value if is_joined else next(remaining, "")
        else:
            kept += [word, *remaining] if word == "--" else [word]
    path = create_shim(os.path.abspath(binary) if os.sep in binary else binary, options, for_units=True)  # noqa: PTH100
    others = {name: text for name, text in os.environ.items() if name not in _SETTINGS}
    return Launch(kept, with_flags({**others, _SETTINGS[0]: path}, [TRIPWIRE]))


def for_unit(options: RunOptions, folder: Path) -> RunOptions:
    """The options for one unit. The working folder's own files count, since Terragrunt generates some."""
    unit = _unit_of(folder)
    if unit and not options.module:
        options = options._replace(module=module_at(unit) or unit.name)
    if _CACHE in folder.parts:
        # Below the cache, two folders are named by hashes. Then comes all that `source` names before a "//".
        options = options._replace(root=Path(*folder.parts[: folder.parts.index(_CACHE) + 3]))
    return options._replace(local=not options.version, has_generated_files=True)


def configured_program(folder: Path) -> str:
    """What Terragrunt would have started: the `terraform_binary` nearest to the unit, or else its default."""
    folders = list(_folders_around(_unit_of(folder) or folder))
    above = [path for parent in folders for path in sorted(parent.glob("*.hcl"))]
    # The unit may or may not include one of these.
    beside = (
        path for parent in folders for path in parent.glob("[!.]*/*.hcl") if path.name != "terragrunt.hcl"
    )
    for path in chain(above, beside if (folders[-1] / ".git").exists() else ()):
        if path.is_file() and (match := _BINARY.search(read_bytes(path))):
            if not (match[1] and path in above):
                summary = (
                    f"the terraform_binary in {path} is not a plain string in or above the unit's folder"
                )
                raise CommandError("invalid_setting", summary, "Name the program in TG_TF_PATH.")
            return os.fsdecode(match[1])
    return "tofu" if find_program("tofu") else "terraform"


def _unit_of(folder: Path) -> Path | None:
    """The unit's folder. None in a download folder of the caller's choice, whose names don't tell."""
    if _CACHE in folder.parts:
        return Path(*folder.parts[: folder.parts.index(_CACHE)])
    return None if (folder / ".terragrunt-source-version").exists() else folder


def _folders_around(unit: Path) -> Iterator[Path]:
    for folder in (unit, *unit.parents):
        yield folder
        if (folder / ".git").exists():
            return
