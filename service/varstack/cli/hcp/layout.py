"""HCP's precedence, and the environments and sets that give each workspace the same final values here.

A variable set becomes an environment of its own, which its workspaces' environments inherit. Where that would
change a winner, or no list of modules says whom it reaches, its winning values are copied instead.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from varstack.cli.hcp.api import HcpVariableSet, Variable, Workspace

PREFIX = "hcp"
ENV_PREFIX = "TF_VAR_"
_LONGEST_SLUG = 40

Owner = Workspace | HcpVariableSet


class Pair(NamedTuple):
    """Where a workspace goes. With no `module`, its values are for all of the environment's modules."""

    environment: str
    module: str | None


class Slot(NamedTuple):
    """A name in a tier. Variables of the category `env` lie beneath all others, so they get `fallback`."""

    tier: str
    name: str


class Choice(NamedTuple):
    owner: Owner
    variable: Variable


class PlannedSet(NamedTuple):
    """A set to write. With no `modules` it is for all."""

    tier: str
    modules: list[str]
    choices: dict[str, Choice]


@dataclass(frozen=True)
class Layout:
    """`inherits` has each workspace environment's shared ones, weakest first. `copied` are not shared."""

    sets: dict[str, PlannedSet] = field(default_factory=dict)
    inherits: dict[str, list[str]] = field(default_factory=dict)
    shared: dict[str, HcpVariableSet] = field(default_factory=dict)
    copied: list[HcpVariableSet] = field(default_factory=list)


def own_places(pair: Pair) -> dict[str, str]:
    """By tier, the sets that hold a workspace's own values and its copies."""
    name = "-".join(filter(None, [PREFIX, pair.module]))
    endings = {"normal": "", "enforced": ".priority", "fallback": ".env"}
    return {tier: f"{pair.environment}/{name}{ending}" for tier, ending in endings.items()}


def is_shared_environment(name: str) -> bool:
    return name.startswith(f"{PREFIX}.")


def lay_out(
    pairs: Mapping[Workspace, Pair],
    variable_sets: Sequence[HcpVariableSet],
    variables: Mapping[Owner, Sequence[Variable]],
) -> Layout:
    slots = {owner: dict(_slots(owner, own)) for owner, own in variables.items()}
    winners = {workspace: _winners(workspace, variable_sets, slots) for workspace in pairs}
    reach = {
        variable_set: [workspace for workspace in pairs if applies(variable_set, workspace)]
        for variable_set in variable_sets
        if slots[variable_set]
    }
    # Strongest first, as its first workspace has it. `_misranked` finds where another has it otherwise.
    reach = dict(sorted(reach.items(), key=lambda item: _strength(item[0], item[1][0])))
    shared = [
        variable_set
        for variable_set, workspaces in reach.items()
        if _is_rectangle([pairs[workspace] for workspace in workspaces], pairs)
    ]
    while misranked := _misranked(shared, reach, slots, winners):
        shared.remove(misranked)

    layout = Layout(copied=[variable_set for variable_set in reach if variable_set not in shared])
    for pair in pairs.values():
        layout.inherits[pair.environment] = []
    # Among `enforced` sets an earlier parent wins, and in the other tiers a later one.
    for variable_set in [*(one for one in shared if one.has_priority), *reversed(_ordinary(shared))]:
        name, targets = _environment_name(variable_set, shared), [pairs[one] for one in reach[variable_set]]
        layout.shared[name] = variable_set
        modules = sorted({pair.module for pair in targets if pair.module})
        choices = {slot: Choice(variable_set, variable) for slot, variable in slots[variable_set].items()}
        _add_sets(layout, Pair(name, None), modules, choices)
        for environment in {pair.environment for pair in targets}:
            layout.inherits[environment].append(name)
    for workspace, pair in pairs.items():
        own = {slot: choice for slot, choice in winners[workspace].items() if choice.owner not in shared}
        _add_sets(layout, pair, [pair.module] if pair.module else [], own)
    return layout


def applies(variable_set: HcpVariableSet, workspace: Workspace) -> bool:
    is_named = workspace.id in variable_set.workspaces or workspace.project in variable_set.projects
    return variable_set.is_global or is_named


def terraform_name(variable: Variable) -> str | None:
    """The Terraform variable that it sets, if any."""
    if variable.category == "terraform":
        return variable.key
    return variable.key.removeprefix(ENV_PREFIX) if variable.key.startswith(ENV_PREFIX) else None


