"""Entries whose content is the stored value with some parts changed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.module.declarations import Declaration
from varstack.engine.resolution.content import parses_raw_text
from varstack.engine.resolution.inputs import JsonContent, RawContent
from varstack.engine.suggestions import did_you_mean
from varstack.engine.values.json import Json
from varstack.engine.values.types import (
    DYNAMIC,
    PRIMITIVES,
    STRING,
    CollectionType,
    ObjectType,
    TupleType,
    Type,
)
from varstack.model.access.grants import Permission, forbidden
from varstack.model.changes.patches import PatchError, PatchStep, patched
from varstack.model.changes.set_write import EntryWrite
from varstack.model.drafting.declarations import declarations_of
from varstack.model.drafting.write import DraftWrite
from varstack.model.refusals import Code, error, refusal_of, refusing
from varstack.model.sets.entries import Literal, StoredName
from varstack.model.sets.paths import spell_path
from varstack.model.sets.plain_data import plain_data
from varstack.model.sets.variable_set import SetSettings

_STEP_COST = 100
_LONGEST_INDEX = 10


def with_patch(write: DraftWrite, target: StoredName, settings: SetSettings, entry: EntryWrite) -> EntryWrite:
    """Whether a step fits tells of the value, so a secret's patch needs the right to see it."""
    if not entry.patch:
        return entry
    name, before = target.variable, write.snapshot.variable_set(target.environment, target.set)
    is_secret = entry.sensitive if entry.copy_of else bool(before and name in before.sensitive)
    globs = (before.settings if before else settings).module_globs
    if is_secret and not write.actor.may_reveal_set(target.environment, globs):
        raise forbidden(Permission.REVEAL)
    stored = entry.content or (before.entries[name].content if before and name in before.entries else None)
    declared = [found for _, found in declarations_of(write, target.environment, settings, [name])]
    try:
        with refusing(Code.INVALID_ENTRY):
            data = _stored_data(target, stored, declared, write.budget)
            for step in entry.patch:
                write.budget.charge_steps(
                    _STEP_COST + len(data) if isinstance(data, list | dict) else _STEP_COST
                )
                wanted = _type_at(name, step, declared)
                data = patched(name, data, step, partial(_new_part, step, wanted, write.budget))
    except PatchError as failure:
        problem = error(DiagnosticCode.INVALID_ENTRY, str(failure), failure.advice, name)
        raise refusal_of(Code.INVALID_ENTRY, [replace(problem, path=failure.path)]) from None
    return replace(entry, content=JsonContent(data), original=None)


def _stored_data(target: StoredName, stored: object, declared: Sequence[Declaration], budget: Budget) -> Json:
    name = target.variable
    if stored is None:
        advice = "Name the set that holds it, or store a whole value first."
        raise PatchError(
            name, f"has no value in {target.environment}/{target.set} to change a part of", advice
        )
    if not isinstance(stored, Literal):
        raise PatchError(name, "is a reference", "Change the secret in its own store.")
    if isinstance(stored, RawContent) and not all(map(parses_raw_text, declared)):
        raise PatchError(name, "is stored as raw text that a module reads as a string, so it has no parts")
    return plain_data(stored, budget)


def _type_at(name: str, step: PatchStep, declared: Sequence[Declaration]) -> Type:
    """What the first module to give that part a type declares. A misspelt attribute would be dropped."""
    faults = []
    for declaration in declared:
        try:
            if (found := _within(name, declaration.type, step.path)) is not DYNAMIC:
                return found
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
