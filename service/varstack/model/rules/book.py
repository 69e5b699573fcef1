"""All the stored rules, and which of them cover a pair."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec

from varstack.engine.limits import Limits
from varstack.lazy import cached_property
from varstack.model.names import matches, with_prefix, without_prefix
from varstack.model.rules.parsing import parse_rules
from varstack.model.rules.rule import Rule, RuleKind
from varstack.model.stamps import Stamp

RULES_KIND = "rules"


class RuleFiles(msgspec.Struct, frozen=True, omit_defaults=True):
    """The stored form of an admin's one rule, or of all a repository's.

    A repository's hold for the modules that each of its environments `uses`, there and in the descendants.
    Whoever saved them could see the secrets of the `trusted` modules. `declared` all take its `prefix`.
    """

    files: dict[str, str]
    managed_by: str | None = None
    prefix: str | None = None
    uses: dict[str, tuple[str, ...]] = {}
    trusted: tuple[str, ...] = ()
    declared: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class RulesWrite:
    """A change to one group of rules. It is refused unless what is stored is still `before`."""

    before: RuleFiles | None
    after: RuleFiles | None


def repository_key(managed_by: str) -> str:
    """The key of a repository's rules. An admin's rule has its name, in which there is no slash."""
    return f"repository/{managed_by}"


@dataclass(frozen=True, slots=True, eq=False)
class RuleGroup:
    """Stored rules, parsed."""

    source: RuleFiles
    rules: Sequence[Rule]
    stamp: Stamp

    @classmethod
    def parse(cls, source: RuleFiles, stamp: Stamp, limits: Limits) -> "RuleGroup":
        """Raises DiagnosticError."""

        def in_service(module: str) -> str:
            return whole if (whole := with_prefix(source.prefix, module)) in source.declared else module

        return cls(
            source, parse_rules(source.files, limits, source.managed_by, source.prefix, in_service), stamp
        )


@dataclass(frozen=True, eq=False)
class RuleBook:
    """Every group of rules, by its key."""

    groups: Mapping[str, RuleGroup] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Rule]:
        return (rule for group in self.groups.values() for rule in group.rules)

    @cached_property
    def across_pairs(self) -> list[Rule]:
        """The `unique` and `disjoint` rules."""
        return [rule for rule in self if rule.id.kind is not RuleKind.CONDITION]

    @cached_property
    def producers(self) -> frozenset[str]:
        """The modules whose outputs some rule reads."""
        return frozenset(name.module for rule in self for name in rule.outputs.values())

    def source(self, key: str) -> RuleFiles | None:
        return self.groups[key].source if key in self.groups else None

    def with_changes(self, changes: Mapping[str, RuleGroup | None]) -> "RuleBook":
        return RuleBook({key: group for key, group in sorted({**self.groups, **changes}.items()) if group})


EMPTY_BOOK = RuleBook()


class Coverage:
    """Tells which rules cover a pair, by their globs. It matches each environment and module once."""

    def __init__(self, book: RuleBook) -> None:
        self._book = book
        self._by_environment: dict[str, list[tuple[int, set[str] | None]]] = {}
        self._by_module: dict[str, dict[int, Rule]] = {}

    def rules(self, lineage: Sequence[str], module: str | None) -> list[Rule]:
        """Those that cover the module, or with None any module, in the last environment of the lineage."""
        if (candidates := self._by_environment.get(lineage[-1])) is None:
            candidates = self._by_environment[lineage[-1]] = list(self._in_environment(lineage))
        if module is None:
            everything = list(self._book)
            return [everything[index] for index, _ in candidates]
        if (own := self._by_module.get(module)) is None:
            own = self._by_module[module] = self._for_module(module)
        return [own[index] for index, used in candidates if index in own and (used is None or module in used)]

    def _in_environment(self, lineage: Sequence[str]) -> Iterator[tuple[int, set[str] | None]]:
        start = 0
        for group in self._book.groups.values():
            source = group.source
            used = {module for name in lineage for module in source.uses.get(name, ())}
            if used or not source.managed_by:
                for index, rule in enumerate(group.rules, start):
                    if matches(rule.environments, lineage[-1]):
                        yield index, used or None
            start += len(group.rules)

    def _for_module(self, module: str) -> dict[int, Rule]:
        own = {}
        pairs = ((group.source, rule) for group in self._book.groups.values() for rule in group.rules)
        for index, (source, rule) in enumerate(pairs):
            if matches(rule.modules, module) or matches(rule.modules, without_prefix(source.prefix, module)):
                # A rule tells something of each value that it reads.
                is_trusted = not source.managed_by or module in source.trusted
                own[index] = rule if is_trusted else replace(rule, reads_secrets=False)
        return own
