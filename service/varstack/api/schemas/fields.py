"""Strict fields. Each message completes a sentence about the field, and never quotes its value."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar

from marshmallow import Schema, ValidationError, fields, missing, validate

from varstack.api.schemas.budget import HINT_STEPS, MEMBER_STEPS, OBJECT_STEPS, charge
from varstack.engine.suggestions import did_you_mean
from varstack.model import names

LONGEST_TEXT = 4096
LONGEST_ADDRESS = 512
LARGEST_NUMBER = 2**53
_ECHOED = ("name", "environment", "ancestors", "revision", "actor", "at")
_PRESENCE = {"required": "is required", "null": "may not be null"}


class Strict(Schema):
    """`may_be_absent` lets a request with no body stand for `{}`. `most_bytes` bounds a body."""

    error_messages = {"type": "must be a JSON object", "unknown": "is not known"}  # noqa: RUF012
    may_be_absent: ClassVar[bool] = False
    may_be_compressed: ClassVar[bool] = False
    may_be_form: ClassVar[bool] = False
    most_bytes: ClassVar[int | None] = None

    @cached_property
    def all_optional(self) -> bool:
        """Whether `{}` loads as `{}`, and so needn't be loaded."""
        return not any(
            schema_field.required or schema_field.load_default is not missing
            for schema_field in self.load_fields.values()
        )

    def load(self, data: Any, **options: Any) -> Any:
        if isinstance(data, dict):
            unknown = data.keys() - self._known
            charge(OBJECT_STEPS + MEMBER_STEPS * len(data) + HINT_STEPS * len(unknown))
        return super().load(data, **options)

    @cached_property
    def _known(self) -> list[str]:
        return [schema_field.data_key or name for name, schema_field in self.load_fields.items()]

    def handle_error(self, error: ValidationError, data: Any, *, many: bool, **kwargs: Any) -> None:
        known = self._known
        if isinstance(error.messages, dict):
            for name, messages in error.messages.items():
                if messages == [self.error_messages["unknown"]]:
                    hint = did_you_mean(name, known) or f"It takes {', '.join(known) or 'none'}."
                    error.messages[name] = [f"is not known. {hint}"]


def _options(
    description: str | None, invalid: str, options: Mapping[str, Any], **spec: Any
) -> dict[str, Any]:
    metadata = {"description": description, **spec} if description else spec
    return {"error_messages": {**_PRESENCE, "invalid": invalid}, "metadata": metadata, **options}


def _matching(pattern: str, message: str) -> Callable[[str], None]:
    compiled = re.compile(pattern)

    def check(text: str) -> None:
        if not compiled.fullmatch(text):
            raise ValidationError(message)

    return check


def string(description: str | None = None, **options: Any) -> fields.String:
    """Any text, for what is encrypted or never kept."""
    return fields.String(**_options(description, "must be a string", options))


def patterned(
    pattern: str, rule: str, longest: int, description: str | None = None, **options: Any
) -> fields.String:
    checks: list[Callable[[Any], Any]] = [
        validate.Length(max=longest, error="is longer than {max} characters"),
        _matching(pattern, rule),
    ]
    return fields.String(
        validate=checks, **_options(description, "must be a string", options, pattern=f"^{pattern}$")
    )


def text(description: str | None = None, **options: Any) -> fields.String:
    """Prose that is kept in the clear."""
    return patterned(r"[^\x00]*", "may not hold a NUL character", LONGEST_TEXT, description, **options)


def line(longest: int, description: str | None = None, **options: Any) -> fields.String:
    return patterned(r"[^\x00-\x1f\x7f]+", "must be one line of text", longest, description, **options)


def address(description: str | None = None, **options: Any) -> fields.String:
    """A repository's, such as its URL."""
    rule = "must be an address, on one line"
    return patterned(r"[^\x00-\x1f]+", rule, LONGEST_ADDRESS, description, **options)


def name(description: str | None = None, **options: Any) -> fields.String:
    rule = 'is not a valid name. Start with a letter or digit, and go on with those, ".", "_" or "-".'
    return patterned(names.NAME_PATTERN, rule, names.MAX_NAME_LENGTH, description, **options)


def version(description: str | None = None, **options: Any) -> fields.String:
    rule = 'is not a valid version. Start with a letter or digit, and go on with those, ".", "_", "+" or "-".'
    return patterned(names.VERSION_PATTERN, rule, names.MAX_NAME_LENGTH, description, **options)


def environment_at(*, applied: bool = False, **options: Any) -> fields.String:
    return patterned(
        f"{names.NAME_PATTERN}(@([0-9]{{1,15}}{'|applied' if applied else ''}))?",
        'must be an environment, such as "prod" or "prod@41"',
        names.MAX_NAME_LENGTH + 16,
        "`name`, `name@revision` or `name@applied`." if applied else "`name` or `name@revision`.",
        **options,
    )


