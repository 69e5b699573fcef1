"""A loaded root module."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.bundle.view import BundleView
from varstack.engine.diagnostics import Diagnostic
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import Output
from varstack.engine.module.graph import Graph
from varstack.engine.module.static_module import CallPath

# The folder of each call whose source is computed.
ChosenSources = frozenset[tuple[CallPath, str]]


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Module:
    """A loaded root module.

    Immutable, so threads may share it. `diagnostics` has its lints and warnings, never an error.

    `graph` has the children whose source is plain text. `relink` gives the one that has those of the
    chosen sources too, or for None the one without any child. `files` is the bundle if an expression
    or a source can read it, and else empty. `loading_steps` are those of the root's own folder.
    """

    variables: Mapping[str, Declaration]
    diagnostics: tuple[Diagnostic, ...]
    graph: Graph
    relink: Callable[[ChosenSources | None], Graph]
    files: BundleView
    dialect: Dialect
    reads_workspace: bool
    rules_read_clock: bool
    preview_reads_clock: bool
    loading_steps: int
    outputs: Mapping[str, Output]

    def reads_clock(self, *, preview: bool) -> bool:
        """Whether a resolution may call `plantimestamp()`, and so must not be kept as a later answer."""
        return self.preview_reads_clock if preview else self.rules_read_clock
