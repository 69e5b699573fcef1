"""Which files of values a repository has, and the set that each one fills. It loads no engine."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from varstack.cli.api_types import DiagnosticView
from varstack.cli.failures import CommandError, file_error
from varstack.cli.local_inputs import automatic_files
from varstack.cli.output.diagnostics import make_diagnostic
from varstack.cli.output.results import name_list
from varstack.cli.repository import git
from varstack.cli.repository.config import Config, ValuesRule
from varstack.cli.repository.toml_file import FILENAME, line_range
from varstack.cli.transfer.targets import target_for
from varstack.engine.bundle.paths import is_metadata
from varstack.model.exact_json import Document

AUTOMATIC = "automatic"

EXPRESSIONS = ".varstack.hcl"


@dataclass(frozen=True, slots=True)
class ValueFile:
    """A file of values and the set that it fills.

    `path` is from the repository's top, and `place` is `environment/set`. The globs are of variables.
    """

    path: str
    place: str
    settings: Document
    sensitive: tuple[str, ...] = ()
    merge: tuple[str, ...] = ()

    @property
    def environment(self) -> str:
        return self.place.partition("/")[0]


@dataclass(slots=True)
class ValueFiles:
    """The files, and diagnostics that name files from the repository's top."""

    files: list[ValueFile] = field(default_factory=list)
    problems: list[DiagnosticView] = field(default_factory=list)
    warnings: list[DiagnosticView] = field(default_factory=list)


def find_value_files(config: Config) -> ValueFiles:
    """The files that a pattern names or that Terraform loads unasked, less those that git ignores."""
    result, by_rule = ValueFiles(), [(rule, list(_candidates(config, rule))) for rule in config.values]
    automatic = {name: list(_automatic_files(config, name)) for name in config.modules}
    paths = {path for _, files in by_rule for path in files} | {
        path for files in automatic.values() for path in files
    }
    ignored = git.ignored(config.top, paths)
    result.warnings += map(_ignored, sorted(ignored))
    placed = set(ignored)
    for rule, files in by_rule:
        fitting = [path for path in files if rule.pattern.fits(path)]
        placed.update(fitting)
        if not fitting:
            result.warnings.append(_unmatched(config, rule))
        for path in (path for path in fitting if path not in ignored):
            try:
                _add(config, result, rule, path)
            except CommandError as failure:
                result.problems += failure.lines()
    for module, files in automatic.items():
        for rank, path in enumerate(path for path in files if path not in ignored):
            result.files = _with_automatic(config, result.files, module, path, rank)
            placed.add(path)
    near = {path: rule for rule, files in by_rule for path in files}
    result.warnings += (_unplaced(path, rule) for path, rule in near.items() if path not in placed)
    result.warnings += _stray_expressions(config, placed, {*placed, *near})
    _refuse_outside(config, result)
    return result


def _stray_expressions(config: Config, placed: set[str], known: set[str]) -> Iterator[DiagnosticView]:
    """Warn of a file of expressions beside values or a module that no pattern names. It has no other use."""
    folders = {Path(path).parent for path in placed} | {
        Path(module.path) for module in config.modules.values() if module.path
    }
    for folder in sorted(folders):
        for file in sorted((config.top / folder).glob(f"*{EXPRESSIONS}")):
            if (path := (folder / file.name).as_posix()) not in known and not config.ignores(path):
                detail = f"No pattern in {FILENAME} fits it. Add a [[values]] for it, or add it to `ignore`."
                yield _warning("not_placed", f"{path} is not read", detail, path)


def _candidates(config: Config, rule: ValuesRule) -> Iterator[str]:
    try:
        paths = rule.pattern.files(config.top)
    except OSError as failure:
        raise file_error(failure.filename or config.top, failure) from None
    return (path for path in paths if not (is_metadata(path) or config.ignores(path)))


def _automatic_files(config: Config, module: str) -> Iterator[str]:
    """The files that Terraform loads unasked in the module's folder, lowest first."""
    folder = config.modules[module].path
    for name in automatic_files(config.top / folder) if folder and (config.top / folder).is_dir() else ():
        path = Path(folder or "", name).as_posix()
        if not (is_metadata(path) or config.ignores(path)):
            yield path


