"""Reading sets."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from varstack.engine.diagnostics import SourceKind
from varstack.model.access.grants import Permission, forbidden
from varstack.model.audit.reads import Origin, Origins, Read, ReadAction
from varstack.model.drafting.purging import purgeable
from varstack.model.sets.entries import Literal
from varstack.model.sets.layering import layers
from varstack.model.sets.sensitivity import declared_secret
from varstack.model.sets.variable_set import SetSettings, VariableSet
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging, Word
from varstack.operations.views.base import Page
from varstack.operations.views.sets import SetView, set_view
from varstack.store.state import catalogue
from varstack.store.state.catalogue import StoredCatalogue


def list_sets(
    context: RequestContext,
    environment: str,
    paging: Paging,
    inherited: bool = False,
    revision: int | None = None,
) -> Page[SetView]:
    """The sets, by environment and name. `inherited` adds those that it sees through its ancestors."""
    context.actor.require(Permission.READ, environment)
    snapshot = context.snapshot_at(revision)
    snapshot.require_environment(environment)
    seen = layers(snapshot, environment) if inherited else snapshot.sets([environment])[environment]
    after = paging.after(Word, "")
    return paging.page(
        sorted((variable_set for variable_set in seen if str(variable_set) > after), key=str), str, set_view
    )


def get_set(
    context: RequestContext, environment: str, name: str, revision: int | None = None, reveal: bool = False
) -> SetView:
    context.actor.require(Permission.REVEAL if reveal else Permission.READ, environment)
    snapshot = context.snapshot_at(revision)
    if reveal and not context.actor.may_reveal_all(environment):
        asked = snapshot.variable_set(environment, name)
        if not (asked and context.actor.may_reveal_set(environment, asked.settings.module_globs)):
            raise forbidden(Permission.REVEAL)
    variable_set = snapshot.require_set(environment, name)
    if reveal:
        _log_reveal(context, variable_set, snapshot.revision)
    return set_view(variable_set, reveal)


def _log_reveal(context: RequestContext, variable_set: VariableSet, revision: int) -> None:
    origins = Origins(
        dict.fromkeys(
            variable_set.entries, Origin(SourceKind.SET, variable_set.environment, variable_set.name)
        )
    )
    revealed = any(
        name in variable_set.sensitive and isinstance(entry.content, Literal)
        for name, entry in variable_set.entries.items()
    )
    now = datetime.now(UTC)
    read = Read(
        now,
        context.author,
        ReadAction.SET_REVEAL,
        variable_set.environment,
        None,
        None,
        revision,
        revealed,
        True,
        origins,
    )
    context.store.read_log.record(read)


def sets_by_precedence(context: RequestContext, environment: str) -> list[SetView]:
    """Its own sets and those that it inherits, highest first."""
    context.actor.require(Permission.READ, environment)
    return [set_view(variable_set) for variable_set in reversed(layers(context.snapshot, environment))]


def own_sets(context: RequestContext, environment: str) -> list[SetView]:
    """An environment's own sets, highest first."""
    return [
        variable_set
        for variable_set in sets_by_precedence(context, environment)
        if variable_set.environment == environment
    ]


def secret_names(
    context: RequestContext, environment: str, name: str, globs: Sequence[str], variables: Collection[str]
) -> set[str]:
    """Those of the variables whose value would be a secret in this set, though no entry says so."""
    context.actor.require(Permission.READ, environment)
    marked = catalogue.already_sensitive(context.snapshot, [environment])
    declared = catalogue.declaring_secret(context.snapshot, variables)
    own = {
        stored_name.variable
        for stored_name in marked
        if stored_name.set == name and stored_name.variable in variables
    }
    return own | declared_secret(declared, SetSettings(modules=tuple(globs)))


def purgeable_names(context: RequestContext, environment: str, name: str) -> set[str]:
    return purgeable(StoredCatalogue(context.snapshot), environment, name)
