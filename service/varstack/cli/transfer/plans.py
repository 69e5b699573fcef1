"""Working out the changes that an import sends, from the files and from what the service holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from varstack.cli.api_types import EntryView, EnvironmentView, SetView
from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import Client, route
from varstack.cli.output.progress import progress
from varstack.cli.output.values import ENVIRONMENT_DEFAULTS, SET_DEFAULTS, settings_of
from varstack.cli.transfer.contents import Contents, is_left_out, owner_of
from varstack.model.exact_json import Document

_ENTRY_DEFAULTS = {"description": "", "merge": False, "expires_at": None, "promote": True}


@dataclass(frozen=True)
class ImportPlan:
    """The changes that an import makes.

    `changes` is for `POST /changes`. The lists name secrets, as `variable in environment/set`.

    `kept` are stored ones that the files would have removed or replaced. `lacking` are in neither, and
    `unset` get a placeholder.
    """

    changes: Contents = field(default_factory=Contents)
    kept: list[str] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)
    unset: list[str] = field(default_factory=list)

    def body(self) -> Document:
        return {"environments": self.changes.environments, "sets": self.changes.sets}


class StoredContents(NamedTuple):
    """What the service has: environments by name, and sets by `environment/set`."""

    environments: dict[str, EnvironmentView]
    sets: dict[str, SetView]


def fetch_stored(client: Client, wanted: Contents) -> StoredContents:
    """What the service has of the environments that `wanted` touches, redacted."""
    names = {*wanted.environments, *map(owner_of, wanted.sets)}
    stored = StoredContents(
        {
            environment["name"]: environment
            for environment in list_all(client, route("environments"))
            if environment["name"] in names
        },
        {},
    )
    with progress("Reading environments", len(stored.environments)) as work:
        for name in stored.environments:
            sets = list_all(client, route("environments", name, "sets"))
            stored.sets.update({f"{name}/{variable_set['name']}": variable_set for variable_set in sets})
            work.done += 1
    return stored


def plan_merge(wanted: Contents, stored: StoredContents, prune: bool = False) -> ImportPlan:
    """Plan to add the entries to the sets, and to create any environment that is missing.

    With `prune`, a set's other entries go, unless they are secrets.
    """
    plan = ImportPlan()
    for place, variable_set in wanted.sets.items():
        if owner_of(place) not in stored.environments:
            plan.changes.environments[owner_of(place)] = {}
        before, entries = stored.sets.get(place), dict(variable_set["variables"])
        for name, entry in before["variables"].items() if before and prune else ():
            if name not in entries and entry["sensitive"] and "placeholder" not in entry:
                plan.kept.append(f"{name} in {place}")
            else:
                entries.setdefault(name, None)
        plan.changes.sets[place] = variable_set | {"variables": entries} | _guard(before)
    return plan


def plan_restore(wanted: Contents, stored: StoredContents) -> ImportPlan:
    """Plan to make each environment and set what `wanted` has.

    Only another secret ever replaces a stored one.
    """
    plan = ImportPlan()
    for name, settings in wanted.environments.items():
        current = stored.environments.get(name)
        if current is None or settings_of(current, after := ENVIRONMENT_DEFAULTS | settings) != after:
            plan.changes.environments[name] = settings
    for place, variable_set in wanted.sets.items():
        before = stored.sets.get(place)
        entries = _restored_entries(
            plan, place, variable_set["variables"], before["variables"] if before else {}
        )
        plan.changes.sets[place] = {**SET_DEFAULTS, **variable_set, "variables": entries, **_guard(before)}
    return plan


def _restored_entries(
    plan: ImportPlan, place: str, wanted: Document, stored: Mapping[str, EntryView]
) -> Document:
    """The entries as a patch that names each removal.

    A replacement would also remove entries that weren't seen.
    """
    entries: Document = {}
    for name in {**stored, **wanted}:
        entry = wanted.get(name)
        if name in stored and is_left_out(stored[name]) and not _is_secret(entry):
            plan.kept.append(f"{name} in {place}")
        elif entry is not None and is_left_out(entry) and name not in stored:
            plan.lacking.append(f"{name} in {place}")
        else:
            entries[name] = _ENTRY_DEFAULTS | entry if entry is not None and name in stored else entry
    return entries


def _is_secret(entry: Document | None) -> bool:
    return (
        entry is not None
        and not entry.keys() & {"secret_ref", "placeholder"}
        and (is_left_out(entry) or bool(entry.get("sensitive")))
    )


def _guard(before: SetView | None) -> Document:
    """The precondition that makes sure that the set which was previewed is the one that is changed."""
    return {"if_match": before["revision"]} if before else {}
