"""Answering a run from a checkout: with its values, or only if they are those that were synced."""

import posixpath
from dataclasses import replace
from datetime import UTC, datetime

from varstack.engine.module.module import Module
from varstack.engine.resolution.inputs import Options, VarFile
from varstack.model.refusals import Code, RefusalError
from varstack.model.repositories.checkout import Checkout, CheckoutPair, CheckoutUse
from varstack.model.repositories.context import listed
from varstack.model.repositories.modules import module_keeper
from varstack.model.repositories.records import SyncRecord
from varstack.model.resolution.request import ResolveRequest
from varstack.model.resolution.resolver import Resolver
from varstack.model.resolution.stored_answer import StoredAnswer, answer_of
from varstack.model.stamps import Stamp
from varstack.model.state import State
from varstack.operations.context import RequestContext
from varstack.operations.resolution.stored import load_stored_answer, requested_module
from varstack.store.state.syncs import all_repositories, last_sync


def load_answer(
    context: RequestContext, request: ResolveRequest, options: Options
) -> tuple[StoredAnswer, ResolveRequest]:
    """The answer before the request's inputs, and the request with the inputs that count."""
    checkout = request.checkout
    if checkout is None:
        return load_stored_answer(context, request, options), request
    pair, last = _pair(context, request, checkout)
    snapshot = context.snapshot_at(request.revision, request.at)
    if checkout.use is CheckoutUse.LOCAL:
        _, module = requested_module(context, pair.environments_of(checkout), snapshot, request)
        local = pair.with_rules(pair.laid_over(checkout, _ephemerals(module)), checkout)
        return _answer(context, local, request, options), request
    if checkout.unit and checkout.use is CheckoutUse.COMPARE and request.revision is None and not request.at:
        pair = replace(pair, state=pair.without_unit_values(checkout))
        answer = _answer(context, pair.state, request, options)
    else:
        answer = load_stored_answer(context, request, options)
    if last is None:
        return answer, request
    if checkout.use is CheckoutUse.SYNCED or request.revision is not None or request.at:
        return answer, _without_synced_files(request, checkout, pair)
    module = answer.resolved_module.module
    known, ephemerals = pair.automatic_names(), _ephemerals(module)
    # A file that a job has written is one of the run's own inputs.
    files = tuple(
        file for file in checkout.files if not file.untracked or posixpath.basename(file.path) in known
    )
    checked_out = pair.laid_over(replace(checkout, files=files), ephemerals)
    if names := pair.differences(pair.state, checked_out, module.variables.keys() - ephemerals):
        _refuse_differences(context, pair, checked_out, last, names)
        request = _without_synced_files(request, checkout, pair)
    with_ephemerals = pair.with_ephemerals(checked_out, ephemerals)
    return _answer(context, with_ephemerals, request, options) if with_ephemerals else answer, request


def checkout_differences(context: RequestContext, request: ResolveRequest, module: Module) -> list[str]:
    """The variables to which the request's checkout, if it has one, gives other values than are stored."""
    if request.checkout is None:
        return []
    (pair, _), ephemerals = _pair(context, request, request.checkout), _ephemerals(module)
    checked_out = pair.laid_over(request.checkout, ephemerals)
    return pair.differences(pair.state, checked_out, module.variables.keys() - ephemerals)


def _pair(
    context: RequestContext, request: ResolveRequest, checkout: Checkout
) -> tuple[CheckoutPair, SyncRecord | None]:
    environment, module = request.environment or "", request.module or ""
    keeper, last = _repository(context, checkout, module)
    snapshot = context.snapshot_at(request.revision, request.at)
    stamp = Stamp(snapshot.revision, context.actor.name, datetime.now(UTC))
    return CheckoutPair(snapshot, context.actor, keeper, environment, module, stamp, context.limits), last


def _repository(context: RequestContext, checkout: Checkout, module: str) -> tuple[str, SyncRecord | None]:
    """The repository and its last sync. A fork has another address, so then the module tells whose it is."""
    if last := last_sync(context.store, checkout.managed_by):
        return checkout.managed_by, last
    repositories = all_repositories(context.store)
    keeper = module_keeper(context.snapshot, repositories, module) or checkout.managed_by
    return keeper, repositories.records.get(keeper)


def _ephemerals(module: Module) -> set[str]:
    return {name for name, declared in module.variables.items() if declared.ephemeral}


def _answer(context: RequestContext, state: State, request: ResolveRequest, options: Options) -> StoredAnswer:
    snapshot = context.snapshot_at(request.revision, request.at)
    version, module = requested_module(context, state, snapshot, request)
    environment = state.require_environment(request.environment or "")
    if not (request.children and request.validations):
        options = replace(options, children=request.children, validations=request.validations)
    resolved = Resolver(state, options).resolve_for_fetch(environment, version, module, request.workspace)
    return answer_of(snapshot.revision, version.version or None, resolved)


def _refuse_differences(
    context: RequestContext, pair: CheckoutPair, checked_out: State, last: SyncRecord, names: list[str]
) -> None:
    """Refuse these differences, unless writes that were forced since the last sync made them."""
    if last.revision is not None:
        names = pair.differences(context.snapshot_at(last.revision), checked_out, names)
    if names:
        detail = (
            f"The checkout's files give {pair.module} in {pair.environment} other values than the last sync "
            f"stored, for {listed(names)}."
        )
        raise RefusalError(Code.CHECKOUT_DIFFERS, detail, members={"differing": names})


def _without_synced_files(request: ResolveRequest, checkout: Checkout, pair: CheckoutPair) -> ResolveRequest:
    """Terraform will load those files by itself, so the answer must also beat them with each default."""
    tracked = {
        posixpath.basename(file.path) for file in checkout.files if file.is_automatic and not file.untracked
    }
    named = {argument.name for argument in request.inputs.args if isinstance(argument, VarFile)}
    dropped = request.inputs.files.keys() & (tracked | pair.automatic_names()) - named
    if not dropped:
        return request
    files = {name: text for name, text in request.inputs.files.items() if name not in dropped}
    return replace(request, inputs=replace(request.inputs, files=files), defaults=True)
