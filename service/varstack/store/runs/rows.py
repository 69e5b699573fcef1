"""A run as a row, and back."""

from typing import Any

from varstack.engine.diagnostics import SourceKind
from varstack.model.audit.events import Author
from varstack.model.runs.run import Command, Outcome, Run, RunValues
from varstack.store.database.connections import AnyRow
from varstack.store.database.times import from_micros, to_micros


def row_of(run: Run, outcome: Outcome | None) -> dict[str, Any]:
    """A plan's outcome is dated at its start, so that any apply which overlaps it counts as the later."""
    values, ended_at = run.values, to_micros(run.ended_at) if run.ended_at else None
    outcome_at = (run.changes_resources and ended_at) or to_micros(run.started_at)
    return {
        "id": run.id,
        "environment": run.environment,
        "module": run.module,
        "command": run.command.value,
        "revision": values.revision,
        "version": values.version,
        "code": values.code,
        "fingerprint": values.fingerprint,
        "inputs": dict(values.inputs) or None,
        "overrides": list(values.overrides) or None,
        "partial": run.partial,
        "destroys": run.destroys,
        "plan_id": run.plan,
        "commit_id": run.commit,
        "actor": run.author.name,
        "actor_id": run.author.id,
        "claims": run.author.claims,
        "request_id": run.author.request_id,
        "started_at": to_micros(run.started_at),
        "heartbeat_at": to_micros(run.heartbeat_at),
        "ended_at": ended_at,
        "exit_status": run.exit_status,
        "has_changes": run.has_changes,
        "owed_outputs": run.owed_outputs,
        "succeeded": run.succeeded if ended_at else None,
        "outcome": outcome.value if outcome else None,
        "outcome_at": outcome_at if outcome else None,
        "applied_at": ended_at if outcome in (Outcome.APPLIED, Outcome.DESTROYED) else None,
    }


def run_of(row: AnyRow) -> Run:
    inputs = {name: SourceKind(kind) for name, kind in (row.inputs or {}).items()}
    return Run(
        id=row.id,
        environment=row.environment,
        module=row.module,
        command=Command(row.command),
        values=RunValues(
            row.revision, row.version, row.code, row.fingerprint, inputs, tuple(row.overrides or ())
        ),
        partial=row.partial,
        destroys=row.destroys,
        plan=row.plan_id,
        commit=row.commit_id,
        author=Author(row.actor_id, row.actor, row.claims, row.request_id),
        started_at=from_micros(row.started_at),
        heartbeat_at=from_micros(row.heartbeat_at),
        ended_at=from_micros(row.ended_at) if row.ended_at else None,
        exit_status=row.exit_status,
        has_changes=row.has_changes,
        owed_outputs=bool(row.owed_outputs),
    )
