"""`modules.json`, in which `init` records where it put each remote child."""

import re
from collections.abc import Iterable
from operator import eq, ge, gt, le, lt, ne
from urllib.parse import unquote

import msgspec

INSTALLED = ".terraform/modules/"
RECORDS = f"{INSTALLED}modules.json"

_WORD = re.compile(r"[\w.+-]+")
_CONSTRAINT = re.compile(r"\s*(~>|[<>!]=|[=<>])?\s*v?([0-9]{1,18}(?:\.[0-9]{1,18}){0,2})\s*")
_COMPARISONS = {"=": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
# What `init` adds to a source when it spells it out in full.
_IMPLIED = frozenset(
    {"git", "https", "ssh", "file", "s3", "gcs", "registry.terraform.io", "registry.opentofu.org"}
)


class InstalledModule(msgspec.Struct, frozen=True, rename="pascal", omit_defaults=True):
    """One installed child. `key` is the names of the calls that lead to it, with dots between."""

    key: str
    dir: str
    source: str = ""
    version: str = ""

    def is_from(self, source: str) -> bool:
        """Whether the child was installed from the source that the configuration now names."""
        return _words(self.source) == _words(source)

    def satisfies(self, constraints: str | None) -> bool:
        """Whether the installed version meets the constraints. One that can't be read is let pass."""
        if not (constraints and (match := _CONSTRAINT.fullmatch(self.version))):
            return True
        terms = filter(None, map(_CONSTRAINT.fullmatch, constraints.split(",")))
        return all(_allows(term[1] or "=", _numbers(term[2]), _numbers(match[2])) for term in terms)


class _Records(msgspec.Struct, rename="pascal"):
    modules: list[InstalledModule] | None = None


def read_records(data: bytes | None) -> dict[str, InstalledModule]:
    """The records by key. Empty if the file is missing or damaged, as before an `init`."""
    try:
        records = msgspec.json.decode(data or b"", type=_Records).modules or []
    except (ValueError, RecursionError):
        return {}
    return {record.key: record for record in records}


def write_records(records: Iterable[InstalledModule]) -> bytes:
    return msgspec.json.encode(_Records(sorted(records, key=lambda record: record.key)))


def is_local(source: str) -> bool:
    return source.startswith(("./", "../", ".\\", "..\\"))


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _allows(operator: str, bound: list[int], version: list[int]) -> bool:
    padded, whole = [*bound, 0, 0][:3], [*version, 0, 0][:3]
    if operator == "~>":
        return whole >= padded and whole[: len(bound) - 1] == bound[:-1]
    return bool(_COMPARISONS[operator](whole, padded))


def _words(source: str) -> list[str]:
    words = (word.removesuffix(".git") for word in _WORD.findall(unquote(source).lower()))
    return sorted(word for word in words if word not in _IMPLIED and word != ".")
