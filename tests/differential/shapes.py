"""The types that the generator aims at. They are its own, so that they share no fault with the engine's."""

from dataclasses import dataclass

NAMES = ("a", "b", "c", "id")
COLLECTIONS = ("list", "set", "map")


@dataclass(frozen=True)
class Shape:
    """`members` has a collection's element, a tuple's elements, or an object's attributes by `names`."""

    kind: str
    members: tuple["Shape", ...] = ()
    names: tuple[str, ...] = ()

    def __str__(self):
        if self.kind == "object":
            return "object({" + ", ".join(f"{name} = {shape}" for name, shape in self.attributes) + "})"
        if self.kind == "tuple":
            return "tuple([" + ", ".join(map(str, self.members)) + "])"
        return f"{self.kind}({self.element})" if self.members else self.kind

    @property
    def element(self):
        return self.members[0]

    @property
    def attributes(self):
        return list(zip(self.names, self.members, strict=True))


STRING, NUMBER, BOOL = Shape("string"), Shape("number"), Shape("bool")
PRIMITIVES = {shape.kind: shape for shape in (STRING, NUMBER, BOOL)}


def random_shape(random, depth):
    if depth <= 0 or random.random() < 0.45:
        return random.choice((STRING, STRING, NUMBER, NUMBER, BOOL))
    kind = random.choice((*COLLECTIONS, "tuple", "object", "object"))
    if kind in COLLECTIONS:
        return Shape(kind, (random_shape(random, depth - 1),))
    members = tuple(random_shape(random, depth - 1) for _ in range(random.choice((0, 1, 1, 2, 2, 3))))
    names = tuple(sorted(random.sample(NAMES, len(members)))) if kind == "object" else ()
    return Shape(kind, members, names)


def relative(random, shape):
    """A shape near the given one, which often converts to it or unifies with it."""
    members = tuple(relative(random, member) for member in shape.members)
    if random.random() < 0.6:
        return Shape(shape.kind, members, shape.names)
    count = random.randrange(4)
    match shape.kind:
        case "list" | "set":
            elements = tuple(relative(random, shape.element) for _ in range(count))
            return random.choice((Shape("list", members), Shape("set", members), Shape("tuple", elements)))
        case "map":
            elements = tuple(relative(random, shape.element) for _ in range(count))
            return Shape("object", elements, NAMES[:count])
        case "tuple" if members:
            return random.choice((Shape("list", members[:1]), Shape("tuple", members[1:])))
        case "object" if members:
            return random.choice((Shape("map", members[:1]), Shape("object", members[1:], shape.names[1:])))
    return random_shape(random, 0)
