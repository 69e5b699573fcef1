"""Judging the modules that environments use, again only where something that they rest on has changed."""

from collections.abc import Hashable
from itertools import islice
from typing import NamedTuple

from varstack.caching import footprint
from varstack.engine.codes import DiagnosticCode
from varstack.engine.resolution.inputs import Options
from varstack.model.access.grants import Permission
from varstack.model.environments.environment import Environment
from varstack.model.environments.inheritance import lineage
from varstack.model.resolution.basis import Basis, basis_bytes
from varstack.model.resolution.batch import BatchResolver
from varstack.model.resolution.never_declared import undeclared_in
from varstack.operations.changes.valid_bases import KeptBases
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging, Word
from varstack.operations.resolution.secret_statuses import SecretReading
from varstack.operations.views.base import Page
from varstack.operations.views.overview import (
    Status,
    status_view,
)
from varstack.store.state.journal import MODULES, RECORDS, environment_subject, sets_subject
from varstack.store.state.memory import Shelf


class _Judged(NamedTuple):
    """`revision` is the last at which it was known to hold. `weight` is in bytes."""

    status: Status
    basis: Basis
    revision: int
    weight: int


_BY_MODULE = Shelf[dict[str, _Judged]]()
_STATUS_BYTES = 300


class Statuses:
    """For one call. It checks no grant, and a status is the same whoever asks."""

    def __init__(self, context: RequestContext) -> None:
        self._context = context
        self._memory = context.snapshot.memory
        self._valid = KeptBases(self._memory)
        self._resolver = BatchResolver(context.snapshot, Options(limits=context.limits))
        self._kept: dict[str, tuple[dict[str, _Judged], list[Hashable]]] = {}

    def is_spent(self) -> bool:
        """Whether the call has judged as much as one may. A status that was kept costs nothing."""
        return self._resolver.effort > self._context.limits.check_steps

    def kept(self, environment: Environment, module: str) -> Status | None:
        """If nothing has been written that could bear on it."""
        by_module, subjects = self._kept_for(environment)
        judged = by_module.get(module)
        return judged.status if judged and self._memory.unchanged(subjects, judged.revision) else None

    def of(self, environment: Environment, module: str) -> Status:
        if kept := self.kept(environment, module):
            return kept
        by_module, revision = self._kept_for(environment)[0], self._context.head.revision
        use, earlier = self._resolver.use(environment, module), by_module.get(module)
        if earlier and earlier.basis == use.basis and self._still_holds(earlier.status, environment):
            by_module[module] = earlier._replace(revision=revision)
            return earlier.status
        resolved_module = self._resolver.resolved(use)
        status = status_view(environment, use.basis.version, self._resolver.status(resolved_module))
        if resolved_module.lasts:
            if status.valid:
                self._valid.put(environment.name, module, use.basis)
            told = footprint(status.diagnostics) if status.diagnostics else 0
            by_module[module] = _Judged(
                status, use.basis, revision, _STATUS_BYTES + told + basis_bytes(use.basis)
            )
            weight = sum([each.weight for each in list(by_module.values())])
            self._memory.keep(_BY_MODULE, environment.name, by_module, weight)
        return status

    def _kept_for(self, environment: Environment) -> tuple[dict[str, _Judged], list[Hashable]]:
        if (kept := self._kept.get(environment.name)) is None:
            members = lineage(self._context.snapshot, environment.name)
            subjects = [MODULES, RECORDS, *map(environment_subject, members), *map(sets_subject, members)]
            kept = self._kept[environment.name] = (
                self._memory.last(_BY_MODULE, environment.name) or {},
                subjects,
            )
        return kept

    def _still_holds(self, status: Status, environment: Environment) -> bool:
        """In what is no part of the basis. Any module's upload can end a warning of an undeclared name."""
        snapshot, settings = self._context.snapshot, environment.settings
        if (status.expires_at, status.advisory) != (settings.expires_at, settings.advisory):
            return False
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

    def kept(self, _environment: Environment, _module: str) -> Status | None:
        return None

    def of(self, environment: Environment, module: str) -> Status:
        resolver = self._resolver
        verdict = resolver.status(resolver.resolved_module(environment, module))
        return status_view(environment, resolver.version(environment, module), verdict)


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
        if user.name >= start[0]
        for used in sorted(user.settings.uses)
        if module in (None, used) and (user.name, used) > start and actor.may(permission, user.name, used)
    )
    wanted = list(islice(cells, paging.needed))
    statuses = _StatusesWithSecrets(context) if read_secrets else Statuses(context)
    snapshot.preload([user for user, used in wanted if not statuses.kept(user, used)])
    return paging.page(
        wanted, lambda cell: (cell[0].name, cell[1]), lambda cell: statuses.of(*cell), statuses.is_spent
    )
