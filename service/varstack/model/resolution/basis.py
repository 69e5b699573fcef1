"""What the verdict on a module in an environment rests on. Where two bases are equal, so are the verdicts."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from varstack.model.environments.environment import Environment, Policy
from varstack.model.environments.supplied import supplied_globs
from varstack.model.modules.versions import ModuleVersion
from varstack.model.sets.layering import applying_to
from varstack.model.sets.variable_set import VariableSet
from varstack.model.state import State


class Values(NamedTuple):
    """All that decides which values a module is given."""

    sets: tuple[Hashable, ...]
    allowances: tuple[Hashable, ...]
    workspace: str | None
    supplied: frozenset[str]


class Basis(NamedTuple):
    """It holds no value, and holds until a purge. A draft's may equal another draft's that differs."""

    version: ModuleVersion
    policy: Policy
    values: Values


def basis_of(state: State, environment: Environment, module: str, layers: Sequence[VariableSet]) -> Basis:
    """`layers` are the environment's, for any module."""
    sets, settings = applying_to(module, layers), environment.settings
    stores = {name: state.secret_store(name) for found in sets for name in sorted(found.secret_stores)}
    return Basis(
        state.require_module_version(module, environment.version_of(module)),
        settings.policy,
        Values(
            # An upload can make a name sensitive with no new revision of its set.
            tuple((found.environment, found.name, found.stamp.revision, found.sensitive) for found in sets),
            tuple((name, store and store.allow) for name, store in stores.items()),
            settings.workspace,
            supplied_globs(state, environment.name, module),
        ),
    )
