"""A draft in which the stored secrets that an actor may not see are unknown.

A rule tells something of each value that it reads, and whoever previews a module chooses the rules.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from varstack.model.access.grants import Actor, Permission
from varstack.model.changes.draft import Draft
from varstack.model.outputs.outputs import NoValue, StoredOutput
from varstack.model.sets.entries import Entry, Literal, Purged
from varstack.model.sets.variable_set import VariableSet


class MaskedDraft(Draft):
    """`draft` with those secrets withheld, before and after. One that the write itself sends is known."""

    def __init__(self, draft: Draft, actor: Actor) -> None:
        vars(self).update(vars(draft))
        self._draft, self._actor = draft, actor
        self._masked: dict[VariableSet, VariableSet] = {}

    def sets(self, environments: Collection[str]) -> Mapping[str, Sequence[VariableSet]]:
        return {name: list(map(self._mask, owned)) for name, owned in self._draft.sets(environments).items()}

    def outputs(self, environment: str, module: str) -> Mapping[str, StoredOutput]:
        stored = self._draft.outputs(environment, module)
        if self._actor.may(Permission.REVEAL, environment):
            return stored
        return {
            name: replace(output, content=NoValue.UNKNOWN)
            if output.sensitive and isinstance(output.content, bytes)
            else output
            for name, output in stored.items()
        }

    def before(self) -> Draft:
        return MaskedDraft(self._draft.before(), self._actor)

    def fork(self) -> Draft:
        return MaskedDraft(self._draft.fork(), self._actor)

    def _mask(self, stored: VariableSet) -> VariableSet:
        if stored not in self._masked:
            names = [
                name
                for name in stored.sensitive & stored.entries.keys()
                if self._is_stored(stored.entries[name])
            ]
            if names and not self._actor.may_reveal_set(stored.environment, stored.settings.module_globs):
                withheld = {name: replace(stored.entries[name], content=Purged()) for name in names}
                self._masked[stored] = replace(stored, entries={**stored.entries, **withheld}, earlier={})
            else:
                self._masked[stored] = stored
        return self._masked[stored]

    def _is_stored(self, entry: Entry) -> bool:
        return isinstance(entry.content, Literal) and (
            entry.stamp != self.stamp or entry.original is not None
        )
