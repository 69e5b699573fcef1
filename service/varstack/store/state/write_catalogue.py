"""The look-ups that drafting makes, answered from the database."""

from collections.abc import Collection

from sqlalchemy import BigInteger, bindparam, select

from varstack.model.drafting.catalogue import Catalogue
from varstack.model.modules.versions import Declared
from varstack.model.repositories.records import Repositories
from varstack.model.sets.copy_links import CopyLink, StoredVersion
from varstack.model.sets.entries import StoredName
from varstack.model.sets.variable_set import SetSettings
from varstack.store.state import catalogue, copy_links, history, proposals
from varstack.store.state.rows import alive
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.syncs import all_repositories
from varstack.store.state.tables import entries, sets

_FROM_FILES = (
    select(entries.c.variable)
    .where(entries.c.variable.in_(bindparam("names", expanding=True)), entries.c.file.is_not(None))
    .where(alive(entries, bindparam("revision", type_=BigInteger)))
    .distinct()
)


class StoredCatalogue(Catalogue):
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def declaring(self, variables: Collection[str]) -> list[Declared]:
        return catalogue.declaring(self._snapshot, variables)

    def declaring_secret(self, variables: Collection[str]) -> list[Declared]:
        return catalogue.declaring_secret(self._snapshot, variables)

    def latest_variables(self) -> dict[str, set[str]]:
        return catalogue.latest_variables(self._snapshot)

    def stored_ever(self, variables: Collection[str]) -> list[StoredName]:
        return catalogue.stored_ever(self._snapshot, variables)

    def copies_of(self, names: Collection[StoredName]) -> list[StoredName]:
        return catalogue.copies_of(self._snapshot, names)

    def sources_of(self, names: Collection[StoredName]) -> set[tuple[StoredName, bool]]:
        return copy_links.sources_of(self._snapshot, names)

    def links_around(self, names: Collection[StoredName]) -> list[CopyLink]:
        return copy_links.links_around(self._snapshot, names)

    def stored_versions(self, names: Collection[StoredName]) -> list[StoredVersion]:
        return copy_links.stored_versions(self._snapshot, names)

    def names_ever_in(self, environment: str, set_name: str) -> set[str]:
        return catalogue.names_ever_in(self._snapshot, environment, set_name)

    def names_proposed_for(self, environment: str, set_name: str) -> set[str]:
        return proposals.names_proposed_for(self._snapshot.store, environment, set_name)

    def sets_ever_in(self, environment: str) -> set[str]:
        query = select(sets.c.name).where(sets.c.environment == environment).distinct()
        return {row.name for row in self._snapshot.store.database.rows(query)}

    def already_sensitive(self, environments: Collection[str]) -> set[StoredName]:
        return catalogue.already_sensitive(self._snapshot, environments)

    def last_settings(self, environments: Collection[str]) -> dict[tuple[str, str], SetSettings]:
        return catalogue.last_settings(self._snapshot, environments)

    def repositories(self) -> Repositories:
        return all_repositories(self._snapshot.store)

    def names_from_files(self, variables: Collection[str]) -> set[str]:
        return {row.variable for row in self._snapshot.rows(_FROM_FILES, variables)}

    def last_revision_with(self, environment: str) -> int | None:
        return history.last_revision_with(self._snapshot.store, environment)
