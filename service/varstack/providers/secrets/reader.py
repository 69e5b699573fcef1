"""The base class of the secret stores' readers, and their errors."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from varstack.engine.values.json import Json
from varstack.model.sets.entries import SecretRef

_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8)


class SecretError(Exception):
    """Why a secret can't be read, in our words: the store's own are never passed on."""

    def __init__(self, reason: str, transient: bool = False) -> None:
        super().__init__(reason)
        self.transient = transient


class LoginRefusedError(SecretError):
    """The store refused the credentials, and may count the failure against them."""


@dataclass(frozen=True, slots=True)
class Secret:
    data: Json = field(repr=False)
    version: int | str | None


class SecretReader(Protocol):
    """One fetch's access to a store. It asks for each secret once, so two keys of it agree."""

    def read(self, reference: SecretRef) -> Secret:
        """Read one secret. Raises SecretError."""


def tries(deadline: float) -> Iterator[None]:
    """One now, and more after growing pauses, for a refusal that soon passes."""
    yield
    for pause in _PAUSES:
        if time.monotonic() + 2 * pause > deadline:
            return
        time.sleep(pause)
        yield
