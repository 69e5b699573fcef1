"""What a webhook is told. It has names, and never a value."""

from datetime import datetime

from msgspec import Struct

from varstack.model.review.proposal import ProposalState
from varstack.model.runs.run import Command, RunStatus

MOST_AFFECTED = 5000


class AffectedModule(Struct, frozen=True):
    environment: str
    module: str
    variables: list[str]


class ChangeData(Struct, frozen=True, tag_field="kind", tag="change", kw_only=True):
    """A change's event. `environments` were written to. `truncated` says that `affected` was cut."""

    revision: int
    actor: str
    message: str | None
    forced: bool
    emergency: bool
    proposal: str | None
    approvers: tuple[str, ...]
    environments: list[str]
    affected: list[AffectedModule] = []
    truncated: bool = False


class ProposalData(Struct, frozen=True, tag_field="kind", tag="proposal", kw_only=True):
    id: str
    state: ProposalState
    author: str
    environments: list[str]
    message: str | None
    forced: bool
    closed_by: str | None


class RunData(Struct, frozen=True, tag_field="kind", tag="run", kw_only=True):
    id: str
    environment: str
    module: str
    version: str | None
    command: Command
    revision: int | None
    status: RunStatus
    exit_status: int | None
    partial: bool
    actor: str
    commit: str | None


class TrialData(Struct, frozen=True, tag_field="kind", tag="test"):
    actor: str


class Notice(Struct, frozen=True):
    """The body of the `json` format."""

    type: str
    timestamp: datetime
    data: ChangeData | ProposalData | RunData | TrialData

    @property
    def revision(self) -> int | None:
        """The revision that it tells of. A proposal's id is the revision that opened it."""
        if isinstance(self.data, ProposalData):
            return int(self.data.id)
        return None if isinstance(self.data, TrialData) else self.data.revision
