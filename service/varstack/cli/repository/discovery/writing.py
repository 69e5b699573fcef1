"""A guessed layout as the text of `varstack.toml`, with a comment at each guess."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

from varstack.cli.local_inputs import automatic_files
from varstack.cli.output.results import name_list
from varstack.cli.repository import git
from varstack.cli.repository.discovery.layout import Layout
from varstack.cli.repository.discovery.rules import GuessedRule
from varstack.cli.repository.toml_writing import TomlWriter
from varstack.cli.transfer.patterns import PathPattern
from varstack.engine.bundle.dialects import Dialect


def write_layout(top: Path, layout: Layout, rules: list[GuessedRule]) -> tuple[str, list[str]]:
    """The text of `varstack.toml`, and the guesses that it has comments on."""
    writer = TomlWriter()
    guesses: dict[str, list[str]] = {}

    def guessed(subject: str, sentences: list[str]) -> list[str]:
        for sentence in sentences:
            guesses.setdefault(sentence, []).append(subject)
        return [f"Guess: {sentence}" for sentence in sentences]

    address = git.address(top)
    no_remote = [
        "There is no git remote, so this is the folder's name. Each repository needs a name of its own."
    ]
    writer.comment("Where this repository's modules and values are. Paths are from this file.")
    writer.setting(
        "managed_by", address or top.resolve().name, guessed("managed_by", [] if address else no_remote)
    )
    if ignored := _near_misses(top, layout, rules):
        writer.setting("ignore", ignored, ["These fit a pattern below, but are not to be read by it."])
    for name, module in layout.modules.items():
        root = module.root
        dialect = root.dialect.value if root.dialect is Dialect.OPENTOFU else None
        table = {"path": root.path, "dialect": dialect, "supplied": module.supplied}
        writer.table(
            "modules", name, table, guessed(name, [*module.guesses, *_supplied_guesses(module.supplied)])
        )
    for name, supplied in layout.supplied_to_units.items():
        writer.table("modules", name, {"supplied": supplied}, guessed(name, _supplied_guesses(supplied)))
    for name, environment in layout.environments.items():
        settings = {
            "inherits": environment.inherits,
            "uses": environment.uses,
            "workspace": environment.workspace,
        }
        writer.table("environments", name, settings, guessed(name, environment.guesses))
    if layout.units:
        lines = {
            path: {key: name for key, name in asdict(unit).items() if name}
            for path, unit in layout.units.items()
        }
        writer.lines("units", lines, guessed("units", _unit_guesses(layout)))
    for rule in rules:
        writer.values(rule.table, guessed(rule.table["pattern"], _rule_guesses(rule, layout)))
    for title, reasons in (
        ("Files not placed", layout.unplaced),
        ("Folders left out", layout.passed_folders),
    ):
        if reasons:
            writer.listing(f"{title}:", list(by_reason(reasons)))
    return writer.text(), [f"{name_list(subjects, 5)}: {sentence}" for sentence, subjects in guesses.items()]


def by_reason(reasons: Mapping[str, str]) -> Iterator[str]:
    """Each reason, and under it the paths that have it."""
    for reason in dict.fromkeys(reasons.values()):
        yield f"{reason}:"
        yield from (f"  {path}" for path, its in reasons.items() if its == reason)


def _supplied_guesses(names: list[str]) -> list[str]:
    pronoun = "it" if len(names) == 1 else "them"
    return (
        [f"No file sets {name_list(names, 5)}, so the pipeline is taken to give {pronoun}."] if names else []
    )


def _unit_guesses(layout: Layout) -> list[str]:
    guesses = ["Each unit's environment is named for its path, and its module for its source."]
    if any(unit.source for unit in layout.units.values()):
        guesses.append("Where a condition chooses the source, `source` is the local one of its results.")
    return guesses


def _rule_guesses(rule: GuessedRule, layout: Layout) -> list[str]:
    table, files = rule.table, {placement.file for placement in rule.placements}
    guesses = []
    if "module" not in table and "{module}" not in table["pattern"]:
        takers = "these modules" if "modules" in table else "this repository's modules"
        guesses.append(f"Shared by {takers}, each taking the names that it declares.")
    elif "module" in table:
        folder = layout.modules[table["module"]].root.path
        if folder != "." and not all(
            file.startswith(f"{folder}/") or table["module"] in file for file in files
        ):
            guesses.append(f"For {table['module']}, by the names that it declares.")
    heirs = [
        name
        for name, environment in layout.environments.items()
        if table.get("environment") in environment.inherits
    ]
    if heirs and "module" not in table and "{module}" not in table["pattern"]:
        guesses.append(f"It holds in {name_list(heirs, 5)}, unless their own files say otherwise.")
    return guesses


def _near_misses(top: Path, layout: Layout, rules: list[GuessedRule]) -> list[str]:
    placed = {placement.file for placement in layout.placements}
    # A sync reads these whether or not a pattern names them.
    roots = [Path(module.root.path) for module in layout.modules.values()]
    placed |= {(root / name).as_posix() for root in roots for name in automatic_files(top / root)}
    return sorted({file for rule in rules for file in PathPattern(rule.table["pattern"]).files(top)} - placed)
