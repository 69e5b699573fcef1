"""Loading and caching the part of an answer that depends on stored data alone."""

from collections.abc import Hashable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.bundle.files import make_bundle
from varstack.engine.module.loading import load_module
from varstack.engine.module.module import Module
from varstack.engine.resolution.inputs import Options
from varstack.model.access.grants import Permission
from varstack.model.environments.environment import Environment
from varstack.model.modules.versions import ModuleVersion
from varstack.model.names import LATEST
from varstack.model.refusals import Code, RefusalError, refusing
from varstack.model.resolution.request import ResolveRequest
from varstack.model.resolution.resolver import Resolver
from varstack.model.resolution.stored_answer import StoredAnswer, answer_bytes, answer_of
from varstack.model.stamps import Stamp
from varstack.model.state import State
from varstack.operations.context import RequestContext
from varstack.store.state.cache_view import Namespace
from varstack.store.state.set_loading import set_key
from varstack.store.state.snapshot import Snapshot, module_key

_ANSWERS = Namespace[StoredAnswer]()


def load_stored_answer(context: RequestContext, request: ResolveRequest, options: Options) -> StoredAnswer:
    """The stored answer, from the cache if possible. A workspace that the request names isn't cached."""
    snapshot = context.snapshot_at(request.revision, request.at)
    if not (request.children and request.validations):
        options = replace(options, children=request.children, validations=request.validations)
    if request.module_files is not None:
        environment = _environment(context, snapshot, request)
        version, module = _inline_module(context, snapshot, request)
        inline = Resolver(snapshot, options).resolve_for_fetch(
            environment, version, module, request.workspace
        )
        return answer_of(snapshot.revision, None, inline)
    asked = (
        request.environment,
        request.module,
        request.version,
        request.children,
        request.validations,
        request.dialect,
    )
    key = (
        asked,
        snapshot.is_present or (snapshot.revision, snapshot.time),
        options.ephemeral,
        options.preview,
        options.may_reveal,
    )
    kept = snapshot.cache.get(_ANSWERS, key) or _load(context, snapshot, request, options, key)
    return kept.as_of(snapshot.revision, request.workspace)


def requested_module(
    context: RequestContext, state: State, snapshot: Snapshot, request: ResolveRequest
) -> tuple[ModuleVersion, Module]:
    """The module that the request sends, or else the version that it names or that `state` pins."""
    environment, name = _environment(context, state, request), request.module or ""
    if request.module_files is not None:
        return _inline_module(context, snapshot, request)
    pinned = environment.version_of(name) if environment else LATEST
    version = snapshot.require_module_version(name, request.version or pinned)
    return version, snapshot.module(version, request.dialect)


def _load(
    context: RequestContext, snapshot: Snapshot, request: ResolveRequest, options: Options, key: Hashable
) -> StoredAnswer:
    """Resolve and cache the answer, reusing an outdated one's work where the entries are the same."""
    environment, name = _environment(context, snapshot, request), request.module or ""
    version, module = requested_module(context, snapshot, snapshot, request)
    outdated = snapshot.cache.last(_ANSWERS, key)
    resolver, earlier = Resolver(snapshot, options), outdated.resolved_module if outdated else None
    resolved = resolver.resolve_for_fetch(environment, version, module, earlier=earlier)
    answer = answer_of(snapshot.revision, version.version, resolved, outdated)
    if not resolved.is_cacheable:
        return answer
    keys = resolver.reader.keys(environment, name)
    needs = [module_key(version, module.dialect), *map(set_key, resolved.sets)]
    return snapshot.cache.put(_ANSWERS, key, answer, answer_bytes(resolved), keys, needs)


def _environment(context: RequestContext, state: State, request: ResolveRequest) -> Environment | None:
    environment = state.require_environment(request.environment) if request.environment else None
    if environment and not environment.may_fetch(request.module or ""):
        raise _not_used(context, environment, request.module or "")
    return environment


def _not_used(context: RequestContext, environment: Environment, name: str) -> RefusalError:
    if not environment.settings.uses:
        detail = f'A sync took "{name}" out of {environment.name}. To serve it again, add it to the uses.'
        return RefusalError(Code.MODULE_NOT_USED, detail)
    may_resolve = partial(context.actor.may, Permission.REPORT, environment.name)
    used = ", ".join(sorted(filter(may_resolve, environment.settings.uses))) or "other modules"
    detail = f'{environment.name} uses {used}, but not "{name}". Add it to the environment\'s uses.'
    return RefusalError(Code.MODULE_NOT_USED, detail)


def _inline_module(
    context: RequestContext, snapshot: Snapshot, request: ResolveRequest
) -> tuple[ModuleVersion, Module]:
    name = request.module or ""
    with refusing(Code.INVALID_MODULE):
        dialect = request.dialect or Dialect.TERRAFORM
        bundle = make_bundle(request.module_files or {}, context.limits, request.module_path, dialect)
        module = load_module(bundle.files, context.limits, path=bundle.path, dialect=dialect)
    # As if it were uploaded next, so that a pull request hears of the values that it would orphan.
    return ModuleVersion(
        name, "", Stamp(snapshot.revision + 1, context.actor.name, datetime.now(UTC))
    ), module
