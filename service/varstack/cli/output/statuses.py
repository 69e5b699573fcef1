"""The items of `/status`, for people."""

from collections.abc import Iterable, Iterator
from typing import Literal

from varstack.cli.api_types import DiagnosticView, EffectView, Status
from varstack.cli.output.results import Line, count_of, format_time, name_list, table
from varstack.cli.output.terminal import Styled
from varstack.model.exact_json import dumps

_MOST_NAMED = 5
_REASONS = {
    "never_applied": "never applied",
    "unfinished": "an apply has not finished",
    "failed": "the last apply failed",
    "partial": "the last apply was partial",
    "plan_not_recorded": "the applied plan is not on record",
    "overridden": "applied with an override",
    "values": "new values",
    "version": "a new version",
    "code": "new code",
    "outputs": "its outputs are read, but not published",
    "upstream": "it reads a module that needs an apply",
}


def status_table(items: Iterable[Status]) -> Iterator[Line]:
    rows: Iterator[Line] = (
        [
            item["environment"],
            item["module"],
            item["version"],
            _verdict(item),
            *_apply_cells(item),
            _endings(item),
        ]
        for item in items
    )
    return table(rows, ("environment", "module", "version", "status", "applied", "pending", "notes"))


def describe_reason(reason: str | None) -> str:
    """Why a pair needs an apply, in words. Empty if it needs none."""
    return _REASONS.get(reason, reason) if reason else ""


def _apply_cells(item: Status) -> Line:
    """What was applied and what is pending. Both are empty for a checkout's items, which have no runs."""
    if "applied" not in item:
        return ["", ""]
    applied, names = item["applied"], name_list(item["pending"], _MOST_NAMED)
    if not applied:
        last = "none" if item.get("reason") == "destroyed" else "never"
    else:
        revision = "" if applied["revision"] is None else f"revision {applied['revision']}, "
        last = revision + format_time(applied["at"])
    reason = "" if item.get("reason") in ("values", "never_applied") else describe_reason(item.get("reason"))
    return [last, Styled(": ".join(filter(None, [reason, names])), "changed")]


def diagnostics_of(items: Iterable[Status | EffectView]) -> Iterator[DiagnosticView]:
    """The diagnostics of statuses or of a write's effects, each with its environment and module."""
    for item in items:
        for diagnostic in item["diagnostics"]:
            yield {**diagnostic, "environment": item["environment"], "module": item["module"]}


def deduplicate(diagnostics: Iterable[DiagnosticView]) -> list[DiagnosticView]:
    """Merge equal diagnostics into one, which names all the modules and environments that it concerns."""
    groups: dict[str, list[DiagnosticView]] = {}
    for diagnostic in diagnostics:
        origin = diagnostic.get("source") or [diagnostic.get("module"), diagnostic.get("range")]
        key = dumps(
            [origin, *(diagnostic.get(field) for field in ("severity", "code", "summary", "address"))]
        )
        groups.setdefault(f"{key}{diagnostic.get('advice', diagnostic['detail'])}", []).append(diagnostic)
    return [
        {**group[0], "environment": _names(group, "environment"), "module": _names(group, "module")}
        for group in groups.values()
    ]


def _names(group: list[DiagnosticView], field: Literal["environment", "module"]) -> str:
    return name_list(
        sorted({diagnostic[field] for diagnostic in group if diagnostic.get(field)}), _MOST_NAMED
    )


def _verdict(item: Status) -> Styled:
    severities = [diagnostic["severity"] for diagnostic in item["diagnostics"]]
    counts = [count_of(severities.count(kind), kind) for kind in ("error", "warning") if kind in severities]
    if item["valid"]:
        return Styled(", ".join(["ok", *counts]), "changed" if counts else "good")
    return Styled(", ".join(counts), "bad")


def _endings(item: Status) -> str:
    notes = [
        f"{name} is temporary until {format_time(end)}" for name, end in item.get("temporary", {}).items()
    ]
    own = [
        f"waiting for {name_list(item['waiting_for'], _MOST_NAMED)}" if "waiting_for" in item else "",
        "advisory" if item.get("advisory") else "",
        f"ends {format_time(item['expires_at'])}" if "expires_at" in item else "",
    ]
    return "; ".join(filter(None, [*own, *notes]))
