"""Functions over IPv4 and IPv6 prefixes.

Terraform checks few of the numbers that it is given and merges them into the address regardless. Modules
come to rely on what it accepts, so the arithmetic here goes wrong in the same ways.
"""

import re
from dataclasses import dataclass, replace
from ipaddress import IPv4Address, IPv6Address, ip_address

from varstack.engine.functions.operands import whole_number
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation, Parameter
from varstack.engine.functions.textual import excerpt, list_of_strings, of_strings
from varstack.engine.values import numbers
from varstack.engine.values.types import BOOL, NUMBER, STRING, ListType
from varstack.engine.values.value import FALSE, TRUE, Value, string

_PREFIX = re.compile(r"([0-9A-Fa-f:.]++)/([0-9]{1,3})")
# A leading zero means nothing to Terraform: it is neither octal nor an error.
_LEADING_ZEROS = re.compile(r"(?<![0-9A-Fa-f])0+(?=[0-9A-Fa-f])")
_IPV4_BITS = 32
_MAPPED_BITS = 96
_LOW_64 = 2**64 - 1
_MOST_NEW_BITS = 32
_STEPS_PER_ADDRESS = 15


@dataclass(frozen=True, slots=True)
class _Network:
    """An IPv4 or IPv6 network. `bits` is the length of a whole address, and `length` that of the prefix."""

    address: int
    length: int
    bits: int

    @property
    def size(self) -> int:
        return 1 << (self.bits - self.length)

    @property
    def is_mapped(self) -> bool:
        """Whether it is IPv4 written as IPv6 (`::ffff:10.0.0.0`), which prints as IPv4."""
        return self.address >> _IPV4_BITS == 0xFFFF

    @property
    def host(self) -> str:
        if self.bits == _IPV4_BITS or self.is_mapped:
            return str(IPv4Address(self.address % 2**_IPV4_BITS))
        return str(IPv6Address(self.address))

    def __str__(self) -> str:
        return f"{self.host}/{max(self.length - _MAPPED_BITS, 0) if self.is_mapped else self.length}"

    def numbered(self, number: int, length: int, position: int) -> "_Network":
        """The network of `length` bits that has `number` merged into the end of its prefix."""
        address = abs(self.address | number << (self.bits - length))
        if address >> self.bits:
            raise FunctionError("the number does not fit in an address", position)
        return _Network(address, length, self.bits)


