"""The check that moving in changes no plan, neither the repository's own nor another's.

Sets are narrowed to their repository's modules, but repositories share environments. So a parent that one of
them adds, a set that it adopts or the first pin in an environment can still reach another's module.
"""

from collections.abc import Collection, Iterator, Sequence

from varstack.model.drafting.write import DraftWrite
from varstack.model.environments.environment import Environment
from varstack.model.environments.inheritance import lineage, lineage_by
from varstack.model.names import covers
from varstack.model.refusals import Code, Reason, RefusalError
from varstack.model.repositories.context import listed
from varstack.model.repositories.records import INHERITS, USES, SyncRecord, SyncWrite
from varstack.model.sets.layering import Layers
from varstack.model.sets.variable_set import VariableSet
from varstack.model.state import State


def refuse_crossing(write: DraftWrite, sync: SyncWrite) -> None:
    """Refuse a drafted sync that would give a module other values than its own files do."""
    check = _Isolation(write, sync)
    owners = {*write.draft.changed_environments, *(owner for owner, _ in write.draft.changed_sets)}
    reached = {
        *sync.record.environments,
        *(environment.name for environment in write.snapshot.with_descendants(owners)),
    }
    for environment in write.draft.environments(sorted(reached)).values():
        if problem := next(check.problems_in(environment), None):
            raise RefusalError(Code.MANAGED_ELSEWHERE, problem, reason=Reason.NEEDS_FORCE)


def served_without_pins(state: State, environment: str, but: Collection[str]) -> list[str]:
    """The modules that an environment with no `uses` gives a value of its own to, but for these."""
    settings = state.require_environment(environment).settings
    own = [] if settings.uses else state.sets([environment])[environment]
    declarers = state.modules_declaring({name for variable_set in own for name in variable_set.entries})
    return sorted(
        {
            module
            for variable_set in own
            for name in variable_set.entries
            for module in declarers[name]
            if variable_set.settings.applies_to(module) and not covers(but, [module])
            if state.require_environment(environment).may_fetch(module)
        }
    )


class _Isolation:
    def __init__(self, write: DraftWrite, sync: SyncWrite) -> None:
        self._before, self._after = write.snapshot, write.draft
        self._address, self._record = sync.managed_by, sync.record
        self._others = write.catalogue.repositories().but(sync.managed_by)
        self._own_modules = sync.record.module_names

    def problems_in(self, environment: Environment) -> Iterator[str]:
        name, before = environment.name, self._before.environment(environment.name)
        old, new = Layers(self._before, name) if before else None, Layers(self._after, name)
        had = before.settings.uses if before else {}
        for module in sorted(environment.settings.uses):
            if module in self._record.kept(name, USES):
                yield from self._of_own_pair(name, module, new.applying_to(module), is_new=module not in had)
            elif old and module in had and self._is_anothers(name, module):
                yield from self._of_other_pair(name, module, old.applying_to(module), new.applying_to(module))
        if before:
            yield from self._of_settings(before, environment)

    def _of_own_pair(
        self, name: str, module: str, sets: Sequence[VariableSet], is_new: bool
    ) -> Iterator[str]:
        giving = self._giving(module, sets)
        owners = {
            variable_set.environment
            for variable_set in giving
            if variable_set.settings.managed_by == self._address
        }
        actual = [member for member in lineage(self._after, name) if member in owners]
        expected = [member for member in _lineage_in(self._record, name) if member in owners]
        if actual != expected:
            yield (
                f"{module} in {name} would get other values than the files give it. In the service {name} "
                f"takes this repository's sets from {listed(actual)}, in that order, since others have given "
                "it parents. Make its `inherits` in varstack.toml agree, or rename one of the environments."
            )
        for held in giving if is_new else ():
            record = self._others.records.get(held.settings.managed_by or "")
            if record and record.modules is None and not held.settings.modules:
                yield (
                    f"{module} in {name} would get values from {held}, which {held.settings.managed_by} "
                    "synced before a repository's sets were narrowed to its modules. Sync it first."
                )

    def _of_other_pair(
        self, name: str, module: str, old: Sequence[VariableSet], new: Sequence[VariableSet]
    ) -> Iterator[str]:
        """A set whose `modules` reach beyond the repository is meant to reach this one."""
        was = [
            str(variable_set)
            for variable_set in self._giving(module, old)
            if variable_set.settings.managed_by != self._address
        ]
        own_before = {
            str(variable_set) for variable_set in old if variable_set.settings.managed_by == self._address
        }
        now = [
            str(variable_set)
            for variable_set in self._giving(module, new)
            if str(variable_set) in was
            or variable_set.settings.managed_by != self._address
            or (
                str(variable_set) not in own_before
                and self._own_modules.issuperset(variable_set.settings.module_globs)
            )
        ]
        if was != now:
            yield (
                f"The sync would change what {module} in {name} gets, which is not this repository's, "
                f"through {listed(sorted({*was} ^ {*now}) or now)}. Give the environment the same parents as "
                "it has, give the files another `set`, or say in their `modules` whom they are for."
            )

    def _of_settings(self, before: Environment, after: Environment) -> Iterator[str]:
        name = after.name
        served = served_without_pins(self._before, name, self._own_modules) if after.settings.uses else []
        if stopped := [module for module in served if module not in after.settings.uses]:
            yield (
                f"{name} lists no modules, so it serves any. Once it lists this repository's, it would stop "
                f"serving {listed(stopped)}. Add those to its uses first."
            )
        if after.settings.expires_at and after.settings.expires_at != before.settings.expires_at:
            others = [module for module in after.settings.uses if self._is_anothers(name, module)]
            if others:
                yield f"{name} would end, with the values of {listed(sorted(others))}. Remove expires_at."

    def _is_anothers(self, environment: str, module: str) -> bool:
        if module in self._record.kept(environment, USES):
            return False
        return module not in self._own_modules or any(self._others.keeping(environment, USES, module))

    def _giving(self, module: str, sets: Sequence[VariableSet]) -> list[VariableSet]:
        """Those that hold a name which the module declares."""
        declarers = self._after.modules_declaring(
            {name for variable_set in sets for name in variable_set.entries}
        )
        return [
            variable_set
            for variable_set in sets
            if any(module in declarers[name] for name in variable_set.entries)
        ]


def _lineage_in(record: SyncRecord, name: str) -> list[str]:
    """The environment's lineage by the repository's own files."""
    return lineage_by(lambda member: record.kept(member, INHERITS), name)
