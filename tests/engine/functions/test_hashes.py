import base64

import pytest
from cryptography.hazmat.primitives.asymmetric import ed25519, padding, rsa
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
)

from tests.support.expressions import data_of, error_of

CALL = "rsadecrypt(ciphertext, key)"


@pytest.fixture(scope="module")
def key():
    return rsa.generate_private_key(65537, 2048)


def pem(key, form=PrivateFormat.PKCS8, passphrase=None):
    encryption = BestAvailableEncryption(passphrase) if passphrase else NoEncryption()
    return key.private_bytes(Encoding.PEM, form, encryption).decode()


def encrypted(key, text):
    return base64.b64encode(key.public_key().encrypt(text.encode(), padding.PKCS1v15())).decode()


@pytest.mark.parametrize(
    "form", [PrivateFormat.PKCS8, PrivateFormat.TraditionalOpenSSL, PrivateFormat.OpenSSH]
)
def test_rsadecrypt_reads_each_form_of_key(key, form):
    assert data_of(CALL, ciphertext=encrypted(key, "é\0\n"), key=pem(key, form)) == "é\0\n"


@pytest.mark.parametrize("data", [b"", b"\x01" * 256, b"\xff" * 256, b"\x01" * 257])
def test_rsadecrypt_refuses_what_was_not_encrypted_for_the_key(key, data):
    error = error_of(CALL, ciphertext=base64.b64encode(data).decode(), key=pem(key))
    assert "not encrypted for this key" in error.summary


def test_rsadecrypt_refuses_a_key_that_it_cannot_use(key):
    for text in (
        "",
        f" {pem(key)}",
        pem(key)[:300],
        pem(key, passphrase=b"x"),
        pem(ed25519.Ed25519PrivateKey.generate()),
    ):
        error = error_of(CALL, ciphertext=encrypted(key, "a"), key=text)
        assert (error.code, error.range.column) == ("evaluation_failed", CALL.index("key") + 1)
