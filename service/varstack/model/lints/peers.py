"""The lints that compare a module's environments: `other_environment`, `copied_value` and `unset_here`."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cache, partial

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity, SourceKind
from varstack.engine.resolution.report import ResolvedVariable
from varstack.engine.values.types import BOOL, NUMBER, STRING
from varstack.model.address_ranges import parse_range
from varstack.model.lints.environment_names import EnvironmentNames
from varstack.model.lints.findings import Finding, PairValues, Place, finding_at, quoted
from varstack.model.repositories.context import listed
from varstack.model.resolution.leaves import Keys, Leaf

# By environment, the strings that stand at the same place of a module's variables.
Counterparts = Mapping[str, Sequence[Leaf]]
_LONGEST_NAME = 300
_IDENTIFIER = re.compile(
    r"\d{12}|arn:\S+|/subscriptions/\S+|[a-z]+-[0-9a-f]{8,17}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?:[a-z]+://)?(?:[a-z0-9-]+\.){2,}[a-z]{2,}(?:[:/]\S*)?",
    re.IGNORECASE,
)
_IDENTIFIER_KEY = re.compile(r"(?:^|_)(?:id|account|project|host|hostname|domain|bucket|name)$")
_NOT_AN_IDENTIFIER_KEY = re.compile(r"sku|size|tier|type|class|family|version|image|ami|region|location|plan")
_NOT_FOR_PRODUCTION = re.compile(r"mock|debug|shutdown|skip|destroy|clone|(?<![a-z])test")


def counterparts(pairs: Sequence[PairValues], names: EnvironmentNames) -> list[Counterparts]:
    """Group the strings by path, without the indexes of lists or the environment's name in a key."""

    def step(own: frozenset[str], key: str | int) -> str:
        if isinstance(key, int):
            return "*"
        words, template = names.mentions(key)
        return template if words and words <= own else key

    groups: defaultdict[tuple[object, ...], defaultdict[str, list[Leaf]]] = defaultdict(
        partial(defaultdict, list)
    )
    for pair in pairs:
        own_step = cache(partial(step, names.own.get(pair.environment, frozenset())))
        for leaf in pair.leaves:
            if 0 < len(leaf.text) <= _LONGEST_NAME:
                groups[leaf.keys[0], *map(own_step, leaf.keys[1:])][pair.environment].append(leaf)
    return [group for group in groups.values() if len(group) > 1]


def others_parts(pairs: Sequence[PairValues], names: EnvironmentNames) -> set[Leaf]:
    """The strings of a map keyed by environment or workspace that are not under their pair's own key."""

    @cache
    def owners(key: str | int) -> frozenset[str]:
        words, template = names.mentions(str(key))
        return frozenset(
            pair.environment
            for pair in pairs
            if key in (pair.environment, pair.workspace)
            or (template == "@" and words <= names.own.get(pair.environment, frozenset()))
        )

    parts: set[Leaf] = set()
    for pair in pairs:
        owned_keys: defaultdict[Keys, set[str | int]] = defaultdict(set)
        for leaf in pair.leaves:
            for at in range(1, len(leaf.keys)):
                if owners(leaf.keys[at]):
                    owned_keys[leaf.keys[:at]].add(leaf.keys[at])
        # One such key may be chance, as `test` is among an object's attributes.
        keyed = {path for path, keys in owned_keys.items() if len(keys) > 1}
        parts.update(
            leaf
            for leaf in (pair.leaves if keyed else ())
            for at in range(1, len(leaf.keys))
            if leaf.keys[:at] in keyed and pair.environment not in owners(leaf.keys[at])
        )
    return parts


def other_environments(
    group: Counterparts, names: EnvironmentNames, not_own: Container[Leaf]
) -> Iterator[Finding]:
    group = {
        environment: own_leaves
        for environment, leaves in group.items()
        if (own_leaves := [leaf for leaf in leaves if leaf not in not_own])
    }
    own_templates: dict[str, set[str]] = {}
    foreign: list[tuple[str, Leaf]] = []
    for environment, leaves in group.items():
        if not (own := names.own.get(environment)):
            continue
        templates = own_templates[environment] = set()
        for leaf in leaves:
            words, template = names.mentions(leaf.text)
            if not words:
                continue
            if (words & names.known) - own:
                foreign.append((environment, leaf))
            elif words & own:
                templates.add(template)
    if len({environment for environment, _ in foreign}) != 1:
        return
    environment = foreign[0][0]
    peers = [name for name in own_templates if name != environment]
    is_single = all(len(leaves) == 1 for leaves in group.values())
    for _, leaf in foreign:
        words, template = names.mentions(leaf.text)
        others = words - names.own[environment]
        is_alike = template not in own_templates[environment] and all(
            template in own_templates[peer] for peer in peers
        )
        is_only_foreign = is_single and others == words and all(own_templates[peer] for peer in peers)
        # With one peer, this may as well be something of production's that both are meant to use.
        has_evidence = len(peers) > 1 or (len(peers) == 1 and is_alike and names.is_production(environment))
        named = [name for name, own in names.own.items() if own & others]
        if has_evidence and named and (is_alike or is_only_foreign):
            summary = f"{leaf.path} is {quoted(leaf.text)} in {environment}, which names {listed(named)}"
            example = next(
                other.text
                for other in group[peers[0]]
                if is_single or names.mentions(other.text).template == template
            )
            detail = f"Every other environment names itself here, as {peers[0]} does with {quoted(example)}."
            yield finding_at(environment, DiagnosticCode.OTHER_ENVIRONMENT, summary, detail, leaf)


