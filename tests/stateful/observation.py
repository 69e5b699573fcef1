"""What the service stores and serves at one revision, as an admin sees it through the API."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from tests.stateful.modules import DEFAULTS, stem_of
from tests.support.api import set_path

# The environment whose values are expressions. `features/expressions.py` follows it, with a model of its own.
DERIVED = "edge"


class StoredName(NamedTuple):
    environment: str
    set: str
    variable: str

    @property
    def path(self):
        return set_path(f"{self.environment}/{self.set}")


@dataclass
class Observation:
    """`sets` are by environment and name, and `reports` by pair: an environment and a module that it uses."""

    revision: int
    environments: dict
    sets: dict
    reports: dict

    @classmethod
    def take(cls, admin, revision, previous):
        environments = {
            item["name"]: item for item in admin.items("/environments") if item["name"] != DERIVED
        }
        sets = {}
        for environment in environments:
            for listed in admin.items(f"/environments/{environment}/sets"):
                place = environment, listed["name"]
                known = previous and previous.sets.get(place)
                is_unchanged = known and known["listed"] == listed
                sets[place] = (
                    known
                    if is_unchanged
                    else admin.get(set_path("/".join(place)), reveal=True).ok().json | {"listed": listed}
                )
        reports = {
            (name, module): admin.resolve(name, module, reveal=True).json
            for name, environment in environments.items()
            for module in environment["uses"]
        }
        return cls(revision, environments, sets, reports)

    @property
    def entries(self):
        return {
            StoredName(*place, name): entry
            for place, stored in self.sets.items()
            for name, entry in stored["variables"].items()
        }

    @property
    def contents(self):
        """Each entry's value or patch, with its end."""
        return {
            name: (entry.get("value", entry.get("patch")), entry.get("expires_at"))
            for name, entry in self.entries.items()
        }

    def values(self, pair):
        variables = self.reports[pair]["variables"] if pair in self.reports else {}
        return {name: variable["value"] for name, variable in variables.items()}

    def name_of(self, pair, stem):
        return next(name for name in self.values(pair) if stem_of(name) == stem)

    def lineage(self, environment):
        """Lowest first. The test's environments have no grandparents."""
        return [*self.environments[environment]["inherits"], environment]

    def stack(self, pair, variable):
        """The entries that give the pair this variable, lowest first, by the documented precedence."""
        environment, module = pair
        layers = [
            (position, stored["rank"], name, owner)
            for position, member in enumerate(self.lineage(environment))
            for (owner, name), stored in self.sets.items()
            if owner == member
            and variable in stored["variables"]
            and any(fnmatchcase(module, glob) for glob in stored["modules"] or ["*"])
        ]
        return [self.sets[owner, name]["variables"][variable] for _, _, name, owner in sorted(layers)]

    def expected(self, pair, variable, lasting_only=False):
        value = DEFAULTS[stem_of(variable)]
        for entry in self.stack(pair, variable):
            if lasting_only and "expires_at" in entry:
                continue
            if "patch" in entry:
                value = value | {edit["path"][1:]: edit["value"] for edit in entry["patch"]}
            else:
                value = entry["value"]
        return value


def differing(before, after):
    """The keys whose values differ between two mappings."""
    return {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}


def changed_values(before, after):
    """Each environment, module and variable whose final value differs between two observations."""
    return {
        (*pair, name)
        for pair in before.reports.keys() | after.reports.keys()
        for name in differing(before.values(pair), after.values(pair))
    }
