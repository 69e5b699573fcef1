"""What to send so that the service holds some contents, given what it holds now."""

from dataclasses import dataclass, field

from varstack.cli.client.lookups import all_of
from varstack.cli.client.service import Client, route
from varstack.cli.output.progress import progress
from varstack.cli.output.values import ENVIRONMENT_DEFAULTS, SET_DEFAULTS, settings_of
from varstack.cli.transfer.contents import Contents, is_left_out, owner_of
from varstack.model.exact_json import Document

_ENTRY_DEFAULTS = {"description": "", "merge": False, "expires_at": None, "promote": True}


@dataclass(frozen=True)
class Plan:
    """`changes` is for `POST /changes`. The lists name secrets, as `variable in environment/set`.

    `kept` are stored ones that the files would have removed or replaced. `lacking` are in neither.
    """

    changes: Contents = field(default_factory=Contents)
    kept: list[str] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)

    def body(self) -> Document:
        return {"environments": self.changes.environments, "sets": self.changes.sets}


def fetch_stored(client: Client, wanted: Contents) -> Contents:
    """What the service has of the environments that `wanted` touches, redacted."""
    names = {*wanted.environments, *map(owner_of, wanted.sets)}
    stored = Contents(
        {found["name"]: found for found in all_of(client, route("environments")) if found["name"] in names}
    )
    with progress("Reading environments", len(stored.environments)) as work:
        for name in stored.environments:
            sets = all_of(client, route("environments", name, "sets"))
            stored.sets.update({f"{name}/{found['name']}": found for found in sets})
            work.done += 1
    return stored


def plan_merge(wanted: Contents, stored: Contents, prune: bool = False) -> Plan:
    """Entries are added to the sets. An environment is made if need be.

    With `prune`, a set's other entries go, unless they are secrets.
    """
    plan = Plan()
    for place, found in wanted.sets.items():
        if owner_of(place) not in stored.environments:
            plan.changes.environments[owner_of(place)] = {}
        before, entries = stored.sets.get(place), dict(found["variables"])
        for name, entry in before["variables"].items() if before and prune else ():
            if name not in entries and entry["sensitive"]:
                plan.kept.append(f"{name} in {place}")
            else:
                entries.setdefault(name, None)
        plan.changes.sets[place] = found | {"variables": entries} | _guard(before)
    return plan


def plan_restore(wanted: Contents, stored: Contents) -> Plan:
    """Each environment and set becomes what `wanted` has. Only another secret ever replaces a stored one."""
    plan = Plan()
    for name, settings in wanted.environments.items():
        before = stored.environments.get(name)
        if before is None or settings_of(before, after := ENVIRONMENT_DEFAULTS | settings) != after:
            plan.changes.environments[name] = settings
    for place, found in wanted.sets.items():
        before = stored.sets.get(place)
        entries = _restored_entries(plan, place, found["variables"], before["variables"] if before else {})
        plan.changes.sets[place] = {**SET_DEFAULTS, **found, "variables": entries, **_guard(before)}
    return plan


def _restored_entries(plan: Plan, place: str, wanted: Document, stored: Document) -> Document:
    """A patch, which names what goes: a replacement would also remove what wasn't seen."""
    entries: Document = {}
    for name in stored | wanted:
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
        and "secret_ref" not in entry
        and (is_left_out(entry) or bool(entry.get("sensitive")))
    )


def _guard(before: Document | None) -> Document:
    """So that what was previewed is what is changed."""
    return {"if_match": before["revision"]} if before else {}
