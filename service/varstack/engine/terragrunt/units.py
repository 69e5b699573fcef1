"""A unit's whole configuration: its own file, what that includes, and what they read."""

import posixpath
from dataclasses import dataclass, replace

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity
from varstack.engine.functions.signature import FunctionError
from varstack.engine.suggestions import nearest
from varstack.engine.syntax import tree
from varstack.engine.terragrunt.blocks import name_of, own_config
from varstack.engine.terragrunt.config import PLACEHOLDER, Config, Generated, Inputs
from varstack.engine.terragrunt.evaluating import FileEvaluator, Session
from varstack.engine.terragrunt.files import STACK_FILE, ConfigFiles, PathKind, joined
from varstack.engine.terragrunt.functions import Place
from varstack.engine.values.value import UNKNOWN, Value, object_of, string, unknown

VALUES_FILE = "terragrunt.values.hcl"
_AUTOINCLUDE = "terragrunt.autoinclude.hcl"
_DEEPEST_READ = 20
_STRATEGIES = ("shallow", "deep", "no_merge")


@dataclass(frozen=True, slots=True)
class Unit:
    """A unit's merged configuration. `passed_over` has the place of each reason for an unknown in it.

    `included` are the real paths of the files that it includes, merged or not.
    """

    folder: str
    config: Config
    included: tuple[str, ...]
    passed_over: tuple[tuple[Range, str], ...]


def read_unit(files: ConfigFiles, path: str) -> Unit:
    """Evaluate the unit with this configuration file. Raises DiagnosticError for what Terragrunt refuses."""
    reader = ConfigReader(files, posixpath.dirname(path))
    config, _ = reader.read(path)
    session = reader.session
    if files.kind(joined(reader.unit, _AUTOINCLUDE)) is not PathKind.MISSING:
        where = files.body(path).range
        session.passed_over[where, f"{_AUTOINCLUDE} is not supported"] = None
        config = _unknown_config(where).over(config, deep=False)
    if not reader.lacks_an_include:
        session.errors += (
            Diagnostic(
                Severity.ERROR,
                DiagnosticCode.INVALID_REFERENCE,
                f'there is no dependency block named "{use.dependency}"',
                range=use.range,
                suggestion=nearest(use.dependency, config.dependencies),
            )
            for use in config.output_uses
            if use.dependency not in config.dependencies
        )
    if session.errors:
        raise DiagnosticError(*{(error.summary, error.range): error for error in session.errors}.values())
    return Unit(reader.unit, config, tuple(reader.included), tuple(session.passed_over))


