"""Two repositories that each have a module `dns`, and that move in while the others work."""

from copy import deepcopy

from tests.stateful.modules import DEFAULTS, module_text
from tests.stateful.registry import setup, step
from tests.stateful.writing import EXEMPT, Write, attempt
from tests.support.syncing import repository, uses, values

NAMES = ("shop", "bank")
FILES = ("staging/common", "staging/dns", "prod/dns")


class Checkouts:
    def __init__(self):
        # By repository, the values of each file in its newest commit that was not refused.
        self.files = {}


@setup
def add_pipelines(world):
    for name in NAMES:
        roles = ("writer", "publisher", "resolver")
        world.add_caller(name, *({"role": role, "modules": [f"{name}.*"]} for role in roles))


def edit(world, name, files):
    """A commit, which sets or removes a few values. `key` stays out of git."""
    files = deepcopy(files)
    for _ in range(world.chance.randint(1, 3)):
        file, stem = world.chance.choice(FILES), world.chance.choice(sorted(DEFAULTS.keys() - {"key"}))
        if world.chance.random() < 0.25:
            files[file].pop(stem, None)
            continue
        files[file][stem] = world.new_value(stem)
        if stem == "password":
            world.audiences[files[file][stem]] = {"lead", name}
    return files


@step(weight=6)
def sync(world):
    name, synced = world.chance.choice([*NAMES, EXEMPT]), world.state(Checkouts).files
    files = edit(world, name, synced.get(name, {file: {} for file in FILES}))
    sets = {}
    for file, variables in files.items():
        sets |= values(file, {"rank": 2 if file.endswith("dns") else 1}, **variables) if variables else {}
    environments = {"staging": uses("dns"), "prod": uses("dns")}
    body = {"repository": repository({"dns": module_text()}, environments, sets, prefix=name)}
    query = {"managed_by": f"https://git.example.com/acme/{name}"}
    if ("prod", f"{name}.dns") not in world.now.reports:
        # A first sync reports its errors and goes on, so a careful team mends them before.
        preview = world.callers[name].post("/syncs", body, dry_run=True, **query).ok()
        # An error that comes only once a temporary value has ended leaves the pair valid for now.
        severities = {item["severity"] for effect in preview["impact"] for item in effect["diagnostics"]}
        if "error" in severities or not all(effect["valid"] for effect in preview["impact"]):
            return

    def check(before, after):
        stored = {
            (f"{kept.environment}/{kept.set.removeprefix(f'{name}.')}", kept.variable): entry["value"]
            for kept, entry in after.entries.items()
            if kept.set.startswith(f"{name}.") and "file" in entry
        }
        assert stored == {(file, stem): value for file in files for stem, value in files[file].items()}
        assert [content for content in before.contents.values() if content[1]] == [
            content for content in after.contents.values() if content[1]
        ], "a sync ended a temporary value"

    write = Write(
        name,
        "POST",
        "/syncs",
        body,
        lambda stored: stored.set.startswith(f"{name}."),
        # Promise 7: no other module's plan changes.
        lambda _environment, module, _variable: module == f"{name}.dns",
        check,
        # A rollback may have brought back, as a set of its own, one that a sync had removed.
        ("not_adopted",),
        query | {"propose": name != EXEMPT},
    )
    if attempt(world, write) != "refused":
        synced[name] = files
