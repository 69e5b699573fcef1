"""Reading a request's body: in memory, within a limit, and exactly."""

import gzip
import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from flask import request

from varstack.api.schemas.loading import shortened
from varstack.engine.limits import Limits
from varstack.engine.values.json import Json
from varstack.model import exact_json
from varstack.model.refusals import Code, RefusalError, over_limit

_CHUNK_BYTES = 256 * 1024
_LONGEST_PATH = 4
_STEPS_PER_VALUE = 3
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class InvalidJsonError(RefusalError):
    def __init__(self, cause: str) -> None:
        super().__init__(Code.INVALID_JSON, f"The body is not valid JSON: {cause}.")
        self.cause = cause


def read_body(limits: Limits, limit: str, ceiling: int | None = None) -> bytes:
    """Read the body, within the field `limit` of `limits` and any lower `ceiling` of the route's."""
    check_size(request.content_length or 0, limits, limit, ceiling)
    if request.content_encoding not in (None, "identity"):
        raise RefusalError(Code.UNSUPPORTED_MEDIA_TYPE, "Send the body without a Content-Encoding.")
    chunks, size = [], 0
    try:
        while chunk := request.stream.read(_CHUNK_BYTES):
            chunks.append(chunk)
            size += len(chunk)
            check_size(size, limits, limit, ceiling)
    except OSError:
        raise RefusalError(Code.BAD_REQUEST, "The body broke off, or its chunks are malformed.") from None
    if size < (request.content_length or 0):
        raise RefusalError(Code.BAD_REQUEST, "The body is shorter than its Content-Length.")
    return b"".join(chunks)


def read_gzipped_body(limits: Limits, limit: str) -> bytes:
    """Read a gzipped body. No more than the `limit` is ever unpacked."""
    try:
        with gzip.open(io.BytesIO(read_body(limits, limit))) as file:
            body = file.read(getattr(limits, limit) + 1)
    except (OSError, EOFError, zlib.error):
        raise RefusalError(Code.BAD_REQUEST, "The body is not whole gzip data.") from None
    check_size(len(body), limits, limit)
    return body


def check_size(size: int, limits: Limits, limit: str, ceiling: int | None = None) -> None:
    if ceiling and size > ceiling:
        raise RefusalError(Code.TOO_LARGE, f"The body is too large. This route takes {ceiling:,} bytes.")
    if size > getattr(limits, limit):
        (passed,) = limits.exceeded(limit, "the body is too large").diagnostics
        raise RefusalError(Code.TOO_LARGE, f"The body is too large. {passed.detail}", [passed])


def parse_json(body: bytes, limits: Limits) -> Json:
    """Parse a body. No refusal quotes it: until it is parsed, any of it may be a secret."""
    repeats: list[_Repeated] = []

    def make_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            repeats.append(members := _Repeated(pairs))
        return members

    try:
        text = body.decode("utf-8-sig")
        _check_density(text, limits)
        data = exact_json.loads(text, make_object)
    except UnicodeDecodeError as failure:
        raise InvalidJsonError(f"it is not UTF-8, from byte {failure.start + 1}") from None
    except json.JSONDecodeError as failure:
        place = f"line {failure.lineno}, column {failure.colno}"
        raise InvalidJsonError(
            f"{failure.msg.removesuffix(' at').lower()} at {place}" if body else "it is empty"
        ) from None
    except (ValueError, ArithmeticError):
        raise InvalidJsonError("it has NaN, Infinity or a number whose exponent is out of range") from None
    except RecursionError:
        raise over_limit(limits, "nesting", "the body is nested too deeply") from None
    if repeats or _SURROGATE_ESCAPE.search(text):
        _refuse_ambiguity(data)
    return data


def _check_density(text: str, limits: Limits) -> None:
    """Two bytes of JSON can become hundreds in memory, so values are counted before they are made."""
    most = limits.evaluation_steps // _STEPS_PER_VALUE
    if len(text) > most and _count_values(text) > most and _count_values(_outside_strings(text)) > most:
        raise over_limit(limits, "evaluation_steps", f"the body has more than {most:,} JSON values")


def _count_values(text: str) -> int:
    return sum(map(text.count, ",[{"))


def _outside_strings(text: str) -> str:
    return "".join(text.replace("\\\\", "").replace('\\"', "").split('"')[::2])


class _Repeated(dict[str, Any]):
    """An object that has some key twice."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.key = Counter(key for key, _ in pairs).most_common(1)[0][0]


def _refuse_ambiguity(data: Json) -> None:
    for path, part in _walk(data):
        if isinstance(part, str) and _SURROGATE.search(part):
            raise InvalidJsonError(f"{_place(path)} has half of a surrogate pair, which is not a character")
        if isinstance(part, _Repeated):
            raise InvalidJsonError(
                f"{_place(_within(path, part.key))} is repeated, or repeats a key inside it"
            )


def _walk(data: Json) -> Iterator[tuple[tuple[str, ...], Json]]:
    """Every key and value, with the path to it."""
    pending: list[tuple[tuple[str, ...], Json]] = [((), data)]
    while pending:
        path, part = pending.pop()
        yield path, part
        if isinstance(part, dict):
            yield from ((path, key) for key in part)
            pending += [(_within(path, key), member) for key, member in part.items()]
        elif isinstance(part, list):
            pending += [(path, member) for member in part]


def _within(path: tuple[str, ...], key: str) -> tuple[str, ...]:
    """The path stops at a variable's name: keys beneath it may be secret."""
    at_variable = len(path) >= 2 and path[-2] in ("variables", "values")
    return path if at_variable or len(path) >= _LONGEST_PATH else (*path, key)


def _place(path: tuple[str, ...]) -> str:
    return ".".join(map(shortened, path)) or "it"
