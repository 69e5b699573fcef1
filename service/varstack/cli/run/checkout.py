"""What the module in Terraform's folder declares."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from varstack.cli.api_types import DiagnosticView, Report
from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import read_text
from varstack.cli.output.diagnostics import make_diagnostic
from varstack.cli.output.results import name_list
from varstack.cli.run.light_parser import Argument, parse_arguments
from varstack.engine.bundle.dialects import Dialect, configuration_files, is_override, spell_endings

# A bundle's manifest, by which any other file that a rule reads is unknown, not absent.
CONFIGURATION_ALONE = {".terraform/varstack.json": '{"searched": []}'}
_DECLARATION = re.compile(rb'variable[ \t]+"?([^\s"{]+)"?[ \t]*\{')
_EARLY_ARGUMENTS = {("module", "source"), ("module", "version"), ("provider", "for_each")}


def dialect_in(folder: Path) -> Dialect | None:
    """OpenTofu's dialect if the folder has only files that Terraform would not read, else None."""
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
        encryption = os.environ.get("TF_ENCRYPTION", "")
        return _read_early(folder, {}, Argument((), text=encryption).references)
    files = _configuration(folder, dialect)
    arguments = _arguments(files) if any(b"const" in data for data in files.values()) else {}
    settings = ((block, argument.text) for (block, name), argument in arguments.items() if name == "const")
    return [block[-1] for block, text in settings if block[:1] == ("variable",) and "true" in text]


def uses_hcp(folder: Path, dialect: Dialect) -> bool:
    """Whether the root has a `cloud` block or `backend "remote"`, and so may run elsewhere."""
    files = _configuration(folder, dialect)
    backends = [
        (argument.name, argument.text)
        for name, data in files.items()
        if b"cloud" in data or b"backend" in data
        for argument in parse_arguments(name, data)
        if argument.block == ("terraform",) and re.fullmatch(r"cloud|backend(\.[^.]+)?", argument.name)
    ]
    # The last is an override's. In JSON the backend's type is the first key of its value.
    return any(
        name in ("cloud", "backend.remote") or re.match(r'\W*remote"', text) for name, text in backends[-1:]
    )


def _read_early(folder: Path, known: dict[Path, list[str]], also: Sequence[str] = ()) -> list[str]:
    """The variables that OpenTofu reads early, in this module or in a local child that it passes them to.

    `also` are references from outside the files.
    """
    if (folder := Path(os.path.realpath(folder))) in known:
        return known[folder]
    known[folder], arguments, early = [], _arguments(_configuration(folder, Dialect.OPENTOFU)), list(also)
    for (block, name), argument in arguments.items():
        if block == ("terraform",) or (*block[:1], name) in _EARLY_ARGUMENTS:
            early += argument.references
        if block[:1] == ("module",) and name == "source" and argument.text.startswith(('"./', '"../')):
            child = _read_early(folder / argument.text.strip('"'), known)
            passed = (arguments.get((block, variable)) for variable in child)
            early += [reference for given in passed if given for reference in given.references]
    for reference in early:
        if reference.startswith("local.") and (
            local := arguments.get((("locals",), reference.partition(".")[2]))
        ):
            early += [name for name in local.references if name not in early]
    known[folder] = sorted({name.removeprefix("var.") for name in early if name.startswith("var.")})
    return known[folder]


def _arguments(files: Mapping[str, bytes]) -> dict[tuple[tuple[str, ...], str], Argument]:
    return {
        (argument.block, argument.name): argument
        for name, data in files.items()
        for argument in parse_arguments(name, data)
    }


def differences(
    folder: Path, dialect: Dialect, report: Report, has_arguments: bool
) -> Iterator[DiagnosticView]:
    """A diagnostic if the folder declares variables that the report's version of the module does not.

    It is an error if an argument may have set one, since that value would never reach Terraform.
    """
    undeclared = [problem for problem in report["diagnostics"] if problem["code"] == "undeclared"]
    files = _configuration(folder, dialect)
    if not (undeclared or _may_declare_more(files, report["variables"])):
        return
    if not (names := sorted(_declared(files) - report["variables"].keys())):
        return
    # Past the first hundred, undeclared names are only counted.
    lost = has_arguments and any(
        "variable" not in problem or (problem["variable"] in names and "argument" in problem["source"])
        for problem in undeclared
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
    """The folder's configuration files, overrides last. Empty if the folder can't be read."""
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
