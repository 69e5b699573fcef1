"""What a Terragrunt configuration says, and how it merges over one that it includes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from varstack.engine.diagnostics import Range
from varstack.engine.values.types import MAPPING_TYPES, SEQUENCE_TYPES
from varstack.engine.values.value import UNKNOWN, Value, object_of, tuple_of

# It stands in a generated file for each part that is not known.
PLACEHOLDER = "varstack_unknown"


@dataclass(frozen=True, slots=True)
class Input:
    """One input. It `is_spelt` if its name is written as a key of `inputs`, and not taken in with others."""

    value: Value
    range: Range
    is_spelt: bool = True


@dataclass(frozen=True, slots=True)
class Inputs:
    """Inputs by name. If it `is_open`, there may be others, whose names are not known."""

    entries: Mapping[str, Input] = field(default_factory=dict)
    is_open: bool = False

    def over(self, lower: "Inputs", deep: bool = False) -> "Inputs":
        entries = dict(lower.entries)
        if self.is_open:
            entries = {name: replace(entry, value=UNKNOWN) for name, entry in entries.items()}
        for name, entry in self.entries.items():
            beneath = (
                lower.entries[name].value if name in lower.entries else UNKNOWN if lower.is_open else None
            )
            entries[name] = replace(entry, value=_deep(entry.value, beneath)) if deep and beneath else entry
        return Inputs(entries, self.is_open or lower.is_open)


@dataclass(frozen=True, slots=True)
class Source:
    """`terraform.source`. If that is unknown, `choices` are the results that a condition could give."""

    text: str | None
    choices: tuple[str, ...]
    range: Range


@dataclass(frozen=True, slots=True)
class Dependency:
    """A `dependency` block. `folder` is None if it is unknown, or the block is not enabled.

    `mocked` are the outputs that a mock gives even once the other unit is applied, or None if any may be.
    """

    folder: str | None
    mocked: frozenset[str] | None


@dataclass(frozen=True, slots=True)
class OutputUse:
    """A reference to `dependency.NAME.outputs.OUTPUT` that is evaluated whatever the values are."""

    dependency: str
    output: str
    range: Range


@dataclass(frozen=True, slots=True)
class Generated:
    """A `generate` block. `path` is None if that is unknown, and `text` may hold the PLACEHOLDER."""

    path: str | None
    text: str
    overwrites: bool
    range: Range


@dataclass(frozen=True, slots=True)
class Argument:
    """A `-var`'s `NAME=VALUE`, or a var file's path. `text` is None if it is unknown."""

    text: str | None
    is_file: bool
    range: Range
    is_optional: bool = False


@dataclass(frozen=True, slots=True)
class ExtraArguments:
    """What an `extra_arguments` block gives a plan: `TF_VAR_` variables, arguments and a workspace."""

    environment: Inputs = field(default_factory=Inputs)
    arguments: tuple[Argument, ...] = ()
    workspace: str | None = None


@dataclass(frozen=True, slots=True)
class Config:
    """One file's configuration, or a unit's with all that it includes. `files` are lowest first."""

    files: tuple[str, ...]
    inputs: Inputs | None = None
    source: Source | None = None
    dependencies: Mapping[str, Dependency] = field(default_factory=dict)
    after: tuple[str, ...] = ()
    output_uses: tuple[OutputUse, ...] = ()
    generated: Mapping[str, Generated] = field(default_factory=dict)
    extra_arguments: Mapping[str, ExtraArguments] = field(default_factory=dict)

    def over(self, parent: "Config", deep: bool) -> "Config":
        dependencies = {**parent.dependencies, **self.dependencies}
        for name in parent.dependencies.keys() & self.dependencies.keys() if deep else ():
            ours, theirs = self.dependencies[name], parent.dependencies[name]
            mocked = None if ours.mocked is None or theirs.mocked is None else ours.mocked | theirs.mocked
            dependencies[name] = Dependency(ours.folder or theirs.folder, mocked)
        return Config(
            (*parent.files, *self.files),
            self.inputs.over(parent.inputs, deep)
            if self.inputs and parent.inputs
            else self.inputs or parent.inputs,
            self.source or parent.source,
            dependencies,
            (*parent.after, *self.after),
            (*parent.output_uses, *self.output_uses),
            {**parent.generated, **self.generated},
            {**parent.extra_arguments, **self.extra_arguments},
        )


def is_mapping(value: Value) -> bool:
    return value.is_known and not value.is_null and isinstance(value.type, MAPPING_TYPES)


def is_sequence(value: Value) -> bool:
    return value.is_known and not value.is_null and isinstance(value.type, SEQUENCE_TYPES)


def _deep(upper: Value, lower: Value) -> Value:
    """Maps merge by key, lists are joined, and anything else is replaced."""
    if not lower.is_known and (is_mapping(upper) or is_sequence(upper)):
        return UNKNOWN
    if is_mapping(upper) and is_mapping(lower):
        shared = upper.entries.keys() & lower.entries.keys()
        merged = {key: _deep(upper.entries[key], lower.entries[key]) for key in shared}
        return object_of({**lower.entries, **upper.entries, **merged})
    return (
        tuple_of((*lower.elements, *upper.elements)) if is_sequence(upper) and is_sequence(lower) else upper
    )
