"""A change as plain data. Every write builds one and hands it to `operations/changes/apply.py`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from varstack.model.access.grants import Actor
from varstack.model.audit.events import Action, Event
from varstack.model.changes.environment_write import EnvironmentWrite
from varstack.model.changes.set_write import SetWrite
from varstack.model.outputs.outputs import OutputsPurge, Publication
from varstack.model.repositories.records import SyncWrite
from varstack.model.review.proposal import Decision, Proposal
from varstack.model.rules.book import RulesWrite


@dataclass(frozen=True, slots=True)
class ModuleWrite:
    """A version to upload. `files` are a bundle's, so what may hold secrets has been dropped."""

    version: str
    files: Mapping[str, bytes]
    path: str = ""
    dialect: str | None = None


@dataclass(frozen=True, slots=True)
class Purge:
    """Names of one set whose every version is to be destroyed, or with `keep_current` every earlier one."""

    environment: str
    set: str
    variables: tuple[str, ...]
    keep_current: bool = False


@dataclass(frozen=True, slots=True)
class RecordWrite:
    """An admin's named settings, such as an issuer's. `content` is their stored form, or None to delete."""

    kind: str
    name: str
    content: bytes | None = field(repr=False)
    event: Event
    settings: Any = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class TokenWrite:
    """A token to issue, by the hash of its secret. No `hashed` revokes it."""

    holder: Actor
    hashed: str | None = field(repr=False)
    event: Event


@dataclass(frozen=True, slots=True)
class ProposalWrite:
    """A stored proposal as it is to be after a `decision`. Its `revision` is the one that was read."""

    proposal: Proposal
    action: Action
    decision: Decision


@dataclass(frozen=True, slots=True)
class ChangeSet:
    """What a write is to do, as plain data. All of it is saved in one revision, or none.

    Sets are by environment and name. None deletes a set, or an environment with its sets.

    An error that only a new version or policy brings is reported and refuses nothing, since a module
    is often released before its values. With `judged_together` it refuses the write like any other.
    A `publication` states a fact, so it needs no review and no error refuses it.
    """

    modules: Mapping[str, ModuleWrite] = field(default_factory=dict)
    environments: Mapping[str, EnvironmentWrite | None] = field(default_factory=dict)
    sets: Mapping[tuple[str, str], SetWrite | None] = field(default_factory=dict)
    purges: tuple[Purge, ...] = ()
    records: tuple[RecordWrite, ...] = ()
    tokens: tuple[TokenWrite, ...] = ()
    judged_together: bool = False
    sync: SyncWrite | None = None
    proposal: ProposalWrite | None = None
    publication: Publication | None = None
    outputs_purge: OutputsPurge | None = None
    rules: Mapping[str, RulesWrite] = field(default_factory=dict)

    @property
    def owners(self) -> set[str]:
        """The environments that it writes to, in their settings or their sets."""
        return {*self.environments, *(owner for owner, _ in self.sets)}
