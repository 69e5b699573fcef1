"""`varstack import`: store the values of tfvars files, of an export, or of HCP Terraform."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import click

from varstack.cli.api_types import ChangedOutcome
from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import Client, connect, route
from varstack.cli.confirmation import confirm
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.hcp.api import DEFAULT_URL
from varstack.cli.options import exit_code_option, filter_option, reviewed_write_options, yes_option
from varstack.cli.output.diagnostics import show_diagnostics, warn
from varstack.cli.output.progress import progress
from varstack.cli.output.results import count_of, name_list, print_result, wants_json
from varstack.cli.output.terminal import note, say
from varstack.cli.output.writes import is_proposed, outcome_line, show_warnings
from varstack.cli.transfer.contents import Contents, drop_expired
from varstack.cli.transfer.export_folder import is_export, read_export
from varstack.cli.transfer.patterns import PathPattern
from varstack.cli.transfer.plans import ImportPlan, StoredContents, fetch_stored, plan_merge, plan_restore
from varstack.cli.transfer.preview import preview_lines
from varstack.cli.transfer.targets import TargetOptions
from varstack.model.exact_json import Document

_TIMEOUT_SECONDS = 600


@click.command("import")
@click.argument("top", metavar="[DIR]", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--pattern",
    help="Paths from DIR, or workspaces' names, with {environment}, {module}, {set}, *, ? and **/.",
)
@click.option(
    "--from", "source", type=click.Choice(["hcp"]), help="Import from HCP Terraform, with TFE_TOKEN."
)
@click.option("--organization", metavar="NAME", help="The organisation in HCP.")
@click.option("--url", help=f"The address of Terraform Enterprise. By default {DEFAULT_URL}.")
@filter_option("environment")
@filter_option("module")
@click.option(
    "--set", "set_name", metavar="NAME", help="The set. By default the module's name, or else main."
)
@click.option("--sensitive", is_flag=True, help="Mark every imported name sensitive, for good.")
@click.option("--prune", is_flag=True, help="Remove the sets' entries that the files lack, but no secret.")
@exit_code_option("Exit with 2 if the import changes anything.")
@yes_option
@reviewed_write_options
def import_tree(
    top: Path | None,
    pattern: str | None,
    source: str | None,
    organization: str | None,
    url: str | None,
    environment: str | None,
    module: str | None,
    set_name: str | None,
    sensitive: bool,
    prune: bool,
    exit_code: bool,
    yes: bool,
    **writing: Any,
) -> None:
    """Import tfvars files, an export, or an organisation of HCP Terraform, in one revision.

    It shows a preview first. With --pattern, the files' values are merged into sets, and with {module} each
    set is limited to that module. With no pattern, DIR is one file, or a folder that `varstack export` wrote.
    -e, -m and --set stand in for a placeholder that the pattern lacks, and else choose among the files.
    The comments above and beside an assignment become its description, unless it is a secret.

    \b
    Examples:
      varstack import ./envs --pattern '{environment}/{module}.tfvars'
      varstack import prod.tfvars -e prod
      varstack import ./exported --yes
      varstack import --from hcp --organization acme --pattern '{module}-{environment}'
    """
    if source and (top or set_name or sensitive or prune or not organization):
        raise click.UsageError(
            "--from hcp needs --organization, and takes no DIR, --set, --sensitive or --prune."
        )
    if not source and (organization or url or not top):
        raise click.UsageError("Give a DIR, or --from hcp with --organization.")
    client, chosen = connect(_TIMEOUT_SECONDS), TargetOptions(environment, module, set_name)
    if top:
        wanted, stored, plan = _plan_files(client, top, pattern, chosen, sensitive, prune)
    else:
        wanted, stored, plan = _plan_hcp(client, url or DEFAULT_URL, organization or "", pattern, chosen)
    if not writing["emergency"]:
        writing["message"] = (
            writing["message"] or f"Import {top.resolve().name if top else f'{organization} from HCP'}"
        )
    outcome = _try_out(client, plan, writing)
    for line in preview_lines(outcome, wanted, stored) if outcome["changed"] else ():
        (note if wants_json() else say)(*line)
    show_warnings(outcome)
    _warn_of_secrets(plan)
    if outcome["changed"] and not writing["dry_run"]:
        if not yes:
            confirm("Import this?")
        outcome = _save(client, plan, outcome["revision"], writing)
    secrets = {"secrets_kept": plan.kept, "secrets_lacking": plan.lacking, "secrets_not_set": plan.unset}
    print_result({**outcome, "dry_run": writing["dry_run"], **secrets}, [outcome_line(outcome)])
    if exit_code and (outcome["changed"] or is_proposed(outcome)):
        raise click.exceptions.Exit(2)


def _plan_files(
    client: Client, top: Path, pattern: str | None, chosen: TargetOptions, sensitive: bool, prune: bool
) -> tuple[Contents, StoredContents, ImportPlan]:
    restoring = not pattern and top.is_dir()
    if restoring:
        wanted = _read_export(top, chosen)
    else:
        wanted = _read_files(top, pattern, chosen)
        _warn_of_unknown_modules(client, wanted)
    if not (wanted.sets or wanted.environments):
        raise CommandError("no_files", f"{top} has nothing to import", "Check -e, -m and --set.")
    for variable_set in wanted.sets.values() if sensitive else ():
        variable_set["variables"] = {
            name: entry | {"sensitive": True} for name, entry in variable_set["variables"].items()
        }
    stored = fetch_stored(client, wanted)
    return wanted, stored, plan_restore(wanted, stored) if restoring else plan_merge(wanted, stored, prune)


def _plan_hcp(
    client: Client, url: str, organization: str, pattern: str | None, chosen: TargetOptions
) -> tuple[Contents, StoredContents, ImportPlan]:
    # Imported here, so that `varstack --help` and completion don't load the engine.
    from varstack.cli.hcp.importing import plan_import, read_organization

    wanted, notes = read_organization(client, url, organization, pattern, chosen)
    show_diagnostics(notes)
    if not wanted.environments:
        summary = f"no workspace of {organization} is imported"
        raise CommandError(
            "no_workspaces", summary, "Check --pattern, -e and -m, and what the token may read."
        )
    stored = fetch_stored(client, wanted)
    plan = plan_import(wanted, stored)
    return (
        Contents(
            wanted.environments | plan.changes.environments,
            {place: wanted.sets[place] for place in plan.changes.sets},
        ),
        stored,
        plan,
    )


def _read_export(top: Path, chosen: TargetOptions) -> Contents:
    environment, module, set_name = chosen
    if not is_export(top):
        detail = "Say where its files go, as with --pattern '{environment}/{module}.tfvars'."
        raise CommandError("missing_pattern", f"{top} was not written by `varstack export`", detail)
    contents = read_export(top, environment)
    if gone := drop_expired(contents):
        note(f"Left out, since their time has passed: {name_list(gone)}.")

    def is_chosen(place: str, variable_set: Document) -> bool:
        globs = variable_set.get("modules")
        applies = not (module and globs and isinstance(globs, list)) or any(
            fnmatchcase(module, str(glob)) for glob in globs
        )
        return applies and set_name in (None, place.partition("/")[2])

    return Contents(
        contents.environments,
        {
            place: variable_set
            for place, variable_set in contents.sets.items()
            if is_chosen(place, variable_set)
        },
    )


def _read_files(top: Path, text: str | None, chosen: TargetOptions) -> Contents:
    # Imported here, so that `varstack --help` and completion don't load the engine.
    from varstack.cli.transfer.tfvars_tree import read_tree

    if text and not top.is_dir():
        raise click.UsageError("--pattern is for a folder. Give one file with -e alone.")
    pattern = PathPattern(text) if text else None
    if not (chosen.environment or (pattern and "environment" in pattern.placeholders)):
        raise click.UsageError("Give the environment with -e, or put {environment} in the pattern.")
    return read_tree(top, pattern, chosen)


def _warn_of_unknown_modules(client: Client, wanted: Contents) -> None:
    named = {module for variable_set in wanted.sets.values() for module in variable_set.get("modules", ())}
    if named and (
        unknown := sorted(named - {module["name"] for module in list_all(client, route("modules"))})
    ):
        detail = "Until a module is uploaded, nothing checks its values or marks its secrets as sensitive."
        warn("unknown_module", f"no module is named {name_list(unknown)}", detail)


def _warn_of_secrets(plan: ImportPlan) -> None:
    if plan.kept:
        detail = f"{name_list(plan.kept)}. To remove one, use `varstack unset`."
        warn(
            "secret_kept",
            f"keeping {count_of(len(plan.kept), 'stored secret')} that the files don't have",
            detail,
        )
    if plan.unset:
        summary = (
            f"HCP never gives back a sensitive value, so {count_of(len(plan.unset), 'secret')} must be set"
        )
        advice = "Until then its fetches fail. Set each with `varstack set -e ENVIRONMENT --set SET NAME`."
        warn("secret_not_set", summary, "\n".join([*plan.unset, advice]))
    if plan.lacking:
        detail = f"{name_list(plan.lacking)}. Store each with `varstack set NAME --sensitive`."
        warn(
            "secret_lacking",
            f"the export left out {count_of(len(plan.lacking), 'secret')} that the service lacks too",
            detail,
        )


def _try_out(client: Client, plan: ImportPlan, writing: Document) -> ChangedOutcome:
    try:
        with progress("Checking the import"):
            return client.write("POST", route("changes"), plan.body(), **{**writing, "dry_run": True})
    except ProblemError as refusal:
        if refusal.code == "unknown_module" and (missing := list(_missing_versions(client, plan))):
            summary = f"the environments use modules that the service lacks: {', '.join(missing)}"
            raise CommandError(
                refusal.code, summary, "Upload each with `varstack module push` first."
            ) from None
        if refusal.code == "too_large":
            detail = f"{refusal.problem['detail']} Raise it, or import one environment at a time with -e."
            raise CommandError(refusal.code, "the import is too large for one request", detail) from None
        raise


def _missing_versions(client: Client, plan: ImportPlan) -> Iterator[str]:
    """Every pinned version that the service lacks. Its refusal names only the first."""
    pins = {
        pin for settings in plan.changes.environments.values() for pin in settings.get("uses", {}).items()
    }
    for module, version in sorted(pins):
        try:
            client.get(route("modules", module, "versions", version))
        except ProblemError:
            yield f"{module} {version}"


def _save(client: Client, plan: ImportPlan, previewed: int, writing: Document) -> ChangedOutcome:
    # A set is guarded by its own revision. An environment can be only by that of the whole store.
    headers = {"If-Match": f'"{previewed}"'} if plan.changes.environments else None
    try:
        with progress("Importing"):
            return client.write("POST", route("changes"), plan.body(), headers, **writing)
    except ProblemError as refusal:
        if refusal.code == "etag_mismatch":
            summary = "nothing was imported, because something changed since the preview"
            raise CommandError(refusal.code, summary, "Run it again.") from None
        raise
