"""The claims of the stored pairs, cached for each environment until something that they depend on changes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from varstack.engine.resolution.inputs import Options
from varstack.model.environments.environment import Environment
from varstack.model.refusals import over_limit
from varstack.model.resolution.resolver import Resolver
from varstack.model.rules.claims import Claim, ClaimReader, PairClaims
from varstack.model.rules.rule import RuleId
from varstack.store.state.cache_view import Namespace
from varstack.store.state.snapshot import Snapshot

_PAIR_BYTES, _CLAIM_BYTES, _PROBLEM_BYTES = 400, 500, 1200


class EnvironmentClaims(NamedTuple):
    """An environment's claims by module, and the same ones by rule, as of a revision."""

    by_module: Mapping[str, PairClaims]
    by_rule: Mapping[RuleId, Sequence[Claim]]
    revision: int


_CLAIMS = Namespace[EnvironmentClaims]()


def stored_claims(snapshot: Snapshot, environments: Iterable[Environment]) -> dict[str, EnvironmentClaims]:
    """The claims in these environments. Raises RefusalError past `check_steps`; a second try goes further."""
    claims: dict[str, EnvironmentClaims] = {}
    missing, limits = [], snapshot.store.limits
    for environment in environments:
        if snapshot.is_present and (cached := snapshot.cache.get(_CLAIMS, environment.name)):
            claims[environment.name] = cached
        else:
            missing.append(environment)
    snapshot.preload(missing)
    resolver = Resolver(snapshot, Options(limits=limits))
    reader = ClaimReader(resolver)
    for environment in missing:
        by_module, by_rule = {}, dict[RuleId, list[Claim]]()
        earlier = snapshot.cache.last(_CLAIMS, environment.name) if snapshot.is_present else None
        keys = set(resolver.reader.keys(environment, None))
        for module in environment.settings.uses:
            if resolver.effort > limits.check_steps:
                raise over_limit(limits, "check_steps", "the unique and disjoint rules take too many steps")
            keys.update(pair_keys := resolver.reader.keys(environment, module))
            if (
                earlier
                and module in earlier.by_module
                and snapshot.cache.unchanged(pair_keys, earlier.revision)
            ):
                by_module[module] = earlier.by_module[module]
            else:
                by_module[module] = reader.of(environment, module)
            for rule, own in by_module[module].by_rule.items():
                by_rule.setdefault(rule, []).extend(own)
        claims[environment.name] = EnvironmentClaims(by_module, by_rule, snapshot.revision)
        if snapshot.is_present:
            weight = sum(_CLAIM_BYTES + len(claim.element) for own in by_rule.values() for claim in own)
            weight += sum(_PAIR_BYTES + _PROBLEM_BYTES * len(pair.problems) for pair in by_module.values())
            snapshot.cache.put(_CLAIMS, environment.name, claims[environment.name], weight, list(keys))
    return claims
