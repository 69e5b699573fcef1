"""What differs between two versions of a set."""

from dataclasses import dataclass, fields

from varstack.console.formatting import differences
from varstack.model.sets.variable_set import SetSettings
from varstack.operations.views.audit import EntryChangeView
from varstack.operations.views.paths import changed_paths
from varstack.operations.views.sets import SetView


@dataclass(frozen=True, slots=True)
class SetDifference:
    settings: list[tuple[str, object, object]]
    entries: list[EntryChangeView]

    def __bool__(self) -> bool:
        return bool(self.settings or self.entries)


def set_difference(before: SetView | None, after: SetView) -> SetDifference:
    """What differs. An entry that was written again does, even with an equal value: it may be a secret."""
    old, new = before.variables if before else {}, after.variables
    sides = (
        EntryChangeView(
            name, old.get(name), new.get(name), paths=changed_paths(name, old.get(name), new.get(name))
        )
        for name in sorted({*old, *new})
    )
    return SetDifference(
        differences(before and _settings(before), _settings(after)),
        [side for side in sides if side.before != side.after],
    )


def _settings(variable_set: SetView) -> dict[str, object]:
    return {setting.name: getattr(variable_set, setting.name) for setting in fields(SetSettings)}
