"""The defaults of a variable's optional attributes, and the secret defaults that differ by version."""

from collections.abc import Iterator

from varstack.engine.module.declarations import Declaration
from varstack.engine.module.module import Module
from varstack.engine.values.defaults import Defaults
from varstack.engine.values.types import TupleType
from varstack.engine.values.value import Value


def attribute_defaults(declaration: Declaration) -> dict[str, Value]:
    """The defaults of a variable's optional attributes, by a path such as `disks[*].size`."""
    defaults = _within(declaration.type_defaults, "") if declaration.type_defaults else ()
    return {path.removeprefix("."): value for path, value in defaults}


def changed_secret_defaults(before: Module, after: Module) -> list[str]:
    """The variables that are secret in both, and differ in a default."""
    return [
        name
        for name, new in sorted(after.variables.items())
        if (old := before.variables.get(name)) and old.concealed and new.concealed
        if (old.default, attribute_defaults(old)) != (new.default, attribute_defaults(new))
    ]


def _within(defaults: Defaults, path: str) -> Iterator[tuple[str, Value]]:
    yield from ((f"{path}.{name}", value) for name, value in sorted(defaults.values.items()))
    for key, inner in sorted(defaults.children.items()):
        step = f"[{key or '*'}]" if not key or isinstance(defaults.type, TupleType) else f".{key}"
        yield from _within(inner, path + step)
