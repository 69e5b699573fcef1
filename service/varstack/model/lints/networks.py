"""The lints of addresses within one pair: `malformed_cidr` and `overlapping_subnets`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from varstack.engine.codes import DiagnosticCode
from varstack.model.address_ranges import AddressRange, overlaps, parse_range
from varstack.model.lints.findings import Finding, PairValues, finding_at, quoted
from varstack.model.resolution.leaves import Keys, Leaf

_RANGE_SHAPE = re.compile(
    r"\d{1,4}(?:\.\d{1,4}){2,4}/\d{0,3}|(?=.*::|(?:.*:){7})[0-9a-f:]{2,45}/\d{1,4}", re.IGNORECASE | re.ASCII
)
_ADDRESS_SHAPE = re.compile(r"\d{1,4}(?:\.\d{1,4}){3}", re.ASCII)
# Four numbers with dots may also be a version, so an address must be named as one.
_ADDRESS_WORDS = re.compile(
    r"(?<![a-z])ip(?:s|v4)?(?![a-z])|addr|cidr|dns|gateway|hop|host|server|allow|list"
)
_NOT_AN_ADDRESS = re.compile(r"version|release|build|tag|image")
# Ranges that refer to subnets, or hold them, and so may overlap.
_NOT_A_SUBNET = re.compile(
    r"allow|whitelist|source|destination|route|rule|nsg|acl|ingress|egress|trusted|peer|exclu|space|supernet"
)


def malformed_cidrs(pair: PairValues) -> Iterator[Finding]:
    for leaf in [leaf for leaf in pair.leaves if leaf.text[:1].isdigit() or ":" in leaf.text[:5]]:
        if _RANGE_SHAPE.fullmatch(leaf.text):
            noun = "range of addresses"
        elif _ADDRESS_SHAPE.fullmatch(leaf.text) and _is_named_as_address(leaf):
            noun = "address"
        else:
            continue
        if not parse_range(leaf.text) and not _NOT_AN_ADDRESS.search(_names(leaf.keys[-1:])):
            summary = f"{leaf.path} is {quoted(leaf.text)}, which is no {noun}"
            detail = (
                "An IPv6 range has up to eight groups of four hex digits, and a prefix of at most /128."
                if ":" in leaf.text
                else "An IPv4 address has four numbers from 0 to 255, and a range a prefix from /0 to /32."
            )
            yield finding_at(pair.environment, DiagnosticCode.MALFORMED_CIDR, summary, detail, leaf)


def overlapping_subnets(pair: PairValues) -> Iterator[Finding]:
    siblings: defaultdict[Keys, list[tuple[AddressRange, Leaf]]] = defaultdict(list)
    for leaf in pair.leaves:
        is_subnet = "/" in leaf.text[-4:] and (network := _network_of(leaf)) is not None
        if is_subnet and (block := parse_range(leaf.text)):
            siblings[network or ()].append((block, leaf))
    for subnets in siblings.values():
        for outer, inner in overlaps(subnets):
            summary = (
                f"the subnet {inner.path}, {quoted(inner.text)}, overlaps {outer.path}, {quoted(outer.text)}"
            )
            detail = "The subnets of one network need ranges of their own."
            yield finding_at(
                pair.environment, DiagnosticCode.OVERLAPPING_SUBNETS, summary, detail, inner, outer
            )


def _network_of(leaf: Leaf) -> Keys | None:
    """The keys above the first that speaks of subnets, or None if the leaf is not a subnet's own range."""
    names = [key.lower() if isinstance(key, str) else "" for key in leaf.keys]
    start = next((at for at, name in enumerate(names) if "subnet" in name or "snet" in name), None)
    if start is None:
        return None
    # The key right below is the subnet's name, which may be anything.
    described = [*names[: start + 1], *names[start + 2 :]]
    return None if _NOT_A_SUBNET.search(" ".join(described)) else leaf.keys[:start]


def _is_named_as_address(leaf: Leaf) -> bool:
    names = _names(leaf.keys)
    return bool(_ADDRESS_WORDS.search(names)) and "version" not in names


def _names(keys: Keys) -> str:
    return " ".join(key for key in keys if isinstance(key, str)).lower()
