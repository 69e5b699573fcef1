"""The revision that a form was made from, and carrying its edits over to a later one."""

from collections.abc import Mapping

from varstack.api.parsing import load
from varstack.api.schemas.common import RevisionQuery
from varstack.console.forms import Form, as_typed

# A form's fields by name, as text.
Fields = Mapping[str, str]
_REVISION = RevisionQuery()


def base_revision(form: Form) -> int | None:
    """None for a form that makes something new."""
    if not form["base"]:
        return None
    revision: int = load(_REVISION, {"revision": form["base"]})["revision"]
    return revision


def edits(shown: Fields, typed: Fields) -> dict[str, str]:
    """The fields that were changed. Laid over a later version's, they keep what others did meanwhile."""
    return {name: text for name, text in typed.items() if text != as_sent(shown.get(name, ""))}


def as_sent(text: str) -> str:
    """What comes back of a field that is left alone. HTML can hold neither a NUL nor a CR."""
    return as_typed(text).replace("\0", "\ufffd")
