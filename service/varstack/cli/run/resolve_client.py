"""Asking the service for a run's values. What comes back is masked, and its warnings are shown."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from varstack.cli.api_types import DiagnosticView, Report, VariableReport
from varstack.cli.client.service import Client, route
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.output.diagnostics import make_diagnostic, show_diagnostics
from varstack.cli.output.masking import mask_report
from varstack.cli.output.results import name_list
from varstack.cli.output.terminal import Styled, note
from varstack.cli.run.checkout import differences
from varstack.cli.run.var_file import is_given, write_var_file
from varstack.engine.bundle.dialects import Dialect
from varstack.model.exact_json import Document

_INVALID, _MISSING = "invalid_variables", "missing_required"
_WITH_REPORT = (_INVALID, "output_not_published", "output_stale")
# One variable's secret or purged value refuses the whole answer, with no report.
_WITHHELD = ("secret_unreadable", "secret_not_allowed", "secret_store_unavailable", "purged")

_DIFFERS = "Add --local to use the checkout's values, or --synced to use the service's. Or sync first."


@dataclass(repr=False)
class ResolveClient:
    """Asks `POST /resolve` for one run's values. `report` is the answer that was last accepted.

    `body` is the request's. `folder` has the files that diagnostics name.
    `explain` adds to a refusal what the sender of `module_files` knows.
    `script` is the program, if it is one that starts Terraform out of sight. `dialect` is set if known.
    """

    client: Client
    body: Document
    folder: Path
    explain: Callable[[ProblemError], None] | None = None
    script: str | None = None
    dialect: str | None = None
    report: Report = field(init=False)

    def tfvars(self, allow_missing: bool = False) -> tuple[str, dict[str, VariableReport]]:
        """Every value that isn't a default, and the report of each variable.

        The values are HCL, since only a file named `.json` may hold JSON.
        """
        report = self.ask(ephemeral="include", format="hcl", reveal=True)
        diagnostics = [
            item for item in report["diagnostics"] if not (allow_missing and item["code"] == _MISSING)
        ]
        incomplete = len(diagnostics) < len(report["diagnostics"])
        # A script may start either.
        dialect = self.dialect or (Dialect.OPENTOFU if self.script else Dialect.TERRAFORM)
        if "module_files" not in self.body or self.script:
            diagnostics += differences(self.folder, Dialect(dialect), report, "args" in self.body)
        diagnostics += self._script_warnings(report["variables"])
        self._accept(report, diagnostics)
        if incomplete:
            return self._partial_tfvars(report["variables"]), report["variables"]
        if not isinstance(text := report.get("tfvars"), str):
            raise CommandError("unexpected_answer", f"{self.client.url} answered without the values")
        return text, report["variables"]

    def variables(self, wanted: Collection[str], ephemeral: str) -> dict[str, VariableReport]:
        """The report of each variable. Only errors in the wanted ones stop the run."""
        try:
            report = self.ask(ephemeral=ephemeral, reveal=True)
        except ProblemError as refusal:
            if refusal.code not in _WITHHELD:
                raise
            # A secret is not read if a value in the request beats it.
            others = self.ask(ephemeral=ephemeral)["variables"].keys() - wanted
            report = self.ask(ephemeral=ephemeral, reveal=True, values=dict.fromkeys(others))
        variables = report["variables"]
        others = variables.keys() - wanted
        self._accept(report, [item for item in report["diagnostics"] if item.get("variable") not in others])
        self._require_values(variables, variables.keys() - others)
        return variables

    def _script_warnings(self, variables: dict[str, VariableReport]) -> Iterator[DiagnosticView]:
        """A warning if a TF_VAR_ that the script sets would lose where it should win."""
        weak = [
            name
            for name, item in variables.items()
            if item["source"] and item["source"].get("tier") == "fallback"
        ]
        if self.script and weak:
            summary = f"the fallback value of {name_list(weak)} beats any TF_VAR_ that {self.script} may set"
            yield make_diagnostic(
                "warning", "script_unseen", summary, "Put `varstack run` inside the script."
            )

    def _partial_tfvars(self, variables: dict[str, VariableReport]) -> str:
        """A var file of the values that there are. A report that lacks one has no tfvars of its own."""
        self._require_values(variables, variables.keys())
        # A default that beat a null must also beat the files that Terraform reads by itself.
        given = (name for name, entry in variables.items() if is_given(entry) or entry["overridden"])
        return write_var_file(
            {name: variables[name]["value"] for name in given if "value" in variables[name]}
        )

    def _require_values(self, variables: dict[str, VariableReport], names: Collection[str]) -> None:
        for name in names:
            if variables[name]["source"] and "value" not in variables[name]:
                raise CommandError("unexpected_answer", f"{self.client.url} answered without {name}")

    def ask(self, **fields: object) -> Report:
        """The service's report, whether or not it is valid."""
        try:
            report = self.client.post(route("resolve"), {**self.body, **fields, "preview": False})
        except ProblemError as refusal:
            if refusal.code not in _WITH_REPORT or not refusal.report:
                refusal.folder = str(self.folder)
                if refusal.code == "checkout_differs":
                    refusal.add_advice(_DIFFERS)
                if self.explain:
                    self.explain(refusal)
                raise
            report = refusal.report
        if not {"variables", "diagnostics"} <= report.keys():
            raise CommandError("unexpected_answer", f"{self.client.url} answered without a report")
        return report

    def _accept(self, report: Report, diagnostics: list[DiagnosticView]) -> None:
        shown = [item for item in diagnostics if item["severity"] != "info"]
        if any(item["severity"] == "error" for item in shown):
            summary = "Terraform was not started, because of these errors"
            missing = next((item["variable"] for item in shown if item["code"] == _MISSING), None)
            detail = (
                f"To send a value with this run, set an environment variable such as TF_VAR_{missing}."
                if missing
                else ""
            )
            if missing and self.script:
                detail += f" If {self.script} sets it, put `varstack run` inside."
            code = cast(Document, report).get("code", _INVALID)
            raise CommandError(code, summary, detail, shown, str(self.folder))
        self.report = report
        mask_report(report)
        show_diagnostics(shown, str(self.folder))
        module = " ".join(filter(None, [report["module"], report["version"]]))
        place = f"{module} in {report['environment']}"
        own = ", with the checkout's values" if self.body.get("checkout", {}).get("use") == "local" else ""
        note(Styled(f"varstack: {place}, at revision {report['revision']}{own}", "faint"))
