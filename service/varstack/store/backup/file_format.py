"""The backup file. It is a released format: every later release must read what this one writes.

It is gzip over lines of JSON: a header; for each table a section line and then a list for each row,
with bytes in base64; and last the SHA-256 of all the lines before.
"""

import gzip
import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import IO, Annotated, Any

import msgspec

from varstack.settings import SetupError

FORMAT = 1
_OPENING = b'{"line":"varstack-backup",'


class Header(msgspec.Struct, frozen=True, tag_field="line", tag="varstack-backup"):
    """A backup's header. `schemas` has each database's migration. `key_ids` names keys; it holds none."""

    format: int
    taken_at: Annotated[datetime, msgspec.Meta(tz=True)]
    revision: int
    schemas: dict[str, str]
    key_ids: list[str]


class BackupSection(msgspec.Struct, frozen=True, tag_field="line", tag="table"):
    schema: str
    table: str
    columns: list[str]


class _End(msgspec.Struct, frozen=True, tag_field="line", tag="end"):
    sha256: str


class _Versioned(msgspec.Struct):
    format: int


class DamagedBackupError(SetupError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The backup is damaged: {cause}. Use another copy.")


_BODY_LINE = msgspec.json.Decoder(BackupSection | _End | list[Any])


def write_backup(file: IO[bytes], header: Header, body: Iterable[BackupSection | Sequence[Any]]) -> None:
    digest = hashlib.sha256()
    # Ciphertext doesn't shrink, so more effort would only cost time.
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as packed:
        for part in ([header], body):
            for item in part:
                line = msgspec.json.encode(item) + b"\n"
                digest.update(line)
                packed.write(line)
        packed.write(msgspec.json.encode(_End(digest.hexdigest())) + b"\n")


def is_backup(path: Path) -> bool:
    """Whether a file is a backup, by its first bytes alone."""
    try:
        with gzip.open(path) as packed:
            return packed.read(len(_OPENING)) == _OPENING
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False


def read_header(path: Path) -> Header:
    if not is_backup(path):
        raise SetupError(f"{path} is not a file that `varstack backup` wrote, or its start is damaged.")
    line = next(_lines(path))
    try:
        if (version := msgspec.json.decode(line, type=_Versioned).format) > FORMAT:
            raise SetupError(f"The backup is in format {version}, of a newer varstack. Upgrade this one.")
        return msgspec.json.decode(line, type=Header)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise DamagedBackupError("its header cannot be read") from None


def read_body(path: Path) -> Iterator[BackupSection | list[Any]]:
    """A backup's rows. None is known to be intact until it has ended without DamagedBackupError."""
    lines = _lines(path)
    digest = hashlib.sha256(next(lines))
    for number, line in enumerate(lines, start=2):
        try:
            item = _BODY_LINE.decode(line)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise DamagedBackupError(f"line {number} cannot be read") from None
        if isinstance(item, _End):
            if item.sha256 != digest.hexdigest() or next(lines, None):
                raise DamagedBackupError("its checksum doesn't match")
            return
        digest.update(line)
        yield item
    raise DamagedBackupError("it is cut short")


def _lines(path: Path) -> Iterator[bytes]:
    try:
        with gzip.open(path) as packed:
            yield from packed
    except EOFError:
        raise DamagedBackupError("it is cut short") from None
    except (gzip.BadGzipFile, zlib.error):
        raise DamagedBackupError("it cannot be unpacked") from None
