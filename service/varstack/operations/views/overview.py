"""Views across environments: differences, status, and where a variable is used."""

from datetime import datetime

import msgspec

from varstack.engine.resolution.report import Resolution
from varstack.model.environments.environment import Environment
from varstack.model.modules.versions import ModuleVersion
from varstack.model.resolution.resolved_module import ValidationResult
from varstack.model.runs.run import PendingReason
from varstack.operations.views.base import View
from varstack.operations.views.diagnostics import DiagnosticView, diagnostic_views
from varstack.operations.views.modules import DeclarationView
from varstack.operations.views.paths import PathChange
from varstack.operations.views.sets import EntryView
from varstack.operations.views.values import SourcedValue


class Comparison(View, frozen=True):
    """One variable on several sides. A side is null where its version of the module doesn't declare it."""

    variable: str
    sides: list[SourcedValue | None]
    differs: bool


class Difference(View, frozen=True):
    """Two secrets are listed unless one is the same stored entry or a copy of it, even if they are equal."""

    variable: str
    from_: SourcedValue | None = msgspec.field(name="from")
    to: SourcedValue | None
    paths: list[PathChange] | None = None


class Applied(View, frozen=True):
    """A pair's last whole, successful apply. `revision` is null if its saved plan is not on record."""

    run: str
    revision: int | None
    at: datetime


class Status(View, frozen=True):
    """Whether a used module's variables resolve in an environment, from stored values alone.

    `temporary` has the variables whose values end, and when. `expires_at` and `advisory` are the
    environment's. `/status` adds `applied`, and `pending`, the variables that have changed since.
    It adds `reason` if the pair needs an apply. `producers` has the modules whose outputs it reads, each with
    its environment, and `outputs` those outputs' names. It is `waiting_for`
    those that have not published them yet.
    """

    environment: str
    module: str
    version: str
    valid: bool
    diagnostics: list[DiagnosticView]
    temporary: dict[str, datetime] | None = None
    expires_at: datetime | None = None
    advisory: bool = False
    applied: Applied | msgspec.UnsetType | None = msgspec.UNSET
    pending: list[str] | msgspec.UnsetType = msgspec.UNSET
    reason: PendingReason | None = None
    producers: dict[str, str] | None = None
    outputs: dict[str, list[str]] | None = None
    waiting_for: list[str] | None = None


class Affected(View, frozen=True):
    """A used module whose final values or version differ. With only a new version, `variables` is empty.

    With `since=apply`, `reason` says why it needs an apply. `/affected` adds `wave`, from 0, and `after`:
    the listed modules whose outputs it reads, which are to be applied first.
    """

    environment: str
    module: str
    variables: list[str]
    reason: PendingReason | None = None
    wave: int | msgspec.UnsetType = msgspec.UNSET
    after: list[str] | msgspec.UnsetType = msgspec.UNSET


class DeclaredIn(View, frozen=True):
    """The last version of a module that declares the name. `latest` says that it is the module's latest."""

    module: str
    version: str
    latest: bool
    declaration: DeclarationView


class SetIn(View, frozen=True):
    environment: str
    set: str
    entry: EntryView


class LastRead(View, frozen=True):
    at: datetime
    actor: str
    environment: str | None
    module: str | None


class VariableName(View, frozen=True):
    name: str


class VariableUsage(View, frozen=True):
    """Where a name is declared, where it is set, and when it was last read: for a secret, revealed."""

    name: str
    declared: list[DeclaredIn]
    set: list[SetIn]
    last_read: LastRead | None


def status_view(environment: Environment, version: ModuleVersion, result: ValidationResult) -> Status:
    resolution = result.resolution
    outputs = {
        output for name in resolution.assigned for output in resolution.variables[name].upstream.outputs
    }
    producers = {output.name.module: output.environment for output in outputs if output.environment}
    return Status(
        environment.name,
        version.module,
        version.version,
        result.valid,
        diagnostic_views(result.diagnostics),
        _temporary(result.resolution) or None,
        environment.settings.expires_at,
        environment.settings.advisory,
        producers=dict(sorted(producers.items())) or None,
        outputs={
            module: sorted({output.name.name for output in outputs if output.name.module == module})
            for module in sorted(producers)
        }
        or None,
        waiting_for=sorted({output.name.module for output in outputs if output.is_awaited}) or None,
    )


def _temporary(resolution: Resolution) -> dict[str, datetime]:
    ends = {}
    for name in sorted(resolution.assigned):
        variable = resolution.variables[name]
        if times := [
            end
            for read in variable.with_upstream
            for candidate in read.stack[: read.contributors]
            if (end := candidate.source.expires_at)
        ]:
            ends[name] = min(times)
    return ends
