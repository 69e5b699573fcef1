"""Reading the text of strings and numbers."""

import re

from varstack.engine.syntax.source import SourceText, syntax_error

# Go's whitespace, which unlike Python's leaves out U+001C to U+001F.
WHITESPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)

ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}

_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))|\$\$\{|%%\{")
_NUMBER = re.compile(r"-?([0-9]+(?:\.[0-9]*)?)(?:[eE][+-]?([0-9]+))?")
_SURROGATES = range(0xD800, 0xE000)
_LARGEST_EXPONENT = 2**31 - 1


def unescape_quoted(source: SourceText, start: int, end: int) -> str:
    """The value of a stretch of a quoted string."""

    def resolve(escape: re.Match[str]) -> str:
        if escape.lastindex is None:
            return escape[0][1:]
        if escape[3] in ESCAPES:
            return ESCAPES[escape[3]]
        where = source.range(start + escape.start(), start + escape.end())
        if escape[3] is not None:
            raise syntax_error(
                "a backslash in this string starts no known escape",
                r"The escapes are \n, \r, \t, \", \\, \u with four hex digits and \U with eight. "
                r"Write \\ for a backslash itself, as in a Windows path or a regular expression.",
                where,
            )
        code = int(escape[escape.lastindex], 16)
        if code in _SURROGATES or code > 0x10FFFF:
            raise syntax_error(
                "this escape is not a Unicode character",
                r"Write a character past U+FFFF as \U and eight hex digits, up to 0010FFFF, not as a pair.",
                where,
            )
        return chr(code)

    return _ESCAPE.sub(resolve, source.text[start:end])


def unescape_unquoted(text: str) -> str:
    """The value of a stretch of a heredoc or a template file, where a backslash is plain."""
    return text.replace("$${", "${").replace("%%{", "%{")


def check_number(source: SourceText, start: int, end: int) -> None:
    """Refuse a run of digits, points and exponents that Terraform cannot read as one number."""
    number = _NUMBER.fullmatch(source.text, start, end)
    if number is None:
        raise syntax_error(
            "this is not a number",
            "A number has at most one decimal point and one exponent. "
            "Put a version or an address in double quotes.",
            source.range(start, end),
        )
    exponent = (number[2] or "").lstrip("0")[:20]
    # Zero needs no scaling, so only the reading of its exponent, as a 64-bit integer, can fail.
    largest = _LARGEST_EXPONENT if number[1].strip("0.") else 2**63 - 1
    if exponent and int(exponent) > largest:
        raise syntax_error(
            "this number's exponent is out of range",
            "If it is text, such as a hash or an id, put it in double quotes.",
            source.range(start, end),
        )
