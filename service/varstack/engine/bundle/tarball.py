"""The members of a tar.gz, read from memory under the limits.

`tarfile` decodes each header but doesn't drive the reading: it takes a damaged header for the archive's
end, skips the gzip checksum, and reads extended headers of any size and number, in some releases in
quadratic time.
"""

import io
import re
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterator

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.limits import Limits

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_FORMAT = 16 + zlib.MAX_WBITS
_INPUT_CHUNK = 16 * 1024
_OUTPUT_CHUNK = 1024 * 1024

_LONG_NAMES = {tarfile.GNUTYPE_LONGNAME: "path", tarfile.GNUTYPE_LONGLINK: "linkpath"}
_EXTENSIONS = (*_LONG_NAMES, tarfile.XHDTYPE, tarfile.SOLARIS_XHDTYPE, tarfile.XGLTYPE)
_MOST_EXTENSIONS = 4
_MOST_PAX_RECORDS = 100
_PAX_RECORD = re.compile(rb"([0-9]{1,10}) ([^=]{1,1000})=")


class Tarball:
    """A tar.gz in memory.

    Iterate for the headers, and call `content` for a file's bytes before going on to the next.
    """

    def __init__(self, data: bytes, limits: Limits) -> None:
        if len(data) > limits.archive_bytes:
            raise limits.exceeded("archive_bytes", "the archive is too large")
        if not data.startswith(_GZIP_MAGIC):
            what = "a zip file, not a tar.gz" if data.startswith(b"PK") else "not compressed with gzip"
            raise invalid_archive(f"the archive is {what if data else 'empty'}")
        self._limits = limits
        self._chunks = _decompress(data, limits)
        self._buffer = memoryview(b"")
        self._charged = 0
        self._unread = 0

    def __iter__(self) -> Iterator[tarfile.TarInfo]:
        counts = Counter[bool]()
        while (member := self._member()) is not None:
            counts[member.isdir()] += 1
            if counts[member.isdir()] > self._limits.archive_files:
                raise self._limits.exceeded("archive_files", "the archive has too many files")
            self._begin(member.size if member.isreg() else 0)
            yield member
            self._finish(member.size if member.isreg() else 0)
        self._check_end()

    def content(self) -> bytes:
        content = io.BytesIO()
        content.writelines(self._take(self._unread))
        self._unread = 0
        return content.getvalue()

    def charge(self, size: int) -> None:
        """Count bytes that are about to be unpacked or copied."""
        self._charged += size
        if self._charged > self._limits.unpacked_bytes:
            raise self._limits.exceeded("unpacked_bytes", "the archive is too large when unpacked")

    def _begin(self, size: int) -> None:
        if size < 0:
            raise _damaged()
        self.charge(size + -size % tarfile.BLOCKSIZE)
        self._unread = size

    def _finish(self, size: int) -> None:
        for _ in self._take(self._unread + -size % tarfile.BLOCKSIZE):
            pass

    def _read(self, size: int) -> bytes:
        self._begin(size)
        content = self.content()
        self._finish(size)
        return content

    def _take(self, size: int) -> Iterator[memoryview]:
        while size:
            if not self._buffer:
                self._buffer = memoryview(next(self._chunks, b""))
                if not self._buffer:
                    raise _truncated()
            piece, self._buffer = self._buffer[:size], self._buffer[size:]
            size -= len(piece)
            yield piece

    def _member(self) -> tarfile.TarInfo | None:
        """The next header, with the extended headers before it applied. None at the end."""
        fields: dict[str, str] = {}
        for _ in range(_MOST_EXTENSIONS + 1):
            block = self._read(tarfile.BLOCKSIZE)
            if not any(block):
                return None
            try:
                header = tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
            except (tarfile.HeaderError, ValueError):
                raise _damaged() from None
            if header.type not in _EXTENSIONS:
                return _extended(header, fields)
            content = self._read(header.size)
            if header.type in _LONG_NAMES:
                fields[_LONG_NAMES[header.type]] = _text(content.rstrip(b"\0"))
            elif header.type != tarfile.XGLTYPE:
                fields.update(_pax_records(content))
        raise _damaged()

    def _check_end(self) -> None:
        """Check that only padding follows, since else a header was wiped out.

        This also verifies the checksum.
        """
        chunk: bytes | None = bytes(self._buffer)
        while chunk is not None:
            self.charge(len(chunk))
            if chunk.strip(b"\0"):
                raise _damaged()
            chunk = next(self._chunks, None)


def _decompress(data: bytes, limits: Limits) -> Iterator[bytes]:
    """The content in pieces, none empty. A gzip file may be several streams, and then padding."""
    position, end = 0, len(data.rstrip(b"\0"))
    for _ in range(limits.archive_files + 1):
        stream = zlib.decompressobj(_GZIP_FORMAT)
        while not stream.eof:
            given = data[position : position + _INPUT_CHUNK]
            try:
                chunk = stream.decompress(given, _OUTPUT_CHUNK)
            except zlib.error:
                raise _damaged() from None
            position += len(given) - len(stream.unused_data if stream.eof else stream.unconsumed_tail)
            if chunk:
                yield chunk
            elif not given and not stream.eof:
                raise _truncated()
        if position >= end:
            return
    raise limits.exceeded("archive_files", "the archive has too many compressed parts")


def _pax_records(content: bytes) -> Iterator[tuple[str, str]]:
    position = 0
    for _ in range(_MOST_PAX_RECORDS):
        if position == len(content):
            return
        record = _PAX_RECORD.match(content, position)
        if record is None:
            break
        position += int(record[1])
        if position <= record.end() or content[position - 1 : position] != b"\n":
            break
        yield _text(record[2]), _text(content[record.end() : position - 1])
    raise _damaged()


def _extended(header: tarfile.TarInfo, fields: dict[str, str]) -> tarfile.TarInfo:
    if header.type == tarfile.GNUTYPE_SPARSE or any(key.startswith("GNU.sparse.") for key in fields):
        raise invalid_archive("the archive holds a sparse file")
    header.name = fields.get("path") or header.name
    header.linkname = fields.get("linkpath") or header.linkname
    if size := fields.get("size"):
        if not re.fullmatch(r"[0-9]{1,20}", size):
            raise _damaged()
        header.size = int(size)
    return header


def _text(raw: bytes) -> str:
    return raw.decode("utf-8", "surrogateescape")


def invalid_archive(
    summary: str, detail: str = "Make it with `tar -czf module.tar.gz -C FOLDER .`"
) -> DiagnosticError:
    return DiagnosticError(Diagnostic(Severity.ERROR, DiagnosticCode.INVALID_ARCHIVE, summary, detail))


def _damaged() -> DiagnosticError:
    return invalid_archive(
        "the archive is damaged, or is not a tar.gz",
        "Make it again, and send its bytes unchanged: with curl, use --data-binary, not --data.",
    )


def _truncated() -> DiagnosticError:
    return invalid_archive(
        "the archive is cut short, or is not a tar.gz",
        "Send all of it, unchanged: with curl, use --data-binary, not --data.",
    )