class ConfigReader:
    """Reads the files of one unit or stack, within one budget."""

    def __init__(self, files: ConfigFiles, unit: str) -> None:
        self.unit, self.session = unit, Session(files, Budget(files.limits))
        self.included: list[str] = []
        self.lacks_an_include = False
        self._files = files
        self._exposed: dict[str, Value] = {}
        self._reading: list[str] = []

    def open(self, path: str, folder: str, included: dict[str, str]) -> FileEvaluator:
        file = FileEvaluator(self.session, Place(path, folder, self.unit, included), self._read_for_function)
        if values := self._values(folder):
            file.names["values"] = values
        return file

    def read(self, path: str) -> tuple[Config, Value]:
        """A configuration with all that it includes, and its locals."""
        included: dict[str, str] = {}
        file, parents, exposed = self.open(path, posixpath.dirname(path), included), [], {}
        targets = [(block, file.text(file.setting(block.body, "path"))) for block in file.blocks("include")]
        for block, target in targets:
            included[name_of(block)] = joined(file.place.folder, target or ".")
            parent, parent_locals = self._include(file, block, included[name_of(block)] if target else None)
            strategy = file.text(file.setting(block.body, "merge_strategy") or string("shallow"))
            if strategy not in _STRATEGIES:
                file.pass_over("this merge_strategy is not known", block.header_range)
                parent = replace(parent, inputs=Inputs(is_open=True).over(parent.inputs or Inputs()))
            if strategy != "no_merge":
                parents.append((parent, strategy != "shallow"))
            if file.flag(block.body, "expose") is not False:
                exposed[name_of(block)] = self._as_value(parent, parent_locals) if parent.files else UNKNOWN
        file.names["include"] = exposed[""] if list(exposed) == [""] else object_of(exposed)
        own_locals, config = file.evaluate_locals(), own_config(file)
        for parent, deep in reversed(parents):
            config = config.over(parent, deep)
        return config, own_locals

    def _include(self, child: FileEvaluator, block: tree.Block, path: str | None) -> tuple[Config, Value]:
        if path is None or self._files.kind(path) is not PathKind.FILE:
            child.pass_over("the included file is not known, or not in the repository", block.header_range)
            self.lacks_an_include = True
            return _unknown_config(block.header_range), UNKNOWN
        self.included.append(self._files.real(path))
        file = self.open(path, child.place.folder, {name_of(block): path})
        for nested in file.blocks("include"):
            summary, detail = "an included file cannot include another", "Terragrunt allows one level."
            error = Diagnostic(
                Severity.ERROR, DiagnosticCode.UNEXPECTED_BLOCK, summary, detail, range=nested.header_range
            )
            self.session.errors.append(error)
        own_locals = file.evaluate_locals()
        return own_config(file), own_locals

    def _read_for_function(self, path: str) -> Value:
        """What `read_terragrunt_config` gives."""
        if path in self._reading or len(self._reading) >= _DEEPEST_READ:
            raise FunctionError("the files read each other in a cycle, or too deeply")
        name, folder = posixpath.basename(path), posixpath.dirname(path)
        if name in (VALUES_FILE, STACK_FILE):
            return (name == VALUES_FILE and self._values(folder)) or UNKNOWN
        if path not in self._exposed:
            try:
                self._files.body(path)
            except DiagnosticError as failure:
                self.session.errors += failure.diagnostics
                return UNKNOWN
            self._reading.append(path)
            try:
                self._exposed[path] = self._as_value(*self.read(path))
            finally:
                self._reading.pop()
        return self._exposed[path]

    def _values(self, folder: str) -> Value | None:
        """What a stack gives the unit in the folder."""
        path = joined(folder, VALUES_FILE)
        if folder in self._files.stack_values or (kind := self._files.kind(path)) is PathKind.MISSING:
            return self._files.stack_values.get(folder)
        if kind is not PathKind.FILE:
            return UNKNOWN
        file = FileEvaluator(self.session, Place(path, folder, self.unit, {}), lambda _: UNKNOWN)
        return object_of({name: file.value(own.expression) for name, own in file.body.attributes.items()})

    def _as_value(self, config: Config, own_locals: Value) -> Value:
        """A configuration as another file reads it. What has no bearing on values is unknown."""
        fields = dict.fromkeys(
            ("dependency", "dependencies", "feature", "remote_state", "iam_role", "terraform_binary"), UNKNOWN
        )
        generated = {
            name: object_of(
                {
                    "path": UNKNOWN if own.path is None else string(own.path),
                    "contents": UNKNOWN if PLACEHOLDER in own.text else string(own.text),
                    "if_exists": string("overwrite" if own.overwrites else "skip"),
                }
            )
            for name, own in config.generated.items()
        }
        fields |= {"locals": own_locals, "generate": object_of(generated)}
        if source := config.source:
            fields["terraform"] = object_of(
                {"source": unknown() if source.text is None else string(source.text)}
            )
        if inputs := config.inputs:
            fields["inputs"] = UNKNOWN if inputs.is_open else self.session.object_from(inputs.entries)
        return object_of(fields)


def _unknown_config(where: Range) -> Config:
    """What stands for a file that could not be read: it may give any input, and generate any file."""
    return Config((), Inputs(is_open=True), generated={str(where): Generated(None, PLACEHOLDER, True, where)})
