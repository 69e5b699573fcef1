"""A set: entries by variable name, and where they stand among other sources."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from varstack.engine.diagnostics import Source, SourceKind, Tier
from varstack.engine.expressions import ValueExpression
from varstack.engine.resolution.inputs import Assignment, ExprContent, Withheld
from varstack.lazy import cached_property
from varstack.model.audit.events import EntryChange
from varstack.model.names import EVERYTHING, is_literal, matches
from varstack.model.sets.entries import Entry, Literal, SecretRef, StoredName
from varstack.model.stamps import Stamp

# A set's environment and name.
SetPlace = tuple[str, str]
USUAL_SET = "main"
HIGHEST_RANK = 2**31 - 1


@dataclass(frozen=True, slots=True)
class SetSettings:
    """A set's settings. No `modules` means all modules. `managed_by` is its repository's address."""

    description: str = ""
    tier: Tier = Tier.NORMAL
    rank: int = 0
    modules: tuple[str, ...] = ()
    inheritable: bool = True
    managed_by: str | None = None

    @property
    def module_globs(self) -> tuple[str, ...]:
        return self.modules or EVERYTHING

    def applies_to(self, module: str) -> bool:
        return not self.modules or module in self.modules or matches(self.modules, module)

    def applies_to_any(self, modules: Collection[str]) -> bool:
        if self.modules and all(map(is_literal, self.modules)):
            return any(name in modules for name in self.modules)
        return any(map(self.applies_to, modules))


@dataclass(frozen=True, slots=True)
class SetOutline:
    """One version of a set, without its values. An upload can make a name sensitive in the same revision.

    `entries` has each name's revision, and whether it is sensitive. `standing` is the tier and the rank.
    `reads` has the variables that each of its expressions reads.
    """

    place: tuple[str, str]
    revision: int
    sensitive: frozenset[str]
    standing: tuple[Tier, int] = field(compare=False)
    entries: Mapping[str, tuple[int, bool]] = field(compare=False)
    reads: Mapping[str, tuple[str, ...]] = field(compare=False)


@dataclass(frozen=True, eq=False)
class VariableSet:
    """One version of a set. `sensitive` is as of now, and may have names that `entries` lacks.

    `earlier` are assignments of the version before, which are taken over where they still hold.
    """

    environment: str
    name: str
    settings: SetSettings
    entries: Mapping[str, Entry]
    sensitive: frozenset[str]
    stamp: Stamp
    earlier: Mapping[str, Assignment] = field(default_factory=dict, repr=False)

    def __str__(self) -> str:
        return f"{self.environment}/{self.name}"

    def stored_name(self, variable: str) -> StoredName:
        return StoredName(self.environment, self.name, variable)

    @cached_property
    def assignments(self) -> tuple[Assignment, ...]:
        """The entries for the engine. Made once, since the engine reuses its work by their identity."""
        return tuple(self._assignment(name, entry) for name, entry in self.entries.items())

    @cached_property
    def outline(self) -> SetOutline:
        entries = {
            name: (entry.stamp.revision, name in self.sensitive) for name, entry in self.entries.items()
        }
        place, standing = (self.environment, self.name), (self.settings.tier, self.settings.rank)
        reads = {name: expression.variables for name, expression in self.expressions.items()}
        return SetOutline(place, self.stamp.revision, self.sensitive, standing, entries, reads)

    @cached_property
    def ends(self) -> Mapping[str, datetime]:
        """When each of its temporary entries ends."""
        return {name: entry.expires_at for name, entry in self.entries.items() if entry.expires_at}

    @cached_property
    def references(self) -> Mapping[str, SecretRef]:
        """Its secret references, by variable."""
        entries = self.entries.items()
        return {name: entry.content for name, entry in entries if isinstance(entry.content, SecretRef)}

    @cached_property
    def expressions(self) -> Mapping[str, ValueExpression]:
        """Its expressions, by variable."""
        contents = ((name, entry.content) for name, entry in self.entries.items())
        return {name: content.expression for name, content in contents if isinstance(content, ExprContent)}

    def _assignment(self, name: str, entry: Entry) -> Assignment:
        expr = entry.content if isinstance(entry.content, ExprContent) else None
        source = Source(
            SourceKind.SET,
            self.name,
            environment=self.environment,
            tier=self.settings.tier,
            rank=self.settings.rank,
            revision=entry.stamp.revision,
            actor=entry.stamp.actor,
            at=entry.stamp.at,
            file=entry.file,
            expires_at=entry.expires_at,
            identity=entry.identity(self.stored_name(name)),
            expr=expr.text if expr and name not in self.sensitive else None,
            reads=expr.expression.reads if expr else None,
        )
        by_reference = isinstance(entry.content, SecretRef)
        content = entry.content if isinstance(entry.content, Literal) else Withheld()
        sensitive, old = name in self.sensitive, self.earlier.get(name)
        if old and old.content is content and (old.source, old.sensitive) == (source, sensitive):
            return old
        return Assignment(name, content, source, sensitive, entry.merge, by_reference)


def changed_entries(before: VariableSet | None, after: VariableSet | None) -> tuple[EntryChange, ...]:
    """The entries that differ, by name. One that was written again has changed, even to the same value."""
    old, new = before.entries if before else {}, after.entries if after else {}
    return tuple(
        EntryChange(name, old.get(name), new.get(name))
        for name in sorted(old.keys() | new.keys())
        if name not in old or name not in new or old[name].stamp.revision != new[name].stamp.revision
    )
