"""What the module in Terraform's folder declares. The parser is slow to load, so a search comes first."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from varstack.cli.documents import Document
from varstack.cli.output.diagnostics import diagnostic
from varstack.cli.output.results import some_of

_CONST = re.compile(rb"\bconst\b")
_DECLARATION = re.compile(rb'variable[ \t]+"?([^\s"{]+)"?[ \t]*\{')


def constants_in(folder: Path) -> list[str]:
    """The `const` variables, which Terraform needs as early as `init`, to find child modules."""
    files = _configuration(folder)
    if not any(map(_CONST.search, files.values())):
        return []
    return [name for name, const in _declared(files).items() if const]


def differences(folder: Path, report: Document, has_arguments: bool) -> Iterator[Document]:
    """A diagnostic if the folder declares variables that the report's version of the module does not.

    It is an error if an argument may have set one, since that value would never reach Terraform.
    """
    strays = [each for each in report["diagnostics"] if each["code"] == "undeclared"]
    files = _configuration(folder)
    if not (strays or _may_declare_more(files, report["variables"])):
        return
    if not (names := sorted(_declared(files).keys() - report["variables"].keys())):
        return
    # Past the first hundred, undeclared names are only counted.
    lost = has_arguments and any(
        "variable" not in each or (each["variable"] in names and "argument" in each["source"])
        for each in strays
    )
    summary = (
        f"the module here declares {some_of(names)}, but {report['module']} {report['version']} does not"
    )
    detail = "So it gets no value from a set or an argument. Add --local, or push this version of the module."
    yield diagnostic("error" if lost else "warning", "module_differs", summary, detail)


def _may_declare_more(files: Mapping[str, bytes], known: Collection[str]) -> bool:
    names = (name for data in files.values() for name in _DECLARATION.findall(data))
    return any(name.decode(errors="replace") not in known for name in names)


def _configuration(folder: Path) -> dict[str, bytes]:
    """Empty if it can't be read: Terraform will say why."""
    try:
        paths = [path for path in folder.iterdir() if path.name.endswith((".tf", ".tf.json"))]
        return {path.name: path.read_bytes() for path in paths if path.is_file()}
    except OSError:
        return {}


def _declared(files: Mapping[str, bytes]) -> dict[str, bool]:
    """Whether each variable is `const`. Empty if the module is not valid: Terraform will say why."""
    from varstack.engine.diagnostics import DiagnosticError
    from varstack.engine.limits import DEFAULT_LIMITS
    from varstack.engine.module.loading import load_module

    try:
        return {name: found.const for name, found in load_module(files, DEFAULT_LIMITS).variables.items()}
    except DiagnosticError:
        return {}
