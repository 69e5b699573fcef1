"""Renaming a variable of a module, at times from a plain name to a sensitive one."""

from tests.stateful.modules import DEFAULTS, module_text, stem_of
from tests.stateful.registry import step
from tests.stateful.world import HAND_MODULES, TRACED
from tests.stateful.writing import Write, attempt


def by_stem(observation):
    return {
        pair: {stem_of(name): value for name, value in observation.values(pair).items()}
        for pair in observation.reports
    }


@step(weight=2)
def rename(world):
    module = world.chance.choice(HAND_MODULES)
    stem, version = world.chance.choice([*DEFAULTS, "password", "password", "note"]), str(world.number())
    old, new = world.now.name_of(("prod", module), stem), f"{stem}_{version}"
    declared = world.now.reports["prod", module]["variables"]
    was_hidden = any(variable["sensitive"] for name, variable in declared.items() if stem_of(name) == "note")
    sensitive = ("password", "note") if was_hidden or stem == "note" else ("password",)
    names = [new if name == old else name for name in declared]
    world.admin.upload(module, module_text(names, sensitive), version).ok()
    world.observe("admin")

    def check(before, after):
        assert by_stem(after) == by_stem(before), "a rename changed a final value"
        for environment in ("staging", "prod") if stem == "note" else ():
            if TRACED.fullmatch(value := after.values((environment, module))[new]):
                world.audiences.setdefault(value, {"lead", "batch-job", "shop", "bank"})

    write = Write(
        "admin",
        "POST",
        "/renames",
        {"module": module, "from": old, "to": new, "version": version},
        lambda name: name.variable in (old, new),
        lambda _, changed_module, variable: changed_module == module and variable in (old, new),
        check,
        # No set may hold the old name.
        ("invalid_request",),
        {"emergency": True, "message": "Rename"},
    )
    attempt(world, write)
