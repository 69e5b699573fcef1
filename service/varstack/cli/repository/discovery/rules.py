"""The fewest `[[values]]` that place each file where the layout has it, and no other."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from varstack.cli.failures import CommandError
from varstack.cli.repository.discovery.layout import FilePlacement, Layout
from varstack.cli.transfer.patterns import PathPattern
from varstack.cli.transfer.targets import SetTarget, TargetOptions, target_for
from varstack.model.exact_json import Document


@dataclass(frozen=True, slots=True)
class GuessedRule:
    """A `[[values]]` table, and the files that it places."""

    table: Document
    placements: list[FilePlacement]


def find_rules(layout: Layout) -> list[GuessedRule]:
    by_file: dict[str, list[FilePlacement]] = {}
    for placement in layout.placements:
        by_file.setdefault(placement.file, []).append(placement)
    rules: list[GuessedRule] = []
    placed: set[FilePlacement] = set()
    for placement in sorted(layout.placements, key=lambda placement: (placement.rank, placement.file)):
        if placement not in placed:
            fitting = (GuessedRule(table, _covered(table, layout, by_file)) for table in _tables(placement))
            possible = [
                rule
                for rule in fitting
                if placement in rule.placements and placed.isdisjoint(rule.placements)
            ]
            rules.append(best := max(possible, key=lambda rule: len(rule.placements)))
            placed.update(best.placements)
    return rules


def _tables(placement: FilePlacement) -> Iterator[Document]:
    """The tables that could place a file, from the most general to the one that names the file itself."""
    names = {"module": placement.module, "environment": placement.environment}
    settings = {"modules": list(placement.modules), "rank": placement.rank}
    for kinds in (("module", "environment"), ("environment",), ("module",), ()):
        pattern = placement.file
        for kind in kinds:
            if name := names[kind]:
                bounded = rf"(?<![A-Za-z0-9{{]){re.escape(name)}(?=[-_./].*(?:tfvars|hcl))"
                pattern = re.sub(bounded, f"{{{kind}}}", pattern)
        given = {kind: names[kind] for kind in ("environment", "module") if f"{{{kind}}}" not in pattern}
        label = placement.set.removeprefix(f"{placement.module}-") if "{module}" in pattern else placement.set
        given["set"] = None if placement.set == (placement.module or "main") else label
        yield {"pattern": pattern} | {key: value for key, value in (given | settings).items() if value}


def _covered(table: Document, layout: Layout, by_file: dict[str, list[FilePlacement]]) -> list[FilePlacement]:
    """The placements that a table gives. Empty if it would put any file elsewhere than the layout does."""
    pattern = PathPattern(table["pattern"], {"module": layout.modules, "environment": layout.environments})
    chosen, covered = TargetOptions(*map(table.get, TargetOptions._fields)), []
    for file, placements in by_file.items():
        try:
            target = target_for(pattern, file, chosen)
        except CommandError:
            return []
        if target:
            wanted = max(
                placements, key=lambda placement: target.place.startswith(f"{placement.environment}/")
            )
            settings = (tuple(table.get("modules", ())), table.get("rank", 0))
            place = SetTarget(f"{wanted.environment}/{wanted.set}", wanted.module)
            if (target, settings) != (place, (wanted.modules, wanted.rank)):
                return []
            covered.append(wanted)
    return covered
