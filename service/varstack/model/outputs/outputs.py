"""An output as it is stored, and a write that publishes a module's outputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from typing import Any

import msgspec

from varstack.engine.budget import Budget
from varstack.engine.limits import NO_LIMITS
from varstack.engine.values.json import Json
from varstack.engine.values.typed_json import typed_value
from varstack.engine.values.value import UNKNOWN, Value
from varstack.lazy import cached_property
from varstack.model import exact_json
from varstack.model.stamps import Stamp

_encoder = msgspec.json.Encoder(decimal_format="number", order="sorted")


class NoValue(Enum):
    """Why an output has no value. One is `UNKNOWN` in a plan, or to a caller who may not see it."""

    NOT_SENT = auto()
    PURGED = auto()
    UNKNOWN = auto()


def encode_output(data: Json, type_data: Json) -> bytes:
    """The stored form of a value and of its type as Terraform writes it, which also tells a change."""
    return _encoder.encode([data, type_data])


NULL_OUTPUT = encode_output(None, None)


@dataclass(frozen=True, eq=False)
class StoredOutput:
    """One output of a pair. `sensitive` is as of now. `run` is the apply that published it, if known."""

    content: bytes | NoValue = field(repr=False)
    sensitive: bool
    stamp: Stamp
    run: str | None = None

    @cached_property
    def value(self) -> Value:
        if isinstance(self.content, NoValue):
            return UNKNOWN
        parts: Any = exact_json.loads(self.content.decode())
        return typed_value(parts[0], parts[1], Budget(NO_LIMITS))


@dataclass(frozen=True, slots=True)
class OutputWrite:
    content: bytes | NoValue = field(repr=False)
    sensitive: bool = False


@dataclass(frozen=True, slots=True)
class Publication:
    """All of a pair's outputs, as Terraform's state had them. With none, they are withdrawn.

    `as_of` is when the `run` began, or else when they were sent. It orders publications.
    """

    environment: str
    module: str
    outputs: Mapping[str, OutputWrite]
    as_of: datetime
    run: str | None = None


@dataclass(frozen=True, slots=True)
class OutputsPurge:
    """Outputs of a pair whose every version is to be destroyed, or with `keep_current` every earlier one."""

    environment: str
    module: str
    names: tuple[str, ...]
    keep_current: bool = False
