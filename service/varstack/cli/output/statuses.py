"""The items of `/status`, for people."""

from collections.abc import Iterable, Iterator

from varstack.cli.output.results import Line, counted, moment, some_of, table
from varstack.cli.output.terminal import Styled
from varstack.model.exact_json import Document, dumps

_MOST_NAMED = 5


def status_table(items: Iterable[Document]) -> Iterator[Line]:
    rows = (
        [item["environment"], item["module"], item["version"], _verdict(item), _endings(item)]
        for item in items
    )
    return table(rows, ("environment", "module", "version", "status", "notes"))


def diagnostics_of(items: Iterable[Document]) -> Iterator[Document]:
    """Those of statuses or of a write's effects, each with its environment and module."""
    for item in items:
        for found in item["diagnostics"]:
            yield {**found, "environment": item["environment"], "module": item["module"]}


def told_once(diagnostics: Iterable[Document]) -> list[Document]:
    """A problem of one stored value is told once, with all the modules and environments that it reaches."""
    groups: dict[str, list[Document]] = {}
    for found in diagnostics:
        origin = found.get("source") or [found.get("module"), found.get("range")]
        key = dumps([origin, *(found.get(field) for field in ("severity", "code", "summary", "address"))])
        groups.setdefault(f"{key}{found.get('advice', found['detail'])}", []).append(found)
    return [
        group[0] | {field: _names(group, field) for field in ("environment", "module")}
        for group in groups.values()
    ]


def _names(group: list[Document], field: str) -> str:
    return some_of(sorted({found[field] for found in group if found.get(field)}), _MOST_NAMED)


def _verdict(item: Document) -> Styled:
    severities = [found["severity"] for found in item["diagnostics"]]
    counts = [counted(severities.count(kind), kind) for kind in ("error", "warning") if kind in severities]
    if item["valid"]:
        return Styled(", ".join(["ok", *counts]), "changed" if counts else "good")
    return Styled(", ".join(counts), "bad")


def _endings(item: Document) -> str:
    notes = [f"{name} is temporary until {moment(end)}" for name, end in item.get("temporary", {}).items()]
    own = [
        "advisory" if item.get("advisory") else "",
        f"ends {moment(item['expires_at'])}" if "expires_at" in item else "",
    ]
    return "; ".join(filter(None, [*own, *notes]))
