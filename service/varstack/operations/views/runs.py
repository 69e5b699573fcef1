"""Runs, and what was applied."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import UNSET, Raw, UnsetType

from varstack.engine.diagnostics import SourceKind
from varstack.model.runs.run import Command, Run, RunStatus
from varstack.operations.views.base import View
from varstack.operations.views.diagnostics import DiagnosticView
from varstack.operations.views.reports import VariableReport


class InputView(View, frozen=True):
    """How the pipeline gave a variable. It has a `value` only where `record_inputs` asks for one.

    `overrides` says that it displaced a stored value or a default, so the pair stays affected.
    """

    kind: SourceKind
    value: Raw | UnsetType = UNSET
    overrides: bool = False


class RunView(View, frozen=True, kw_only=True):
    """One Terraform command. `revision` is the one whose values it used: for a saved plan, the plan's.

    `plan` is the run that made the saved plan. `has_changes` is Terraform's word on a plan, if it gave one.
    """

    id: str
    environment: str
    module: str
    version: str | None
    command: Command
    revision: int | None
    status: RunStatus
    exit_status: int | None
    partial: bool
    has_changes: bool | None
    plan: str | None
    commit: str | None
    actor: str
    actor_id: str
    claims: Mapping[str, str] | None
    started_at: datetime
    ended_at: datetime | None
    inputs: dict[str, InputView]


class StartedRun(RunView, frozen=True, kw_only=True):
    """A run that has just begun, with any warnings about its saved plan.

    With `publishes`, the pair's outputs are to be published after Terraform has ended.
    `has_readers` says that other modules read them.
    """

    diagnostics: list[DiagnosticView]
    publishes: bool = False
    has_readers: bool = False


class RunVariable(VariableReport, frozen=True, kw_only=True):
    """A variable as a run had it. `approvers` and `commit` are those of the revision that stored it."""

    approvers: tuple[str, ...] = ()
    commit: str | None = None


class RunChange(View, frozen=True, kw_only=True):
    """A revision that altered a pair's values. For a new version alone, `variables` is empty."""

    revision: int
    at: datetime
    actor: str
    proposal: str | None
    approvers: tuple[str, ...]
    commit: str | None
    variables: list[str]


class RunDetail(RunView, frozen=True, kw_only=True):
    """A run with its values, and the revisions that altered them since the apply before, newest first.

    `variables` is null if they can't be told, and `unavailable` then says why. `changes_truncated` says that
    older revisions were not looked at. `job_url` and `commit_url` are there where the claims or the module's
    repository tell them.
    """

    variables: dict[str, RunVariable] | None
    changes: list[RunChange]
    changes_truncated: bool = False
    job_url: str | None = None
    commit_url: str | None = None
    unavailable: str | None = None


def run_view(run: Run, input_values: Mapping[str, str], now: datetime) -> RunView:
    values = run.values
    return RunView(
        id=run.id,
        environment=run.environment,
        module=run.module,
        version=values.version,
        command=run.command,
        revision=values.revision,
        status=run.status(now),
        exit_status=run.exit_status,
        partial=run.partial,
        has_changes=run.has_changes,
        plan=run.plan,
        commit=run.commit,
        actor=run.author.name,
        actor_id=run.author.id,
        claims=run.author.claims,
        started_at=run.started_at,
        ended_at=run.ended_at,
        inputs={
            name: InputView(
                kind,
                Raw(input_values[name].encode()) if name in input_values else UNSET,
                name in values.overrides,
            )
            for name, kind in values.inputs.items()
        },
    )
