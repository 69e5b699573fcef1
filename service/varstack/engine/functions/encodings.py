"""Base64, gzip, URL and character encodings."""

import base64
import re
import struct
import zlib
from urllib.parse import quote_plus, unquote_to_bytes

from varstack.engine.functions.charsets import decode_text, encode_text, find_codec
from varstack.engine.functions.signature import FunctionError, FunctionTable, Invocation
from varstack.engine.functions.textual import excerpt, of_strings, require_room
from varstack.engine.values.types import STRING
from varstack.engine.values.value import Value, string, unknown

_BASE64 = re.compile(r"[A-Za-z0-9+/]*+={0,2}")
# As Go writes them: no time and no operating system, and an empty stored block to finish.
_GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
_LAST_BLOCK = b"\x01\x00\x00\xff\xff"
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")
_GZIP_STEPS = 50
_BYTES_PER_STEP = 8


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def from_base64(text: str) -> bytes | None:
    """The decoded bytes, or None unless it is standard, padded Base64. Line breaks may stand anywhere."""
    text = text.replace("\r", "").replace("\n", "")
    return base64.b64decode(text) if len(text) % 4 == 0 and _BASE64.fullmatch(text) else None


def base64_argument(argument: Value, position: int) -> bytes:
    if (data := from_base64(argument.text)) is None:
        raise FunctionError("it is not Base64 with the standard alphabet and padding", position)
    return data


def base64_value(call: Invocation, data: bytes) -> Value:
    require_room(call.budget, len(data) * 4 // 3)
    return string(to_base64(data))


def _base64encode(call: Invocation, text: Value) -> Value:
    return base64_value(call, text.text.encode())


def _base64decode(_: Invocation, text: Value) -> Value:
    try:
        return string(base64_argument(text, 0).decode())
    except UnicodeError:
        raise FunctionError("the decoded bytes are not UTF-8 text", 0) from None


def _base64gzip(call: Invocation, text: Value) -> Value:
    data = text.text.encode()
    call.budget.charge_steps(_GZIP_STEPS + len(data) // _BYTES_PER_STEP)
    compressor = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    blocks = compressor.compress(data) + compressor.flush(zlib.Z_SYNC_FLUSH) + _LAST_BLOCK
    return base64_value(call, _GZIP_HEADER + blocks + struct.pack("<II", zlib.crc32(data), len(data) % 2**32))


def _urlencode(call: Invocation, text: Value) -> Value:
    data = text.text.encode()
    call.budget.charge_steps(len(data) // _BYTES_PER_STEP)
    require_room(call.budget, len(data) * len("%00"))
    return string(quote_plus(data))


def _base64gunzip(call: Invocation, text: Value) -> Value:
    data, parts = base64_argument(text, 0), list[bytes]()
    while data or not parts:
        call.budget.charge_steps(_GZIP_STEPS + len(data) // _BYTES_PER_STEP)
        stream = zlib.decompressobj(16 + zlib.MAX_WBITS)
        try:
            parts.append(stream.decompress(data, call.budget.bytes_left + 1))
        except zlib.error:
            raise FunctionError("the decoded bytes are not gzip", 0) from None
        call.budget.charge_bytes(len(parts[-1]))
        if not stream.eof:
            raise FunctionError("the decoded bytes are not gzip, or are cut short", 0)
        data = stream.unused_data
    return _text_or_unknown(b"".join(parts))


def _urldecode(call: Invocation, text: Value) -> Value:
    call.budget.charge_steps(len(text.text) // _BYTES_PER_STEP)
    if _BAD_ESCAPE.search(text.text):
        raise FunctionError("a % in it is not followed by two hexadecimal digits", 0)
    return _text_or_unknown(unquote_to_bytes(text.text.replace("+", " ")))


def _text_or_unknown(data: bytes) -> Value:
    """The bytes as a string, or an unknown.

    OpenTofu lets these functions make a string of any bytes, which no value here can hold.
    """
    try:
        return string(data.decode())
    except UnicodeError:
        return unknown(STRING)


def _codec(name: Value) -> str:
    if (codec := find_codec(name.text)) is None:
        raise FunctionError(f"{excerpt(name.text)} is not a supported IANA encoding, such as UTF-16LE", 1)
    return codec


def _textencodebase64(call: Invocation, text: Value, encoding: Value) -> Value:
    call.budget.charge_steps(len(text.text) // _BYTES_PER_STEP)
    try:
        return base64_value(call, encode_text(text.text, _codec(encoding)))
    except UnicodeError:
        raise FunctionError(f"it has a character that {excerpt(encoding.text)} lacks", 0) from None


def _textdecodebase64(call: Invocation, source: Value, encoding: Value) -> Value:
    call.budget.charge_steps(len(source.text) // _BYTES_PER_STEP)
    problem = f"the decoded bytes are not text in {excerpt(encoding.text)}"
    try:
        text = decode_text(base64_argument(source, 0), _codec(encoding))
    except UnicodeError:
        raise FunctionError(problem, 0) from None
    # Terraform tells bad bytes by the replacement character, so it refuses a real one too.
    if "\ufffd" in text:
        raise FunctionError(problem, 0)
    return string(text)


FUNCTIONS: FunctionTable = {
    "base64decode": of_strings(_base64decode, "str"),
    "base64encode": of_strings(_base64encode, "str"),
    "base64gzip": of_strings(_base64gzip, "str"),
    "textdecodebase64": of_strings(_textdecodebase64, "source", "encoding"),
    "textencodebase64": of_strings(_textencodebase64, "string", "encoding"),
    "urlencode": of_strings(_urlencode, "str"),
}
OPENTOFU_FUNCTIONS: FunctionTable = {
    "base64gunzip": of_strings(_base64gunzip, "str"),
    "urldecode": of_strings(_urldecode, "str"),
}
