"""Adding to statuses what the `unique` and `disjoint` rules find."""

from dataclasses import replace
from functools import cache, partial

import msgspec

from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.model.access.grants import Permission
from varstack.model.refusals import Code, RefusalError
from varstack.model.rules.clashes import PairDiagnostic, violations_among
from varstack.operations.context import RequestContext
from varstack.operations.views.diagnostics import diagnostic_views
from varstack.operations.views.overview import Status
from varstack.store.state.claims import stored_claims


def with_clash_warnings(context: RequestContext, statuses: list[Status]) -> list[Status]:
    """They are warnings at most, since they stop no fetch."""
    snapshot = context.snapshot
    if not (statuses and snapshot.rules().across_pairs):
        return statuses
    try:
        stored = stored_claims(snapshot, snapshot.all_environments())
        pairs = {(name, module): own for name in stored for module, own in stored[name].by_module.items()}
        violations = list(violations_among(pairs).visible(cache(partial(context.actor.may, Permission.READ))))
    except RefusalError as refusal:
        if refusal.code is not Code.LIMIT_EXCEEDED:
            raise
        violations = [
            PairDiagnostic(item.environment, item.module, *refusal.diagnostics) for item in statuses
        ]
    by_pair: dict[tuple[str, str], list[Diagnostic]] = {}
    for environment, module, diagnostic in violations:
        warning = replace(diagnostic, severity=Severity.WARNING) if diagnostic.is_error else diagnostic
        by_pair.setdefault((environment, module), []).append(warning)
    return [
        msgspec.structs.replace(status, diagnostics=[*status.diagnostics, *diagnostic_views(warnings)])
        if (warnings := by_pair.get((status.environment, status.module)))
        else status
        for status in statuses
    ]
