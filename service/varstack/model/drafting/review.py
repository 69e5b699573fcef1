"""The rules for an environment's `review` setting."""

import msgspec

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.model.access.grants import Permission
from varstack.model.changes.environment_write import EnvironmentWrite
from varstack.model.drafting.write import DraftWrite
from varstack.model.environments.environment import Environment, EnvironmentSettings, Review
from varstack.model.refusals import Code, RefusalError
from varstack.model.review.rule import check_pins


def with_review(
    write: DraftWrite, name: str, change: EnvironmentWrite, settings: EnvironmentSettings
) -> EnvironmentSettings:
    """The settings with the right `review`. Only an admin changes it, and it outlives a deletion."""
    standing = review_of(write, name)
    if "review" not in change.settings:
        return msgspec.structs.replace(settings, review=standing)
    may_change = write.actor.may(Permission.ADMINISTER) or write.actor.only_previews(name)
    if settings.review != standing and not may_change:
        raise RefusalError(Code.FORBIDDEN, f"Only an admin may change the review of {name}.")
    return settings


def require_pins(write: DraftWrite, environment: Environment) -> None:
    check_pins(environment)
    if environment.settings.review and not environment.settings.uses:
        summary = f"{environment.name} has review, but it may fetch the latest version of any module"
        detail = "So every upload needs its review. List its modules in uses, each with a version."
        write.warnings.append(Diagnostic(Severity.WARNING, DiagnosticCode.PIN_REQUIRED, summary, detail))


def review_of(write: DraftWrite, name: str) -> Review | None:
    environment = write.snapshot.environment(name)
    if environment is None and not write.actor.may(Permission.ADMINISTER):
        last = write.catalogue.last_revision_with(name)
        environment = (
            write.snapshot_at(last).environment(name) if last and last < write.snapshot.revision else None
        )
    return environment.settings.review if environment else None
