"""The files that the patterns of `varstack.toml` find, as sets."""

import os
from collections.abc import Iterator
from pathlib import Path

from varstack.cli.failures import CommandError, file_error
from varstack.cli.output.diagnostics import diagnostic
from varstack.cli.output.results import some_of
from varstack.cli.repository import git
from varstack.cli.repository.config import Config, ValuesRule
from varstack.cli.repository.toml_file import FILENAME, line_range
from varstack.cli.transfer.set_reader import SetReader
from varstack.cli.transfer.tfvars_tree import Target, target_for
from varstack.engine.bundle.paths import is_metadata
from varstack.model.exact_json import Document
from varstack.model.names import matches


def read_values(config: Config) -> SetReader:
    """Its `problems` and `warnings` name files from the repository's top."""
    reader, tree = SetReader(config.top), git.work_tree(config.top)
    near: dict[str, ValuesRule] = {}
    placed: set[str] = set()
    for rule in config.values:
        files = list(_files(config, rule))
        near |= dict.fromkeys(files, rule)
        fitting = [file for file in files if rule.pattern.fits(file)]
        placed.update(fitting)
        if not fitting:
            reader.warnings.append(_unmatched(config, rule))
        for file in fitting:
            try:
                if target := target_for(rule.pattern, file, rule.chosen):
                    _refuse_outside(config.top / file, file, tree)
                    _add(reader, rule, file, target)
                    reader.warnings += _unused(config, file, target)
            except CommandError as failure:
                reader.problems += failure.lines()
    reader.warnings += (_unplaced(file, rule) for file, rule in near.items() if file not in placed)
    return reader


def _files(config: Config, rule: ValuesRule) -> Iterator[str]:
    try:
        found = rule.pattern.files(config.top)
    except OSError as failure:
        raise file_error(failure.filename or config.top, failure) from None
    return (
        file for file in found if not (is_metadata(file) or any(each.fits(file) for each in config.ignore))
    )


def _add(reader: SetReader, rule: ValuesRule, file: str, target: Target) -> None:
    for name in reader.add(Path(file), target.place, rule.settings | target.settings):
        entry = reader.contents.sets[target.place]["variables"][name]
        entry.setdefault("comment", "")
        entry["file"] = reader.lines[target.place, name].file
        entry["merge"] = entry.get("merge") or matches(rule.merge, name)
        if matches(rule.sensitive, name):
            entry["sensitive"] = True


def _refuse_outside(path: Path, file: str, tree: Path) -> None:
    """Else a pull request could have any file of the machine that checks it shown in a preview."""
    if not Path(os.path.realpath(path)).is_relative_to(tree):
        raise CommandError(
            "invalid_file", f"{file} leads out of {tree}", "Move the file into the repository."
        )


def _unmatched(config: Config, rule: ValuesRule) -> Document:
    found = diagnostic(
        "warning", "no_files", f"no file fits {rule.pattern.text}", "Mend or remove the pattern."
    )
    return found | {"range": line_range(FILENAME, config.file.line_of(("values", rule.index, "pattern")))}


def _unplaced(file: str, rule: ValuesRule) -> Document:
    kinds = " or ".join(sorted(rule.pattern.placeholders - {"set"}))
    detail = (
        f"It fits {rule.pattern.text}, but {FILENAME} declares no such {kinds}. "
        "Declare it, or add the file to `ignore`."
    )
    return diagnostic("warning", "not_placed", f"{file} is not read", detail) | {"range": line_range(file, 1)}


def _unused(config: Config, file: str, target: Target) -> Iterator[Document]:
    """A module's file for an environment in which, and beneath which, it isn't used."""
    family = [target.place.partition("/")[0]]
    for parent in family:
        family += (
            name
            for name, settings in config.environments.items()
            if parent in settings.get("inherits", ()) and name not in family
        )
    uses = {module for name in family for module in config.environments[name].get("uses", ())}
    if target.module and uses and target.module not in uses:
        summary = f"{file} is for {target.module}, which is not used in {some_of(family, 3)}"
        detail = f"So nothing checks or fetches it. Add the module to `uses` in {FILENAME}."
        yield diagnostic("warning", "module_not_used", summary, detail) | {"range": line_range(file, 1)}
