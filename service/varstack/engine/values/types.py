"""Terraform's types. `str(type)` is how a module spells one."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import ClassVar


class Type:
    """An immutable type, compared by structure.

    `parts` are the types directly inside it. `size` counts its nodes as a walk would meet them, however
    many are shared in memory. `kind` is its word in a message, which never holds an attribute's name.
    """

    __slots__ = ("_plain", "depth", "has_dynamic", "has_optional", "parts", "size")

    kind: str

    def __init__(self, parts: Collection["Type"]) -> None:
        size, depth, has_dynamic, has_optional = 1, 0, False, False
        for part in parts:
            size += part.size
            if part.depth > depth:
                depth = part.depth
            has_dynamic |= part.has_dynamic
            has_optional |= part.has_optional
        self.parts = parts
        self.size: int = size
        self.depth: int = depth + 1
        self.has_dynamic: bool = has_dynamic
        self.has_optional: bool = has_optional
        self._plain: Type | None = None

    def without_optional(self) -> "Type":
        """The type that values of this constraint have: each optional attribute is an ordinary one."""
        if not self.has_optional:
            return self
        if self._plain is None:
            self._plain = self._with_parts([part.without_optional() for part in self.parts])
        return self._plain

    def _with_parts(self, parts: list["Type"]) -> "Type":
        return self

    def __repr__(self) -> str:
        return str(self)


class Keyword(Type):
    """`string`, `number`, `bool` or `any`. There is one of each, so compare them with `is`."""

    __slots__ = ("kind",)

    def __init__(self, kind: str) -> None:
        super().__init__(())
        self.kind = kind
        self.depth = 0
        self.has_dynamic = kind == "any"

    def __str__(self) -> str:
        return self.kind


STRING = Keyword("string")
NUMBER = Keyword("number")
BOOL = Keyword("bool")
DYNAMIC = Keyword("any")
PRIMITIVES = (STRING, NUMBER, BOOL)


class CollectionType(Type):
    """A list, a set or a map: any number of elements of one type."""

    __slots__ = ("element",)
    __match_args__: ClassVar = ("element",)

    def __init__(self, element: Type) -> None:
        self.element = element
        super().__init__((element,))

    def _with_parts(self, parts: list[Type]) -> Type:
        return type(self)(parts[0])

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self.element == other.element)

    def __hash__(self) -> int:
        return hash((self.kind, self.element))

    def __str__(self) -> str:
        return f"{self.kind}({self.element})"


class ListType(CollectionType):
    __slots__ = ()
    kind = "list"


class SetType(CollectionType):
    __slots__ = ()
    kind = "set"


class MapType(CollectionType):
    __slots__ = ()
    kind = "map"


class TupleType(Type):
    __slots__ = ("elements",)
    __match_args__: ClassVar = ("elements",)
    kind = "tuple"

    def __init__(self, elements: Iterable[Type]) -> None:
        self.elements = tuple(elements)
        super().__init__(self.elements)

    def _with_parts(self, parts: list[Type]) -> Type:
        return TupleType(parts)

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, TupleType) and self.size == other.size and self.elements == other.elements
        )

    def __hash__(self) -> int:
        return hash(self.elements)

    def __str__(self) -> str:
        return f"tuple([{', '.join(map(str, self.elements))}])"


class ObjectType(Type):
    """An object type. `attributes` is in the order of its names, which the caller gives in NFC."""

    __slots__ = ("attributes", "optional")
    __match_args__: ClassVar = ("attributes",)
    kind = "object"

    def __init__(self, attributes: Mapping[str, Type], optional: Iterable[str] = frozenset()) -> None:
        self.attributes: Mapping[str, Type] = {name: attributes[name] for name in sorted(attributes)}
        self.optional = frozenset(optional)
        super().__init__(tuple(self.attributes.values()))
        if self.optional:
            self.has_optional = True

    def _with_parts(self, parts: list[Type]) -> Type:
        return ObjectType(dict(zip(self.attributes, parts, strict=True)))

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, ObjectType)
            and self.size == other.size
            and self.attributes == other.attributes
            and self.optional == other.optional
        )

    def __hash__(self) -> int:
        return hash((*self.attributes, *self.parts))

    def __str__(self) -> str:
        if not self.attributes:
            return "object({})"
        return f"object({{ {', '.join(map(self._spell_attribute, self.attributes))} }})"

    def _spell_attribute(self, name: str) -> str:
        label = name if is_bare_name(name) else json.dumps(name, ensure_ascii=False)
        part = self.attributes[name]
        return f"{label} = optional({part})" if name in self.optional else f"{label} = {part}"


# For `isinstance`: the types whose values have `elements`, and those whose values have `entries`.
SEQUENCE_TYPES = (ListType, SetType, TupleType)
MAPPING_TYPES = (MapType, ObjectType)


def is_bare_name(name: str) -> bool:
    """Whether an attribute's name can be written without quotes."""
    return name.replace("-", "_").isidentifier() and not name.startswith("-")


def conforms(given: Type, constraint: Type) -> bool:
    """Whether `given` is `constraint` with each `any` made specific."""
    if not constraint.has_dynamic:
        return given == constraint.without_optional()
    if constraint is DYNAMIC:
        return True
    if isinstance(given, ObjectType) and isinstance(constraint, ObjectType):
        same_shape = given.attributes.keys() == constraint.attributes.keys()
    else:
        same_shape = given.kind == constraint.kind and len(given.parts) == len(constraint.parts)
    return same_shape and all(map(conforms, given.parts, constraint.parts))


def describe(type_: Type) -> str:
    """A type as a sentence names it ("a list", "an object"), without the names inside it."""
    if type_ is DYNAMIC:
        return "a value of any type"
    return f"an {type_.kind}" if isinstance(type_, ObjectType) else f"a {type_.kind}"
