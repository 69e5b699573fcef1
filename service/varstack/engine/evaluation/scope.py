"""An expression's scope: the names that it can read, and its budget."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from varstack.engine.budget import Budget
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.functions.patterns import PatternCache
from varstack.engine.functions.signature import FunctionTable
from varstack.engine.values.value import Value


@dataclass(frozen=True, slots=True)
class Scope:
    """The names, functions and budget of an evaluation.

    Nothing is copied, so a scope is cheap and its mappings may grow between evaluations.

    `names` are the roots of references, such as `path` or `aws_vpc`. A root may instead be one of the
    `namespaces`, such as `var` or `local`, whose members are looked up one at a time. Without
    `functions` the text is taken for a constant, as in a tfvars file, and no error quotes any of it.
    `files` is the module's bundle, and `may_reveal` lets `nonsensitive` lift concealment. `numbers`
    and `strings` keep literals by their text, so that a loop or a module's instances make each once.
    If it is `self_contained`, no function may use a file, the clock or chance. With `is_secret`, no error
    quotes the text. `own_functions` are added to the dialect's, and beat them.
    """

    budget: Budget
    names: Mapping[str, Value] = field(default_factory=dict)
    namespaces: Mapping[str, Mapping[str, Value]] = field(default_factory=dict)
    functions: bool = True
    files: Mapping[str, bytes] = field(default_factory=dict)
    may_reveal: bool = False
    patterns: PatternCache = field(default_factory=PatternCache)
    plan_time: datetime = field(default_factory=lambda: datetime.now(UTC))
    dialect: Dialect = Dialect.TERRAFORM
    self_contained: bool = False
    is_secret: bool = False
    own_functions: FunctionTable = field(default_factory=dict, repr=False)
    numbers: dict[str, Value] = field(default_factory=dict, repr=False)
    strings: dict[str, Value] = field(default_factory=dict, repr=False)
