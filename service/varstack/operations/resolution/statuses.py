"""Judging the modules that environments use, again only where something that they rest on has changed."""

from datetime import datetime
from itertools import islice

from varstack.engine.codes import DiagnosticCode
from varstack.engine.resolution.inputs import Options
from varstack.engine.resolution.report import Resolution
from varstack.model.access.grants import Permission
from varstack.model.environments.environment import Environment
from varstack.model.modules.versions import ModuleVersion
from varstack.model.resolution.batch import BatchResolver
from varstack.model.resolution.never_declared import undeclared_in
from varstack.model.resolution.resolved_module import Verdict
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging, Word
from varstack.operations.resolution.secret_statuses import SecretReading
from varstack.operations.views.base import Page
from varstack.operations.views.diagnostics import diagnostic_views
from varstack.operations.views.overview import (
    Status,
)


class Statuses:
    """For one call. It checks no grant, and a status is the same whoever asks."""

    def __init__(self, context: RequestContext) -> None:
        self._context = context
        self._resolver = BatchResolver(context.snapshot, Options(limits=context.limits))

    def is_spent(self) -> bool:
        """Whether the call has judged as much as one may. A status that was kept costs nothing."""
        return self._resolver.effort > self._context.limits.check_steps

    def of(self, environment: Environment, module: str) -> Status:
        name, known, purge = environment.name, self._context.service.statuses, self._context.head.last_purge
        basis = self._resolver.basis(environment, module)
        settings = environment.settings
        key = (name, basis, settings.expires_at, settings.advisory)
        if (cached := known.get(key, purge)) and self._still_undeclared(cached):
            return cached
        resolved_module = self._resolver.resolved_module(environment, module)
        verdict = self._resolver.status(resolved_module)
        status = status_view(environment, basis.version, verdict)
        if not resolved_module.lasts:
            return status
        return known.put(key, status, 1 + len(basis.values.sets) + 4 * len(status.diagnostics), purge)

    def _still_undeclared(self, status: Status) -> bool:
        """Any module's upload can end such a warning, and is no part of the basis."""
        snapshot = self._context.snapshot
        strays = [
            (snapshot.require_set(source.environment or "", source.name or ""), found.variable or "")
            for found in status.diagnostics
            if found.code == DiagnosticCode.NEVER_DECLARED and (source := found.source)
        ]
        snapshot.modules_declaring({name for _, name in strays})
        return all(undeclared_in(snapshot, found, [name]) for found, name in strays)


class _StatusesWithSecrets:
    """None is kept, since a secret can change with no write."""

    def __init__(self, context: RequestContext) -> None:
        self._resolver = SecretReading(context)
        self.is_spent = self._resolver.is_spent

    def of(self, environment: Environment, module: str) -> Status:
        resolver = self._resolver
        verdict = resolver.status(resolver.resolved_module(environment, module))
        return status_view(environment, resolver.version(environment, module), verdict)


def status_view(environment: Environment, version: ModuleVersion, verdict: Verdict) -> Status:
    return Status(
        environment.name,
        version.module,
        version.version,
        verdict.valid,
        diagnostic_views(verdict.diagnostics),
        _temporary(verdict.resolution) or None,
        environment.settings.expires_at,
        environment.settings.advisory,
    )


def _temporary(resolution: Resolution) -> dict[str, datetime]:
    ends = {}
    for name in sorted(resolution.assigned):
        variable = resolution.variables[name]
        if times := [
            end for each in variable.stack[: variable.contributors] if (end := each.source.expires_at)
        ]:
            ends[name] = min(times)
    return ends


def status(
    context: RequestContext,
    paging: Paging,
    environment: str | None = None,
    module: str | None = None,
    read_secrets: bool = False,
) -> Page[Status]:
    """Each used module that the caller may read, or with `read_secrets` fetch. A costly page ends early."""
    actor, snapshot = context.actor, context.snapshot
    permission = Permission.REVEAL if read_secrets else Permission.READ
    actor.require(permission, environment, module)
    users = [snapshot.require_environment(environment)] if environment else snapshot.all_environments()
    start = paging.after(tuple[Word, Word], ("", ""))
    cells = (
        (user, used)
        for user in users
        for used in sorted(user.settings.uses)
        if module in (None, used) and (user.name, used) > start and actor.may(permission, user.name, used)
    )
    wanted = list(islice(cells, paging.needed))
    snapshot.preload([user for user, _ in wanted])
    statuses = _StatusesWithSecrets(context) if read_secrets else Statuses(context)
    return paging.page(
        wanted, lambda cell: (cell[0].name, cell[1]), lambda cell: statuses.of(*cell), statuses.is_spent
    )
