"""A company: environments that each use some of its modules, with values of their own for each."""

import itertools
import random
from dataclasses import dataclass

from benchmarks.workload import generated

ENVIRONMENTS, MODULES, USED = 200, 60, 30
# Every module declares these two, and `global` sets them.
SHARED_VARIABLE, SHARED = "region", {"region": "eu-west-1", "owner": "platform"}
_ENVIRONMENTS_PER_CHANGE = 20
_REVIEWED_EVERY = 10
_ROOT = """
variable "region" {
  type = string
  validation {
    condition     = can(regex("^[a-z]+-[a-z]+-[0-9]+$", var.region))
    error_message = "That is no region."
  }
  validation {
    condition     = length("${var.setting_0}.${var.region}") <= 80
    error_message = "The name is too long for that region."
  }
}
variable "owner" {
  type = string
}
module "naming" {
  source = "./naming"
  name   = var.setting_0
  size   = var.setting_1
}
"""
_CHILD = """
variable "name" {
  type = string
  validation {
    condition     = length(var.name) <= 63
    error_message = "The name is too long."
  }
}
variable "size" {
  type = number
}
"""
_numbers = itertools.count(1)


@dataclass(frozen=True)
class Company:
    """Each module has 24 variables and 6 rules, one of them in a child. Each pair has a set of 10 values.

    One rule reads both the shared variable and a value that no two pairs have in common.
    Every tenth environment is under review, from which the admin's token is exempt, as a pipeline's would be.
    """

    environments: int

    @property
    def pairs(self):
        return self.environments * USED

    def uses(self, number):
        return sorted(f"service-{each}" for each in random.Random(number).sample(range(MODULES), USED))

    def load(self, api, webhook_url):
        variables = generated(22, rules=3).files["variables.tf"]
        for number in range(MODULES):
            files = {"variables.tf": f"# {number}\n{variables}", "main.tf": _ROOT, "naming/main.tf": _CHILD}
            api.put(f"/modules/service-{number}/versions/1", {"files": files}).ok()
        api.post("/changes", {"environments": {"global": {}}, "sets": {"global/main": _set(SHARED)}}).ok()
        actor = api.get("/whoami").ok()["name"]
        for start in range(0, self.environments, _ENVIRONMENTS_PER_CHANGE):
            numbers = range(start, min(start + _ENVIRONMENTS_PER_CHANGE, self.environments))
            environments = {f"team-{number}": self._environment(number, actor) for number in numbers}
            sets = {place: body for number in numbers for place, body in self._sets(number)}
            api.post("/changes", {"environments": environments, "sets": sets}, impact="summary").ok()
        api.put("/webhooks/chat", {"url": webhook_url, "events": ["change.applied"]}).ok()

    def write_to_one(self, api, number=1):
        entries = {"setting_0": {"value": f"name-{next(_numbers)}"}}
        api.patch_set(f"team-{number}/{self.uses(number)[0]}", entries).ok()

    def write_undeclared(self, api):
        assert not api.patch_set("global/main", {"nobodys": {"value": next(_numbers)}}).ok()["impact"]

    def write_shared(self, api, **query):
        """Gives the answer, which is not parsed yet."""
        return api.patch_set(
            "global/main", {SHARED_VARIABLE: {"value": f"eu-north-{next(_numbers)}"}}, **query
        ).ok()

    def final_values(self):
        """The values that the sets give each pair."""
        for number in range(self.environments):
            for _, body in self._sets(number):
                yield SHARED | {name: entry["value"] for name, entry in body["variables"].items()}

    def _environment(self, number, actor):
        review = {"review": {"exempt": [actor]}} if number % _REVIEWED_EVERY == 0 else {}
        return {"inherits": ["global"], "uses": dict.fromkeys(self.uses(number), "1"), **review}

    def _sets(self, number):
        for index, module in enumerate(self.uses(number)):
            values = {
                "setting_0": f"team-{number}-{module}",
                "setting_1": (number + index) % 100,
                "setting_2": (number + index) % 2 == 0,
                "setting_3": [f"10.{number % 256}.{index}.0/25", f"10.{number % 256}.{index}.128/25"],
                "setting_4": {"team": f"team-{number}", "service": module},
                "setting_5": [{"port": 8000 + number}, {"port": 9000 + index, "protocol": "udp"}],
                "setting_6": f"password-{number}-{index}",
                "setting_7": number * USED + index,
                "setting_9": [f"{module}.team-{number}.example.com"],
                "setting_12": f"bucket-{number}-{index}",
            }
            yield f"team-{number}/{module}", _set(values) | {"modules": [module]}


def _set(values):
    return {"variables": {name: {"value": value} for name, value in values.items()}}
