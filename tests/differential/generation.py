"""Cases from a seed. Each is built to have a type, so most are valid; a few parts are then spoilt."""

import re
from dataclasses import dataclass, replace
from random import Random

from tests.differential.cases import Case, Kind, Node, listing
from tests.differential.recipes import RECIPES
from tests.differential.shapes import COLLECTIONS, NAMES, PRIMITIVES, Shape, random_shape, relative
from tests.differential.vocabulary import OPERATORS, WORDS

_HOLE = re.compile(r"((?:(?<!\()!)?@[\w:]*\w)")
_ALL_RECIPES = [recipe for recipes in RECIPES.values() for recipe in recipes]
_SIMPLEST = {"string": '"a"', "number": "1", "bool": "true", "list": "[]", "set": "[]", "tuple": "[]"}
_VARIABLES_SHARE = 0.2


def generate(seed, count):
    """Case number N of a seed is the same whatever the count."""
    return [_case(Random(f"{seed}/{number}")) for number in range(count)]


def _case(random):
    if random.random() < _VARIABLES_SHARE:
        shape = random_shape(random, 3)
        value = _constant(random, relative(random, shape))
        return Case(random.choice((Kind.DEFAULT, Kind.TFVARS)), value, _constraint(random, shape))
    writer = _Writer(random, depth=random.choice((1, 1, 2, 2, 3)), oddness=random.choice((0, 0.1, 0.1, 0.35)))
    return Case(Kind.EXPRESSION, writer.follow(random.choice(_ALL_RECIPES), {}))


def _constraint(random, shape):
    if random.random() < 0.15:
        return Node(("any",))
    if shape.kind == "object":
        attributes = [_attribute(random, name, member) for name, member in shape.attributes]
        return listing("object({", attributes, "})")
    members = [_constraint(random, member) for member in shape.members]
    if shape.kind == "tuple":
        return listing("tuple([", members, "])")
    return Node((f"{shape.kind}(", *members, ")") if members else (shape.kind,), simplest="any")


def _attribute(random, name, shape):
    constraint = _constraint(random, shape)
    with_default = ("optional(", constraint, ", ", _constant(random, relative(random, shape)), ")")
    return Node((f"{name} = ", *random.choice(((constraint,), ("optional(", constraint, ")"), with_default))))


def _constant(random, shape):
    """A value as a tfvars file may have it: no function and no reference."""
    if random.random() < 0.08:
        return Node(("null",))
    if shape.kind in PRIMITIVES:
        # A variable is served as JSON, so varstack refuses the infinity that Terraform would take.
        return Node((WORDS[shape.kind](random).replace("(1 / 0)", "1"),), simplest=_SIMPLEST[shape.kind])
    return _brackets(random, shape, lambda member: _constant(random, relative(random, member)))


def _brackets(random, shape, write):
    """A tuple or an object whose parts, written by `write`, suit the shape."""
    members, names = shape.members, shape.names
    if shape.kind in COLLECTIONS:
        members = members * random.choice((0, 1, 1, 2, 2, 3, 3))
        names = random.sample(NAMES, len(members))
    if shape.kind in ("map", "object"):
        pairs = [Node((f"{name} = ", write(member))) for name, member in zip(names, members, strict=True)]
        return listing("{", pairs, "}")
    return listing("[", map(write, members), "]")


def _bindings(pattern, shape):
    """What T must be for a recipe's result to have the shape, or None if it cannot."""
    kind, _, rest = pattern.partition(":")
    if kind == "T":
        return {"T": shape}
    if kind != shape.kind:
        return None
    return _bindings(rest, shape.element) if rest else {}


@dataclass(frozen=True)
class _Writer:
    """`oddness` is how often a part is unknown, null, marked or ill-typed; `item` is the type of `v`."""

    random: Random
    depth: int
    oddness: float
    item: Shape | None = None

    def follow(self, recipe, bindings):
        bindings = {name: random_shape(self.random, 2) for name in "TU"} | bindings
        inner = replace(self, depth=self.depth - 1)
        pieces = _HOLE.split(recipe)
        return Node(tuple(inner.fill(p, bindings) if i % 2 else p for i, p in enumerate(pieces)))

    def fill(self, hole, bindings):
        if hole.startswith("!"):
            return Node((replace(self, item=bindings["U"]).fill(hole[1:], bindings),), binds=True)
        hole = hole[1:]
        if hole in OPERATORS:
            return WORDS[hole](self.random)
        if hole.startswith("type:"):
            return str(_constraint(self.random, bindings["T"]))
        if hole in WORDS and hole not in PRIMITIVES:
            word = WORDS[hole](self.random)
            return self.spoil(Node((word,)), PRIMITIVES["string" if word.startswith('"') else "number"])
        return self.expression(self.shape(hole, bindings))

    def shape(self, pattern, bindings):
        kind, _, rest = pattern.partition(":")
        if not rest:
            return (PRIMITIVES | bindings)[kind]
        if kind == "near":
            return relative(self.random, self.shape(rest, bindings))
        if kind == "holder":
            return Shape("object", (self.shape(rest, bindings),), ("a",))
        kinds = {"seq": ("list", "set", "tuple"), "row": ("list", "tuple"), "table": ("map", "object")}
        kind = self.random.choice(kinds.get(kind, (kind,)))
        count = 1 if kind in COLLECTIONS else self.random.choice((0, 1, 1, 2, 2, 3, 3))
        members = tuple(self.shape(rest, bindings) for _ in range(count))
        return Shape(kind, members, NAMES[:count] if kind == "object" else ())

    def expression(self, shape):
        if self.item and self.random.random() < (0.6 if shape == self.item else 0.1):
            node = Node(("v" if shape == self.item else self.random.choice("kv"),), is_loop_variable=True)
        elif self.depth > 0 and self.random.random() < 0.6:
            node = self.computed(shape)
        else:
            node = self.literal(shape)
        return replace(self.spoil(node, shape), simplest=_SIMPLEST.get(shape.kind, "{}"))

    def computed(self, shape):
        choices = [
            (recipe, bindings)
            for result, recipes in RECIPES.items()
            if (bindings := _bindings(result, shape)) is not None
            for recipe in recipes
        ]
        return self.follow(*self.random.choice(choices))

    def literal(self, shape):
        if shape.kind in PRIMITIVES:
            return Node((WORDS[shape.kind](self.random),))
        node = _brackets(self.random, shape, replace(self, depth=self.depth - 1).expression)
        if shape.kind not in COLLECTIONS:
            return node
        if self.random.random() < 0.2:
            return Node(("convert(", node, f", {shape})"))
        return Node((f"to{shape.kind}(", node, ")"))

    def spoil(self, node, shape):
        if self.random.random() >= self.oddness:
            return node
        unknown = Node(("convert(", Node(("var.unknown",)), f", {shape})"))
        plain = replace(self, depth=0, oddness=0)
        choices = {
            Node(("sensitive(", node, ")")): 5,
            Node(("(var.ephemeral ? ", node, " : null)")): 1,
            unknown: 3,
            Node(("var.unknown",)): 2,
            Node(("sensitive(", unknown, ")")): 1,
            Node(("(var.unknown ? ", node, " : ", plain.literal(shape), ")")): 2,
            Node(("(null)",)): 1,
            Node((f"convert(null, {shape})",)): 2,
            plain.literal(random_shape(self.random, 1)): 1,
        }
        return self.random.choices(list(choices), list(choices.values()))[0]
