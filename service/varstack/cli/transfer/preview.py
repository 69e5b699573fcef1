"""What an import would change. It shows names, not values: nothing may have marked a secret as one yet."""

from collections.abc import Iterator

from varstack.cli.api_types import ChangedOutcome, SetView
from varstack.cli.output.results import Line, count_of, name_list, table
from varstack.cli.output.terminal import Styled
from varstack.cli.output.values import ENVIRONMENT_DEFAULTS, SET_DEFAULTS, settings_rows
from varstack.cli.output.writes import environment_changes, impact_lines
from varstack.cli.transfer.contents import Contents
from varstack.cli.transfer.plans import StoredContents

_MOST_NEW_SETS = 30
_MOST_NAMES = 5


def preview_lines(trial: ChangedOutcome, wanted: Contents, stored: StoredContents) -> Iterator[Line]:
    """The preview's lines, from `trial`, the answer to the dry run."""
    if new := [name for name in trial["environments"] if name not in stored.environments]:
        yield [f"New environments: {name_list(new)}"]
    for name in trial["environments"]:
        if name in stored.environments:
            yield from environment_changes(
                name,
                stored.environments[name],
                {**stored.environments[name], **ENVIRONMENT_DEFAULTS, **wanted.environments[name]},
            )
    sets = {place: after for place, after in trial["sets"].items() if after}
    created = [place for place in sets if place not in stored.sets]
    rows = [created_row(place, sets[place]) for place in created[:_MOST_NEW_SETS]]
    rows += (
        changed_row(place, stored.sets[place], after) for place, after in sets.items() if place in stored.sets
    )
    yield from table(rows)
    if len(created) > _MOST_NEW_SETS:
        yield [f"... and {count_of(len(created) - _MOST_NEW_SETS, 'more new set')}"]
    yield from impact_lines(trial)
    yield [
        f"Of {count_of(len(wanted.sets), 'set')} with {count_of(wanted.count_values(), 'value')}: ",
        f"{len(created):,} new, {len(sets) - len(created):,} changed, ",
        f"{len(wanted.sets) - len(sets):,} unchanged.",
    ]


def created_row(place: str, after: SetView) -> Line:
    limited = f", for {name_list(after['modules'], _MOST_NAMES)}" if after["modules"] else ""
    return [Styled("+", "good"), place, count_of(len(after["variables"]), "value") + limited]


def changed_row(place: str, before: SetView, after: SetView) -> Line:
    old, new = before["variables"], after["variables"]
    names = {
        "removes": [name for name in old if name not in new],
        "changes": [name for name in old if name in new and old[name] != new[name]],
        "adds": [name for name in new if name not in old],
    }
    parts = [f"{verb} {name_list(listed, _MOST_NAMES)}" for verb, listed in names.items() if listed]
    parts += (f"{setting} {change}" for _, setting, change in settings_rows(before, after, SET_DEFAULTS))
    if before.get("managed_by") != after.get("managed_by"):
        parts.append("is taken over")
    return [Styled("~", "changed"), place, "; ".join(parts)]
