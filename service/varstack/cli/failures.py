"""How a command fails: with a message on stderr and the exit status 1."""

import re
from collections.abc import Iterable
from typing import IO, Any

import click

from varstack.cli.output.diagnostics import diagnostic, show_diagnostics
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
    """`summary` says what is wrong and `detail` what to do. With `--json` it is on stdout too, as a problem.

    `diagnostics` are in the API's form, and their files are relative to `folder`.
    """

    def __init__(
        self,
        code: str,
        summary: str,
        detail: str = "",
        diagnostics: Iterable[Document] = (),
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

    def lines(self) -> list[Document]:
        """The diagnostics to show."""
        return [*self.diagnostics, diagnostic("error", self.code, self.message, self.detail)]


class ProblemError(CommandError):
    """The service refused a request. `problem` is its whole answer, such as a report with its errors."""

    def __init__(self, status: int, problem: Document) -> None:
        summary, detail = _wording(problem)
        if status >= 500 and "request_id" in problem:
            detail = f"{detail} The request's id is {problem['request_id']}.".strip()
        summary = re.sub(r"^[A-Z](?=[a-z ])", lambda first: first[0].lower(), summary)
        super().__init__(problem["code"], summary, detail, problem.get("diagnostics") or ())
        self.status = status
        self.problem = problem

    def add_advice(self, advice: str) -> None:
        self.detail = f"{self.detail}\n{advice}".strip()
        self.problem["detail"] += f" {advice}"
        for found in self.diagnostics[:1]:
            found["detail"] = f"{found.get('detail') or ''}\n{advice}".strip()

    def lines(self) -> list[Document]:
        """Where there are errors among its diagnostics, the problem's own detail only repeats the first."""
        if self.code == "would_break" or not any(found["severity"] == "error" for found in self.diagnostics):
            return super().lines()
        if place := self.problem.get("set"):
            return [{"environment": place, **found} for found in self.diagnostics]
        return self.diagnostics


def _wording(problem: Document) -> tuple[str, str]:
    """What is wrong, and what to do."""
    summary, advice = problem.get("summary") or problem["detail"].removesuffix("."), problem.get("advice")
    if problem["code"] == "would_break":
        shown = any(found.get("module") or found.get("source") for found in problem.get("diagnostics") or ())
        errors = "these errors" if shown else "errors to a module outside the token's grants"
        summary, advice = f"Nothing was saved, because it would bring {errors}", None
    elif problem["code"] == "etag_mismatch" and problem.get("reason") != "collision":
        summary = "Nothing was saved, because someone else has just made a change"
        advice = "Run the command again."
    return summary, " ".join(filter(None, [advice, ADVICE.get(problem.get("reason", ""))]))


def needs_whole(failure: ImportError) -> Exception:
    """The one-file client leaves out each of varstack's modules that needs the engine."""
    if not (failure.name or "").startswith("varstack."):
        return failure
    summary = "this needs the whole of varstack, and varstack.pyz is only its client"
    detail = "With Python 3.11 or later, install it from its repository: `pipx install git+https://HOST/PATH/varstack.git`."
    return CommandError("needs_whole", summary, detail)


def file_error(path: object, failure: OSError, verb: str = "read") -> CommandError:
    return CommandError("file_error", f"cannot {verb} {path}: {(failure.strerror or 'failed').lower()}")
