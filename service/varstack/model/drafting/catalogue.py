"""The look-ups across all modules, all sets or the past that drafting makes."""

from collections.abc import Collection

from varstack.model.modules.versions import Declared
from varstack.model.repositories.records import Repositories
from varstack.model.sets.copy_links import CopyLink, StoredVersion
from varstack.model.sets.entries import StoredName
from varstack.model.sets.variable_set import SetSettings


class Catalogue:
    """The catalogue of a service that has stored nothing. `StoredCatalogue` asks the database."""

    def declaring(self, variables: Collection[str]) -> list[Declared]:
        """Every declaration of these names, in any version of any module."""
        return []

    def declaring_secret(self, variables: Collection[str]) -> list[Declared]:
        """Those of `declaring` that are sensitive or ephemeral."""
        return [
            declared for declared in self.declaring(variables) if declared.sensitive or declared.ephemeral
        ]

    def latest_variables(self) -> dict[str, set[str]]:
        """The names that each module's latest version declares."""
        return {}

    def stored_ever(self, variables: Collection[str]) -> list[StoredName]:
        """Every place that holds, or once held, one of these names."""
        return []

    def copies_of(self, names: Collection[StoredName]) -> list[StoredName]:
        return []

    def sources_of(self, names: Collection[StoredName]) -> set[tuple[StoredName, bool]]:
        """Each name from which one of these was ever copied, and whether that was a rename or a move."""
        return set()

    def links_around(self, names: Collection[StoredName]) -> list[CopyLink]:
        """Every link that any chain of renames, moves and copies connects to these names."""
        return []

    def stored_versions(self, names: Collection[StoredName]) -> list[StoredVersion]:
        """Every version of these names, oldest first."""
        return []

    def names_ever_in(self, environment: str, set_name: str) -> set[str]:
        return set()

    def names_proposed_for(self, environment: str, set_name: str) -> set[str]:
        return set()

    def sets_ever_in(self, environment: str) -> set[str]:
        return set()

    def already_sensitive(self, environments: Collection[str]) -> set[StoredName]:
        return set()

    def last_settings(self, environments: Collection[str]) -> dict[tuple[str, str], SetSettings]:
        """The settings of each set that these environments have, or had when it was deleted."""
        return {}

    def repositories(self) -> Repositories:
        return Repositories({})

    def names_from_files(self, variables: Collection[str]) -> set[str]:
        """Those of the names that some set has from a repository's file."""
        return set()

    def outputs_ever(self, environment: str, module: str) -> dict[str, bool]:
        """Each output that the pair ever published, and whether it is sensitive."""
        return {}

    def last_revision_with(self, environment: str) -> int | None:
        """The last revision at which a deleted environment still stood."""
        return None
