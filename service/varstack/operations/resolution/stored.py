"""Loading the part of an answer that depends on stored data alone, which is kept until the next write."""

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
from varstack.model.resolution.resolved_module import resolve_module
from varstack.model.resolution.stored_answer import StoredAnswer
from varstack.model.stamps import Stamp
from varstack.operations.context import RequestContext
from varstack.store.state.snapshot import Snapshot


def load_stored_answer(context: RequestContext, request: ResolveRequest, options: Options) -> StoredAnswer:
    options = replace(options, children=request.children)
    if request.module_files is not None:
        return _load(context, request, options)
    asked = (request.environment, request.module, request.version, request.revision, request.at)
    key = (
        asked,
        options.ephemeral,
        options.preview,
        options.may_reveal,
        request.children,
        request.workspace,
        request.dialect,
    )
    if cached := context.service.stored_answers.get(key, context.head.revision):
        return cached
    stored_answer = _load(context, request, options)
    if not stored_answer.resolved_module.lasts:
        return stored_answer
    weight = (
        1
        + len(stored_answer.resolved_module.module.variables)
        + sum(len(found.entries) for found in stored_answer.resolved_module.sets)
    )
    return context.service.stored_answers.put(key, stored_answer, weight, context.head.revision)


def _load(context: RequestContext, request: ResolveRequest, options: Options) -> StoredAnswer:
    snapshot = context.snapshot_at(request.revision, request.at)
    environment = snapshot.require_environment(request.environment) if request.environment else None
    name = request.module or ""
    if environment and not environment.may_fetch(name):
        raise _not_used(context, environment, name)
    version, module = _module(context, snapshot, environment, request)
    resolved_module = resolve_module(
        snapshot, environment, version, module, options, workspace=request.workspace
    )
    return StoredAnswer(snapshot.revision, version.version or None, resolved_module)


def _not_used(context: RequestContext, environment: Environment, name: str) -> RefusalError:
    may_resolve = partial(context.actor.may, Permission.REPORT, environment.name)
    used = ", ".join(sorted(filter(may_resolve, environment.settings.uses))) or "other modules"
    detail = f'{environment.name} uses {used}, but not "{name}". Add it to the environment\'s uses.'
    return RefusalError(Code.MODULE_NOT_USED, detail)


def _module(
    context: RequestContext, snapshot: Snapshot, environment: Environment | None, request: ResolveRequest
) -> tuple[ModuleVersion, Module]:
    name = request.module or ""
    if request.module_files is None:
        pinned = environment.version_of(name) if environment else LATEST
        version = snapshot.require_module_version(name, request.version or pinned)
        return version, snapshot.module(version, request.dialect)
    with refusing(Code.INVALID_MODULE):
        dialect = request.dialect or Dialect.TERRAFORM
        bundle = make_bundle(request.module_files, context.limits, request.module_path, dialect)
        bundle = bundle.as_partial() if request.partial else bundle
        module = load_module(bundle.files, context.limits, path=bundle.path, dialect=dialect)
    # As if it were uploaded next, so that a pull request hears of the values that it would orphan.
    return ModuleVersion(
        name, "", Stamp(snapshot.revision + 1, context.actor.name, datetime.now(UTC))
    ), module
