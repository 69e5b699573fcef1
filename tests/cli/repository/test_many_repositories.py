"""Generated repositories change and sync in any order, and each keeps the values that it has alone."""

import json
import random
import shutil

import pytest

from tests.support.command_line import write_files

ENVIRONMENTS, MODULES, VARIABLES = ("dev", "prod", "qa"), ("dns", "rds", "web"), ("a", "b", "c")
MODULE = "".join(
    f'variable "{name}" {{\n default = 0\n sensitive = {json.dumps(name == "c")}\n'
    f' validation {{\n condition = var.{name} != 13\n error_message = "Unlucky."\n }}\n}}\n'
    for name in VARIABLES
)
TABLES = """
[[values]]
pattern = "envs/{environment}/{module}.tfvars"
rank = 1
[[values]]
pattern = "envs/{environment}/shared-{set}.tfvars"
"""


class Generated:
    """A repository as plain data, which knows the final values that it should give."""

    def __init__(self, name, chance):
        self.name, self._chance, self._past = name, chance, []
        self.state = {"uses": {"prod": ["dns"]}, "heirs": [], "files": {}, "automatic": {}, "label": "one"}

    def change(self):
        chance, before = self._chance, json.dumps(self.state)
        if self._past and chance.random() < 0.15:
            self.state = json.loads(chance.choice(self._past))
        for _ in range(chance.randint(1, 4)):
            chance.choice([self._fill, self._fill, self._fill, self._use, self._drop, self._rename])()
        self._past.append(before)

    def _values(self):
        chance = self._chance
        return {name: chance.randint(1, 40) for name in chance.sample(VARIABLES, chance.randint(0, 3))}

    def _fill(self):
        chance = self._chance
        if chance.random() < 0.2:
            self.state["automatic"][chance.choice(MODULES)] = self._values()
        else:
            owner = chance.choice(["global", *self.state["uses"]])
            self.state["files"][f"{owner}/{chance.choice(['shared', *MODULES])}"] = self._values()

    def _use(self):
        name = self._chance.choice(ENVIRONMENTS)
        self.state["uses"][name] = self._chance.sample(MODULES, self._chance.randint(1, 3))
        self.state["heirs"] = sorted({*self.state["heirs"]} ^ {name})

    def _drop(self):
        held = self._chance.choice([self.state["files"], self.state["uses"], self.state["automatic"]])
        if len(held) > 1:
            del held[self._chance.choice(sorted(held))]

    def _rename(self):
        self.state["label"] = self._chance.choice(["one", "two"])
        old, new = self._chance.choice(sorted(self.state["uses"])), self._chance.choice(ENVIRONMENTS)
        self.state["uses"][new] = self.state["uses"].pop(old)

    def write(self, folder):
        shutil.rmtree(folder, ignore_errors=True)
        state, text = (
            self.state,
            lambda values: "".join(f"{name} = {value}\n" for name, value in values.items()),
        )
        modules = sorted({module for used in state["uses"].values() for module in used})
        config = [f'managed_by = "{self.name}"\nprefix = "{self.name}"\n[environments.global]']
        config += (f'[modules.{module}]\npath = "{module}"' for module in modules)
        for name, used in state["uses"].items():
            parents = ["global"] if name in state["heirs"] else []
            config.append(
                f"[environments.{name}]\nuses = {json.dumps(used)}\ninherits = {json.dumps(parents)}"
            )
        files = {"varstack.toml": "\n".join(config) + TABLES} | {
            f"{module}/main.tf": MODULE for module in modules
        }
        for place, values in state["files"].items():
            files[f"envs/{place.replace('shared', 'shared-' + state['label'])}.tfvars"] = text(values)
        files |= {f"{module}/terraform.tfvars": text(values) for module, values in state["automatic"].items()}
        return write_files(folder, files)

    def final_values(self):
        state, pairs = self.state, {}
        for name, used in state["uses"].items():
            for module in used:
                values = dict(state["automatic"].get(module, {}))
                for owner in ["global", name] if name in state["heirs"] else [name]:
                    for file in ("shared", module):
                        values |= state["files"].get(f"{owner}/{file}", {})
                pairs[name, f"{self.name}.{module}"] = values
        return pairs


@pytest.mark.parametrize("seed", range(4))
def test_each_pair_has_the_values_of_its_own_repository_and_the_check_agrees(
    cli, api, offline, tmp_path, seed
):
    chance = random.Random(seed)
    repositories = [Generated(name, chance) for name in ("pay", "shop", "bank")[: 2 + seed % 2]]
    synced, retired, saved = {}, set(), 0
    for _ in range(20):
        repository = chance.choice(repositories)
        repository.change()
        folder, expected = repository.write(tmp_path / repository.name), repository.final_values()
        checked = offline("check", "--all", folder, "--json").json["items"]
        invalid = {(item["environment"], item["module"]) for item in checked if not item["valid"]}
        assert invalid == {pair for pair, values in expected.items() if 13 in values.values()}

        ran = cli("sync", folder, "--yes", "--json")
        if ran.status == 0:
            retired |= synced.get(repository.name, {}).keys()
            synced[repository.name], saved = expected, saved + 1
            own = [item for item in api.items("/status") if item["module"].startswith(repository.name)]
            assert [(item["environment"], item["module"], item["valid"]) for item in own] == [
                (item["environment"], item["module"], item["valid"]) for item in checked
            ]
        else:
            # Where two repositories disagree on what an environment inherits, one of them is refused.
            assert ran.json["code"] == "managed_elsewhere" or (invalid and ran.json["code"] == "would_break")

        pairs = {pair: values for each in synced.values() for pair, values in each.items()}
        for pair, values in pairs.items():
            answer = api.tfvars(*pair)
            assert answer["code"] == "invalid_variables" if 13 in values.values() else answer.json == values
        for pair in retired - pairs.keys():
            api.tfvars(*pair).refused(422, "module_not_used")
    assert saved >= 5
