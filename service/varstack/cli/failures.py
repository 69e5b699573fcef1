"""How a command fails: with a message on stderr and the exit status 1."""

from collections.abc import Iterable
from typing import IO, Any

import click

from varstack.cli.documents import Document
from varstack.cli.output.diagnostics import diagnostic, show_diagnostics
from varstack.cli.output.terminal import print_json

# The key in click's `Context.meta` under which `--json` is noted.
WANTS_JSON = "varstack.json"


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
        context = click.get_current_context(silent=True)
        self._as_json = bool(context and context.meta.get(WANTS_JSON))

    def show(self, file: IO[Any] | None = None) -> None:
        own = diagnostic("error", self.code, self.message, self.detail)
        show_diagnostics([*self.diagnostics, own], self.folder)
        if self._as_json:
            print_json(self.problem)


class ProblemError(CommandError):
    """The service refused a request. `problem` is its whole answer, such as a report with its errors."""

    def __init__(self, status: int, problem: Document) -> None:
        summary, _, detail = problem["detail"].partition(". ")
        detail = f"{detail} {_REMEDIES.get(problem['code'], '')}".strip()
        if status >= 500 and "request_id" in problem:
            detail = f"{detail} The request's id is {problem['request_id']}.".strip()
        summary = summary[:1].lower() + summary[1:].removesuffix(".")
        super().__init__(problem["code"], summary, detail, problem.get("diagnostics") or ())
        self.status = status
        self.problem = problem


_REMEDIES = {"would_break": "Here that is --force."}


def file_error(path: object, failure: OSError, verb: str = "read") -> CommandError:
    return CommandError("file_error", f"cannot {verb} {path}: {(failure.strerror or 'failed').lower()}")
