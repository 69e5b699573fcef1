"""What things may be called, and globs over those names."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

MAX_NAME_LENGTH = 128
MAX_VARIABLE_LENGTH = 256
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]*"
VERSION_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._+-]*"
GLOB_PATTERN = r"[A-Za-z0-9._*?-]+"
EVERYTHING = ("*",)
LATEST = "latest"


def is_variable_name(name: str) -> bool:
    """Whether a module could declare it: an HCL identifier, which may hold dashes."""
    return len(name) <= MAX_VARIABLE_LENGTH and name[:1] != "-" and name.replace("-", "_").isidentifier()


def is_literal(glob: str) -> bool:
    return "*" not in glob and "?" not in glob and "[" not in glob


def matches(globs: Iterable[str], name: str) -> bool:
    return any(glob == "*" or fnmatchcase(name, glob) for glob in globs)


def covers(outer: Iterable[str], inner: Iterable[str]) -> bool:
    """Whether all that `inner` matches is sure to be matched by `outer`."""
    starred = [glob for glob in outer if "?" not in glob]
    return all(glob in outer or matches(starred, glob) for glob in inner)


def overlap(one: Iterable[str], other: Iterable[str]) -> bool:
    """Whether some name is sure to be matched by both."""
    return any(covers([a], [b]) or covers([b], [a]) for a in one for b in other)


def matches_text(glob: str, text: str) -> bool:
    """Match a claim or an actor's name. A bracket stands for itself, as in `dependabot[bot]`."""
    return fnmatchcase(text, glob.replace("[", "[[]"))


def with_prefix(prefix: str | None, name: str) -> str:
    """The service's name for a module or a set of a repository that has this prefix."""
    return f"{prefix}.{name}" if prefix else name


def without_prefix(prefix: str | None, name: str) -> str:
    return name.removeprefix(f"{prefix}.") if prefix else name
