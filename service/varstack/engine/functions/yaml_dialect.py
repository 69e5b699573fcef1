"""Where Terraform's YAML parser, a descendant of an old libyaml, reads otherwise than today's libyaml.

It lets a plain scalar in brackets end in a colon (`[fe80::]`) but not hold a question mark, and between
double quotes it can escape an apostrophe but not a slash. What libyaml would misread is hidden from it
behind private-use characters, and put back in each scalar.
"""

import re

from varstack.engine.functions.signature import FunctionError

_COLON = "\U0010fffc"
_BACKSLASH = "\U0010fffd"
_STAND_IN = re.compile(f"[{_COLON}{_BACKSLASH}]|10fff[cd]", re.IGNORECASE)
_FINAL_COLON = re.compile(r"""(?<=[^\s"'\[\]{},]):(?=[,?\[\]{}])""")
_DISPUTED_ESCAPE = re.compile(r"(?<!\\)((?:\\\\)*+)\\(?=['/])")


class DisguisedYaml:
    """YAML that is rewritten so that libyaml reads it as Terraform does.

    `text` is what libyaml should read.

    A source that may hold one of the substitute characters itself is left as it is.
    """

    def __init__(self, source: str) -> None:
        self.text = source
        self._disguised = not _STAND_IN.search(source)
        if self._disguised:
            hidden = _DISPUTED_ESCAPE.sub(lambda escape: escape[1] + _BACKSLASH, source)
            self.text = _FINAL_COLON.sub(_COLON, hidden)

    def scalar(self, text: str, style: str | None, *, in_brackets: bool) -> str:
        """The text that Terraform would have read for one of libyaml's scalars. Raises FunctionError."""
        if in_brackets and not style and "?" in text:
            raise FunctionError("text with a question mark needs quotes inside brackets")
        if not self._disguised:
            return text
        if style == '"' and f"{_BACKSLASH}/" in text:
            raise FunctionError("a slash cannot be escaped; write it without the backslash")
        return text.replace(_COLON, ":").replace(_BACKSLASH, "" if style == '"' else "\\")
