"""How a command fails: with a message on stderr and the exit status 1."""

import re
from collections.abc import Iterable
from typing import IO, Any, cast

import click

from varstack.cli.api_types import DiagnosticView, Problem, Report
from varstack.cli.output.diagnostics import make_diagnostic, show_diagnostics
from varstack.cli.output.results import wants_json
from varstack.cli.output.terminal import print_json
from varstack.model.exact_json import Document

# By a problem's `reason`: how to mend it from the command line.
ADVICE = {
    "missing_grant": "`varstack token whoami` shows this token's grants.",
    "no_such_route": "Check that VARSTACK_URL is the service's address alone, without /v1.",
    "needs_force": "To save it anyway, add --force.",
    "needs_both": "To beat the repository's value and accept these errors, add both --override and --force.",
    "needs_proposal": "To ask for one, add --propose.",
    "collision": "Look at the change, and run the command again.",
    "needs_module": "Name the module with -m, or the set with --set.",
    "needs_set": "To store it anyway, name the set with --set.",
}
# A refused report may have been asked for with its secrets revealed.
_REPORTED_VALUES = ("variables", "locals", "outputs", "tfvars")


class CommandError(click.ClickException):
    """A command's failure.

    `summary` says what is wrong and `detail` what to do. `--json` prints it on stdout too.

    `diagnostics` are in the API's form, and their files are relative to `folder`.
    """

    def __init__(
        self,
        code: str,
        summary: str,
        detail: str = "",
        diagnostics: Iterable[DiagnosticView] = (),
        folder: str = "",
    ) -> None:
        super().__init__(summary)
        self.code = code
        self.detail = detail
        self.diagnostics = list(diagnostics)
        self.folder = folder
        self.problem: Document = {"code": code, "detail": f"{summary}. {detail}".strip()}
        if self.diagnostics:
            self.problem["diagnostics"] = self.diagnostics
        self._as_json = wants_json()

    def show(self, file: IO[Any] | None = None) -> None:
        show_diagnostics(self.lines(), self.folder)
        if self._as_json:
            print_json({name: part for name, part in self.problem.items() if name not in _REPORTED_VALUES})

    def lines(self) -> list[DiagnosticView]:
        """The diagnostics to show."""
        return [*self.diagnostics, make_diagnostic("error", self.code, self.message, self.detail)]


class ProblemError(CommandError):
    """The service refused a request. `problem` is its whole answer, such as a report with its errors."""

    def __init__(self, status: int, problem: Problem) -> None:
        summary, detail = _wording(problem)
        if status >= 500 and "request_id" in problem:
            detail = f"{detail} The request's id is {problem['request_id']}.".strip()
        summary = re.sub(r"^[A-Z](?=[a-z ])", lambda first: first[0].lower(), summary)
        super().__init__(problem["code"], summary, detail, problem.get("diagnostics") or ())
        self.status = status
        self.problem = dict(problem)

    @property
    def report(self) -> Report | None:
        """The report, if the refusal is of values that are not valid."""
        return cast(Report, self.problem) if "variables" in self.problem else None

    def add_advice(self, advice: str) -> None:
        self.detail = f"{self.detail}\n{advice}".strip()
        self.problem["detail"] += f" {advice}"
        for diagnostic in self.diagnostics[:1]:
            diagnostic["detail"] = f"{diagnostic.get('detail') or ''}\n{advice}".strip()

    def lines(self) -> list[DiagnosticView]:
        """The diagnostics to show.

        If any is an error, the problem's own detail is left out, as it only repeats that.
        """
        if self.code == "would_break" or not any(
            diagnostic["severity"] == "error" for diagnostic in self.diagnostics
        ):
            return super().lines()
        if place := self.problem.get("set"):
            return [{"environment": place, **diagnostic} for diagnostic in self.diagnostics]
        return self.diagnostics


def _wording(problem: Problem) -> tuple[str, str]:
    """What is wrong, and what to do."""
    summary, advice = problem.get("summary") or problem["detail"].removesuffix("."), problem.get("advice")
    if problem["code"] == "would_break":
        shown = any(
            diagnostic.get("module") or diagnostic.get("source")
            for diagnostic in problem.get("diagnostics") or ()
        )
        errors = "these errors" if shown else "errors to a module outside the token's grants"
        summary, advice = f"Nothing was saved, because it would bring {errors}", None
    elif problem["code"] == "etag_mismatch" and problem.get("reason") != "collision":
        summary = "Nothing was saved, because someone else has just made a change"
        advice = "Run the command again."
    return summary, " ".join(filter(None, [advice, ADVICE.get(problem.get("reason", ""))]))


def needs_full_package(failure: ImportError) -> Exception:
    """The error for a command that the one-file client lacks, because it needs the engine."""
    if not (failure.name or "").startswith("varstack."):
        return failure
    summary = "this needs the whole of varstack, and varstack.pyz is only its client"
    detail = "With Python 3.11 or later, install it from its repository: `pipx install git+https://HOST/PATH/varstack.git`."
    return CommandError("needs_whole", summary, detail)


def file_error(path: object, failure: OSError, verb: str = "read") -> CommandError:
    return CommandError("file_error", f"cannot {verb} {path}: {(failure.strerror or 'failed').lower()}")
