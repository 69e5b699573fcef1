"""Telling an address on this machine, for which no proxy is used."""

import re
from urllib.parse import urlsplit


def is_loopback(url: str) -> bool:
    return bool(re.fullmatch(r"localhost|127(?:\.\d+){3}|::1", urlsplit(url).hostname or ""))
