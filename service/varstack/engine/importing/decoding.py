"""A file's bytes as text, in the encodings that editors and PowerShell save."""

import codecs

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.syntax.raw_text import with_valid_comments
from varstack.engine.syntax.source import BYTE_ORDER_MARK, SourceText

_REMEDY = "Save the file as UTF-8."
_REFUSED_STARTS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "the file is encoded as UTF-32"),
    ((b"\x1f\x8b", b"PK\x03\x04"), "the file is compressed, not text"),
    ((b"{\\rtf",), "the file is rich text (RTF), not plain text"),
)


def is_utf16(data: bytes) -> bool:
    return data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def decode_text(filename: str, data: bytes) -> str:
    """The text of UTF-8, or of UTF-16 with a byte order mark, less the mark. Line endings stay as they are.

    No other encoding is guessed at: it raises DiagnosticError (`invalid_encoding`) with the line.
    """
    for starts, summary in _REFUSED_STARTS:
        if data.startswith(starts):
            raise _invalid(filename, "", summary, _REMEDY)
    encoding = "utf-16" if is_utf16(data) else "utf-8"
    data = data if is_utf16(data) else with_valid_comments(filename, data)
    if encoding == "utf-8" and 0 in data[:2]:
        raise _invalid(filename, "", "the file looks like UTF-16 without a byte order mark", _REMEDY)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(encoding)
        if encoding == "utf-16":
            raise _invalid(
                filename, before, "the file is not valid UTF-16", f"It may be cut short. {_REMEDY}"
            ) from None
        detail = f"It may be in an older encoding, such as Windows-1252 or Latin-1. {_REMEDY}"
        raise _invalid(filename, before, "the file is not valid UTF-8", detail) from None
    if "\0" in text:
        detail = f"UTF-16 may have been added to it, as PowerShell's >> does. {_REMEDY}"
        raise _invalid(filename, text[: text.index("\0")], "the file holds a NUL character", detail)
    return text.lstrip(BYTE_ORDER_MARK)


def _invalid(filename: str, before: str, summary: str, detail: str) -> DiagnosticError:
    source = SourceText(before, filename)
    where = source.range(len(source.text), len(source.text))
    return DiagnosticError(
        Diagnostic(Severity.ERROR, DiagnosticCode.INVALID_ENCODING, summary, detail, range=where)
    )
