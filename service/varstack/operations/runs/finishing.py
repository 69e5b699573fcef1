"""Hearing from a run that has begun: its heartbeats, and its end."""

from dataclasses import replace
from datetime import UTC, datetime

from varstack.model.access.grants import Permission
from varstack.model.refusals import Code, RefusalError
from varstack.model.runs.run import PLAN_HAS_CHANGES, Command, Outcome, Run, RunStatus, outcome_of, repeats
from varstack.operations.changes.outbox import run_announcement
from varstack.operations.context import RequestContext
from varstack.operations.runs.reading import require_run
from varstack.operations.views.runs import RunView, run_view
from varstack.store.runs.recording import save_end, save_heartbeat
from varstack.store.runs.search import last_run_with_outcome


def heartbeat(context: RequestContext, run_id: str) -> RunView:
    now = datetime.now(UTC)
    run = replace(_own_run(context, run_id), heartbeat_at=now)
    if not save_heartbeat(context.store.database, run):
        raise _finished(run)
    return run_view(run, {}, now)


def finish_run(
    context: RequestContext, run_id: str, exit_status: int, detailed_exitcode: bool, publishes: bool
) -> RunView:
    """With `detailed_exitcode`, the exit status of a plan also tells whether it has changes.

    A run owed outputs if it `publishes` or has published, or if it had gone silent. So they are stale if it
    didn't get to send them, and also once a restore has brought older ones back.
    """
    run, database = _own_run(context, run_id), context.store.database
    if detailed_exitcode and run.command is not Command.PLAN:
        detail = f'"detailed_exitcode" is for a plan, but the command of this run is {run.command}.'
        raise RefusalError(Code.INVALID_REQUEST, detail)
    # Replicas' clocks differ a little.
    now = max(datetime.now(UTC), run.started_at)
    has_changes = {0: False, PLAN_HAS_CHANGES: True}.get(exit_status) if detailed_exitcode else None
    outputs = context.snapshot.outputs(run.environment, run.module).values()
    owed = (
        publishes
        or run.status(now) is RunStatus.UNKNOWN
        or any(one.stamp.at >= run.started_at for one in outputs)
    )
    run = replace(run, ended_at=now, exit_status=exit_status, has_changes=has_changes, owed_outputs=owed)
    outcome = outcome_of(run)
    if outcome is Outcome.PARTIAL:
        earlier = last_run_with_outcome(database, (run.environment, run.module), other_than=run.id)
        outcome = None if earlier and repeats(run, earlier) else outcome
    if not save_end(database, run, outcome, run_announcement(context.snapshot, run)):
        raise _finished(run)
    return run_view(run, {}, now)


def _own_run(context: RequestContext, run_id: str) -> Run:
    run = require_run(context, run_id, Permission.REVEAL)
    if not run.belongs_to(context.actor):
        detail = (
            f"{run.author.name} began the run {run.id}. Only the same token name or job may report on it."
        )
        raise RefusalError(Code.FORBIDDEN, detail)
    return run


def _finished(run: Run) -> RefusalError:
    return RefusalError(
        Code.RUN_FINISHED, f"The run {run.id} has finished already. Its record stays as it is."
    )
