"""Views of the lints' findings."""

from collections.abc import Iterable

from varstack.model.lints.findings import Finding
from varstack.operations.views.base import View
from varstack.operations.views.diagnostics import DiagnosticView, diagnostic_views


class ModuleLints(View, frozen=True):
    """The lints' warnings for one module. Each names its environment."""

    module: str
    diagnostics: list[DiagnosticView]


def finding_views(module: str, findings: Iterable[Finding]) -> list[DiagnosticView]:
    return [
        view
        for finding in findings
        for view in diagnostic_views([finding.diagnostic], finding.environment, module)
    ]
