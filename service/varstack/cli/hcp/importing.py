"""From an organisation in HCP to the changes that `varstack import --from hcp` sends."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from varstack.cli.api_types import DiagnosticView
from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import RETRIES, TIMEOUT_SECONDS, Client, route
from varstack.cli.client.transport import Transport
from varstack.cli.failures import CommandError
from varstack.cli.hcp.api import HcpClient, Variable, Workspace
from varstack.cli.hcp.layout import (
    Choice,
    Layout,
    Owner,
    Pair,
    applies,
    is_shared_environment,
    lay_out,
    own_places,
    terraform_name,
)
from varstack.cli.local_engine import local_limits
from varstack.cli.output.diagnostics import make_diagnostic
from varstack.cli.output.progress import progress
from varstack.cli.output.results import count_of, name_list
from varstack.cli.transfer.contents import Contents, owner_of
from varstack.cli.transfer.patterns import PathPattern
from varstack.cli.transfer.plans import ImportPlan, StoredContents, plan_merge
from varstack.cli.transfer.targets import TargetOptions
from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.resolution.content import check_content
from varstack.engine.resolution.inputs import HclContent
from varstack.model.exact_json import Document
from varstack.model.names import is_variable_name


class HcpImport(NamedTuple):
    """What an organisation gives: the sets, and notes on what is not imported as it is."""

    contents: Contents
    notes: list[DiagnosticView]


def read_organization(
    client: Client, url: str, organization: str, pattern: str | None, chosen: TargetOptions
) -> HcpImport:
    """Read all of it before anything is written. Raises CommandError."""
    if not (token := os.environ.get("TFE_TOKEN", "").strip()):
        detail = "Set it to a user's or a team's token that may read the organisation's variables."
        raise CommandError("missing_setting", "TFE_TOKEN is not set", detail)
    hcp = HcpClient(url, token, organization, Transport(TIMEOUT_SECONDS, RETRIES))
    workspaces = hcp.workspaces()
    pairs = _pairs(client, workspaces, pattern or "{environment}", chosen)
    variable_sets = [
        one for one in hcp.variable_sets() if any(applies(one, workspace) for workspace in pairs)
    ]
    owners: list[Owner] = [*pairs, *variable_sets]
    variables = {}
    with progress("Reading variables", len(owners)) as work:
        for owner in owners:
            variables[owner] = hcp.variables_of(owner)
            work.done += 1
    layout = lay_out(pairs, variable_sets, variables)
    wanted = [pair for pair in pairs.values() if _is_chosen(pair, chosen)]
    contents = _contents(layout, wanted)
    _refuse_invalid({choice for place in contents.sets for choice in layout.sets[place].choices.values()})
    unmatched = [workspace.name for workspace in workspaces if workspace not in pairs]
    return HcpImport(contents, list(_notes(layout, variables, unmatched)))


def plan_import(wanted: Contents, stored: StoredContents) -> ImportPlan:
    """The sets become what HCP has, but a secret that was set since an earlier import stays."""
    sets, unset = {}, []
    for place, variable_set in wanted.sets.items():
        before = stored.sets[place]["variables"] if place in stored.sets else {}
        entries = dict(variable_set["variables"])
        for name in [name for name, entry in entries.items() if "placeholder" in entry]:
            old = before.get(name)
            if old and old["sensitive"]:
                entries[name] = {"redacted": True}
            if not (old and old["sensitive"]) or old.get("placeholder"):
                unset.append(f"{name} in {place}")
        if entries or before:
            sets[place] = variable_set | {"variables": entries}
    plan = plan_merge(Contents({}, sets), stored, prune=True)
    plan.unset.extend(unset)
    for name, settings in wanted.environments.items():
        current = stored.environments.get(name)
        others = [
            parent for parent in (current["inherits"] if current else ()) if not is_shared_environment(parent)
        ]
        # What was inherited already stays the weaker, so that HCP's values win.
        inherits = [*others, *settings["inherits"]]
        if current is None:
            plan.changes.environments[name] = settings
        elif current["inherits"] != inherits:
            plan.changes.environments[name] = {"inherits": inherits}
    return plan


def _pairs(
    client: Client, workspaces: Sequence[Workspace], text: str, chosen: TargetOptions
) -> dict[Workspace, Pair]:
    pattern = PathPattern(text)
    if "set" in pattern.placeholders or not ("environment" in pattern.placeholders or chosen.environment):
        detail = "Write it like '{module}-{environment}', or give the environment with -e."
        raise CommandError(
            "invalid_pattern", "a workspace's pattern takes {environment} and {module}", detail
        )
    by_known = PathPattern(
        text, {"environment": [item["name"] for item in list_all(client, route("environments"))]}
    )
    pairs: dict[Pair, Workspace] = {}
    for workspace in workspaces:
        if not pattern.fits(workspace.name):
            continue
        try:
            names = by_known.match(workspace.name) or pattern.match(workspace.name) or {}
        except CommandError as failure:
            detail = f"{failure.detail} Or create the environments first, so that their names decide."
            raise CommandError(failure.code, f"the workspace {failure.message}", detail) from None
        pair = Pair(
            names.get("environment") or chosen.environment or "", names.get("module") or chosen.module
        )
        if other := pairs.get(pair):
            place = " in ".join(filter(None, [pair.module, pair.environment]))
            summary = f"the workspaces {other.name} and {workspace.name} would both be {place}"
            raise CommandError("ambiguous_path", summary, "Give a --pattern that tells them apart.")
        pairs[pair] = workspace
    return {workspace: pair for pair, workspace in pairs.items()}


def _is_chosen(pair: Pair, chosen: TargetOptions) -> bool:
    return chosen.environment in (None, pair.environment) and chosen.module in (None, pair.module)


def _contents(layout: Layout, pairs: Sequence[Pair]) -> Contents:
    inherits = {pair.environment: layout.inherits[pair.environment] for pair in pairs}
    shared = {name: layout.shared[name] for parents in inherits.values() for name in parents}
    contents = Contents(
        {
            name: {"inherits": [], "description": f"HCP's variable set {one.name}"}
            for name, one in shared.items()
        }
        | {name: {"inherits": parents} for name, parents in inherits.items()}
    )
    own = {place for pair in pairs for place in own_places(pair).values()}
    for place, planned in layout.sets.items():
        if place in own or owner_of(place) in shared:
            entries = {name: _entry(choice.variable) for name, choice in planned.choices.items()}
            contents.sets[place] = {"tier": planned.tier, "modules": planned.modules, "variables": entries}
    return contents


def _entry(variable: Variable) -> Document:
    if variable.sensitive:
        return {"placeholder": True, "description": variable.description}
    form = "raw" if variable.category != "terraform" else "hcl" if variable.hcl else "value"
    return {form: variable.value, "description": variable.description}


def _refuse_invalid(choices: set[Choice]) -> None:
    """Refuse in HCP's terms, and all at once, what the service would refuse in its own."""
    errors, limits = [], local_limits()
    for owner, variable in sorted(choices, key=lambda choice: (choice.owner.name, choice.variable.key)):
        place = f'"{variable.key}" of {_describe(owner)}'
        if not is_variable_name(terraform_name(variable) or ""):
            errors.append(make_diagnostic("error", "invalid_name", f"{place} is not a variable's name"))
        elif "hcl" in _entry(variable):
            try:
                check_content(HclContent(variable.value), Budget(limits))
            except DiagnosticError as failure:
                cause = failure.diagnostics[0]
                errors.append(
                    make_diagnostic("error", cause.code, f"{place} is not valid HCL: {cause.summary}")
                )
    if errors:
        summary = f"nothing was imported, because of {count_of(len(errors), 'problem')} in HCP's variables"
        raise CommandError("invalid_entry", summary, "Mend them there, and run this again.", errors)


def _describe(owner: Owner) -> str:
    return f"the {'workspace' if isinstance(owner, Workspace) else 'variable set'} {owner.name}"


def _notes(
    layout: Layout, variables: Mapping[Owner, Sequence[Variable]], unmatched: Sequence[str]
) -> Iterator[DiagnosticView]:
    if unmatched:
        summary = f"the pattern leaves out {count_of(len(unmatched), 'workspace')}"
        yield make_diagnostic("warning", "not_imported", summary, name_list(unmatched, len(unmatched)))
    others = {owner: [one.key for one in own if not terraform_name(one)] for owner, own in variables.items()}
    if lines := [f"{_describe(owner)}: {', '.join(keys)}" for owner, keys in others.items() if keys]:
        summary = "these environment variables set no Terraform variable, so give them to your pipeline"
        yield make_diagnostic("warning", "not_imported", summary, "\n".join(lines))
    if layout.copied:
        names = name_list([variable_set.name for variable_set in layout.copied], len(layout.copied))
        summary = "these variable sets can't be shared here, so their values are copied to each workspace"
        yield make_diagnostic("info", "set_copied", summary, names)
