"""Entries whose content is the stored value with some parts changed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.importing.comments import count_comments
from varstack.engine.module.declarations import Declaration
from varstack.engine.resolution.content import parses_raw_text
from varstack.engine.resolution.inputs import (
    Edit,
    ExprContent,
    HclContent,
    JsonContent,
    Options,
    PatchContent,
    RawContent,
)
from varstack.engine.resolution.variables import resolve_variable
from varstack.engine.suggestions import did_you_mean
from varstack.engine.values.json import Json, plain_json
from varstack.engine.values.types import (
    DYNAMIC,
    PRIMITIVES,
    STRING,
    CollectionType,
    ObjectType,
    TupleType,
    Type,
)
from varstack.engine.values.value import Value
from varstack.model import exact_json
from varstack.model.access.grants import Permission, forbidden
from varstack.model.changes.patches import PatchError, PatchStep, patched
from varstack.model.changes.set_write import EntryWrite
from varstack.model.drafting.declarations import declarations_of
from varstack.model.drafting.write import DraftWrite
from varstack.model.refusals import Code, error, refusal_of, refusing
from varstack.model.sets.entries import Entry, StoredName, WholeValue
from varstack.model.sets.layering import applying_to, layers
from varstack.model.sets.paths import spell_path
from varstack.model.sets.plain_data import plain_data
from varstack.model.sets.variable_set import SetSettings, VariableSet

_STEP_COST = 100
_LONGEST_INDEX = 10


def with_patch(write: DraftWrite, target: StoredName, settings: SetSettings, entry: EntryWrite) -> EntryWrite:
    """The entry with its patch made into content: the whole new value, or for an override just the edits.

    Whether a step fits tells of the value, so a secret's patch needs the right to see it.
    """
    if not entry.patch:
        return entry
    name, before = target.variable, write.snapshot.variable_set(target.environment, target.set)
    stored = entry.content or (before.entries[name].content if before and name in before.entries else None)
    is_override = isinstance(stored, PatchContent) or (stored is None and entry.expires_at is not None)
    is_secret = entry.sensitive if entry.copy_of else bool(before and name in before.sensitive)
    globs = (before.settings if before else settings).module_globs
    declared = list(declarations_of(write, target.environment, settings, [name]))
    declarations = [declaration for _, declaration in declared]
    kept = stored.edits if isinstance(stored, PatchContent) and not entry.expires_at else ()
    beneath = _value_beneath(write, target, settings, declared[0], kept) if is_override and declared else None
    if (is_secret or (beneath and beneath.concealed)) and not write.actor.may_reveal_set(
        target.environment, globs
    ):
        raise forbidden(Permission.REVEAL)
    try:
        with refusing(Code.INVALID_ENTRY):
            if not is_override:
                data = _stored_data(target, stored, declarations, write.budget)
                data, _ = _apply(name, data, entry.patch, declarations, write.budget)
                if isinstance(stored, HclContent | RawContent) and not is_secret:
                    write.warnings += _lost_comments(name, stored.text)
                return replace(entry, content=JsonContent(data), original=None)
            if beneath is None:
                edits = [_unchecked_edit(name, step, declarations, write.budget) for step in entry.patch]
            else:
                _, edits = _apply(name, _plain(write, name, beneath), entry.patch, declarations, write.budget)
    except PatchError as failure:
        problem = error(DiagnosticCode.INVALID_ENTRY, str(failure), failure.advice, name)
        raise refusal_of(Code.INVALID_ENTRY, [replace(problem, path=failure.path)]) from None
    return replace(entry, content=PatchContent((*kept, *edits)), merge=False, original=None)


def _lost_comments(name: str, text: str) -> list[Diagnostic]:
    if not (count := count_comments(text)):
        return []
    summary = f"{name} loses {'its comment' if count == 1 else f'its {count} comments'}"
    detail = "Changing one part stores the value as plain data. To keep them, edit the value whole."
    return [Diagnostic(Severity.WARNING, DiagnosticCode.COMMENTS_LOST, summary, detail, name)]


def _apply(
    name: str, data: Json, steps: Sequence[PatchStep], declared: Sequence[Declaration], budget: Budget
) -> tuple[Json, list[Edit]]:
    """The patched data, and the steps with each new part read as data."""
    edits = []
    for step in steps:
        budget.charge_steps(_STEP_COST + len(data) if isinstance(data, list | dict) else _STEP_COST)
        data, part = patched(
            name, data, step, partial(_new_part, step, _type_at(name, step, declared), budget)
        )
        edits.append(Edit(step.operation, step.path, part))
    return data, edits


def _unchecked_edit(name: str, step: PatchStep, declared: Sequence[Declaration], budget: Budget) -> Edit:
    """For a value that an expression gives, or whose module is not uploaded yet, as during an import."""
    part = _new_part(step, _type_at(name, step, declared), budget, None) if step.content else None
    return Edit(step.operation, step.path, part)


def _value_beneath(
    write: DraftWrite,
    target: StoredName,
    settings: SetSettings,
    declared: tuple[str, Declaration],
    kept: tuple[Edit, ...],
) -> Value | None:
    """What the module gets from the sets up to the target, once that holds only the `kept` edits.

    None if an expression gives it, since that may differ in each descendant.
    """
    (module, declaration), trial = declared, write.draft.fork()
    entries = {target.variable: Entry(PatchContent(kept), trial.stamp)}
    holder = VariableSet(target.environment, target.set, settings, entries, frozenset(), trial.stamp)
    trial.change_set(target.environment, target.set, holder)
    sets = applying_to(module, layers(trial, target.environment))
    assignments = [
        assignment
        for layer in sets[: sets.index(holder) + 1]
        if target.variable in layer.entries
        for assignment in layer.assignments
        if assignment.name == target.variable
    ]
    variable = resolve_variable(declaration, assignments, None, Options(limits=write.limits), write.budget)
    is_computed = any(part.source.reads is not None for part in variable.stack[: variable.contributors])
    return None if is_computed else variable.value


def _plain(write: DraftWrite, name: str, value: Value) -> Json:
    if not value.is_wholly_known:
        advice = "It is missing, not valid or a reference. Give the whole value."
        raise PatchError(name, "has no value to change a part of", advice)
    return exact_json.loads(plain_json(value, write.limits))


def _stored_data(target: StoredName, stored: object, declared: Sequence[Declaration], budget: Budget) -> Json:
    name = target.variable
    if stored is None:
        advice = "Name the set that holds it, or store a whole value first."
        raise PatchError(
            name, f"has no value in {target.environment}/{target.set} to change a part of", advice
        )
    if isinstance(stored, ExprContent):
        raise PatchError(
            name, "is an expression", "Store the whole expression, or cover the part for a time."
        )
    if not isinstance(stored, WholeValue):
        raise PatchError(name, "is a reference", "Change the secret in its own store.")
    if isinstance(stored, RawContent) and not all(map(parses_raw_text, declared)):
        raise PatchError(name, "is stored as raw text that a module reads as a string, so it has no parts")
    return plain_data(stored, budget)


def _type_at(name: str, step: PatchStep, declared: Sequence[Declaration]) -> Type:
    """What the first module to give that part a type declares. A misspelt attribute would be dropped."""
    faults = []
    for declaration in declared:
        try:
            if (part_type := _within(name, declaration.type, step.path)) is not DYNAMIC:
                return part_type
        except PatchError as fault:
            faults.append(fault)
    if faults and step.content and len(faults) == len(declared):
        raise faults[0]
    return DYNAMIC


def _within(name: str, type_: Type, path: Sequence[str]) -> Type:
    walked: list[str | int] = []
    for key in path:
        walked.append(int(key) if key.isascii() and key.isdigit() and len(key) < _LONGEST_INDEX else key)
        if isinstance(type_, ObjectType) and key not in type_.attributes:
            advice = did_you_mean(key, type_.attributes)
            raise PatchError(spell_path(name, walked), "is not an attribute of its declared type", advice)
        match type_, walked[-1]:
            case ObjectType(attributes), _:
                type_ = attributes[key]
            case CollectionType(element), _:
                type_ = element
            case TupleType(elements), int(index) if index < len(elements):
                type_ = elements[index]
            case _:
                return DYNAMIC
    return type_


def _new_part(step: PatchStep, wanted: Type, budget: Budget, replaced: Json) -> Json:
    """Raw text is read by the part's declared type. With none, it stays text if it replaces text."""
    content = step.content
    assert content, "only a removal has no content"
    if not isinstance(content, RawContent):
        return plain_data(content, budget)
    if wanted is STRING or (wanted is DYNAMIC and isinstance(replaced, str)):
        return content.text
    try:
        return plain_data(content, budget)
    except DiagnosticError:
        if (
            budget.is_spent
            or not (wanted is DYNAMIC or wanted in PRIMITIVES)
            or isinstance(replaced, list | dict)
        ):
            raise
        return content.text
