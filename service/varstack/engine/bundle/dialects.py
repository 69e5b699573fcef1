"""Terraform and OpenTofu, and which files of a folder each reads as configuration."""

from collections.abc import Iterable
from enum import StrEnum


class Dialect(StrEnum):
    TERRAFORM = "terraform"
    OPENTOFU = "opentofu"


# Each of OpenTofu's own endings, with that of the twin that it hides.
_TWINS = {".tofu": ".tf", ".tofu.json": ".tf.json"}
ENDINGS = {Dialect.TERRAFORM: (*_TWINS.values(),), Dialect.OPENTOFU: (*_TWINS.values(), *_TWINS)}
_OVERRIDES = tuple(f"_override{ending}" for ending in ENDINGS[Dialect.OPENTOFU])


def is_configuration(path: str, dialect: Dialect) -> bool:
    return path.endswith(ENDINGS[dialect]) and not path.rpartition("/")[2].startswith(".")


def configuration_files(paths: Iterable[str], dialect: Dialect) -> list[str]:
    """Those of the paths that count, in order."""
    candidates = {path for path in paths if is_configuration(path, dialect)}
    hidden = {
        path.removesuffix(own) + twin
        for path in candidates
        for own, twin in _TWINS.items()
        if path.endswith(own)
    }
    return sorted(candidates - hidden)


def is_override(path: str) -> bool:
    return f"_{path.rpartition('/')[2]}".endswith(_OVERRIDES)


def spell_endings(dialect: Dialect) -> str:
    """The dialect's file endings, as words for a message such as "there is no ... file"."""
    *others, last = ENDINGS[dialect]
    return f"{', '.join(others)} or {last}"
