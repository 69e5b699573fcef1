"""Publishing a pair's outputs, withdrawing and purging them, and reading them back."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import Diagnostic, DiagnosticError
from varstack.engine.module.constants import find_unservable
from varstack.engine.resolution.inputs import Options
from varstack.engine.values.json import Json
from varstack.engine.values.typed_json import typed_value
from varstack.model.access.grants import Permission
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.options import WriteOptions
from varstack.model.outputs.outputs import (
    NULL_OUTPUT,
    NoValue,
    OutputsPurge,
    OutputWrite,
    Publication,
    encode_output,
)
from varstack.model.refusals import Code, RefusalError, over_limit, refusal_of
from varstack.model.resolution.request import ResolveRequest
from varstack.model.runs.run import Run
from varstack.model.state import State
from varstack.operations.changes.apply import WriteTarget, apply
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.context import RequestContext
from varstack.operations.resolution.stored import load_stored_answer, requested_module
from varstack.operations.runs.reading import require_run
from varstack.operations.views.outputs import OutputsView, outputs_view
from varstack.operations.views.writes import Written


@dataclass(frozen=True, slots=True)
class GivenOutput:
    """One member of what `terraform output -json` prints. A plan's may be `NoValue.UNKNOWN`."""

    value: "Json | NoValue" = field(repr=False)
    type: Json = field(repr=False)
    sensitive: bool


def get_outputs(context: RequestContext, environment: str, module: str, revision: int | None) -> OutputsView:
    context.actor.require(Permission.REPORT, environment, module)
    snapshot = context.snapshot_at(revision)
    snapshot.require_module_version(module, snapshot.require_environment(environment).version_of(module))
    return _view(context, snapshot, environment, module)


def publish_outputs(
    context: RequestContext,
    pair: tuple[str, str],
    given: Mapping[str, GivenOutput],
    run_id: str | None,
    succeeded: bool,
    options: WriteOptions,
) -> Written[OutputsView]:
    """Replace all of the pair's outputs. A dry run, as of a plan's, needs only the right to fetch.

    `succeeded` says that Terraform has, for a run that is not finished yet.
    """
    context.actor.require(Permission.REVEAL if options.dry_run else Permission.DEPLOY, *pair)
    run = _publishing_run(context, pair, run_id, options) if run_id else None
    request = ResolveRequest(*pair, version=run.values.version if run else None)
    declared = requested_module(context, context.snapshot, context.snapshot, request)[1].outputs
    secret = {name for name, output in declared.items() if output.sensitive}
    secret |= _computed_from_secrets(context, request) if given else set()
    outputs = {
        name: OutputWrite(content, given[name].sensitive or name in secret)
        for name, content in _encoded(context, given, options).items()
    }
    if run and (succeeded or run.succeeded) and not (run.partial or run.destroys):
        # Terraform keeps no output that is null.
        outputs |= dict.fromkeys(declared.keys() - outputs.keys(), OutputWrite(NULL_OUTPUT))
    return _write(context, pair, ChangeSet(publication=_publication(pair, outputs, run)), options)


def withdraw_outputs(
    context: RequestContext, pair: tuple[str, str], run_id: str | None, options: WriteOptions
) -> Written[OutputsView]:
    context.actor.require(Permission.REVEAL if options.dry_run else Permission.DEPLOY, *pair)
    run = _publishing_run(context, pair, run_id, options) if run_id else None
    snapshot = context.snapshot
    snapshot.require_module_version(pair[1], snapshot.require_environment(pair[0]).version_of(pair[1]))
    return _write(context, pair, ChangeSet(publication=_publication(pair, {}, run)), options)


def purge_outputs(
    context: RequestContext, purge: OutputsPurge, options: WriteOptions
) -> Written[OutputsView]:
    return _write(context, (purge.environment, purge.module), ChangeSet(outputs_purge=purge), options)


def _publication(pair: tuple[str, str], outputs: Mapping[str, OutputWrite], run: Run | None) -> Publication:
    return Publication(*pair, outputs, run.started_at if run else datetime.now(UTC), run.id if run else None)


def _write(
    context: RequestContext, pair: tuple[str, str], changes: ChangeSet, options: WriteOptions
) -> Written[OutputsView]:
    def view(write: PendingWrite) -> OutputsView:
        return _view(context, write.draft, *pair)

    return apply(context, changes, options, WriteTarget(lambda snapshot: snapshot.revision, view))


def _view(context: RequestContext, state: State, environment: str, module: str) -> OutputsView:
    user = state.environment(environment)
    version = state.module_version(module, user.version_of(module)) if user else None
    declared = state.module(version).outputs if version else {}
    secret = {name for name, output in declared.items() if output.sensitive}
    return outputs_view((environment, module), state.outputs(environment, module), secret, context.limits)


def _publishing_run(
    context: RequestContext, pair: tuple[str, str], run_id: str, options: WriteOptions
) -> Run:
    run = require_run(context, run_id, Permission.REVEAL)
    if (run.environment, run.module) != pair or not (run.changes_resources or options.dry_run):
        raise RefusalError(
            Code.INVALID_REQUEST, f"The run {run.id} is not an apply of {pair[1]} in {pair[0]}."
        )
    if not run.belongs_to(context.actor):
        detail = (
            f"{run.author.name} began the run {run.id}. Only the same token name or job may publish for it."
        )
        raise RefusalError(Code.FORBIDDEN, detail)
    return run


def _computed_from_secrets(context: RequestContext, request: ResolveRequest) -> set[str]:
    """The outputs that are seen to hold a stored secret. Terraform knows only of declared ones."""
    with suppress(RefusalError):
        answer = load_stored_answer(
            context, request, Options(preview=True, may_reveal=True, limits=context.limits)
        )
        return {name for name, value in answer.resolved_module.baseline.outputs.items() if value.concealed}
    return set()


def _encoded(
    context: RequestContext, given: Mapping[str, GivenOutput], options: WriteOptions
) -> dict[str, bytes | NoValue]:
    """Each output's stored form. Refuses those that can't be read, all at once."""
    limits, budget = context.limits, Budget(context.limits)
    if len(given) > limits.set_entries:
        raise over_limit(limits, "set_entries", "there are too many outputs")
    contents, errors = dict[str, bytes | NoValue](), list[Diagnostic]()
    for name, output in given.items():
        if output.value is NoValue.UNKNOWN and not options.dry_run:
            raise RefusalError(Code.INVALID_REQUEST, f"{name} is unknown, which it can be only in a dry run.")
        if isinstance(output.value, NoValue):
            contents[name] = output.value
            continue
        try:
            if problem := find_unservable(typed_value(output.value, output.type, budget), budget):
                raise DiagnosticError(problem)
            contents[name] = encode_output(output.value, output.type)
        except DiagnosticError as failure:
            errors += (
                replace(error, summary=f"the output {name}: {error.summary}") for error in failure.diagnostics
            )
            if budget.is_spent:
                break
    if errors:
        raise refusal_of(Code.INVALID_REQUEST, errors)
    return contents
