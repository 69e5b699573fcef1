"""Ranges of IP addresses, and finding those that overlap."""

from collections.abc import Iterable, Iterator
from ipaddress import ip_network
from typing import NamedTuple, TypeVar

T = TypeVar("T")
_LONGEST = 50


class AddressRange(NamedTuple):
    """A CIDR block: its IP version, and its first and last addresses."""

    version: int
    first: int
    last: int


def parse_range(text: str) -> AddressRange | None:
    """The range of a CIDR block or of one address. As in Terraform, host bits and leading zeros pass."""
    if len(text) > _LONGEST or not text.isascii():
        return None
    address, slash, bits = text.partition("/")
    if slash and not bits.isdigit():
        return None
    if ":" not in address:
        address = ".".join(part.lstrip("0") or part[:1] for part in address.split("."))
    try:
        network = ip_network(address + slash + bits, strict=False)
    except ValueError:
        return None
    return AddressRange(network.version, int(network.network_address), int(network.broadcast_address))


def overlaps(items: Iterable[tuple[AddressRange, T]]) -> Iterator[tuple[T, T]]:
    """Each item that lies within another, after the widest such one. It takes n log n steps.

    Two CIDR blocks overlap only if one holds the other.
    """
    widest: tuple[AddressRange, T] | None = None
    for block, item in sorted(items, key=lambda pair: (pair[0].version, pair[0].first, -pair[0].last)):
        if widest and widest[0].version == block.version and block.first <= widest[0].last:
            yield widest[1], item
        else:
            widest = block, item