def _strength(owner: Owner, workspace: Workspace) -> tuple[int, str]:
    """The owner's place in HCP's precedence for this workspace. The least wins, and then the first name."""
    if isinstance(owner, Workspace):
        return 0, ""
    # From the widest: global, then the organisation's for a project and for a workspace, then a project's.
    is_direct = workspace.id in owner.workspaces
    is_for_project = workspace.project in owner.projects
    # A set that is applied in both ways counts where it is the stronger.
    scope = 2 if is_direct and not (owner.has_priority and is_for_project) else 1
    narrowness = 0 if owner.is_global else scope + 2 * owner.is_projects_own
    return (narrowness - 5 if owner.has_priority else 5 - narrowness), owner.name


def _slots(owner: Owner, variables: Sequence[Variable]) -> Iterator[tuple[Slot, Variable]]:
    tier = "enforced" if isinstance(owner, HcpVariableSet) and owner.has_priority else "normal"
    for variable in variables:
        if name := terraform_name(variable):
            yield Slot(tier if variable.category == "terraform" else "fallback", name), variable


def _winners(
    workspace: Workspace,
    variable_sets: Sequence[HcpVariableSet],
    slots: Mapping[Owner, Mapping[Slot, Variable]],
) -> dict[Slot, Choice]:
    owners: list[Owner] = [workspace, *(one for one in variable_sets if applies(one, workspace))]
    owners.sort(key=lambda owner: _strength(owner, workspace), reverse=True)
    return {slot: Choice(owner, variable) for owner in owners for slot, variable in slots[owner].items()}


def _is_rectangle(targets: Sequence[Pair], pairs: Mapping[Workspace, Pair]) -> bool:
    """Whether some environments and some modules pick out just these pairs, and they are more than one."""
    environments, modules = {pair.environment for pair in targets}, {pair.module for pair in targets}
    covered = [pair for pair in pairs.values() if pair.environment in environments and pair.module in modules]
    return len(targets) > 1 and len(covered) == len(targets)


def _ordinary(variable_sets: Sequence[HcpVariableSet]) -> list[HcpVariableSet]:
    return [variable_set for variable_set in variable_sets if not variable_set.has_priority]


def _misranked(
    shared: Sequence[HcpVariableSet],
    reach: Mapping[HcpVariableSet, Sequence[Workspace]],
    slots: Mapping[Owner, Mapping[Slot, Variable]],
    winners: Mapping[Workspace, Mapping[Slot, Choice]],
) -> HcpVariableSet | None:
    """A shared set that would win here where it loses in HCP, if there is one."""
    order = {variable_set: index for index, variable_set in enumerate(shared)}
    for variable_set in shared:
        for workspace in reach[variable_set]:
            for slot in slots[variable_set]:
                winner = winners[workspace][slot].owner
                if winner is variable_set:
                    continue
                if not isinstance(winner, HcpVariableSet) or winner not in order:
                    # The workspace's own set beats what it inherits, but for an enforced one.
                    is_beaten = slot.tier != "enforced"
                else:
                    # A priority set comes early among the parents, which only `enforced` rewards.
                    is_stronger = order[winner] < order[variable_set]
                    is_beaten = is_stronger and (slot.tier == "enforced" or not winner.has_priority)
                if not is_beaten:
                    return variable_set
    return None


def _environment_name(variable_set: HcpVariableSet, shared: Sequence[HcpVariableSet]) -> str:
    """Its name as an environment's. Where that loses something or is taken, a hash of the name is added."""
    slug = re.sub("[^A-Za-z0-9_-]+", "-", variable_set.name).strip("-")[:_LONGEST_SLUG]
    if slug != variable_set.name or sum(other.name == variable_set.name for other in shared) > 1:
        slug = "-".join(filter(None, [slug, hashlib.sha256(variable_set.id.encode()).hexdigest()[:6]]))
    return f"{PREFIX}.{slug}"


def _add_sets(layout: Layout, pair: Pair, modules: list[str], choices: Mapping[Slot, Choice]) -> None:
    for tier, place in own_places(pair).items():
        in_tier = {slot.name: choice for slot, choice in choices.items() if slot.tier == tier}
        layout.sets[place] = PlannedSet(tier, modules, in_tier)
