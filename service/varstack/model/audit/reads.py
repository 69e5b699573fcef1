"""What the read log records of an answer."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property

import msgspec

from varstack.model.audit.events import Author


class ReadAction(StrEnum):
    TFVARS = "tfvars"
    RESOLVE = "resolve"
    SET_REVEAL = "set.reveal"
    SET_COPY = "set.copy"


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a name's value came from, with nothing in it that a request supplied.

    `beneath` has the other environments whose values it was merged over.
    """

    kind: str
    environment: str | None = None
    set: str | None = None
    secret_version: int | str | None = None
    beneath: tuple[str, ...] = ()


@dataclass(frozen=True)
class Origins:
    """The origin of each declared name. Many reads share one, so the log keeps it once, by digest."""

    by_variable: Mapping[str, Origin]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self.by_variable, order="sorted")).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class Read:
    """One answer. `exceptions` replace those of `origins` that the request or a secret store changed.

    `with_tfvars` marks a report that held the tfvars too.
    """

    at: datetime
    author: Author
    action: ReadAction
    environment: str | None
    module: str | None
    version: str | None
    revision: int
    revealed: bool
    valid: bool
    origins: Origins
    exceptions: Mapping[str, Origin] = field(default_factory=dict)
    with_tfvars: bool = False


@dataclass(frozen=True, slots=True)
class Override:
    """How often one actor's requests beat one stored value."""

    environment: str
    module: str
    variable: str
    actor: str
    first_at: datetime
    last_at: datetime
    count: int
