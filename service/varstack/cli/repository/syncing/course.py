"""One sync from start to end: plan, preview, ask, save."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

from varstack.cli.asking import confirm
from varstack.cli.client.service import Client, connect, route
from varstack.cli.failures import ADVICE, CommandError, ProblemError
from varstack.cli.output.diagnostics import diagnostic, show_diagnostics
from varstack.cli.output.results import answer, counted, some_of, wants_json
from varstack.cli.output.terminal import note, print_document, say
from varstack.cli.output.writes import is_proposed, verdict
from varstack.cli.repository import git
from varstack.cli.repository.locating import located
from varstack.cli.repository.repository import Repository, read_repository
from varstack.cli.repository.syncing import markdown, preview
from varstack.cli.repository.syncing.exchange import Exchange, Trial
from varstack.cli.repository.syncing.ordering import SHORT, why_behind
from varstack.cli.repository.syncing.planning import SyncPlan, plan_sync
from varstack.model.exact_json import Document

_TIMEOUT_SECONDS = 600
_TRIES = 3
_BEHIND = "Sync from the newest commit. If going back is meant, or history was rewritten, add --allow-older."


class SyncOptions(NamedTuple):
    """The options of `varstack sync`."""

    yes: bool
    adopt: bool
    allow_older: bool
    as_markdown: bool
    message: str | None
    dry_run: bool
    force: bool
    propose: bool
    emergency: bool


def run_sync(folder: Path, options: SyncOptions) -> bool:
    """Gives whether the files and the service differed."""
    course = _Course(options)
    try:
        return course.run(folder)
    except CommandError as failure:
        if options.as_markdown:
            course.comment("**It is refused, and nothing was saved.**", failure.lines())
        raise


class _Course:
    def __init__(self, options: SyncOptions) -> None:
        self._options = options
        self._diagnostics: list[Document] = []
        self._sections: list[preview.Section] = []

    def run(self, folder: Path) -> bool:
        client, repository = connect(_TIMEOUT_SECONDS), read_repository(folder)
        repository.show_notes()
        top = repository.config.top
        managed_by = repository.config.managed_by or git.address(top) or top.resolve().name
        head, tries = git.head(top), 1
        while True:
            plan = plan_sync(client, repository, managed_by, self._options.adopt, self._options.force)
            try:
                return self._carry_out(client, repository, plan, head)
            except ProblemError as refusal:
                if refusal.code != "etag_mismatch" or tries == _TRIES or not _overtaken(client, plan, head):
                    raise
            note("A sync of another commit came first. Starting again.")
            tries += 1

    def comment(self, verdict: str, errors: list[Document]) -> None:
        print_document(markdown.comment(verdict, [*errors, *self._diagnostics], self._sections))

    def _carry_out(
        self, client: Client, repository: Repository, plan: SyncPlan, head: git.Commit | None
    ) -> bool:
        options = self._options
        if options.emergency and not options.message:
            raise click.UsageError("--emergency needs a --message.")
        message = options.message or f"Sync {plan.managed_by}{f' at {head.id[:SHORT]}' if head else ''}"
        exchange = Exchange(client, plan, head, message)
        trial = exchange.try_out(options.force)
        outcome = trial.outcome
        behind = None if options.allow_older else why_behind(repository.config.top, head, plan.last)
        if behind and outcome["changed"] and not options.dry_run:
            raise CommandError("older_commit", behind, _BEHIND)
        self._show(repository, plan, trial, behind if outcome["changed"] else None)
        if trial.is_refused:
            summary = "nothing was saved, because it would bring new errors"
            refusal = CommandError("would_break", summary, ADVICE["needs_force"])
            refusal.problem |= {"diagnostics": self._diagnostics, "impact": outcome["impact"]}
            raise refusal
        if not (options.dry_run or behind):
            if outcome["changed"] and not options.yes:
                confirm("Sync this?")
            outcome = exchange.save(force=options.force, propose=options.propose, emergency=options.emergency)
        self._conclude(plan, outcome | {"dry_run": options.dry_run})
        return bool(outcome["changed"]) or is_proposed(outcome)

    def _show(self, repository: Repository, plan: SyncPlan, trial: Trial, behind: str | None) -> None:
        found = [*located(repository, trial.diagnostics), *_notes(plan, trial.outcome, behind)]
        self._diagnostics = [*found, *repository.notes]
        self._sections = preview.sections(plan, trial.outcome)
        for line in preview.text_lines(self._sections):
            (note if wants_json() or self._options.as_markdown else say)(*line)
        show_diagnostics(found, str(repository.config.top))

    def _conclude(self, plan: SyncPlan, outcome: Document) -> None:
        told = [preview.summary(outcome)] if outcome["changed"] else []
        if invalid := sum(not effect["valid"] for effect in outcome["impact"]):
            told.append(f"Not valid, and so with no values to fetch: {counted(invalid, 'pair')}.")
        if self._options.as_markdown:
            ending = (cell if isinstance(cell, str) else cell.text for cell in verdict(outcome))
            self.comment(" ".join([*told, *ending]), [])
        else:
            kept = {"secrets_kept": plan.secrets_kept, "environments_kept": plan.environments_kept}
            answer(outcome | kept, [*([text] for text in told), verdict(outcome)])


def _overtaken(client: Client, plan: SyncPlan, head: git.Commit | None) -> bool:
    """Whether a sync of another commit was saved meanwhile. Then git can tell which of the two is newer."""
    last = client.get(route("syncs"), managed_by=plan.managed_by)["last"]
    return bool(head and last and last != plan.last and last.get("commit") not in (None, head.id))


def _notes(plan: SyncPlan, outcome: Document, behind: str | None) -> Iterator[Document]:
    if behind:
        yield diagnostic("warning", "older_commit", behind, "So this preview may undo newer changes.")
    if broken := outcome.get("broken_elsewhere"):
        summary = f"this brings errors to {counted(broken, 'module')} outside the token's grants"
        yield diagnostic("warning", "broken_elsewhere", summary)
    if plan.secrets_kept:
        summary = f"keeping {counted(len(plan.secrets_kept), 'secret')} that no file has"
        detail = f"{some_of(plan.secrets_kept)}. To remove one, use `varstack unset`."
        yield diagnostic("info", "secret_kept", summary, detail)
    if plan.environments_kept:
        summary = f"keeping {some_of(plan.environments_kept)}, which the repository no longer has"
        yield diagnostic("warning", "environment_kept", summary, "To remove one, use `varstack env delete`.")
    if plan.settings_kept:
        summary = "keeping what the repository has never set"
        yield diagnostic("info", "setting_kept", summary, "\n".join(plan.settings_kept[:10]))
