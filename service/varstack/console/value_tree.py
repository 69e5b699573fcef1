"""A large value as a tree that folds, narrowed to the parts that a search finds."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from varstack.console.formatting import clip, counted, json_line
from varstack.engine.values.json import Json
from varstack.model.sets.paths import spell_path
from varstack.operations.views.paths import collection_of, text_of
from varstack.operations.views.sets import EntryView
from varstack.operations.views.values import Shown

MOST_PARTS = 1000
# A value that is shorter reads better whole.
_LARGE = 600
_DEEPEST = 24
_BYTES_PER_CHARACTER = 6
_BYTES_PER_PART = 120
_NAMING_KEYS = ("name", "id", "key")


@dataclass(slots=True)
class ValueNode:
    """`pointer` is RFC 6901's, and `path` is as people spell it. `text` is a plain part's JSON,
    or a summary.
    """

    label: str
    pointer: str
    path: str
    data: Json
    text: str = ""
    parts: list["ValueNode"] = field(default_factory=list)
    is_open: bool = False
    is_cut: bool = False


def tree_of(
    name: str, value: EntryView | Shown, search: str = "", at: str = "", any_size: bool = False
) -> ValueNode | None:
    """A large list or map as a tree, open down to the pointer `at`. None for any other value."""
    data = collection_of(value)
    if not (data and (any_size or len(json_line(data)) > _LARGE)):
        return None
    root, grower = ValueNode(name, "", name, data), _Grower(search.lower().split(), at)
    grower.grow(root, 0)
    root.is_cut = grower.room <= 0
    return root


def searched_text(value: EntryView | Shown) -> str:
    """All of a value that is shown, for a search. A secret has none."""
    text = text_of(value)
    return text if isinstance(text, str) else bytes(text).decode()


def has_parts(value: EntryView | Shown) -> bool:
    """Whether it looks like a list or a map that is large enough for a tree."""
    text = searched_text(value)
    return len(text) >= _LARGE and text.lstrip().startswith(("[", "{"))


def size_as_tree(value: EntryView | Shown | ValueNode) -> int:
    """About how many bytes of a page the value would take."""
    if isinstance(value, ValueNode):
        return _BYTES_PER_PART + len(value.text[:2000]) + sum(map(size_as_tree, value.parts))
    return _BYTES_PER_CHARACTER * len(text_of(value))


def part_at(root: ValueNode, pointer: str) -> ValueNode | None:
    if root.pointer == pointer:
        return root
    return next(
        (part_at(part, pointer) for part in root.parts if f"{pointer}/".startswith(f"{part.pointer}/")), None
    )


class _Grower:
    def __init__(self, words: list[str], at: str) -> None:
        self._words, self._at, self.room = words, at, MOST_PARTS

    def grow(self, part: ValueNode, depth: int, narrowed: bool = True) -> None:
        """Where a part's own fields have the words, all of them are kept, to show what was found."""
        members = list(_members(part.data)) if depth < _DEEPEST else []
        part.text = _summary(part.data) if members else json_line(part.data)
        children = [_child(part, key, data) for key, data in members]
        value_nodes = [child for child in children if self._has_words(child)] if narrowed else children
        is_record = depth > 0 and any(not isinstance(child.data, list | dict) for child in value_nodes)
        part.is_open = (narrowed and bool(self._words)) or self._at.startswith(f"{part.pointer}/")
        for child in children if is_record or (not value_nodes and depth) else value_nodes:
            if self.room > 0 or self._is_on_the_way(child):
                self.room -= 1
                self.grow(child, depth + 1, narrowed and self._has_words(child))
                part.parts.append(child)

    def _has_words(self, part: ValueNode) -> bool:
        if not self._words or self._is_on_the_way(part):
            return True
        text = f"{part.path} {json_line(part.data)}".lower()
        return all(word in text for word in self._words)

    def _is_on_the_way(self, part: ValueNode) -> bool:
        return f"{self._at}/".startswith(f"{part.pointer}/")


def _members(data: Json) -> Iterable[tuple[str | int, Json]]:
    return data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()


def _child(parent: ValueNode, key: str | int, data: Json) -> ValueNode:
    pointer = f"{parent.pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"
    return ValueNode(
        key if isinstance(key, str) else f"[{key}]", pointer, spell_path(parent.path, [key]), data
    )


def _summary(data: Json) -> str:
    if not isinstance(data, dict):
        return counted(len(data) if isinstance(data, list) else 0, "item")
    names = (value for value in (*map(data.get, _NAMING_KEYS), *data.values()) if isinstance(value, str))
    return " · ".join(filter(None, [clip(next(names, ""), 60), counted(len(data), "field")]))
