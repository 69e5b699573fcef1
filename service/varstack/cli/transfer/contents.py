"""Environments and sets, apart from where they are kept."""

from dataclasses import dataclass, field

from varstack.cli.documents import Document


@dataclass(frozen=True)
class Contents:
    """In the API's forms: `environments` by name, and `sets` by `environment/set`."""

    environments: dict[str, Document] = field(default_factory=dict)
    sets: dict[str, Document] = field(default_factory=dict, repr=False)

    def count_values(self) -> int:
        return sum(len(found["variables"]) for found in self.sets.values())


def owner_of(place: str) -> str:
    return place.partition("/")[0]


def is_left_out(entry: Document) -> bool:
    """Whether the entry stands for a secret whose value isn't in it."""
    return not entry.keys() & {"value", "hcl", "raw", "secret_ref", "copy_of"} and bool(entry.get("redacted"))
