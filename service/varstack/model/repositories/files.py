"""What a repository's files hold, and the names that those things have in the service."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.expressions import with_modules_renamed
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.resolution.inputs import ExprContent
from varstack.model.changes.change_set import ModuleWrite
from varstack.model.changes.set_write import EntryWrite, SetWrite
from varstack.model.lints.settings import LintSettings
from varstack.model.names import EVERYTHING, MAX_NAME_LENGTH, is_literal, matches, with_prefix
from varstack.model.refusals import Code, RefusalError, over_limit
from varstack.model.secrets.token_shapes import token_kind


@dataclass(frozen=True, slots=True)
class RepositoryFiles:
    """A repository's modules, environments and values.

    A module that is None is pushed from elsewhere. An environment has only the fields that the files give.
    In its `uses`, None stands for the version that is synced, or for whichever is pinned already.
    `after` has, by `environment/module`, the pairs that are applied first.
    `unread` has the environment and the module of each pair that the repository has, but that was not read.
    """

    prefix: str | None = None
    commit: str | None = None
    modules: Mapping[str, ModuleWrite | None] = field(default_factory=dict)
    environments: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    sets: Mapping[tuple[str, str], SetWrite] = field(default_factory=dict)
    code: Mapping[str, str] = field(default_factory=dict)
    rules: Mapping[str, str] = field(default_factory=dict)
    after: Mapping[str, Sequence[str]] = field(default_factory=dict)
    lint: LintSettings = field(default_factory=LintSettings)
    unread: Sequence[tuple[str, str]] = ()


def in_service_names(files: RepositoryFiles) -> RepositoryFiles:
    """The same files with the prefix on each module and set, and each set narrowed to its modules.

    A module that is only named in a `uses` keeps its name, and counts as one that is pushed from elsewhere.
    """
    names = _Names(files.prefix, files.modules, Budget(DEFAULT_LIMITS.for_sync()))
    used = {module for settings in files.environments.values() for module in settings.get("uses", ())}
    local = sorted({*files.modules, *used})
    own = tuple(sorted(map(names.module, local)))
    sets = {
        (environment, names.prefixed(name)): _narrowed(f"{environment}/{name}", change, names, own)
        for (environment, name), change in files.sets.items()
    }
    if undeclared := sorted({environment for environment, _ in sets} - files.environments.keys()):
        detail = f"A set is for the environment {undeclared[0]}, which the repository doesn't declare."
        raise RefusalError(Code.INVALID_REQUEST, detail)
    # A repository orders only the pairs of its own modules.
    unread = {module for _, module in files.unread}
    pairs = {
        f"{environment}/{module}": f"{environment}/{names.module(module)}"
        for environment, settings in files.environments.items()
        for module in settings.get("uses", ())
        if files.modules.get(module) or module in unread
    }
    silenced = (
        msgspec.structs.replace(silence, module=silence.module and names.module(silence.module))
        for silence in files.lint.silenced
    )
    return replace(
        files,
        modules={names.module(module): files.modules.get(module) for module in local},
        environments={name: _environment(given, names, local) for name, given in files.environments.items()},
        sets=sets,
        code={names.module(module): digest for module, digest in files.code.items() if module in local},
        after={
            pairs[place]: [pairs[other] for other in earlier if other in pairs]
            for place, earlier in files.after.items()
            if place in pairs
        },
        lint=LintSettings(files.lint.ignore, tuple(silenced)),
        unread=[(environment, names.module(module)) for environment, module in files.unread],
    )


@dataclass(frozen=True, slots=True)
class _Names:
    prefix: str | None
    declared: Collection[str]
    budget: Budget

    def prefixed(self, name: str) -> str:
        if len(whole := with_prefix(self.prefix, name)) > MAX_NAME_LENGTH:
            detail = (
                f"With its prefix, {whole} is longer than {MAX_NAME_LENGTH} characters. Shorten one of them."
            )
            raise RefusalError(Code.INVALID_REQUEST, detail)
        return whole

    def module(self, name: str) -> str:
        return self.prefixed(name) if name in self.declared else name

    def globs(self, globs: Iterable[str]) -> tuple[str, ...]:
        """A glob that matches one of the repository's modules is about those. `*` alone is about all."""
        if "*" in globs:
            return ()
        return tuple(self.prefixed(glob) if self._is_own(glob) else glob for glob in globs)

    def entry(self, entry: EntryWrite | None) -> EntryWrite | None:
        """The entry, with the prefix on each of the repository's modules whose output it reads."""
        if not (self.prefix and entry and isinstance(entry.content, ExprContent)):
            return entry
        if "output" not in entry.content.text:
            return entry
        try:
            text = with_modules_renamed(entry.content.text, self.module, self.budget)
        except DiagnosticError:
            if self.budget.is_spent:
                raise over_limit(
                    self.budget.limits, "check_steps", "the expressions take too many steps to read"
                ) from None
            # The check of the entries refuses it, with its set and its name.
            return entry
        return replace(entry, content=ExprContent(text))

    def _is_own(self, glob: str) -> bool:
        return (
            glob in self.declared
            if is_literal(glob)
            else any(matches([glob], name) for name in self.declared)
        )


def _narrowed(place: str, change: SetWrite, names: _Names, own: tuple[str, ...]) -> SetWrite:
    given = change.settings.get("modules")
    if not (given or own):
        detail = (
            f"The set {place} would apply to no module, because the repository has none. "
            f"Declare its modules, or give its [[values]] the line `modules = {list(EVERYTHING)}`.".replace(
                "'", '"'
            )
        )
        raise RefusalError(Code.INVALID_REQUEST, detail)
    # Every file's value passes here, that of a checkout too, so a token in one is never shown.
    tokens = {
        name: replace(entry, sensitive=True)
        for name, entry in change.variables.items()
        if entry and token_kind(entry.content)
    }
    change = replace(change, variables={**change.variables, **tokens})
    settings = {**change.settings, "modules": names.globs(given) if given else own}
    variables = {name: names.entry(entry) for name, entry in change.variables.items()}
    return replace(change, settings=settings, variables=variables)


def _environment(given: Mapping[str, Any], names: _Names, local: Collection[str]) -> dict[str, Any]:
    """A key of `supplied` is spelt out, so that it says nothing of another repository's modules."""
    supplied: dict[str, tuple[str, ...]] = {}
    for glob, variables in (given.get("supplied") or {}).items():
        keys = [names.module(module) for module in local if matches([glob], module)]
        for key in keys or [glob]:
            supplied[key] = tuple(dict.fromkeys([*supplied.get(key, ()), *(variables or ())]))
    uses = {names.module(module): version for module, version in given.get("uses", {}).items()}
    return {**given, "uses": uses, "supplied": supplied}
