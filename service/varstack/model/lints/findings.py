"""What the lints read, and what they report."""

import json
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.resolution.report import ResolvedVariable
from varstack.model.resolution.leaves import Leaf

_LONGEST_QUOTE = 100


@dataclass(frozen=True, slots=True)
class PairValues:
    """A module's final values in one environment. `leaves` are those of the variables that a set gives."""

    environment: str
    variables: Mapping[str, ResolvedVariable]
    supplied: frozenset[str]
    leaves: Sequence[Leaf]
    workspace: str | None = None


class Place(NamedTuple):
    """A value in a repository's file."""

    file: str
    path: str


@dataclass(frozen=True, slots=True)
class Finding:
    """One lint's warning.

    `subject` tells it from the pair's others, and stays the same when a list's items move. A comment at any
    of its `places` silences it.
    """

    environment: str
    diagnostic: Diagnostic
    subject: Hashable
    places: Sequence[Place]

    @property
    def identity(self) -> Hashable:
        return self.environment, self.diagnostic.code, self.diagnostic.variable, self.subject


def finding_at(
    environment: str, code: DiagnosticCode, summary: str, detail: str, leaf: Leaf, *others: Leaf
) -> Finding:
    """A finding about a string, and perhaps about others with it."""
    diagnostic = Diagnostic(Severity.WARNING, code, summary, detail, leaf.variable, leaf.path, leaf.source)
    sides = (leaf, *others)
    places = [Place(side.source.file, side.path) for side in sides if side.source and side.source.file]
    return Finding(environment, diagnostic, frozenset(side.text for side in sides), places)


def quoted(text: str) -> str:
    shown = text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."
    return json.dumps(shown, ensure_ascii=False)
