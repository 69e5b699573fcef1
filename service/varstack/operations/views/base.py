"""What all views share."""

from functools import cache
from typing import Any, Generic, TypeVar

import msgspec

T = TypeVar("T")


class View(msgspec.Struct, frozen=True, omit_defaults=True):
    """A field with a default is left out of the JSON while it has that default."""


class Page(View, Generic[T], frozen=True):
    """Part of a list. Send `next` back as `cursor` for the rest; it is null on the last page."""

    items: list[T]
    next: str | None


encode = msgspec.json.Encoder(decimal_format="number").encode
_fields = cache(msgspec.structs.fields)


def fields_of(view: msgspec.Struct) -> dict[str, Any]:
    """The fields that its JSON has, by their names there."""
    omits = view.__struct_config__.omit_defaults
    values = ((view_field, getattr(view, view_field.name)) for view_field in _fields(type(view)))
    return {
        view_field.encode_name: value
        for view_field, value in values
        if value is not msgspec.UNSET and (view_field.required or not omits or value != view_field.default)
    }
