"""Terragrunt, which starts Terraform once for each unit, in a copy of its module."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import read_bytes
from varstack.cli.repository.toml_file import module_at, unit_at
from varstack.cli.run.launching import Launch, find_program
from varstack.cli.run.options import RunOptions
from varstack.cli.run.subcommands import is_named_terraform
from varstack.cli.run.wrappers import TRIPWIRE, create_shim, is_wrapper, with_flags

_CACHE = ".terragrunt-cache"
_SETTINGS = ("TG_TF_PATH", "TERRAGRUNT_TFPATH")
_FLAGS = ("tf-path", "terragrunt-tfpath")
_BINARY = re.compile(rb'^[^#/\n]*\bterraform_binary"?\s*[=:].*', re.MULTILINE)


def launch(words: Sequence[str], program: int, options: RunOptions) -> Launch:
    """Terragrunt's command, set up so that it starts the shim as its Terraform.

    Which program a unit takes is left to Terragrunt: each that it could take by name has a shim on the PATH.
    """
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
    environ = {name: text for name, text in os.environ.items() if name not in _SETTINGS}
    if binary:
        # The shim starts in the folder where the program would have, so a relative path means the same.
        environ[_SETTINGS[0]] = create_shim(binary, options, for_units=True)
    else:
        shim = create_shim("", options, for_units=True, names=_programs_on_path())
        environ["PATH"] = os.pathsep.join([str(Path(shim).parent), *os.get_exec_path()])
    return Launch(kept, with_flags(environ, [TRIPWIRE]))


def shadowed_program(shim: Path) -> str:
    """The name by which Terragrunt started the shim. The shim's folder is taken off the PATH."""
    os.environ["PATH"] = os.pathsep.join(
        folder for folder in os.get_exec_path() if Path(folder) != shim.parent
    )
    return shim.name


def refuse_unwanted_opentofu(program: str, folder: Path) -> None:
    """Terragrunt 1.0's `run --all` ignores `terraform_binary`, and OpenTofu would then rewrite the state."""
    unit = _unit_of(folder) or folder
    for parent in (unit, *unit.parents) if program == "tofu" else ():
        for path in filter(
            Path.is_file, sorted(parent.glob("*.hcl*"), key=lambda path: "terragrunt" not in path.name)
        ):
            if setting := _BINARY.search(read_bytes(path)):
                if b"tofu" in setting[0]:
                    return
                summary = f"Terragrunt started tofu, but {path} names another terraform_binary"
                raise CommandError("invalid_setting", summary, "Name the program in TG_TF_PATH.")
        if (parent / ".git").exists():
            return


def _programs_on_path() -> list[str]:
    """Every name under which Terraform or OpenTofu is installed, such as `tofu` or `terraform1.5`."""
    folders = [Path(folder) for folder in os.get_exec_path() if os.access(folder, os.R_OK | os.X_OK)]
    names = {
        path.name for folder in folders for path in folder.glob("[ot]*") if is_named_terraform(path.name)
    }
    if not (programs := sorted(filter(find_program, names))):
        detail = "Install one, or name the program in TG_TF_PATH."
        raise CommandError("program_not_found", "neither terraform nor tofu is on the PATH", detail)
    return programs


def for_unit(options: RunOptions, folder: Path) -> RunOptions:
    """The options for one unit. The working folder's own files count, since Terragrunt generates some."""
    unit = _unit_of(folder)
    if unit:
        environment, module = unit_at(unit) or (None, None)
        options = options._replace(
            environment=options.environment or environment,
            module=options.module or module or module_at(unit) or unit.name,
            unit=str(unit),
        )
    if _CACHE in folder.parts:
        # Below the cache, two folders are named by hashes. Then comes all that `source` names before a "//".
        options = options._replace(root=Path(*folder.parts[: folder.parts.index(_CACHE) + 3]))
    return options._replace(local=not options.version, has_generated_files=True)


def _unit_of(folder: Path) -> Path | None:
    """The unit's folder. None in a download folder of the caller's choice, whose names don't tell."""
    if _CACHE in folder.parts:
        return Path(*folder.parts[: folder.parts.index(_CACHE)])
    return None if (folder / ".terragrunt-source-version").exists() else folder
