"""The environments and sets that an import or an export moves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from varstack.cli.times import read_time
from varstack.model.exact_json import Document


@dataclass(frozen=True)
class Contents:
    """Environments by name and sets by `environment/set`, as the API's request bodies."""

    environments: dict[str, Document] = field(default_factory=dict)
    sets: dict[str, Document] = field(default_factory=dict, repr=False)

    def count_values(self) -> int:
        return sum(len(variable_set["variables"]) for variable_set in self.sets.values())


def drop_expired(contents: Contents) -> list[str]:
    """Remove the environments and entries whose time has passed since they were exported, and name them."""
    gone = [name for name, settings in contents.environments.items() if _has_expired(settings)]
    for name in gone:
        del contents.environments[name]
    for place, variable_set in list(contents.sets.items()):
        if owner_of(place) in gone:
            del contents.sets[place]
            continue
        for name in [name for name, entry in variable_set["variables"].items() if _has_expired(entry)]:
            del variable_set["variables"][name]
            gone.append(f"{name} in {place}")
    return gone


def _has_expired(holder: Document) -> bool:
    try:
        return read_time(holder["expires_at"]) <= datetime.now(UTC)
    except (KeyError, TypeError, ValueError):
        # It has no time, or one for the service to judge.
        return False


def owner_of(place: str) -> str:
    return place.partition("/")[0]


def is_left_out(entry: Mapping[str, object]) -> bool:
    """Whether the entry stands for a secret whose value isn't in it."""
    return not entry.keys() & {
        "value",
        "hcl",
        "raw",
        "expr",
        "secret_ref",
        "copy_of",
        "placeholder",
    } and bool(entry.get("redacted"))
