"""An admin's rules come and go, and no write of any kind leaves final values that fail one."""

from collections import Counter

from tests.stateful.registry import invariant, step
from tests.stateful.writing import Write, attempt
from tests.support.rules import rule


class Limits(dict):
    """By the text of each rule that was ever sent, what it demands of some pairs' values."""


def put(world, name, arguments, holds):
    text = rule(name, *arguments)
    world.state(Limits)[text] = holds
    attempt(world, Write("admin", "PUT", f"/rules/{name}", {"text": text}, lambda _: False, lambda *_: False))


def values_of(world, variable, environments, modules):
    """The variable's final values in those of the pairs that declare it."""
    pairs = [pair for pair in world.now.reports if pair[0] in environments and pair[1] in modules]
    return [values[variable] for values in map(world.now.values, pairs) if variable in values]


@step(weight=2)
def save_a_condition(world):
    environment, most = world.chance.choice(["staging", "staging", "prod"]), world.chance.randint(7, 12)
    variable = world.now.name_of((environment, "web"), "size")
    arguments = [
        f'environments = ["{environment}"]',
        'modules = ["web", "batch"]',
        f"condition = var.{variable} <= {most}",
    ]
    put(
        world,
        f"small_{environment}",
        arguments,
        lambda: all(size <= most for size in values_of(world, variable, [environment], ["web", "batch"])),
    )


@step(weight=2)
def save_a_unique_rule(world):
    """No two pairs of `batch` may have sizes above 1 that are both even or both odd."""
    variable = world.now.name_of(("prod", "batch"), "size")

    def holds():
        sizes = values_of(world, variable, ["staging", "prod"], ["batch"])
        return max(Counter(size % 2 for size in sizes if size > 1).values(), default=0) < 2

    arguments = [
        'environments = ["staging", "prod"]',
        'modules = ["batch"]',
        f"unique = [var.{variable} > 1 ? var.{variable} % 2 : null]",
    ]
    put(world, "apart", arguments, holds)


@invariant
def no_rule_is_failed(world):
    for stored in world.admin.items("/rules"):
        assert world.state(Limits)[stored["text"]](), f"the final values fail {stored['text']}"
