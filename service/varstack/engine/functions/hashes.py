"""Digests, name-based UUIDs and RSA decryption."""

import hashlib
import re
import uuid
from collections.abc import Callable

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_ssh_private_key
from gmpy2 import powmod

from varstack.engine.functions.encodings import base64_argument, to_base64
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation
from varstack.engine.functions.textual import excerpt, of_strings
from varstack.engine.values.value import Value, string


def _digest(algorithm: str, spell: Callable[[bytes], str]) -> Callable[[bytes], str]:
    return lambda data: spell(hashlib.new(algorithm, data, usedforsecurity=False).digest())


DIGESTS = {
    **{name: _digest(name, bytes.hex) for name in ("md5", "sha1", "sha256", "sha512")},
    **{f"base64{name}": _digest(name, to_base64) for name in ("sha256", "sha512")},
}

_NAMESPACES = {
    "dns": uuid.NAMESPACE_DNS,
    "url": uuid.NAMESPACE_URL,
    "oid": uuid.NAMESPACE_OID,
    "x500": uuid.NAMESPACE_X500,
}
_HYPHENATED = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Any one byte on each side passes for the braces of {...}.
_UUID = re.compile(
    rf"([0-9a-f]{{32}})|(?:urn:uuid:)?({_HYPHENATED})|[\x00-\x7f]({_HYPHENATED})[\x00-\x7f]", re.I | re.ASCII
)
_PKCS1_PADDING = re.compile(rb"\x00\x02[^\x00]{8,}\x00")
# The library would also read a key that is indented or has lost its line breaks.
_PEM_OPENING = re.compile(rb"^-----BEGIN [A-Z ]+-----[ \t]*\r?$", re.MULTILINE)
_SMALLEST_KEY_BITS = 1024
_KEY_CHARACTERS_CUBED_PER_STEP = 500_000


def _hash_function(digest: Callable[[bytes], str]) -> Function:
    return of_strings(lambda _, text: string(digest(text.text.encode())), "str")


def _uuidv5(_: Invocation, namespace: Value, name: Value) -> Value:
    if spelled := _UUID.fullmatch(namespace.text):
        space = uuid.UUID("".join(spelled.groups("")))
    elif namespace.text in _NAMESPACES:
        space = _NAMESPACES[namespace.text]
    else:
        raise FunctionError(f"{excerpt(namespace.text)} is neither a UUID nor dns, url, oid or x500", 0)
    return string(str(uuid.uuid5(space, name.text)))


def _rsadecrypt(call: Invocation, ciphertext: Value, private_key: Value) -> Value:
    data = base64_argument(ciphertext, 0)
    call.budget.charge_steps(len(private_key.text) ** 3 // _KEY_CHARACTERS_CUBED_PER_STEP)
    key = _rsa_key(private_key.text.encode())
    # OpenSSL answers bad padding with made-up text, where Terraform reports an error.
    secret = key.private_numbers()
    modulus, size = secret.public_numbers.n, (key.key_size + 7) // 8
    if len(data) <= size and (message := int.from_bytes(data)) < modulus:
        padded = int(powmod(message, secret.d, modulus)).to_bytes(size)
        if padding := _PKCS1_PADDING.match(padded):
            return string(padded[padding.end() :].decode(errors="replace"))
    raise FunctionError("it was not encrypted for this key with PKCS #1 v1.5 padding", 0)


def _rsa_key(pem: bytes) -> RSAPrivateKey:
    """Load a private key.

    Testing the key's primes is slow and not needed, since OpenSSL never computes with them.
    """
    problem = "it is not a private key in PEM form without a passphrase"
    if not _PEM_OPENING.search(pem):
        raise FunctionError(problem, 1)
    load = load_ssh_private_key if b"BEGIN OPENSSH PRIVATE KEY" in pem else load_pem_private_key
    try:
        key = load(pem, None, unsafe_skip_rsa_key_validation=True)
    except (ValueError, TypeError, ArithmeticError, UnsupportedAlgorithm):
        raise FunctionError(problem, 1) from None
    if not isinstance(key, RSAPrivateKey) or key.key_size < _SMALLEST_KEY_BITS:
        raise FunctionError(f"it is not an RSA key of {_SMALLEST_KEY_BITS} bits or more", 1)
    return key


FUNCTIONS: FunctionTable = {
    **{name: _hash_function(digest) for name, digest in DIGESTS.items()},
    "rsadecrypt": of_strings(_rsadecrypt, "ciphertext", "privatekey"),
    "uuidv5": of_strings(_uuidv5, "namespace", "name"),
}
