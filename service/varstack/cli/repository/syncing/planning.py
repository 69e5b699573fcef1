"""What to send so that the service is what a repository says, given what it holds now."""

from collections.abc import Collection
from dataclasses import dataclass, field

from varstack.cli.client.service import Client, route
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.output.results import counted, some_of
from varstack.cli.output.values import SET_DEFAULTS
from varstack.cli.repository.repository import Repository
from varstack.cli.transfer.contents import Contents, owner_of
from varstack.cli.transfer.plans import fetch_stored
from varstack.model.changes.environment_write import RESET_BY_PUT
from varstack.model.exact_json import Document
from varstack.model.names import LATEST


@dataclass(frozen=True)
class SyncPlan:
    """`last` is the service's record of the last sync, and `stored` what it held at `revision` or later.

    `kept` is for the next record. The lists name what the files don't have, and stays all the same.
    """

    managed_by: str
    revision: int
    last: Document | None
    stored: Contents
    modules: dict[str, Document] = field(default_factory=dict, repr=False)
    environments: dict[str, Document] = field(default_factory=dict)
    sets: dict[str, Document | None] = field(default_factory=dict, repr=False)
    kept: dict[str, Document] = field(default_factory=dict)
    secrets_kept: list[str] = field(default_factory=list)
    environments_kept: list[str] = field(default_factory=list)
    settings_kept: list[str] = field(default_factory=list)

    def changes(self) -> Document:
        return {"modules": self.modules, "environments": self.environments, "sets": self.sets}


def plan_sync(client: Client, repository: Repository, managed_by: str, adopt: bool, force: bool) -> SyncPlan:
    answer = client.get(route("syncs"), managed_by=managed_by)
    had = (answer["last"] or {}).get("environments", {})
    stored = fetch_stored(client, Contents({name: {} for name in (*repository.environments, *had)}))
    plan = SyncPlan(managed_by, answer["revision"], answer["last"], stored)
    _refuse_others_sets(plan, repository.sets, adopt, force)
    for name, root in repository.modules.items():
        if not _is_uploaded(client, stored, name, root.version):
            plan.modules[name] = root.upload()
    filled = set(map(owner_of, repository.sets))
    for name, settings in repository.environments.items():
        # One that is only named, to be inherited from, may be another team's.
        if settings != {"uses": {}} or name in filled or name in had or name not in stored.environments:
            _plan_environment(plan, name, settings, had.get(name, {}), repository.config.modules)
    for name in sorted(had.keys() & stored.environments.keys() - repository.environments.keys()):
        _plan_environment(plan, name, {"uses": {}}, {"uses": had[name].get("uses", ())}, ())
        plan.environments_kept.append(name)
    for place in sorted({*repository.sets, *stored.sets}):
        _plan_set(plan, place, repository.sets.get(place))
    return plan


def _is_uploaded(client: Client, stored: Contents, module: str, version: str) -> bool:
    if any(found["uses"].get(module) == version for found in stored.environments.values()):
        return True
    try:
        return bool(client.get(route("modules", module, "versions", version)))
    except ProblemError as refusal:
        if refusal.code == "module_not_found":
            return False
        raise


def _refuse_others_sets(plan: SyncPlan, wanted: Collection[str], adopt: bool, force: bool) -> None:
    keepers = {place: found.get("managed_by") for place, found in plan.stored.sets.items() if place in wanted}
    others = {place: keeper for place, keeper in keepers.items() if keeper not in (None, plan.managed_by)}
    if others and not (adopt and force):
        summary = f"{some_of(sorted(others))} is kept in {some_of(sorted(set(others.values())))}"
        detail = "Give these files another `set`. If the repository has moved, add --adopt and --force."
        raise CommandError("managed_elsewhere", summary, detail)
    if not adopt and (unmarked := sorted(place for place, keeper in keepers.items() if keeper is None)):
        summary = f"the files would take over {counted(len(unmarked), 'set')} that no repository keeps"
        detail = f"{some_of(unmarked)}. Add --adopt, which removes the plain entries that the files lack."
        raise CommandError("not_adopted", summary, detail)


def _plan_environment(
    plan: SyncPlan, name: str, wanted: Document, had: Document, own: Collection[str]
) -> None:
    """What the file has never set stays as it is, so an environment can be shared with others."""
    before = plan.stored.environments.get(name, {})
    dropped = {*had.get("settings", ())} - wanted.keys()
    pins = before.get("uses", {})
    others = {module: pins[module] for module in pins.keys() - {*had.get("uses", ()), *own, *wanted["uses"]}}
    body = {key: before[key] for key in RESET_BY_PUT if key in before and key not in dropped}
    body |= dict.fromkeys(dropped.difference(RESET_BY_PUT)) | wanted
    body["uses"] = others | {
        module: version or pins.get(module, LATEST) for module, version in wanted["uses"].items()
    }
    if "supplied" in body:
        theirs = {module: globs for module, globs in before.get("supplied", {}).items() if module in others}
        body["supplied"] = theirs | (body["supplied"] or {})
    plan.environments[name] = body | {"if_match": before.get("revision", 0)}
    plan.kept[name] = {"settings": sorted(wanted.keys() - {"uses"}), "uses": sorted(wanted["uses"])}
    if body.get("inherits") and "inherits" not in wanted and wanted["uses"]:
        plan.settings_kept.append(f"{name} inherits from {some_of(body['inherits'])}")
    if others and wanted["uses"]:
        plan.settings_kept.append(f"{name} also uses {some_of(sorted(others))}")


def _plan_set(plan: SyncPlan, place: str, wanted: Document | None) -> None:
    before = plan.stored.sets.get(place, {})
    if wanted is None and before.get("managed_by") != plan.managed_by:
        return
    entries = wanted["variables"] if wanted else {}
    gone = {name: entry for name, entry in before.get("variables", {}).items() if name not in entries}
    secrets = [name for name, entry in gone.items() if entry["sensitive"]]
    plan.secrets_kept.extend(f"{name} in {place}" for name in secrets)
    settings = SET_DEFAULTS | wanted | {"managed_by": plan.managed_by} if wanted else {}
    variables = dict.fromkeys(name for name in gone if name not in secrets) | entries
    change = settings | {"variables": variables, "if_match": before.get("revision", 0)}
    plan.sets[place] = change if wanted or secrets else None