def copied_values(group: Counterparts, names: EnvironmentNames) -> Iterator[Finding]:
    if len(group) < 3:
        return
    holders: defaultdict[str, dict[str, Leaf]] = defaultdict(dict)
    for environment, leaves in group.items():
        for leaf in leaves:
            holders[leaf.text].setdefault(environment, leaf)
    shared = [by_environment for by_environment in holders.values() if len(by_environment) > 1]
    if len({tuple(by_environment) for by_environment in shared}) != 1 or len(shared[0]) != 2:
        return
    with_own = {
        name for by_environment in holders.values() if len(by_environment) == 1 for name in by_environment
    }
    if group.keys() - shared[0].keys() - with_own:
        return
    for by_environment in shared:
        # Production's is the copy that matters most.
        (other, twin), (environment, leaf) = sorted(
            by_environment.items(), key=lambda item: names.is_production(item[0])
        )
        # Of three environments, the two that aren't production often share an account on purpose.
        is_network = "/" in leaf.text and not leaf.text.endswith("/32") and parse_range(leaf.text)
        has_evidence = len(group) > 3 or names.is_production(environment) or is_network
        if has_evidence and leaf.source != twin.source and _is_identifier(leaf):
            summary = f"{leaf.path} is {quoted(leaf.text)} in both {environment} and {other}"
            where = f" That of {other} is in {twin.source.file}." if twin.source and twin.source.file else ""
            detail = f"Every other environment has its own.{where}"
            yield finding_at(environment, DiagnosticCode.COPIED_VALUE, summary, detail, leaf, twin)


def unset_variables(pairs: Sequence[PairValues], names: EnvironmentNames) -> Iterator[Finding]:
    if len(pairs) < 3:
        return
    for name in dict.fromkeys(name for pair in pairs for name in pair.variables):
        unset = [pair for pair in pairs if name not in pair.variables or not _is_stored(pair.variables[name])]
        if len(unset) != 1 or name in unset[0].supplied:
            continue
        [pair], here = unset, unset[0].variables.get(name)
        peers = {peer.environment: peer.variables[name] for peer in pairs if peer is not pair}
        if not (here and here.source):
            continue
        # Those that people try things in leave features off on purpose, but still need their own names.
        is_text = here.value.type is STRING and not here.value.concealed and bool(here.value.data)
        if names.is_for_trials(pair.environment) and not is_text:
            continue
        if names.is_production(pair.environment) and _is_production_default(here, list(peers.values())):
            continue
        summary = f"{name} runs on its default in {pair.environment}, but every other environment sets it"
        detail = f"It is set in {listed(peers)}. If the default is meant, set it to that."
        diagnostic = Diagnostic(
            Severity.WARNING, DiagnosticCode.UNSET_HERE, summary, detail, name, range=here.declaration.range
        )
        files = [peer.source.file for peer in peers.values() if peer.source and peer.source.file]
        yield Finding(pair.environment, diagnostic, None, [Place(file, name) for file in files])


def _is_stored(variable: ResolvedVariable) -> bool:
    return variable.source is not None and variable.source.kind is SourceKind.SET


def _is_production_default(unset: ResolvedVariable, peers: Sequence[ResolvedVariable]) -> bool:
    """Whether the default looks written for production, and the others only scale it down."""
    default, values = unset.value, [peer.value for peer in peers]
    is_for_trials = bool(_NOT_FOR_PRODUCTION.search(unset.declaration.name.lower()))
    if is_for_trials and default.type is not BOOL:
        return True
    if any(value.concealed or not value.is_known or value.is_null for value in (default, *values)):
        return False
    if any(value.type != default.type for value in values):
        return False
    if default.type is BOOL:
        return default.truth != is_for_trials and default not in values
    return default.type is NUMBER and all(value.number < default.number for value in values)


def _is_identifier(leaf: Leaf) -> bool:
    key = next(key for key in reversed(leaf.keys) if isinstance(key, str)).lower()
    if _NOT_AN_IDENTIFIER_KEY.search(key):
        return False
    return bool(parse_range(leaf.text) or _IDENTIFIER.fullmatch(leaf.text) or _IDENTIFIER_KEY.search(key))
