"""Why and where a value does not fit a type, and what a conversion left out."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Mismatch:
    """`path` goes after the value's name: `[2].cidr`, or "" for the value itself.

    A key inside a concealed value is written `[*]`. `cause` is a predicate that quotes no value:
    "must be a string, but it is a list".
    """

    path: str
    cause: str

    def describe(self, name: str) -> str:
        if name.isidentifier() and name != "it":
            return f"{name}{self.path} {self.cause}"
        return f"{name}, at {self.path}, {self.cause}" if self.path else f"{name} {self.cause}"


@dataclass(frozen=True, slots=True)
class DroppedAttribute:
    """An attribute that the object type lacks. `path` ends in its name, or in `[*]` if that is concealed.

    `nearest` is the most similar attribute that the type has, if any is similar and the name is not concealed.
    """

    path: str
    nearest: str | None
