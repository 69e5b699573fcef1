"""What the modules that a set serves declare of some names."""

from collections.abc import Collection, Iterator

from varstack.engine.module.declarations import Declaration
from varstack.model.drafting.write import DraftWrite
from varstack.model.names import LATEST
from varstack.model.sets.variable_set import SetSettings


def declarations_of(
    write: DraftWrite, environment: str, settings: SetSettings, names: Collection[str]
) -> Iterator[tuple[str, Declaration]]:
    """The names' declarations, each with its module, at the version that the environment would resolve.

    Those that it uses come first.
    """
    draft = write.draft
    pins = draft.require_environment(environment).settings.uses
    declaring = {declared.module for declared in write.catalogue.declaring(names)}
    for module in sorted(filter(settings.applies_to, declaring), key=lambda name: (name not in pins, name)):
        declared = draft.module(draft.require_module_version(module, pins.get(module, LATEST))).variables
        yield from ((module, declared[name]) for name in sorted(names) if name in declared)
