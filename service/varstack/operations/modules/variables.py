"""Variable names across modules and sets: where one is declared, set and read."""

from varstack.model.access.grants import Permission
from varstack.model.audit.events import AuditFilters
from varstack.model.names import LATEST
from varstack.operations.audit.search import AuditSearch, list_reads
from varstack.operations.context import RequestContext
from varstack.operations.environments.reading import readable_environments
from varstack.operations.paging import Paging, Word
from varstack.operations.views.base import Page
from varstack.operations.views.modules import declaration_view
from varstack.operations.views.overview import DeclaredIn, LastRead, SetIn, VariableName, VariableUsage
from varstack.operations.views.sets import entry_view
from varstack.store.state import catalogue


def list_variables(context: RequestContext, paging: Paging) -> Page[VariableName]:
    names = catalogue.variable_names(
        context.snapshot, [environment.name for environment in readable_environments(context)]
    )
    start = paging.after(Word, "")
    return paging.page((name for name in names if name > start), str, VariableName)


def variable_usage(context: RequestContext, name: str) -> VariableUsage:
    context.actor.require(Permission.READ)
    declared, stored = _declared_in(context, name), _set_in(context, name)
    is_secret = any(place.entry.sensitive or place.entry.secret_ref for place in stored)
    filters = AuditFilters(variable=name, revealed=is_secret or None)
    reads = list_reads(context, AuditSearch(filters), Paging(limit=1)).items
    last_read = next((LastRead(read.at, read.actor, read.environment, read.module) for read in reads), None)
    return VariableUsage(name, declared, stored, last_read)


def _declared_in(context: RequestContext, name: str) -> list[DeclaredIn]:
    snapshot = context.snapshot
    places = []
    for module, last in sorted(
        {declared.module: declared.version for declared in catalogue.declaring(snapshot, [name])}.items()
    ):
        version = snapshot.require_module_version(module, last)
        declaration = declaration_view(snapshot.module(version).variables[name], context.limits)
        places.append(
            DeclaredIn(module, last, version == snapshot.module_version(module, LATEST), declaration)
        )
    return places


def _set_in(context: RequestContext, name: str) -> list[SetIn]:
    owners = {stored_name.environment for stored_name in catalogue.stored_now(context.snapshot, [name])}
    readable = sorted(owner for owner in owners if context.actor.may(Permission.READ, owner))
    return [
        SetIn(
            owner, variable_set.name, entry_view(variable_set.entries[name], name in variable_set.sensitive)
        )
        for owner, owned in context.snapshot.sets(readable).items()
        for variable_set in owned
        if name in variable_set.entries
    ]
