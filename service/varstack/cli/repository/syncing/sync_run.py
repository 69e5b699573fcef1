"""One sync from start to end: read the files, preview, ask, save."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

from varstack.cli.api_types import DiagnosticView, SyncedOutcome
from varstack.cli.client.service import connect
from varstack.cli.confirmation import confirm
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.output.diagnostics import make_diagnostic, show_diagnostics
from varstack.cli.output.results import count_of, name_list, print_result, wants_json
from varstack.cli.output.statuses import diagnostics_of
from varstack.cli.output.terminal import note, print_document, say
from varstack.cli.output.writes import is_proposed, outcome_line
from varstack.cli.repository.locating import located
from varstack.cli.repository.repository import Repository, read_repository
from varstack.cli.repository.syncing import markdown, preview
from varstack.cli.repository.syncing.request import SyncClient

_TIMEOUT_SECONDS = 600
_TRIES = 3
_FLAGS = {"with adopt and force": "with --adopt --force", "with adopt,": "with --adopt,"}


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
    """Sync the repository, and say whether the files and the service differed."""
    if options.emergency and not options.message:
        raise click.UsageError("--emergency needs a --message.")
    run = _SyncRun(options)
    try:
        return run.carry_out(folder)
    except CommandError as failure:
        for words, flags in _FLAGS.items():
            failure.detail = failure.detail.replace(words, flags)
        if options.as_markdown:
            run.comment("**It is refused, and nothing was saved.**", failure.lines())
        raise


class _SyncRun:
    def __init__(self, options: SyncOptions) -> None:
        self._options = options
        self._diagnostics: list[DiagnosticView] = []
        self._sections: list[preview.PreviewSection] = []

    def carry_out(self, folder: Path) -> bool:
        options, client, repository = self._options, connect(_TIMEOUT_SECONDS), read_repository(folder)
        repository.show_notes()
        tries = 1
        while True:
            request = SyncClient(
                client, repository, options.message, adopt=options.adopt, allow_older=options.allow_older
            )
            try:
                return self._preview_and_save(repository, request)
            except ProblemError as refusal:
                is_race = refusal.code in ("etag_mismatch", "older_commit")
                if not (is_race and tries < _TRIES and request.is_overtaken()):
                    raise
            note("A sync of another commit came first. Starting again.")
            tries += 1

    def comment(self, verdict: str, errors: list[DiagnosticView]) -> None:
        print_document(markdown.comment(verdict, [*errors, *self._diagnostics], self._sections))

    def _preview_and_save(self, repository: Repository, request: SyncClient) -> bool:
        options = self._options
        outcome, refusal = request.try_out(options.force)
        behind = request.why_behind() if outcome.get("behind") and outcome["changed"] else None
        if behind and not options.dry_run:
            raise CommandError("older_commit", *behind)
        self._show(repository, outcome, behind[0] if behind else None)
        if refusal:
            # The preview has shown each error at its line.
            refusal.diagnostics = []
            refusal.problem |= {"diagnostics": self._diagnostics, "impact": outcome["impact"]}
            raise refusal
        if not options.force:
            _refuse_unit_errors(repository)
        if not options.dry_run:
            if outcome["changed"] and not options.yes:
                confirm("Sync this?")
            outcome = request.save(force=options.force, propose=options.propose, emergency=options.emergency)
        self._conclude(outcome)
        return bool(outcome["changed"] or outcome["overridden"]) or is_proposed(outcome)

    def _show(self, repository: Repository, outcome: SyncedOutcome, behind: str | None) -> None:
        problems = [
            *outcome["diagnostics"],
            *diagnostics_of(outcome["impact"]),
            *(outcome.get("lints") or ()),
        ]
        shown = [*located(repository, (problem for problem in problems if problem["severity"] != "info"))]
        shown += [*repository.unit_diagnostics(), *_notes(outcome, behind)]
        self._diagnostics = [*shown, *repository.notes]
        self._sections = preview.sections(outcome)
        for line in preview.text_lines(self._sections):
            (note if wants_json() or self._options.as_markdown else say)(*line)
        show_diagnostics(shown, str(repository.config.top))

    def _conclude(self, outcome: SyncedOutcome) -> None:
        told = [preview.summary(outcome)] if outcome["changed"] else []
        if kept := len(outcome["pairs_kept"]):
            told.append(f"Not read, and so left unchanged: {count_of(kept, 'pair')}.")
        if invalid := sum(not effect["valid"] for effect in outcome["impact"]):
            told.append(f"Not valid, and so with no values to fetch: {count_of(invalid, 'pair')}.")
        if self._options.as_markdown:
            ending = (cell if isinstance(cell, str) else cell.text for cell in outcome_line(outcome))
            self.comment(" ".join([*told, *ending]), [])
        else:
            print_result(outcome, [*([text] for text in told), outcome_line(outcome)])


def _refuse_unit_errors(repository: Repository) -> None:
    """Refuse the errors that fail `check --all`, but that only Terragrunt's files show."""
    if errors := [problem for problem in repository.unit_diagnostics() if problem["severity"] == "error"]:
        places = [f"{where['file']}:{where['line']}" for error in errors if (where := error.get("range"))]
        summary = f"nothing was saved, because the units have {count_of(len(errors), 'error')}"
        detail = f"See {name_list(list(dict.fromkeys(places)))}. To save it anyway, add --force."
        raise CommandError("would_break", summary, detail)


def _notes(outcome: SyncedOutcome, behind: str | None) -> Iterator[DiagnosticView]:
    if behind:
        yield make_diagnostic("warning", "older_commit", behind, "So this preview may undo newer changes.")
    if broken := outcome.get("broken_elsewhere"):
        summary = f"this brings errors to {count_of(broken, 'module')} outside the token's grants"
        yield make_diagnostic("warning", "broken_elsewhere", summary)
    for beaten in outcome["overridden"]:
        summary = f"{beaten['variable']} in {beaten['file']} has no effect in {beaten['environment']}"
        detail = f"A value that was written by hand to {beaten['by']} beats it. Remove one of the two."
        yield make_diagnostic("warning", "overridden", summary, detail)
    if secrets := outcome["secrets_not_compared"]:
        summary = f"{count_of(len(secrets), 'secret')} in the files may differ from the stored ones"
        yield make_diagnostic(
            "info", "secret_not_compared", summary, f"This token may not compare {name_list(secrets)}."
        )
    if secrets := outcome["secrets_kept"]:
        summary = f"keeping {count_of(len(secrets), 'secret')} that no file gave"
        yield make_diagnostic(
            "info", "secret_kept", summary, f"{name_list(secrets)}. To remove one, use `varstack unset`."
        )
    if pairs := outcome["pairs_kept"]:
        summary = f"keeping what an earlier sync stored for {name_list(pairs)}"
        detail = "To remove a unit's values, take its line out of varstack.toml."
        yield make_diagnostic("info", "pair_kept", summary, detail)
    if environments := outcome["environments_kept"]:
        summary = f"keeping {name_list(environments)}, which the repository no longer has"
        detail = "It no longer serves the repository's modules. To remove it, use `varstack env delete`."
        yield make_diagnostic("warning", "environment_kept", summary, detail)
    if settings := outcome["settings_kept"]:
        yield make_diagnostic(
            "info", "setting_kept", "keeping what others have set", "\n".join(settings[:10])
        )
