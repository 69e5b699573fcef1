"""What lies around an environment's values: its ancestry, its layers, and the declarations that read them."""

from collections.abc import Collection, Sequence

from varstack.model.grants import Permission
from varstack.model.inheritance import lineage
from varstack.model.layering import layers
from varstack.model.names import EVERYTHING, LATEST, matches
from varstack.operations.context import Call
from varstack.operations.views.modules import declaration_view
from varstack.operations.views.overview import DeclaredIn
from varstack.operations.views.sets import SetView, set_view
from varstack.store import catalogue


def ancestry(call: Call, environment: str) -> dict[str, tuple[str, ...]]:
    """The parents of each ancestor and then of the environment itself, weakest first."""
    call.actor.require(Permission.READ, environment)
    snapshot = call.snapshot
    return {
        name: snapshot.require_environment(name).settings.inherits for name in lineage(snapshot, environment)
    }


def sets_by_precedence(call: Call, environment: str) -> list[SetView]:
    """Its own sets and those that it inherits, highest first."""
    call.actor.require(Permission.READ, environment)
    return [set_view(found) for found in reversed(layers(call.snapshot, environment))]


def own_sets(call: Call, environment: str) -> list[SetView]:
    """Highest first."""
    return [found for found in sets_by_precedence(call, environment) if found.environment == environment]


def declarations_for(call: Call, environment: str, globs: Sequence[str]) -> dict[str, DeclaredIn]:
    """By name, what the modules that a set with these globs serves declare.

    They are those that the environment uses, at its pins. If it names none, they are all modules.
    The first to describe a name counts, or else the first to declare it.
    """
    call.actor.require(Permission.READ, environment)
    snapshot = call.snapshot
    latest = {found.module: found.version for found in catalogue.latest_versions(snapshot)}
    uses = snapshot.require_environment(environment).settings.uses or dict.fromkeys(latest, LATEST)
    declared: dict[str, DeclaredIn] = {}
    for module in sorted(name for name in uses if matches(globs or EVERYTHING, name)):
        version = snapshot.require_module_version(module, uses[module])
        for name, found in snapshot.module(version).variables.items():
            if name not in declared or (found.description and not declared[name].declaration.description):
                view = declaration_view(found, call.limits)
                declared[name] = DeclaredIn(module, version.version, version.version == latest[module], view)
    return declared


def secret_names(
    call: Call, environment: str, name: str, globs: Sequence[str], variables: Collection[str]
) -> set[str]:
    """Those of the variables whose value would be a secret in this set, though no entry says so."""
    call.actor.require(Permission.READ, environment)
    marked = catalogue.already_sensitive(call.snapshot, [environment])
    declared = catalogue.declaring_secret(call.snapshot, variables)
    return {found.variable for found in marked if found.set == name and found.variable in variables} | {
        found.variable for found in declared if matches(globs or EVERYTHING, found.module)
    }
