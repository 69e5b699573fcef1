"""Drafting a purge, which destroys values and their past."""

from collections import defaultdict
from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.model.audit.events import Action, EntryChange, Event
from varstack.model.changes.change_set import Purge
from varstack.model.drafting.catalogue import Catalogue
from varstack.model.drafting.sets import record_set
from varstack.model.drafting.write import DraftWrite
from varstack.model.refusals import Code, RefusalError
from varstack.model.repositories.context import listed
from varstack.model.sets.copy_links import NO_END, NameSpan, StoredVersion, linked_spans
from varstack.model.sets.entries import Purged, StoredName, encode_content
from varstack.model.sets.variable_set import SetSettings


def draft_purge(write: DraftWrite, purge: Purge) -> None:
    """Draft a purge. The set or its environment may have been deleted, or only ever proposed."""
    environment, name, variables = purge.environment, purge.set, set(purge.variables)
    _check_ever_held(write, environment, name, variables)
    before = write.snapshot.variable_set(environment, name)
    held = before.entries if before else {}
    changes = tuple(
        EntryChange(variable, held.get(variable), held.get(variable) if purge.keep_current else None)
        for variable in sorted(variables)
    )
    if before and not purge.keep_current:
        kept = {variable: entry for variable, entry in held.items() if variable not in variables}
        record_set(
            write, Action.SET_PURGE, before, replace(before, entries=kept, stamp=write.draft.stamp), changes
        )
    else:
        settings = write.catalogue.last_settings([environment]).get((environment, name), SetSettings())
        write.events.append(
            Event(Action.SET_PURGE, environment, name, changes=changes, inheritable=settings.inheritable)
        )
    purged = {StoredName(environment, name, variable) for variable in variables}
    (write.draft.purged_pasts if purge.keep_current else write.draft.purged).update(purged)
    _purge_elsewhere(write, purged, purge.keep_current)
    write.warnings += map(_held_elsewhere, _namesakes(write, purged))


def _namesakes(write: DraftWrite, purged: set[StoredName]) -> list[StoredName]:
    """The same names in the environment's other sets whose past outlasts the purge."""
    places = write.catalogue.last_settings({name.environment for name in purged})
    others = {StoredName(*place, name.variable) for place in places for name in purged} - purged
    destroyed = {(version.name, version.until) for version in write.draft.purged_versions}
    return sorted(
        {
            version.name
            for version in write.catalogue.stored_versions(others)
            if version.until != NO_END
            and (version.name, version.until) not in destroyed
            and not isinstance(version.entry.content, Purged)
        }
    )


def _purge_elsewhere(write: DraftWrite, names: set[StoredName], keep_current: bool) -> None:
    """Destroy the same secrets' past under other names. What another name still serves gets a warning."""
    holding = [version for version in _same_secrets(write, names, keep_current) if version.name not in names]
    write.warnings += [_copy_warning(version.name) for version in holding if version.until == NO_END]
    past = [
        version
        for version in holding
        if version.until != NO_END and not isinstance(version.entry.content, Purged)
    ]
    write.draft.purged_versions += past
    by_set: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for name, _, _ in past:
        by_set[name.environment, name.set].add(name.variable)
    write.warnings += map(_also_purged, sorted({version.name for version in past}))
    settings = write.catalogue.last_settings({environment for environment, _ in by_set})
    for place, variables in sorted(by_set.items()):
        current = write.snapshot.variable_set(*place)
        held = current.entries if current else {}
        changes = tuple(EntryChange(name, held.get(name), held.get(name)) for name in sorted(variables))
        write.events.append(
            Event(Action.SET_PURGE, *place, changes=changes, inheritable=settings[place].inheritable)
        )


def _same_secrets(write: DraftWrite, names: set[StoredName], keep_current: bool) -> list[StoredVersion]:
    """Find the versions that hold what is purged.

    A name that was renamed or moved is purged under each of its names. A copy has a life of its own, so
    only its versions with a purged value count, or with a patch of one.
    """
    links = write.catalogue.links_around(names)
    moved: defaultdict[StoredName, list[NameSpan]] = defaultdict(list)
    for span in linked_spans(links, names):
        moved[span.name].append(span)
    sources = {(link.target, link.revision): (link.source, link.source_until) for link in links}
    versions = write.catalogue.stored_versions(
        {name for link in links for name in (link.source, link.target)}
    )
    purged: set[tuple[StoredName, int]] = set()
    traces: set[bytes | str] = set()
    for version in versions:
        name, revision, is_past = version.name, version.entry.stamp.revision, version.until != NO_END
        is_own = (
            (is_past or not keep_current)
            if name in names
            else is_past and any(span.holds(revision) for span in moved[name])
        )
        is_derived = (
            name not in names and version.entry.original is None and sources.get((name, revision)) in purged
        )
        if is_own or is_derived or not traces.isdisjoint(_traces(version)):
            purged.add((name, version.until))
            traces.update(_traces(version))
    return [version for version in versions if not traces.isdisjoint(_traces(version))]


def _traces(version: StoredVersion) -> set[bytes | str]:
    """What tells that two versions hold one value. The identity does so even if the value is gone."""
    content, identity = version.entry.content, version.entry.identity(version.name)
    return {identity} if isinstance(content, Purged) else {identity, encode_content(content)}


def purgeable(catalogue: Catalogue, environment: str, name: str) -> set[str]:
    """The names that the set ever held, or that were proposed for it."""
    return catalogue.names_ever_in(environment, name) | catalogue.names_proposed_for(environment, name)


def _check_ever_held(write: DraftWrite, environment: str, name: str, variables: set[str]) -> None:
    held = purgeable(write.catalogue, environment, name)
    if not (unknown := variables - held):
        return
    places = write.catalogue.last_settings([environment])
    holders = sorted(other for _, other in places if unknown & purgeable(write.catalogue, environment, other))
    if not (held or holders):
        write.snapshot.require_set(environment, name)
    hint = f" Name the set that did: {listed(holders)}." if holders else ""
    detail = f"{environment}/{name} never held {', '.join(sorted(unknown))}. Nothing was purged.{hint}"
    raise RefusalError(Code.INVALID_REQUEST, detail)


def _also_purged(name: StoredName) -> Diagnostic:
    summary = f"the purge also destroys earlier values of {name}"
    detail = "That name held the same secret, through a rename or a copy."
    return Diagnostic(Severity.WARNING, DiagnosticCode.ALSO_PURGED, summary, detail, name.variable)


def _held_elsewhere(name: StoredName) -> Diagnostic:
    summary = f"the earlier values of {name} are not purged"
    detail = "If they leaked too, purge the name in that set as well."
    return Diagnostic(Severity.WARNING, DiagnosticCode.NOT_PURGED, summary, detail, name.variable)


def _copy_warning(copy: StoredName) -> Diagnostic:
    summary = f"a purged value is still the current value of {copy}"
    return Diagnostic(
        Severity.WARNING,
        DiagnosticCode.COPY_REMAINS,
        summary,
        "Change it there too, and then purge that name.",
        copy.variable,
    )
