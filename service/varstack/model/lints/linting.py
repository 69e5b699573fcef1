"""Running the lints over a module's environments."""

import re
from collections.abc import Iterable, Iterator, Mapping

from varstack.engine.module.parts import Part
from varstack.model.environments.environment import Environment
from varstack.model.lints.environment_names import EnvironmentNames
from varstack.model.lints.findings import Finding, PairValues
from varstack.model.lints.networks import malformed_cidrs, overlapping_subnets
from varstack.model.lints.peers import (
    copied_values,
    counterparts,
    other_environments,
    others_parts,
    unset_variables,
)
from varstack.model.lints.secret_files import secrets_in_files
from varstack.model.lints.settings import LintSettings, Silence
from varstack.model.resolution.leaves import leaves_of
from varstack.model.resolution.resolved_module import ResolvedModule
from varstack.model.resolution.resolver import Resolver

_STEP = re.compile(r"[.\[]|$")


def lint_stored(
    resolver: Resolver, module: str, environments: Iterable[Environment], settings: LintSettings
) -> list[Finding]:
    """Lint a module in those of the environments that use it. It resolves the variables, and no rule."""
    resolved, parts = {}, {}
    for environment in environments:
        if module in environment.settings.uses:
            inputs = resolver.inputs(environment, module)
            if (version := inputs.fingerprint.version) not in parts:
                parts[version] = Part(frozenset(resolver.module(version).variables), frozenset())
            resolved[environment.name] = resolver.resolve(inputs, parts[version])
    return lint_module(module, resolved, settings)


def lint_module(module: str, resolved: Mapping[str, ResolvedModule], settings: LintSettings) -> list[Finding]:
    """The findings for a module, given its resolution in each environment."""
    silenced = frozenset(settings.silenced)
    findings = {
        finding.identity: finding
        for finding in _findings(resolved)
        if finding.diagnostic.code not in settings.ignore and not _is_silenced(module, finding, silenced)
    }
    return sorted(findings.values(), key=lambda finding: finding.environment)


def _findings(resolved: Mapping[str, ResolvedModule]) -> Iterator[Finding]:
    pairs = [_values(environment, resolved[environment]) for environment in sorted(resolved)]
    yield from secrets_in_files(dict.fromkeys(layer for pair in resolved.values() for layer in pair.sets))
    for pair in pairs:
        resolved[pair.environment].options.limits.pause()
        yield from malformed_cidrs(pair)
        yield from overlapping_subnets(pair)
    if len(pairs) > 1:
        names = EnvironmentNames(resolved)
        not_own = others_parts(pairs, names)
        for group in counterparts(pairs, names):
            yield from list(other_environments(group, names, not_own)) or copied_values(group, names)
        yield from unset_variables(pairs, names)


def _values(environment: str, resolved: ResolvedModule) -> PairValues:
    variables = resolved.baseline.variables
    leaves = [leaf for name in sorted(resolved.baseline.assigned) for leaf in leaves_of(variables[name])]
    return PairValues(environment, variables, resolved.options.supplied, leaves, resolved.options.workspace)


def _is_silenced(module: str, finding: Finding, silenced: frozenset[Silence]) -> bool:
    """Whether a comment covers one of its places, or a value that holds one."""
    code = finding.diagnostic.code
    return Silence(code, finding.diagnostic.variable or "", module=module) in silenced or any(
        Silence(code, place.path[: step.start()], place.file) in silenced
        for place in finding.places
        for step in _STEP.finditer(place.path)
    )
