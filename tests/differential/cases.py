"""Generated cases, kept as trees so that they can be shrunk, and what is seen when one is run."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Node:
    """A piece of source: text and further pieces.

    `separator` joins the parts, any of which may then be left out. `is_loop_variable` is a use of
    `k` or `v`, and `binds` a piece that stands where a `for` gives them. `simplest` is the
    shortest text that could stand in the piece's place.
    """

    parts: tuple["str | Node", ...]
    separator: str = ""
    is_loop_variable: bool = False
    binds: bool = False
    simplest: str | None = None

    def __str__(self):
        return self.separator.join(map(str, self.parts))

    @property
    def children(self):
        return [part for part in self.parts if isinstance(part, Node)]

    @property
    def is_closed(self):
        """Whether it means something outside the `for` that it stands in."""
        return not self.is_loop_variable and all(child.binds or child.is_closed for child in self.children)


def listing(opening, items, closing):
    return Node((opening, Node(tuple(items), separator=", "), closing))


class Kind(StrEnum):
    EXPRESSION = "expression"
    DEFAULT = "default"
    TFVARS = "tfvars"


@dataclass(frozen=True)
class Case:
    """An expression, or a variable of type `constraint` whose value is its default or is in a file."""

    kind: Kind
    value: Node
    constraint: Node | None = None

    def __str__(self):
        if self.kind is Kind.EXPRESSION:
            return str(self.value)
        return f"type = {self.constraint}; {self.kind} = {self.value}"

    def declaration(self, name):
        """The variable's block, which always takes `DECLARATION_LINES` lines."""
        default = f"default = {self.value}" if self.kind is Kind.DEFAULT else ""
        return f'variable "{name}" {{\ntype = {self.constraint}\n{default}\n}}\n'

    def assignment(self, name):
        """The variable's line in a tfvars file."""
        return f"{name} = {self.value}\n" if self.kind is Kind.TFVARS else "\n"


DECLARATION_LINES = 4


@dataclass(frozen=True)
class Outcome:
    """What became of a case. `value` shows where it is unknown or marked, and what is under the marks."""

    verdict: str
    value: str = ""
    type: str = ""

    def __str__(self):
        return f"{self.value} of type {self.type}" if self.value else self.verdict


ACCEPTED = "accepted"
REFUSED = Outcome("refused")


def probe(expression):
    """An expression that lays open what Terraform's console would hide of the given one."""
    views = "[x, issensitive(x), nonsensitive(x), try(nonsensitive(jsonencode(x)), null)]"
    return f"[for x in [{expression}] : {views}][0]"
