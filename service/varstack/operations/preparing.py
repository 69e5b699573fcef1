"""The part of an answer that depends on stored data alone, and so can be kept until the next write."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, partial

from varstack.engine.bundle import make_bundle
from varstack.engine.diagnostics import Source, SourceKind
from varstack.engine.module.loading import load_module
from varstack.engine.module.module import Module
from varstack.engine.resolution.inputs import NO_INPUTS, EphemeralMode, Inputs, Options
from varstack.model.entries import Literal
from varstack.model.environments import Environment
from varstack.model.grants import Permission
from varstack.model.modules import ModuleVersion
from varstack.model.names import LATEST
from varstack.model.reads import Origin, Origins
from varstack.model.refusals import Code, RefusalError, refusing
from varstack.model.situation import Situation, situate
from varstack.model.stamps import Stamp
from varstack.model.tfvars import TfvarsFormat, TfvarsWriter
from varstack.operations.context import Call
from varstack.store.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Question:
    """What to resolve. `module_files` stand in for an uploaded version."""

    environment: str | None = None
    module: str | None = None
    version: str | None = None
    revision: int | None = None
    at: datetime | None = None
    ephemeral: EphemeralMode = EphemeralMode.OMIT
    defaults: bool = False
    format: TfvarsFormat = TfvarsFormat.JSON
    inputs: Inputs = NO_INPUTS
    module_files: Mapping[str, bytes] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Prepared:
    """`version` is None for an inline module."""

    revision: int
    version: str | None
    situation: Situation

    @cached_property
    def origins(self) -> Origins:
        """An inline module's names come from the request, so only those that sets supply are kept."""
        found = {
            name: origin_of(variable.source) for name, variable in self.situation.baseline.variables.items()
        }
        return Origins(
            found if self.version else {name: origin for name, origin in found.items() if origin.set}
        )

    @cached_property
    def withheld(self) -> frozenset[str]:
        """Declared names for which some set has a reference or a purged value."""
        return frozenset(
            name
            for found in self.situation.sets
            for name, entry in found.entries.items()
            if not isinstance(entry.content, Literal) and name in self.situation.module.variables
        )

    @cached_property
    def writer(self) -> TfvarsWriter:
        return TfvarsWriter(self.situation.baseline, self.situation.options)


def origin_of(source: Source | None) -> Origin:
    if source and source.kind is SourceKind.SET:
        return Origin(source.kind, source.environment, source.name)
    return Origin(source.kind if source else "unset")


def prepare(call: Call, question: Question, options: Options) -> Prepared:
    if question.module_files is not None:
        return _prepare(call, question, options)
    asked = (question.environment, question.module, question.version, question.revision, question.at)
    key = (asked, options.ephemeral, options.preview, options.may_reveal)
    if cached := call.service.prepared.get(key, call.head.revision):
        return cached
    prepared = _prepare(call, question, options)
    if not prepared.situation.lasts:
        return prepared
    weight = (
        1
        + len(prepared.situation.module.variables)
        + sum(len(found.entries) for found in prepared.situation.sets)
    )
    return call.service.prepared.put(key, prepared, weight, call.head.revision)


def _prepare(call: Call, question: Question, options: Options) -> Prepared:
    snapshot = call.snapshot_at(question.revision, question.at)
    environment = snapshot.require_environment(question.environment) if question.environment else None
    name = question.module or ""
    if environment and not environment.may_fetch(name):
        raise _not_used(call, environment, name)
    version, module = _module(call, snapshot, environment, question)
    situation = situate(snapshot, environment, version, module, options)
    return Prepared(snapshot.revision, version.version or None, situation)


def _not_used(call: Call, environment: Environment, name: str) -> RefusalError:
    may_resolve = partial(call.actor.may, Permission.REPORT, environment.name)
    used = ", ".join(sorted(filter(may_resolve, environment.settings.uses))) or "other modules"
    detail = f'{environment.name} uses {used}, but not "{name}". Add it to the environment\'s uses.'
    return RefusalError(Code.MODULE_NOT_USED, detail)


def _module(
    call: Call, snapshot: Snapshot, environment: Environment | None, question: Question
) -> tuple[ModuleVersion, Module]:
    name = question.module or ""
    if question.module_files is None:
        pinned = environment.version_of(name) if environment else LATEST
        version = snapshot.require_module_version(name, question.version or pinned)
        return version, snapshot.module(version)
    with refusing(Code.INVALID_MODULE):
        module = load_module(make_bundle(question.module_files, call.limits).files, call.limits)
    # As if it were uploaded next, so that a pull request hears of the values that it would orphan.
    return ModuleVersion(name, "", Stamp(snapshot.revision + 1, call.actor.name, datetime.now(UTC))), module
