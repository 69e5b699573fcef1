"""Envelope encryption: each value has a key of its own, wrapped by one of the operator's keys."""

import base64
import binascii
import hmac
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.keywrap import aes_key_unwrap, aes_key_wrap

from varstack.settings import SetupError
from varstack.store.database.connections import UnavailableError

log = logging.getLogger(__name__)

KEY_BYTES = 32
# Each data key encrypts exactly one message, so a fixed nonce is never used twice with a key.
_NONCE = bytes(12)
# Ciphertext tells a value's length only to the next multiple of this.
_PADDING = 64


@dataclass(frozen=True, slots=True)
class Sealed:
    key_id: str
    wrapped_key: bytes
    ciphertext: bytes


class MissingKeyError(UnavailableError):
    def __init__(self, key_id: str) -> None:
        super().__init__(
            f"The data is encrypted with a key (id {key_id}) that this process wasn't given. "
            "Add it to VARSTACK_KEYS or the keys file. A new key cannot read existing data."
        )


def new_key() -> str:
    return base64.b64encode(os.urandom(KEY_BYTES)).decode()


def parse_keys(text: str) -> dict[str, bytes]:
    """Keys by id, newest first. Commas or white space separate them."""
    keys = {}
    for number, word in enumerate(text.replace(",", " ").split(), start=1):
        try:
            key = base64.b64decode(word.replace("-", "+").replace("_", "/"), validate=True)
        except (binascii.Error, ValueError):
            key = b""
        if len(key) != KEY_BYTES:
            raise SetupError(
                f"Encryption key number {number} is not the base64 of {KEY_BYTES} bytes. "
                "Make a key with: openssl rand -base64 32"
            )
        keys[hmac.digest(key, b"varstack key id", "sha256")[:8].hex()] = key
    if not keys:
        raise SetupError("VARSTACK_KEYS or the keys file holds no key.")
    return keys


class Keyring:
    """The operator's keys. `read` gives their text, and is called again for an unknown id."""

    def __init__(self, read: Callable[[], str]) -> None:
        self._read = read
        self._keys = parse_keys(read())

    @property
    def newest_id(self) -> str:
        return next(iter(self._keys))

    @property
    def ids(self) -> list[str]:
        """The keys' ids, newest first."""
        return list(self._keys)

    def refresh(self) -> None:
        """Read the keys again. One that is no longer there is kept, for requests that are under way."""
        reread = parse_keys(self._read())
        self._keys = reread | {known: key for known, key in self._keys.items() if known not in reread}

    def require(self, key_id: str) -> bytes:
        if key_id not in self._keys:
            with suppress(SetupError):
                self.refresh()
        if key_id not in self._keys:
            log.error("the data needs an encryption key that this process wasn't given: %s", key_id)
            raise MissingKeyError(key_id)
        return self._keys[key_id]

    def seal(self, key_id: str, plain: bytes, place: str) -> Sealed:
        """Encrypt a value. `place` is authenticated with it, so it can't be moved to another row."""
        data_key = os.urandom(KEY_BYTES)
        padded = plain + b"\x80" + bytes(-(len(plain) + 1) % _PADDING)
        ciphertext = AESGCM(data_key).encrypt(_NONCE, padded, place.encode())
        return Sealed(key_id, aes_key_wrap(self.require(key_id), data_key), ciphertext)

    def unseal(self, sealed: Sealed, place: str) -> bytes:
        data_key = aes_key_unwrap(self.require(sealed.key_id), sealed.wrapped_key)
        return AESGCM(data_key).decrypt(_NONCE, sealed.ciphertext, place.encode()).rstrip(b"\0")[:-1]

    def rewrap(self, old_id: str, wrapped_key: bytes, new_id: str) -> bytes:
        return aes_key_wrap(self.require(new_id), aes_key_unwrap(self.require(old_id), wrapped_key))
