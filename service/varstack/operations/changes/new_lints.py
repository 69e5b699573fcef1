"""The lints' findings that a sync would bring."""

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.resolution.inputs import Options
from varstack.model.access.grants import Permission
from varstack.model.changes.masking import MaskedDraft
from varstack.model.dependencies import DraftReach
from varstack.model.lints.linting import lint_stored
from varstack.model.repositories.records import SyncRecord
from varstack.model.resolution.resolver import Resolver
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.views.diagnostics import DiagnosticView, diagnostic_views
from varstack.operations.views.lints import finding_views


def new_lints(write: PendingWrite, record: SyncRecord) -> list[DiagnosticView]:
    """The findings for the repository's modules that the stored values don't have already."""
    snapshot, draft, limits = write.snapshot, write.draft, write.limits
    names = {*(environment.name for environment in snapshot.all_environments()), *draft.changed_environments}
    visible = sorted(name for name in names if write.actor.may(Permission.READ, name))
    old, new = snapshot.environments(visible).values(), draft.environments(visible).values()
    reach = DraftReach(draft)
    modules = {module for environment in new for module in reach.modules(environment)} & record.module_names
    snapshot.preload([user for user in old if not modules.isdisjoint(user.settings.uses)])
    after = Resolver(MaskedDraft(draft, write.actor), Options(limits=limits))
    before = Resolver(draft.before(), Options(limits=limits))
    views: list[DiagnosticView] = []
    for module in sorted(modules):
        if before.effort + after.effort > limits.check_steps:
            summary, detail = "not every module was linted", limits.stated("check_steps")
            gap = Diagnostic(Severity.WARNING, DiagnosticCode.CHECK_INCOMPLETE, summary, detail)
            return [*views, *diagnostic_views([gap])]
        if findings := lint_stored(after, module, new, record.lint):
            known = {finding.identity for finding in lint_stored(before, module, old, record.lint)}
            views += finding_views(module, (finding for finding in findings if finding.identity not in known))
    return views