def _parse(call: Invocation, prefix: Value, position: int = 0) -> _Network:
    call.budget.charge_steps(_STEPS_PER_ADDRESS + len(prefix.text) // 16)
    problem = f"{excerpt(prefix.text)} is not an address and a prefix length, such as 10.0.0.0/16"
    if (parts := _PREFIX.fullmatch(_LEADING_ZEROS.sub("", prefix.text))) is None:
        raise FunctionError(problem, position)
    try:
        address = ip_address(parts[1])
    except ValueError:
        raise FunctionError(problem, position) from None
    length, bits = int(parts[2]), address.max_prefixlen
    if length > bits:
        raise FunctionError(f"an IPv{address.version} prefix has at most {bits} bits, not {length}", position)
    return _Network(int(address) >> (bits - length) << (bits - length), length, bits)


def _address_sized(argument: Value, position: int) -> int:
    if (whole := numbers.to_int(argument.number, bits=130)) is None:
        raise FunctionError("it must be a whole number that fits in an address", position)
    return whole


def _cidrhost(call: Invocation, prefix: Value, hostnum: Value) -> Value:
    number = _address_sized(hostnum, 1)
    network = _parse(call, prefix)
    # Terraform compares a positive number by its low 64 bits alone, read with a sign.
    low = number & _LOW_64
    distance = -number - 1 if number < 0 else low - (low >> 63 << 64)
    if distance >= network.size:
        raise FunctionError(f"a /{network.length} has {network.size} addresses, so no host {number}", 1)
    length = _IPV4_BITS if network.is_mapped else network.bits
    return string(network.numbered(number + network.size if number < 0 else number, length, 1).host)


def _cidrnetmask(call: Invocation, prefix: Value) -> Value:
    network = _parse(call, prefix)
    if network.bits != _IPV4_BITS and not network.is_mapped:
        raise FunctionError("only an IPv4 prefix has a netmask", 0)
    return string(_Network(2**network.bits - network.size, network.length, network.bits).host)


def _extended(network: _Network, extra: int, position: int) -> int:
    if not 0 <= network.length + extra <= network.bits:
        raise FunctionError(f"a /{network.length} of {network.bits} bits cannot grow by {extra}", position)
    return network.length + extra


def _cidrsubnet(call: Invocation, prefix: Value, newbits: Value, netnum: Value) -> Value:
    extra, number = whole_number(newbits, 1), _address_sized(netnum, 2)
    network = _parse(call, prefix)
    length = _extended(network, extra, 1)
    if extra >= 0 and (abs(number) & _LOW_64) >> extra:
        raise FunctionError(f"{extra} new bits make {2**extra} subnets, so no subnet {number}", 2)
    return string(str(network.numbered(number, length, 2)))


def _cidrsubnets(call: Invocation, prefix: Value, *newbits: Value) -> Value:
    network = _parse(call, prefix)
    if newbits and network.is_mapped:
        raise FunctionError("Terraform cannot divide an IPv4 prefix that is written as IPv6", 0)
    call.budget.charge_steps(len(newbits) * _STEPS_PER_ADDRESS)
    free = network.address
    subnets = []
    for position, argument in enumerate(newbits, start=1):
        extra = whole_number(argument, position)
        if not 1 <= extra <= _MOST_NEW_BITS:
            raise FunctionError(f"it must be from 1 to {_MOST_NEW_BITS}", position)
        length = _extended(network, extra, position)
        size = network.size >> extra
        start = free + -free % size
        if start == 0:
            raise FunctionError("Terraform cannot divide a prefix that starts at address zero", 0)
        if (free := start + size) > network.address + network.size:
            raise FunctionError(f"{network} has no room left for a /{length}", position)
        subnets.append(str(_Network(start, length, network.bits)))
    return list_of_strings(subnets, call.budget)


def _cidrcontains(call: Invocation, outer: Value, inner: Value) -> Value:
    if "/" not in inner.text:
        inner = string(f"{inner.text}/{_IPV4_BITS + _MAPPED_BITS * (':' in inner.text)}")
    whole, part = (
        _unmapped(_parse(call, operand, position)) for position, operand in enumerate((outer, inner))
    )
    if whole.bits != part.bits:
        raise FunctionError("one of the two is IPv4 and the other IPv6")
    return TRUE if whole.address <= part.address <= whole.address + whole.size - part.size else FALSE


def _unmapped(network: _Network) -> _Network:
    if not network.is_mapped:
        return network
    return _Network(network.address % 2**_IPV4_BITS, network.length - _MAPPED_BITS, _IPV4_BITS)


_NETWORK = Parameter("prefix", STRING)
_NEW_BITS = Parameter("newbits", NUMBER)

FUNCTIONS: FunctionTable = {
    "cidrhost": Function((_NETWORK, Parameter("hostnum", NUMBER)), STRING, _cidrhost),
    "cidrnetmask": of_strings(_cidrnetmask, "prefix"),
    "cidrsubnet": Function((_NETWORK, _NEW_BITS, Parameter("netnum", NUMBER)), STRING, _cidrsubnet),
    "cidrsubnets": Function((_NETWORK,), ListType(STRING), _cidrsubnets, _NEW_BITS),
}
OPENTOFU_FUNCTIONS: FunctionTable = {
    "cidrcontains": replace(
        of_strings(_cidrcontains, "containing_prefix", "contained_ip_or_prefix", returns=BOOL),
        never_null=False,
    ),
}