def glob() -> fields.String:
    return patterned(
        names.GLOB_PATTERN, 'is not a valid glob. Use a name with "*" and "?" in it.', names.MAX_NAME_LENGTH
    )


def variable(description: str | None = None, **options: Any) -> fields.String:
    def check(candidate: str) -> None:
        if not names.is_variable_name(candidate):
            raise ValidationError(
                'is not a valid variable name. Use letters, digits, "_" and "-", and start with a letter.'
            )

    return string(description, validate=check, **options)


class _Boolean(fields.Boolean):
    def _deserialize(self, value: Any, *_: Any, **__: Any) -> bool:
        if not isinstance(value, bool):
            raise self.make_error("invalid")
        return value


def boolean(description: str | None = None, **options: Any) -> fields.Boolean:
    return _Boolean(**_options(description, "must be true or false", options))


def flag(description: str, default: bool | None = False) -> fields.Boolean:
    """A boolean in a query."""
    return fields.Boolean(**_options(description, "must be true or false", {"load_default": default}))


def integer(
    description: str | None = None,
    least: int = 0,
    most: int = LARGEST_NUMBER,
    strict: bool = True,
    **options: Any,
) -> fields.Integer:
    """A query's numbers come as text, so they are not `strict`."""
    bounds = validate.Range(least, most, error="must be from {min} to {max}")
    return fields.Integer(
        strict=strict, validate=bounds, **_options(description, "must be a whole number", options)
    )


def choice(members: type[StrEnum], description: str | None = None, **options: Any) -> fields.Field[Any]:
    arguments = _options(description, "", options, type="string")
    arguments["error_messages"]["unknown"] = "must be one of: {choices}"
    return fields.Enum(
        members, by_value=fields.String(error_messages={"invalid": "must be a string"}), **arguments
    )


def word(words: tuple[str, ...], description: str | None = None, **options: Any) -> fields.String:
    return string(description, validate=validate.OneOf(words, error="must be one of: {choices}"), **options)


class _Time(fields.DateTime):
    def _deserialize(self, value: Any, *_: Any, **__: Any) -> datetime:
        try:
            # In a query, an unescaped "+" before the offset arrives as a space.
            text = re.sub(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)", r"\1+", value)
            parsed = datetime.fromisoformat(text.removesuffix(" UTC"))
        except (TypeError, ValueError):
            raise ValidationError(self.error_messages["invalid"]) from None
        if not 1000 <= parsed.year <= 9000:
            raise ValidationError("must be in the years 1000 to 9000")
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def time(description: str, **options: Any) -> fields.DateTime:
    """With no offset it is UTC, and a date alone is its midnight."""
    return _Time(**_options(description, "must be a time such as 2026-03-01T09:30:00Z, or a date", options))


class _Sequence(fields.List[Any]):
    def _deserialize(self, value: Any, *arguments: Any, **options: Any) -> Any:
        if not isinstance(value, list):
            raise self.make_error("invalid")
        # Its length, before the work of loading its items.
        self._validate(value)
        charge(MEMBER_STEPS * len(value))
        return tuple(super()._deserialize(value, *arguments, **options))


def sequence(
    of: fields.Field[Any], description: str | None = None, least: int = 0, most: int = 1000, **options: Any
) -> fields.List[Any]:
    bounds = validate.Length(least or None, most, error=f"must have from {least} to {most} items")
    return _Sequence(of, validate=bounds, **_options(description, "must be a list", options))


class _Mapping(fields.Dict):
    def _deserialize(self, value: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(value, dict) and self.value_field:
            self._validate(value)
            charge(MEMBER_STEPS * len(value))
        try:
            return super()._deserialize(value, *arguments, **options)  # type: ignore[no-untyped-call]
        except ValidationError as failure:
            if isinstance(failure.messages, dict):
                # marshmallow files each error under "key" or "value", which aren't part of its place.
                failure.messages = {key: list(sides.values()) for key, sides in failure.messages.items()}
            raise


def mapping(
    keys: fields.Field[Any] | None, values: fields.Field[Any] | None, description: str, **options: Any
) -> fields.Dict:
    return _Mapping(keys, values, **_options(description, "must be a JSON object", options))


def at_most(most: int) -> validate.Length:
    """For a `mapping` whose every member costs queries."""
    return validate.Length(max=most, error="may have {max} members at most")


def nested(schema: type[Schema], description: str | None = None, **options: Any) -> fields.Nested:
    return fields.Nested(schema, **_options(description, "must be a JSON object", options))


def anything(description: str) -> fields.Raw:
    return fields.Raw(allow_none=True, metadata={"description": description})


def echoed() -> fields.Raw:
    """A field of an answer, taken and ignored so that what was read can be sent back."""
    return anything("Ignored, so that an answer can be sent back.")


class Echoing(Strict):
    """The body of a resource, which may be an earlier answer with changes."""

    name = echoed()
    revision = echoed()
    actor = echoed()
    at = echoed()

    @staticmethod
    def own(data: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in data.items() if name not in _ECHOED}
