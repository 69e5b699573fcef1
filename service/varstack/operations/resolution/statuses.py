"""The status of each pair, worked out again only where something that it depends on has changed."""

from itertools import islice
from typing import cast

from varstack.caching import footprint
from varstack.engine.resolution.inputs import Options
from varstack.model.access.grants import Permission
from varstack.model.dependencies import DECLARATIONS, undeclared_names
from varstack.model.environments.environment import Environment
from varstack.model.resolution.resolver import Resolver
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging, Word
from varstack.operations.resolution.clash_warnings import with_clash_warnings
from varstack.operations.resolution.secret_statuses import SecretReading
from varstack.operations.views.base import Page
from varstack.operations.views.overview import Status, status_view
from varstack.store.state.results import Result, ResultCache

_STATUS_BYTES = 300


class Statuses:
    """The statuses for one call. It checks no grant, and a status is the same whoever asks."""

    def __init__(self, context: RequestContext) -> None:
        self._context, self._snapshot = context, context.snapshot
        self._results = ResultCache(context.snapshot.cache)
        self._resolver = Resolver(context.snapshot, Options(limits=context.limits))

    def is_spent(self) -> bool:
        """Whether the call has evaluated as much as one may. A cached status costs nothing."""
        return self._resolver.effort > self._context.limits.check_steps

    def cached(self, environment: Environment, module: str) -> Status | None:
        """The cached status, if nothing that it may depend on has been written since."""
        result = self._results.get(environment.name, module)
        if not (result and result.status):
            return None
        keys = [DECLARATIONS, *self._resolver.reader.keys(environment, module)]
        status: Status = result.status
        return status if self._snapshot.cache.unchanged(keys, result.revision) else None

    def of(self, environment: Environment, module: str) -> Status:
        if status := self.cached(environment, module):
            return status
        resolver, settings, revision = self._resolver, environment.settings, self._snapshot.revision
        inputs, earlier = resolver.inputs(environment, module), self._results.get(environment.name, module)
        extras = (settings.expires_at, settings.advisory, undeclared_names(self._snapshot, inputs.sets))
        if earlier and (earlier.fingerprint, earlier.extras) == (inputs.fingerprint, extras):
            self._results.put(environment.name, earlier._replace(revision=revision))
            return cast(Status, earlier.status)
        resolved = resolver.resolve(inputs)
        status = status_view(environment, inputs.fingerprint.version, resolver.status(resolved))
        if resolved.is_cacheable:
            size = _STATUS_BYTES + (footprint((status.diagnostics, extras)) if status.diagnostics else 0)
            result = Result(inputs.fingerprint, status.valid, status, size, extras, revision)
            self._results.put(environment.name, result)
        return status


class _StatusesWithSecrets:
    """Statuses for which the secrets are read. None is cached, since a secret can change with no write."""

    def __init__(self, context: RequestContext) -> None:
        self._resolver = SecretReading(context)
        self.is_spent = self._resolver.is_spent

    def cached(self, _environment: Environment, _module: str) -> Status | None:
        return None

    def of(self, environment: Environment, module: str) -> Status:
        resolver = self._resolver
        result = resolver.status(resolver.resolve_pair(environment, module))
        return status_view(environment, resolver.version(environment, module), result)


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
    known = [(user, used, statuses.cached(user, used)) for user, used in wanted]
    snapshot.preload([user for user, _, cached in known if not cached])
    page = paging.page(
        known,
        lambda cell: (cell[0].name, cell[1]),
        lambda cell: cell[2] or statuses.of(*cell[:2]),
        statuses.is_spent,
    )
    return Page(with_clash_warnings(context, page.items), page.next)
