"""Which parts of a large value a change touches."""

from contextlib import suppress
from itertools import islice

from msgspec import UNSET, Raw, UnsetType

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import Limits
from varstack.engine.resolution.inputs import HclContent
from varstack.engine.values.json import Json
from varstack.model import exact_json
from varstack.model.sets.paths import MISSING, changed_parts
from varstack.model.sets.plain_data import plain_data
from varstack.operations.views.base import View, encode
from varstack.operations.views.sets import EntryView
from varstack.operations.views.values import Shown
from varstack.scheduler import pause

# A shorter value reads better whole, and so does a change to more parts than this.
_LARGE = 60
_MOST_PATHS = 1000
# Reading an expression takes far longer than reading JSON.
_LONGEST_EXPRESSION = 128 * 1024


class PathChange(View, frozen=True):
    """One part of a value, such as `subnets[1].cidr`. A side is left out where there was no such part.

    Where an object in a list has a name, `label` is the path with that name: `subnets[1 "db"].cidr`.
    """

    path: str
    before: Raw | UnsetType = UNSET
    after: Raw | UnsetType = UNSET
    label: str | None = None


def changed_paths(
    name: str, before: EntryView | Shown | None, after: EntryView | Shown | None
) -> list[PathChange] | None:
    """The parts that differ, or None unless both sides are lists or both maps, and one is large.

    It works on views, so no secret is among them.
    """
    if before is None or after is None or max(len(text_of(before)), len(text_of(after))) < _LARGE:
        return None
    old, new = collection_of(before), collection_of(after)
    if old is None or type(old) is not type(new):
        return None
    parts = list(islice(changed_parts(name, old, new), _MOST_PATHS + 1))
    if not 0 < len(parts) <= _MOST_PATHS:
        return None
    return [
        PathChange(
            part.path, _raw(part.before), _raw(part.after), None if part.label == part.path else part.label
        )
        for part in parts
    ]


def text_of(side: EntryView | Shown) -> str | Raw:
    if isinstance(side.value, Raw):
        return side.value
    return (side.hcl or side.raw or "") if isinstance(side, EntryView) else ""


def collection_of(side: EntryView | Shown) -> Json:
    """The list or map that a view shows, or None."""
    text = text_of(side)
    data = exact_json.loads(bytes(text).decode()) if isinstance(text, Raw) else None
    if isinstance(text, str) and len(text) <= _LONGEST_EXPRESSION and text.lstrip().startswith(("[", "{")):
        with suppress(DiagnosticError):
            data = plain_data(HclContent(text), Budget(Limits(pause=pause)))
    return data if isinstance(data, list | dict) else None


def _raw(part: Json) -> Raw | UnsetType:
    return UNSET if part is MISSING else Raw(encode(part))
