"""Beginning a run: settling which values and code it uses, before Terraform starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import msgspec

from varstack.engine.bundle.comparison import same_content
from varstack.engine.bundle.files import Bundle
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.resolution.inputs import Options
from varstack.model.access.grants import Permission
from varstack.model.dependencies import InputReader
from varstack.model.modules.versions import ModuleVersion
from varstack.model.outputs.graph import has_readers
from varstack.model.refusals import Code, Reason, RefusalError
from varstack.model.repositories.checkout import Checkout
from varstack.model.repositories.context import listed
from varstack.model.resolution.request import ResolveRequest
from varstack.model.resolution.stored_answer import StoredAnswer
from varstack.model.runs.inputs import (
    RunInput,
    dropped_from_unit,
    overriding_names,
    recorded_values,
    without_synced,
)
from varstack.model.runs.run import Command, Run, RunValues, fingerprint_digest, new_run_id
from varstack.operations.context import RequestContext
from varstack.operations.resolution.checkout import checkout_differences
from varstack.operations.resolution.stored import load_stored_answer
from varstack.operations.runs.pending import ValueChanges
from varstack.operations.views.diagnostics import diagnostic_views
from varstack.operations.views.runs import StartedRun, run_view
from varstack.store.runs.inputs import read_inputs
from varstack.store.runs.recording import add_run
from varstack.store.runs.search import get_run
from varstack.store.state.syncs import all_repositories

_NOT_STORED = (Code.ENVIRONMENT_NOT_FOUND, Code.MODULE_NOT_FOUND, Code.MODULE_NOT_USED)


@dataclass(frozen=True, slots=True, kw_only=True)
class RunRequest:
    """What a pipeline says of the run that it begins.

    With no `revision`, it applies a saved plan, and `plan` is the run that made that, if known.
    With `local`, the module came from the working folder, and need not be stored. Its `bundle` and the
    `checkout`, if given, are compared with what is stored.
    """

    environment: str
    module: str
    command: Command
    revision: int | None = None
    version: str | None = None
    plan: str | None = None
    partial: bool = False
    destroys: bool = False
    code: str | None = None
    commit: str | None = None
    inputs: Mapping[str, RunInput] = field(default_factory=dict)
    local: bool = False
    bundle: Bundle | None = field(default=None, repr=False)
    checkout: Checkout | None = None


def start_run(context: RequestContext, request: RunRequest) -> StartedRun:
    context.actor.require(Permission.REVEAL, request.environment, request.module)
    now = datetime.now(UTC)
    run = Run(
        id=new_run_id(),
        environment=request.environment,
        module=request.module,
        command=request.command,
        values=RunValues(
            request.revision, inputs={name: given.kind for name, given in request.inputs.items()}
        ),
        partial=request.partial,
        destroys=request.destroys or request.command is Command.DESTROY,
        plan=None,
        commit=request.commit or (context.actor.claims or {}).get("commit"),
        author=context.author,
        started_at=now,
        heartbeat_at=now,
    )
    warnings: list[Diagnostic] = []
    input_values: Mapping[str, str] = {}
    if request.revision is not None:
        run, input_values = _with_stored_values(context, run, request)
    elif plan := get_run(context.store.database, request.plan) if request.plan else None:
        run = _applying(run, plan)
        input_values = read_inputs(context.store, [plan]).get(plan.id, {})
        warnings += _outdated_warnings(context, plan)
    else:
        context.snapshot.require_environment(run.environment)
        warnings.append(_not_recorded_warning())
    if run.destroys and run.command is Command.APPLY:
        run = replace(run, command=Command.DESTROY)
    is_read = has_readers(context.snapshot, run.environment, run.module)
    publishes = run.changes_resources and _will_publish(context, run, is_read)
    add_run(context.store, run, input_values)
    fields = msgspec.structs.asdict(run_view(run, {}, now))
    return StartedRun(
        **fields, diagnostics=diagnostic_views(warnings), publishes=publishes, has_readers=is_read
    )


def _will_publish(context: RequestContext, run: Run, is_read: bool) -> bool:
    """Whether an apply has outputs to publish. One that may not publish what others read is refused."""
    snapshot, pair = context.snapshot, (run.environment, run.module)
    if not context.actor.may(Permission.DEPLOY, *pair):
        if not is_read:
            return False
        detail = (
            f"Other modules read the outputs of {run.module} in {run.environment}, so an apply must publish "
            "them. That needs a grant of deployer."
        )
        raise RefusalError(Code.FORBIDDEN, detail, reason=Reason.MISSING_GRANT)
    environment = snapshot.environment(run.environment)
    if not (environment and environment.may_fetch(run.module)):
        return False
    version = snapshot.module_version(run.module, run.values.version or environment.version_of(run.module))
    return bool(version and (is_read or snapshot.module(version).outputs or snapshot.outputs(*pair)))


def _with_stored_values(
    context: RequestContext, run: Run, request: RunRequest
) -> tuple[Run, Mapping[str, str]]:
    """The run with the values of its revision, and those of its inputs that are to be recorded."""
    snapshot = context.snapshot_at(request.revision)
    asked = ResolveRequest(run.environment, run.module, request.version, request.revision)
    try:
        answer = load_stored_answer(context, asked, Options(may_reveal=True, limits=context.limits))
    except RefusalError as refusal:
        if not (request.local and refusal.code in _NOT_STORED):
            raise
        return replace(run, partial=run.partial or request.bundle is not None), {}
    version = snapshot.require_module_version(run.module, answer.version or "")
    inputs = InputReader(snapshot).read(snapshot.require_environment(run.environment), version)
    variables = answer.resolved_module.baseline.variables
    differs = _differs(context, request, version, answer)
    supplied = inputs.fingerprint.values.supplied
    inputs_given = without_synced(request.inputs, variables, context.limits)
    dropped = dropped_from_unit(request.inputs, variables) if request.local else ()
    values = replace(
        run.values,
        version=version.version,
        code=request.code or all_repositories(context.store).code().get(run.module),
        fingerprint=None if differs else fingerprint_digest(inputs),
        inputs={name: given.kind for name, given in inputs_given.items()},
        overrides=overriding_names(inputs_given, variables, supplied, context.limits) + dropped,
    )
    # The present setting counts, so that a run of an older revision can't record what is no longer wanted.
    environment = context.snapshot.environment(run.environment)
    globs = environment.settings.record_inputs if environment else ()
    run = replace(run, values=values, partial=run.partial or differs)
    return run, recorded_values(inputs_given, variables, globs)


def _differs(
    context: RequestContext, request: RunRequest, version: ModuleVersion, answer: StoredAnswer
) -> bool:
    """Whether the module or the values that a local run took from its checkout are not the stored ones."""
    if request.bundle and not same_content(context.snapshot.bundle(version).view(), request.bundle.view()):
        return True
    asked = ResolveRequest(
        request.environment, request.module, revision=request.revision, checkout=request.checkout
    )
    return bool(checkout_differences(context, asked, answer.resolved_module.module))


def _applying(run: Run, plan: Run) -> Run:
    """The run as the apply of that plan, which fixed all but its ephemeral inputs."""
    if plan.command is not Command.PLAN:
        raise RefusalError(Code.PLAN_MISMATCH, f"The run {plan.id} is not a plan.")
    if (plan.environment, plan.module) != (run.environment, run.module):
        detail = (
            f"The plan was made for {plan.module} in {plan.environment}, not for {run.module} in "
            f"{run.environment}. Name that module and environment, or make a new plan."
        )
        raise RefusalError(Code.PLAN_MISMATCH, detail)
    values = replace(plan.values, inputs={**run.values.inputs, **plan.values.inputs})
    return replace(
        run,
        values=values,
        plan=plan.id,
        partial=plan.partial,
        destroys=plan.destroys,
        commit=plan.commit or run.commit,
    )


def _outdated_warnings(context: RequestContext, plan: Run) -> list[Diagnostic]:
    environment, values = context.snapshot.environment(plan.environment), plan.values
    if plan.destroys or not (environment and values.version):
        return []
    change = ValueChanges(context).since(environment, plan.module, values)
    synced_code = all_repositories(context.store).code().get(plan.module)
    if change is None and synced_code in (None, values.code):
        return []
    changed = listed(change) if change else "the module's code"
    summary = f"the plan was made at revision {values.revision}, and {changed} changed since"
    detail = "It is applied as it was made, and the module stays pending. Plan again to apply the change."
    return [Diagnostic(Severity.WARNING, DiagnosticCode.PLAN_OUTDATED, summary, detail)]


def _not_recorded_warning() -> Diagnostic:
    summary = "no run on record made this plan, so its values are not known"
    detail = "The module stays pending. Make plans with `varstack run -- terraform plan -out=FILE`."
    return Diagnostic(Severity.WARNING, DiagnosticCode.PLAN_NOT_RECORDED, summary, detail)
