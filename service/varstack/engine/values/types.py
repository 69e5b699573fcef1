"""Terraform's types. `str(type)` is how a module spells one."""

import json
from collections.abc import Iterable, Mapping
from typing import ClassVar


class Type:
    """An immutable type, compared by structure.

    `size` counts its nodes as a walk would meet them, however many of them are shared in memory.
    `kind` is the word for it in a message, which unlike `str` never holds an attribute's name.
    """

    __slots__ = ("depth", "has_dynamic", "has_optional", "size")

    kind: str

    def _measure(self, parts: Iterable["Type"]) -> None:
        size, depth, has_dynamic, has_optional = 1, 0, False, False
        for part in parts:
            size += part.size
            if part.depth > depth:
                depth = part.depth
            has_dynamic |= part.has_dynamic
            has_optional |= part.has_optional
        self.size: int = size
        self.depth: int = depth + 1
        self.has_dynamic: bool = has_dynamic
        self.has_optional: bool = has_optional

    def without_optional(self) -> "Type":
        """The type that values of this constraint have: each optional attribute is an ordinary one."""
        return self

    def __repr__(self) -> str:
        return str(self)


class Keyword(Type):
    """`string`, `number`, `bool` or `any`. There is one of each, so compare them with `is`."""

    __slots__ = ("kind",)

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.size, self.depth, self.has_dynamic, self.has_optional = 1, 0, kind == "any", False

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
        self._measure((element,))

    def without_optional(self) -> Type:
        return type(self)(self.element.without_optional()) if self.has_optional else self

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
        self._measure(self.elements)

    def without_optional(self) -> Type:
        return TupleType(part.without_optional() for part in self.elements) if self.has_optional else self

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, TupleType) and self.size == other.size and self.elements == other.elements
        )

    def __hash__(self) -> int:
        return hash(self.elements)

    def __str__(self) -> str:
        return f"tuple([{', '.join(map(str, self.elements))}])"


class ObjectType(Type):
    """`attributes` is in the order of its names, which the caller gives in NFC."""

    __slots__ = ("attributes", "optional")
    __match_args__: ClassVar = ("attributes",)
    kind = "object"

    def __init__(self, attributes: Mapping[str, Type], optional: Iterable[str] = frozenset()) -> None:
        self.attributes: Mapping[str, Type] = {name: attributes[name] for name in sorted(attributes)}
        self.optional = frozenset(optional)
        self._measure(attributes.values())
        if self.optional:
            self.has_optional = True

    def without_optional(self) -> Type:
        if not self.has_optional:
            return self
        return ObjectType({name: part.without_optional() for name, part in self.attributes.items()})

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, ObjectType)
            and self.size == other.size
            and self.attributes == other.attributes
            and self.optional == other.optional
        )

    def __hash__(self) -> int:
        return hash(tuple(self.attributes.items()))

    def __str__(self) -> str:
        if not self.attributes:
            return "object({})"
        return f"object({{ {', '.join(map(self._spell_attribute, self.attributes))} }})"

    def _spell_attribute(self, name: str) -> str:
        is_bare = name.replace("-", "_").isidentifier() and not name.startswith("-")
        label = name if is_bare else json.dumps(name, ensure_ascii=False)
        part = self.attributes[name]
        return f"{label} = optional({part})" if name in self.optional else f"{label} = {part}"


# For `isinstance`: the types whose values have `elements`, and those whose values have `entries`.
SEQUENCE_TYPES = (ListType, SetType, TupleType)
MAPPING_TYPES = (MapType, ObjectType)


def describe(type_: Type) -> str:
    """A type as a sentence names it ("a list", "an object"), without the names inside it."""
    if type_ is DYNAMIC:
        return "a value of any type"
    return f"an {type_.kind}" if isinstance(type_, ObjectType) else f"a {type_.kind}"
