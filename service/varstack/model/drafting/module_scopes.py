"""The limits of a writer that is scoped by modules: their sets and pins, and new environments."""

from collections.abc import Iterable, Iterator

import msgspec

from varstack.model.drafting.write import DraftWrite
from varstack.model.environments.environment import Environment
from varstack.model.environments.inheritance import lineage
from varstack.model.names import EVERYTHING
from varstack.model.refusals import Code, Reason, RefusalError
from varstack.model.repositories.context import listed
from varstack.model.repositories.isolation import served_without_pins
from varstack.model.sets.variable_set import VariableSet

_BY_MODULE = ("uses", "supplied")


def refuse_beyond_scope(write: DraftWrite) -> None:
    """Refuse what lies outside the writer's modules. Call it when all of the write is drafted."""
    if problem := next(_problems(write), None):
        detail = f"This token writes only for some modules, so it may not {problem}."
        raise RefusalError(Code.FORBIDDEN, detail, reason=Reason.MISSING_GRANT)


def _problems(write: DraftWrite) -> Iterator[str]:
    for (environment, name), after in write.draft.changed_sets.items():
        if not _in_scope(write, filter(None, (write.snapshot.variable_set(environment, name), after))):
            yield f"write {environment}/{name}, which is not narrowed to those modules. Name the module"
    for name, after_write in write.draft.changed_environments.items():
        if write.actor.may_write_for(name, EVERYTHING):
            continue
        if after_write is None:
            yield f"delete {name}"
        else:
            yield from _in_environment(write, write.snapshot.environment(name), after_write)


def _in_environment(write: DraftWrite, before: Environment | None, after: Environment) -> Iterator[str]:
    name, new = after.name, msgspec.structs.asdict(after.settings)
    old = msgspec.structs.asdict(before.settings) if before else {**new, "uses": {}, "supplied": {}}
    for field in _BY_MODULE:
        for module in sorted(old[field].keys() | new[field].keys()):
            if old[field].get(module) != new[field].get(module) and not write.actor.may_write_for(
                name, [module]
            ):
                yield f"change {field}.{module} of {name}"
    if before is None:
        return
    free = {*_BY_MODULE, "inherits", "retired"}
    if changed := [field for field in new if field not in free and old[field] != new[field]]:
        yield f"change {listed(changed)} of {name}. Have an admin or an unscoped writer do that"
    if old["inherits"] != new["inherits"] and not _relinks_own_sets(write, name):
        yield f"change inherits of {name}, which other modules' values depend on. Have an admin do that"
    yield from _changes_what_is_served(write, before, after)


def _changes_what_is_served(write: DraftWrite, before: Environment, after: Environment) -> Iterator[str]:
    """An environment with no pins serves any module, so its first pin bears on all."""
    name, old, new = after.name, before.settings, after.settings
    if new.uses:
        served = served_without_pins(write.snapshot, name, ())
        if others := [module for module in served if not write.actor.may_write_for(name, [module])]:
            yield f"give {name} its first pin, which would stop it serving {listed(others)}"
    elif not old.uses and not write.actor.may_write_for(name, {*old.retired} ^ {*new.retired}):
        yield f"change retired of {name}"


def _relinks_own_sets(write: DraftWrite, name: str) -> bool:
    """Whether the ancestors that hold other modules' sets stay, and in their order."""

    def holding_others(members: list[str]) -> list[str]:
        sets = write.draft.sets(members)
        return [member for member in members if not _in_scope(write, sets[member])]

    return holding_others(lineage(write.snapshot, name)) == holding_others(lineage(write.draft, name))


def _in_scope(write: DraftWrite, sets: Iterable[VariableSet]) -> bool:
    return all(
        write.actor.may_write_for(variable_set.environment, variable_set.settings.module_globs)
        for variable_set in sets
    )
