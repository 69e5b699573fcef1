"""Looking for planted secrets in bytes, however they were spelt."""

import base64
import hashlib
import hmac
import json

import re2

HASHES = ("md5", "sha1", "sha256", "sha512", "sha3_256", "blake2b")
# A hash is often cut short. This much of one is still never there by chance.
_HASH_BYTES = 9


def spellings(secret, keys=()):
    """By how each was made. `keys` are those with which it might have been hashed."""
    plain = secret.encode()
    found = {
        "plain": plain,
        "upper case": plain.upper(),
        "UTF-16": secret.encode("utf-16-le"),
        "UTF-32": secret.encode("utf-32-le"),
        "percent-encoded": b"".join(b"%%%02X" % byte for byte in plain),
        **_encoded(plain),
    }
    for whole in (plain, json.dumps(secret).encode()):
        digests = {name: hashlib.new(name, whole).digest() for name in HASHES}
        digests |= {f"HMAC {place}": hmac.digest(key, whole, "sha256") for place, key in enumerate(keys)}
        for name, digest in digests.items():
            start, what = digest[:_HASH_BYTES], f"{name} of {'it' if whole is plain else 'its JSON'}"
            found |= {what: start} | {f"{what}, {how}": text for how, text in _encoded(start, [0]).items()}
    return found


def _encoded(data, offsets=(0, 1, 2)):
    """Inside longer text, base64 has three spellings, and its edges depend on the neighbours."""
    found = {"hex": data.hex().encode(), "HEX": data.hex().upper().encode()}
    for offset in offsets:
        inner = data[offset:]
        inner = inner[: len(inner) // 3 * 3]
        found[f"base64 from byte {offset}"] = base64.b64encode(inner)
        found[f"base64url from byte {offset}"] = base64.urlsafe_b64encode(inner)
    return found


class Search:
    """`secrets` are by the name that a finding is to have."""

    def __init__(self, secrets, keys=()):
        self._meanings = {
            spelling: (name, how)
            for name, secret in secrets.items()
            for how, spelling in spellings(secret, keys).items()
        }
        options = re2.Options()
        options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, 256 << 20
        self._pattern = re2.compile(b"|".join(map(re2.escape, self._meanings)), options)

    def findings(self, places):
        """Each as the secret's name, its spelling and the place, from pairs of a place and its bytes."""
        return {
            (*self._meanings[found.group()], place)
            for place, content in places
            for found in self._pattern.finditer(content)
        }


def files_in(folder):
    return [(str(path), path.read_bytes()) for path in folder.rglob("*") if path.is_file()]