def _add(config: Config, result: ValueFiles, rule: ValuesRule, path: str) -> None:
    if not (target := target_for(rule.pattern, path, rule.chosen)):
        return
    file = ValueFile(path, target.place, rule.settings | target.settings, rule.sensitive, rule.merge)
    result.files.append(file)
    heirs = [name for name in config.environments if file.environment in config.lineage(name)]
    uses = {module for name in heirs for module in config.environments[name].get("uses", ())}
    if target.module and uses and target.module not in uses:
        summary = f"{path} is for {target.module}, which is not used in {name_list(heirs, 3)}"
        detail = f"So nothing checks or fetches it. Add the module to `uses` in {FILENAME}."
        result.warnings.append(_warning("module_not_used", summary, detail, path))


def _with_automatic(
    config: Config, files: list[ValueFile], module: str, path: str, rank: int
) -> list[ValueFile]:
    """The files, with this one at its rank for its module in every environment that uses that.

    Where a pattern gives it to other modules too, it stays an ordinary file for those.
    """
    settings = {"tier": AUTOMATIC, "rank": rank, "modules": [module]}
    kept, own = [], []
    for file in files:
        modules = file.settings.get("modules") or config.module_names
        if file.path != path or module not in modules:
            kept.append(file)
        elif file.settings.get("tier", "normal") != "normal":
            own.append(file)
        else:
            others = [name for name in modules if name != module]
            kept += [replace(file, settings=file.settings | {"modules": others})] if others else []
            is_alone = not others and all(other is file or other.place != file.place for other in files)
            place = file.place if is_alone else _unused_place(file.environment, module, path, [*files, *own])
            own.append(replace(file, place=place, settings=file.settings | settings))
    template = replace(own[0], settings=settings) if own else ValueFile(path, "", settings)
    for name, table in config.environments.items():
        lineage = config.lineage(name)
        is_covered = any(
            own_file.environment == name
            or (own_file.environment in lineage and own_file.settings.get("inheritable", True))
            for own_file in own
        )
        if module in table.get("uses", ()) and not is_covered:
            own.append(replace(template, place=_unused_place(name, module, path, [*files, *own])))
    return [*kept, *own]


def _unused_place(environment: str, module: str, path: str, files: Iterable[ValueFile]) -> str:
    stem = re.sub(r"[^A-Za-z0-9._-]", "-", Path(path).name.replace(".tfvars", ""))
    place, taken = f"{environment}/{module}-{stem}", {file.place for file in files}
    while place in taken:
        place += "_"
    return place


def _refuse_outside(config: Config, result: ValueFiles) -> None:
    """Refuse files that link out of the repository.

    Else a pull request could show any file of the CI machine.
    """
    tree = git.work_tree(config.top)
    paths = dict.fromkeys(file.path for file in result.files)
    outside = [path for path in paths if not Path(os.path.realpath(config.top / path)).is_relative_to(tree)]
    result.files = [file for file in result.files if file.path not in outside]
    result.problems += (
        make_diagnostic(
            "error", "invalid_file", f"{path} leads out of {tree}", "Move the file into the repository."
        )
        for path in outside
    )


def _ignored(path: str) -> DiagnosticView:
    return make_diagnostic("info", "ignored_by_git", f"{path} is not read, because git ignores it")


def _unmatched(config: Config, rule: ValuesRule) -> DiagnosticView:
    line = config.file.line_of(("values", rule.index, "pattern"))
    return _warning(
        "no_files", f"no file fits {rule.pattern.text}", "Mend or remove the pattern.", FILENAME, line
    )


def _unplaced(path: str, rule: ValuesRule) -> DiagnosticView:
    kinds = " or ".join(sorted(rule.pattern.placeholders - {"set"}))
    detail = (
        f"It fits {rule.pattern.text}, but {FILENAME} declares no such {kinds}. "
        "Declare it, or add the file to `ignore`."
    )
    return _warning("not_placed", f"{path} is not read", detail, path)


def _warning(code: str, summary: str, detail: str, path: str, line: int = 1) -> DiagnosticView:
    return make_diagnostic("warning", code, summary, detail) | {"range": line_range(path, line)}
