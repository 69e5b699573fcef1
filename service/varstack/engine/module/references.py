"""Where a reference leads, and what the names other than `var`, `local` and `module` stand for."""

from collections.abc import Iterable, Mapping

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.module.declarations import MARKS
from varstack.engine.module.definitions import Resource
from varstack.engine.module.drafts import DraftDefinition
from varstack.engine.module.files import Address, spell
from varstack.engine.module.reader import Reader
from varstack.engine.syntax.tree import GetAttribute
from varstack.engine.syntax.walking import Reference
from varstack.engine.values.marks import Mark
from varstack.engine.values.types import STRING
from varstack.engine.values.value import FALSE, UNKNOWN, Value, assemble, not_null, object_of, string, unknown

NAMESPACES = ("var", "local", "module")
# OpenTofu has both, and they are alike.
PROGRAM_NAMES = ("terraform", "tofu")

# How many names make an address, by its root. Any other root is the type of a resource.
_LENGTHS = {"var": 2, "local": 2, "module": 2, "resource": 3, "data": 3, "ephemeral": 3, "action": 3}
_TYPE_KEYWORDS = frozenset({"string", "number", "bool", "any"})
_ONLY_WITH = {
    "count": "in a block that has count",
    "each": "in a block that has for_each",
    "self": "in a provisioner, a connection or a postcondition",
}


_SOME_STRING = not_null(unknown(STRING))
_ANY_WORKSPACE = object_of(
    {"workspace": _SOME_STRING, "applying": FALSE.with_marks(frozenset({Mark.EPHEMERAL}))}
)
_ROOT_PATHS = object_of({"module": string("."), "root": string("."), "cwd": _SOME_STRING})
_BUILT_IN = {"path": _ROOT_PATHS, **dict.fromkeys(PROGRAM_NAMES, _ANY_WORKSPACE)}


def terraform_object(workspace: str | None) -> Value:
    """The `terraform` object, as it is while a plan is made."""
    return _ANY_WORKSPACE if workspace is None else _with(_ANY_WORKSPACE, "workspace", workspace)


def path_object(folder: str) -> Value:
    return _ROOT_PATHS if folder == "." else _with(_ROOT_PATHS, "module", folder)


def _with(like: Value, name: str, text: str) -> Value:
    return assemble(like.type, {**like.entries, name: string(text)})


def root_values(addresses: Iterable[Address]) -> dict[str, Value]:
    """A value for every root by which a reference can lead to one of the resources among the addresses."""
    roots = {address[1]: UNKNOWN for address in addresses if address[0] == "resource"}
    roots |= dict.fromkeys(("resource", "data", "action"), UNKNOWN)
    roots["ephemeral"] = UNKNOWN.with_marks(MARKS[False, True])
    return {root: value for root, value in roots.items() if root not in NAMESPACES}


def address_of(reference: Reference) -> Address:
    """The address that the reference spells, whether or not anything has it."""
    names = reference.names
    return names[: _LENGTHS[names[0]]] if names[0] in _LENGTHS else ("resource", *names[:2])


def follow(
    reference: Reference, origin: DraftDefinition, drafts: Mapping[Address, DraftDefinition], reader: Reader
) -> Address | None:
    """The address of the definition that is meant, or None for a built-in name. Raises DiagnosticError."""
    root = reference.root
    # A keyword alone may be a type, as `convert` takes one. Anywhere else, evaluation refuses it.
    if root in origin.bound or (root in _TYPE_KEYWORDS and not reference.steps):
        return None
    if root in _ONLY_WITH:
        raise _invalid(reference, f'"{root}" has no meaning here', f"It can be read only {_ONLY_WITH[root]}.")
    if root in _BUILT_IN and (root != "tofu" or reader.dialect is Dialect.OPENTOFU):
        _check_built_in(reference)
        return None
    address = address_of(reference)
    if len(address) < _LENGTHS[address[0]]:
        example = f"{root}.name" if _LENGTHS.get(root, 2) == 2 else f"{root}.type.name"
        advice = "" if root in _LENGTHS else ", or put it in double quotes if it is text"
        raise _invalid(reference, f'"{root}" is not a whole reference', f"Write it like {example}{advice}.")
    if address not in drafts:
        alike = (spell(other) for other in drafts if other[0] == address[0])
        detail = reader.suggest(spell(address), alike) or "Declare it, or remove the reference."
        raise _invalid(
            reference, f"{spell(address)} is not declared", detail, DiagnosticCode.UNDECLARED_REFERENCE
        )
    if isinstance(target := drafts[address].definition, Resource) and root != "action":
        _check_instance_key(reference, target)
    return address


def _check_built_in(reference: Reference) -> None:
    root, known = reference.root, _BUILT_IN[reference.root].entries
    if len(reference.names) < 2 or reference.names[1] not in known:
        detail = f"Use one of {', '.join(f'{root}.{name}' for name in known)}."
        raise _invalid(reference, f"{'.'.join(reference.names[:2])} cannot be read", detail)


def _check_instance_key(reference: Reference, target: Resource) -> None:
    after = reference.steps[_LENGTHS.get(reference.root, 2) - 1 :]
    repeated = target.count is not None or target.for_each is not None
    if not after or repeated != isinstance(after[0], GetAttribute):
        return
    if repeated:
        detail = "Pick one of them by its index or key before reading an attribute."
        raise _invalid(reference, f"{target.address} has several instances", detail)
    raise _invalid(reference, f"{target.address} has neither count nor for_each", "Remove the index.")


def _invalid(
    reference: Reference, summary: str, detail: str, code: DiagnosticCode = DiagnosticCode.INVALID_REFERENCE
) -> DiagnosticError:
    return DiagnosticError(Diagnostic(Severity.ERROR, code, summary, detail, range=reference.range))
