"""Reading forms and query strings: in memory, within the limits, and through the API's schemas."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from flask import request
from marshmallow import Schema, fields
from werkzeug.formparser import FormDataParser

from varstack.api.bodies import read_body
from varstack.api.parsing import load
from varstack.api.schemas.common import RevisionQuery
from varstack.engine.limits import Limits
from varstack.model.refusals import Code, RefusalError

# The parameter that has any page tell of the write that led to it.
SAVED = "saved"
# The parameter that unfolds a large part of any page.
OPEN = "open"
# What a ticked checkbox sends.
ON = "on"
_MOST_FIELDS = 50_000
_MOST_PARTS = 20
_REVISION = RevisionQuery()


@dataclass(frozen=True, slots=True)
class UploadedFile:
    filename: str
    data: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class Form:
    """A submitted form. A field that wasn't sent reads as empty, like a checkbox that isn't ticked."""

    fields: Mapping[str, str] = field(default_factory=dict, repr=False)
    upload: UploadedFile | None = None

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    @property
    def base(self) -> int | None:
        """The newest revision when the form's page was made."""
        return self.revision("base")

    def revision(self, name: str) -> int | None:
        revision: int | None = load(_REVISION, {"revision": self[name]} if self[name] else {}).get("revision")
        return revision

    def keys_of(self, prefix: str) -> list[str]:
        """The keys of a repeated field, which is sent as `prefix:key`."""
        return [name.partition(":")[2] for name in self.fields if name.startswith(f"{prefix}:")]


def read_form(limits: Limits) -> Form:
    body = read_body(limits, "request_bytes")
    try:
        if request.mimetype == "multipart/form-data":
            return _multipart(body)
        pairs = parse_qsl(body.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS)
    except ValueError:
        detail = "The form could not be read: it is malformed, is not UTF-8, or has too many fields."
        raise RefusalError(Code.BAD_REQUEST, detail) from None
    return Form({name: as_typed(text) for name, text in pairs})


def as_typed(text: str) -> str:
    """Text as a field holds it. A browser sends every line break as CRLF, whatever it was given."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def whole_number(text: str) -> int | str:
    """The text as a number, if it is one. Other text is left for the schema to refuse."""
    return int(text) if re.fullmatch(r"-?[0-9]{1,18}", text.strip()) else text


def read_query(schema: Schema) -> Any:
    """Load the query. An empty parameter counts as absent, since a form sends its blank fields too."""
    given: dict[str, object] = {}
    for name, values in request.args.lists():
        filled = [value.strip() for value in values if value.strip()]
        if filled and name not in (SAVED, OPEN):
            many = isinstance(schema.fields.get(name), fields.List)
            if len(filled) > 1 and not many:
                raise RefusalError(Code.INVALID_REQUEST, f'The parameter "{name}" is given more than once.')
            given[name] = filled if many else filled[0]
    return load(schema, given, "parameter")


def _multipart(body: bytes) -> Form:
    parser = FormDataParser(_in_memory, silent=False, max_form_parts=_MOST_PARTS)
    _, texts, files = parser.parse(io.BytesIO(body), request.mimetype, len(body), request.mimetype_params)
    uploads = (UploadedFile(upload.filename, upload.read()) for upload in files.values() if upload.filename)
    return Form({name: as_typed(text) for name, text in texts.items()}, next(uploads, None))


def _in_memory(*_: object, **__: object) -> io.BytesIO:
    """Werkzeug's own choice would put a large file on the disk."""
    return io.BytesIO()
