import base64
import hashlib
import hmac

import pytest

from tests.leaks.search import Search, files_in

SECRET = "s0123456789abcdef01234567"
PLAIN = SECRET.encode()


@pytest.mark.parametrize(
    "leak",
    [
        PLAIN,
        SECRET.encode("utf-16"),
        (b"password=" + PLAIN).hex().encode(),
        *(base64.b64encode(b"x" * length + PLAIN + b"!") for length in range(3)),
        hashlib.sha256(PLAIN).digest(),
        hashlib.sha256(PLAIN).hexdigest()[:20].encode(),
        hashlib.md5(b'"' + PLAIN + b'"').hexdigest().encode(),
        base64.urlsafe_b64encode(hashlib.sha512(PLAIN).digest()),
        hmac.digest(b"key", PLAIN, "sha256").hex().encode(),
    ],
)
def test_a_secret_is_found_in_a_file_however_it_is_spelt(tmp_path, leak):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/leaky").write_bytes(b"\xff\0\n" + leak + b"\xfe")
    (tmp_path / "clean").write_bytes(bytes(range(256)))
    findings = Search({"planted": SECRET}, keys=[b"key"]).findings(files_in(tmp_path))
    assert {(name, place) for name, _, place in findings} == {("planted", str(tmp_path / "deep/leaky"))}
