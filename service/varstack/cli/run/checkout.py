"""What the module in Terraform's folder declares."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from varstack.cli.api_types import DiagnosticView, Report
from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import read_text
from varstack.cli.output.diagnostics import make_diagnostic
from varstack.cli.output.results import name_list
from varstack.cli.run.skimming import Argument, skim
from varstack.engine.bundle.dialects import Dialect, configuration_files, is_override, spell_endings

# A bundle's manifest, by which any other file that a rule reads is unknown, not absent.
CONFIGURATION_ALONE = {".terraform/varstack.json": '{"searched": []}'}
_DECLARATION = re.compile(rb'variable[ \t]+"?([^\s"{]+)"?[ \t]*\{')
_EARLY_ARGUMENTS = {("module", "source"), ("module", "version"), ("provider", "for_each")}


def dialect_in(folder: Path) -> Dialect | None:
    """OpenTofu's, if no other could run here."""
    only_tofu = _names(folder, Dialect.OPENTOFU) and not _names(folder, Dialect.TERRAFORM)
    return Dialect.OPENTOFU if only_tofu else None


def root_alone(folder: Path, dialect: Dialect) -> tuple[dict[str, str], list[DiagnosticView]]:
    """The folder's own configuration as `module_files`, and a note if that leaves children out."""
    if not (files := {name: read_text(folder / name) for name in _names(folder, dialect)}):
        summary = f"{folder.resolve()} has no {spell_endings(dialect)} file"
        raise CommandError("not_a_module", summary, "Give the folder of a root module.")
    calls = any(block[:1] == ("module",) for block, _ in _arguments(_configuration(folder, dialect)))
    summary = "the rules of child modules are left to Terraform: varstack.pyz sends only the root's own files"
    note = make_diagnostic("info", "child_not_read", summary, "The whole of varstack sends them too.")
    return files | CONFIGURATION_ALONE, [note] if calls else []


def constants_in(folder: Path, dialect: Dialect) -> list[str]:
    """The variables that are needed as early as `init`, to find child modules or to open the state.

    For Terraform they are the `const` ones. OpenTofu takes any that such a setting reads.
    """
    if dialect is Dialect.OPENTOFU:
        return _read_early(folder, {})
    files = _configuration(folder, dialect)
    found = _arguments(files) if any(b"const" in data for data in files.values()) else {}
    settings = ((block, each.text) for (block, name), each in found.items() if name == "const")
    return [block[-1] for block, text in settings if block[:1] == ("variable",) and "true" in text]


def _read_early(folder: Path, known: dict[Path, list[str]]) -> list[str]:
    """By the module in the folder, or by a local child to which it passes them."""
    if (folder := Path(os.path.realpath(folder))) in known:
        return known[folder]
    known[folder], found, early = [], _arguments(_configuration(folder, Dialect.OPENTOFU)), list[str]()
    for (block, name), each in found.items():
        if block == ("terraform",) or (*block[:1], name) in _EARLY_ARGUMENTS:
            early += each.references
        if block[:1] == ("module",) and name == "source" and each.text.startswith(('"./', '"../')):
            passed = (found.get((block, name)) for name in _read_early(folder / each.text.strip('"'), known))
            early += [reference for argument in passed if argument for reference in argument.references]
    for reference in early:
        if reference.startswith("local.") and (
            local := found.get((("locals",), reference.partition(".")[2]))
        ):
            early += [each for each in local.references if each not in early]
    known[folder] = sorted({name.removeprefix("var.") for name in early if name.startswith("var.")})
    return known[folder]


def _arguments(files: Mapping[str, bytes]) -> dict[tuple[tuple[str, ...], str], Argument]:
    return {(each.block, each.name): each for name, data in files.items() for each in skim(name, data)}


def differences(
    folder: Path, dialect: Dialect, report: Report, has_arguments: bool
) -> Iterator[DiagnosticView]:
    """A diagnostic if the folder declares variables that the report's version of the module does not.

    It is an error if an argument may have set one, since that value would never reach Terraform.
    """
    strays = [each for each in report["diagnostics"] if each["code"] == "undeclared"]
    files = _configuration(folder, dialect)
    if not (strays or _may_declare_more(files, report["variables"])):
        return
    if not (names := sorted(_declared(files) - report["variables"].keys())):
        return
    # Past the first hundred, undeclared names are only counted.
    lost = has_arguments and any(
        "variable" not in each or (each["variable"] in names and "argument" in each["source"])
        for each in strays
    )
    judged = f"{report['module']} {report['version'] or 'as Terraform reads it'}"
    summary = f"the module here declares {name_list(names)}, but {judged} does not"
    detail = "So it gets no value from a set or an argument. Add --local, or push this version of the module."
    if _declared(_configuration(folder, Dialect.TERRAFORM)).isdisjoint(names):
        detail += " If a script starts OpenTofu, add --dialect opentofu."
    yield make_diagnostic("error" if lost else "warning", "module_differs", summary, detail)


def _may_declare_more(files: Mapping[str, bytes], known: Collection[str]) -> bool:
    names = (name for data in files.values() for name in _DECLARATION.findall(data))
    in_json = any(name.endswith(".json") for name in files)
    return in_json or any(name.decode(errors="replace") not in known for name in names)


def _names(folder: Path, dialect: Dialect) -> list[str]:
    """Overrides last. Empty if the folder can't be read: Terraform will say why."""
    try:
        names = [path.name for path in folder.iterdir() if path.is_file()]
    except OSError:
        return []
    return sorted(configuration_files(names, dialect), key=is_override)


def _configuration(folder: Path, dialect: Dialect) -> dict[str, bytes]:
    try:
        return {name: (folder / name).read_bytes() for name in _names(folder, dialect)}
    except OSError:
        return {}


def _declared(files: Mapping[str, bytes]) -> set[str]:
    return {block[1] for block, _ in _arguments(files) if len(block) == 2 and block[0] == "variable"}
