"""When a stored name is sensitive. These are all the rules, and a name that is marked stays so for good.

1. A write says so, or stores a reference to a secret under it.
2. Any version of a module to which its set applies declares it sensitive or ephemeral.
3. It is a copy of a sensitive name, even of one that is marked later.
4. A sensitive name was renamed, moved or copied from it. A copy marks its source in another environment
   only if the author may write there, or a pull request's writer could hide any value of production.

`model/drafting/sensitivity.py` applies them to a write.
"""

from collections.abc import Iterable

from varstack.model.changes.set_write import EntryWrite
from varstack.model.modules.versions import Declared
from varstack.model.sets.entries import SecretRef
from varstack.model.sets.variable_set import SetSettings


def is_flagged(entry: EntryWrite) -> bool:
    return entry.sensitive or isinstance(entry.content, SecretRef)


def declared_secret(declarations: Iterable[Declared], settings: SetSettings) -> set[str]:
    return {
        declared.variable
        for declared in declarations
        if (declared.sensitive or declared.ephemeral) and settings.applies_to(declared.module)
    }
