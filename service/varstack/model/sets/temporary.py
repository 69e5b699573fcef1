"""The temporary layer: the sets that hold overrides, each of which ends by itself.

`temporary` is for all modules and `temporary.MODULE` for one, and both have the highest rank. `SET.temporary`
stands directly above the set that a write named. A number is added where a name is taken: `temporary-2`.
"""

import re
from collections.abc import Iterator
from operator import attrgetter

from varstack.model.names import MAX_NAME_LENGTH
from varstack.model.sets.variable_set import HIGHEST_RANK, SetSettings, VariableSet

TEMPORARY_SET = "temporary"
# With one digit, a set that is numbered later also sorts later, and so wins.
MOST_NUMBERED = 9
SCOPE_FIELDS = ("tier", "rank", "modules", "inheritable")
scope_of = attrgetter(*SCOPE_FIELDS)
_NAME = re.compile(r"(temporary(\..+)?|.+\.temporary)(-\d)*")


def has_temporary_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def is_temporary(variable_set: VariableSet) -> bool:
    """Whether the set is of the temporary layer. One that only has such a name is an ordinary set."""
    settings, entries = variable_set.settings, variable_set.entries.values()
    if settings.managed_by or not has_temporary_name(variable_set.name):
        return False
    return settings.rank == HIGHEST_RANK or (bool(entries) and all(entry.expires_at for entry in entries))


def holds_lasting(variable_set: VariableSet, variable: str) -> bool:
    return variable in variable_set.entries and variable_set.entries[variable].expires_at is None


def numbered_names(first: str) -> Iterator[str]:
    """The names to try for a temporary set, lowest first."""
    names = (first, *(f"{first}-{number}" for number in range(2, MOST_NUMBERED + 1)))
    return (name for name in names if len(name) <= MAX_NAME_LENGTH)


def can_take(stored: VariableSet | None, scope: SetSettings, variable: str) -> bool:
    """Whether an override with this scope may go in that set, or in a new one if there is none."""
    if stored is None:
        return True
    is_free = is_temporary(stored) or not (stored.entries or stored.settings.managed_by)
    return is_free and scope_of(stored.settings) == scope_of(scope) and not holds_lasting(stored, variable)
