"""What can be told of a file's text with no parser: git's conflict markers, and where its comments are."""

import re

CONFLICT = "the file has git's conflict markers"
CONFLICT_ADVICE = "Finish the merge: keep one side, and remove the lines of <<<<<<<, ======= and >>>>>>>."
_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)
# A string, a heredoc or a comment. One that is never closed runs to the end, so that the search is linear.
_PIECE = re.compile(
    rb'"(?:[^"\\\n]|\\.)*"?|<<-?(\w+)\r?\n.*?(?:^[ \t]*\1\r?$|\Z)'
    rb"|(?P<comment>(?:#|//)[^\n]*|/\*.*?(?:\*/|\Z))",
    re.MULTILINE | re.DOTALL,
)
_NATIVE_ENDINGS = (".tf", ".tofu", ".tfvars", ".hcl")


def conflict_line(text: str) -> int | None:
    """The line of the first conflict marker. Ask only once parsing has failed, as a heredoc may hold one."""
    marker = _MARKER.search(text)
    return text.count("\n", 0, marker.start()) + 1 if marker else None


def with_valid_comments(filename: str, data: bytes) -> bytes:
    """An HCL file with U+FFFD for what isn't UTF-8 in its comments, where Terraform takes any bytes."""

    def mended(piece: re.Match[bytes]) -> bytes:
        return piece[0].decode(errors="replace").encode() if piece["comment"] else piece[0]

    is_native = filename.lower().endswith(_NATIVE_ENDINGS)
    return _PIECE.sub(mended, data) if is_native and not data.isascii() else data
