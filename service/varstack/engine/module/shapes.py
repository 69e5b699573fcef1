"""What each kind of block may hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from varstack.engine.syntax.json_syntax import Reading, Schema

LITERAL, TEMPLATE, EXPRESSION = Reading.LITERAL, Reading.TEMPLATE, Reading.EXPRESSION


@dataclass(frozen=True, slots=True)
class Shape:
    """What a kind of block may hold.

    `arguments` also says how JSON's strings are read in each. An `open` block may hold anything.
    """

    labels: int = 0
    arguments: Mapping[str, Reading] = field(default_factory=dict)
    blocks: Mapping[str, "Shape"] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    open: bool = False
    terraforms_own: tuple[str, ...] = ()

    def json_schema(self) -> Schema:
        blocks = {name: shape.json_schema() for name, shape in self.blocks.items()}
        reading = TEMPLATE if self is LOCALS else LITERAL
        return Schema(
            self.labels,
            blocks,
            self.arguments,
            reading,
            attributes_only=self is LOCALS,
            open_ended=self.open and self is not LOCALS,
        )


_RULE = Shape(0, {"condition": TEMPLATE, "error_message": TEMPLATE}, required=("condition", "error_message"))
_VALIDATION = Shape(0, {"condition": TEMPLATE, "error_message": LITERAL}, required=_RULE.required)
_SETTINGS = dict.fromkeys(["description", "sensitive", "ephemeral", "deprecated"], LITERAL)
_REPETITION = {"count": TEMPLATE, "for_each": TEMPLATE, "depends_on": EXPRESSION}

LOCALS = Shape(open=True)
VARIABLE = Shape(
    1,
    _SETTINGS | {"type": EXPRESSION, "default": LITERAL, "nullable": LITERAL, "const": LITERAL},
    {"validation": _VALIDATION},
    terraforms_own=("const",),
)
OUTPUT = Shape(
    1,
    _SETTINGS | {"value": TEMPLATE, "type": EXPRESSION, "depends_on": EXPRESSION},
    {"precondition": _RULE},
    terraforms_own=("type",),
)
LIFECYCLE = Shape(0, blocks={"precondition": _RULE, "postcondition": _RULE}, open=True)
RESOURCE = Shape(
    2,
    _REPETITION,
    {"lifecycle": LIFECYCLE, "provisioner": Shape(1, open=True), "connection": Shape(open=True)},
    open=True,
)
CHECK = Shape(1, blocks={"assert": _RULE, "data": Shape(2, open=True)})

FILE = Shape(
    blocks={
        "variable": VARIABLE,
        "locals": LOCALS,
        "output": OUTPUT,
        "check": CHECK,
        "resource": RESOURCE,
        "data": Shape(2, _REPETITION, {"lifecycle": LIFECYCLE}, open=True),
        "ephemeral": Shape(2, _REPETITION, {"lifecycle": LIFECYCLE}, open=True),
        "action": Shape(2, _REPETITION, open=True),
        "module": Shape(1, _REPETITION, {"_": Shape(open=True), "lifecycle": Shape(open=True)}, open=True),
        "provider": Shape(1, open=True),
        "terraform": Shape(open=True),
        "moved": Shape(open=True),
        "import": Shape(open=True),
        "removed": Shape(open=True),
    },
    terraforms_own=("action",),
)
