"""A run: one Terraform command that a pipeline reported, and what its outcome means for its pair."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum, auto

from varstack.engine.diagnostics import SourceKind
from varstack.model.access.grants import Actor
from varstack.model.audit.events import Author
from varstack.model.dependencies import PairInputs

# A run that has sent no heartbeat for this long has the status `unknown`.
SILENT_AFTER = timedelta(minutes=5)
# The exit status of `plan -detailed-exitcode` when the plan has changes.
PLAN_HAS_CHANGES = 2


class Command(StrEnum):
    PLAN = auto()
    APPLY = auto()
    DESTROY = auto()
    REFRESH = auto()
    IMPORT = auto()


class RunStatus(StrEnum):
    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True)
class RunValues:
    """Which values and code a run used. The apply of a saved plan takes these from its plan.

    `revision` is None for a saved plan that is not on record. `fingerprint` is None where the values were
    not wholly the stored ones of that revision. `inputs` has the names that the pipeline gave, and how.
    `overrides` are those of them that made the run differ from one with the stored values.
    """

    revision: int | None = None
    version: str | None = None
    code: str | None = None
    fingerprint: str | None = None
    inputs: Mapping[str, SourceKind] = field(default_factory=dict)
    overrides: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """`destroys` marks a destroy and the plan of one. `has_changes` is Terraform's word on a plan.

    With `owed_outputs`, outputs that were published before it began are stale.
    """

    id: str
    environment: str
    module: str
    command: Command
    values: RunValues
    partial: bool
    destroys: bool
    plan: str | None
    commit: str | None
    author: Author
    started_at: datetime
    heartbeat_at: datetime
    ended_at: datetime | None = None
    exit_status: int | None = None
    has_changes: bool | None = None
    owed_outputs: bool = False

    @property
    def succeeded(self) -> bool:
        return self.exit_status == 0 or (self.exit_status == PLAN_HAS_CHANGES and bool(self.has_changes))

    @property
    def changes_resources(self) -> bool:
        return self.command in (Command.APPLY, Command.DESTROY)

    def status(self, now: datetime) -> RunStatus:
        if self.ended_at:
            return RunStatus.SUCCEEDED if self.succeeded else RunStatus.FAILED
        return RunStatus.RUNNING if now - self.heartbeat_at < SILENT_AFTER else RunStatus.UNKNOWN

    def belongs_to(self, actor: Actor) -> bool:
        """Whether the actor began it. A job whose session ended has the same name and claims in its next."""
        return actor.name == self.author.name and (actor.claims or {}) == (self.author.claims or {})


class Outcome(StrEnum):
    """What a run leaves of its pair. Only after the first two are the resources known to match its values."""

    APPLIED = auto()
    NO_CHANGES = auto()
    DESTROYED = auto()
    PARTIAL = auto()
    FAILED = auto()
    UNFINISHED = auto()


class PendingReason(StrEnum):
    """Why a pair needs an apply. Where several hold, it is the first.

    `OUTPUTS` is for one whose readers wait for it to publish. `UPSTREAM` is for one that only reads the
    outputs of another that needs an apply.
    """

    NEVER_APPLIED = auto()
    UNFINISHED = auto()
    FAILED = auto()
    PARTIAL = auto()
    DESTROYED = auto()
    PLAN_NOT_RECORDED = auto()
    OVERRIDDEN = auto()
    VALUES = auto()
    VERSION = auto()
    CODE = auto()
    OUTPUTS = auto()
    UPSTREAM = auto()


def outcome_of(run: Run) -> Outcome | None:
    """The run's outcome, or None if it says nothing of whether its pair needs an apply."""
    if not run.changes_resources:
        is_whole = run.command is Command.PLAN and not (run.partial or run.destroys)
        return Outcome.NO_CHANGES if is_whole and run.succeeded and run.has_changes is False else None
    if run.ended_at is None:
        return Outcome.UNFINISHED
    if not run.succeeded:
        return Outcome.FAILED
    if run.partial:
        return Outcome.PARTIAL
    return Outcome.DESTROYED if run.destroys else Outcome.APPLIED


def repeats(run: Run, earlier: Run) -> bool:
    """Whether a partial apply used just the values and code that an earlier run had applied whole."""
    one, other = run.values, earlier.values
    return (
        outcome_of(earlier) in (Outcome.APPLIED, Outcome.NO_CHANGES)
        and not (run.destroys or one.overrides or one.fingerprint is None)
        and (one.fingerprint, one.code) == (other.fingerprint, other.code)
    )


def fingerprint_digest(inputs: PairInputs) -> str:
    """A digest of the version, of each set's revision, and of what the sets read. No value goes into it.

    While it stays the same, the pair's values are known to be unchanged without loading the past.
    """
    places = [f"{held}@{held.stamp.revision}" for held in inputs.sets]
    external = sorted(map(repr, inputs.fingerprint.values.external))
    text = " ".join([inputs.fingerprint.version.version, *places, *external])
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def new_run_id() -> str:
    return f"run_{secrets.token_hex(12)}"


@dataclass(frozen=True, slots=True)
class RunFilters:
    """`since` is inclusive and `until` exclusive. Both are about when a run started."""

    environment: str | None = None
    module: str | None = None
    command: Command | None = None
    status: RunStatus | None = None
    actor: str | None = None
    since: datetime | None = None
    until: datetime | None = None
