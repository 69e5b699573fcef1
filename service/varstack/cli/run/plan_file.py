"""What a saved plan records of the variables. It is a zip file, and its member `tfplan` is protobuf."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgpack

from varstack.cli.failures import CommandError, file_error
from varstack.model import exact_json

_ROOT_MODULE = "tfconfig/m-/"
# The numbers of the plan's fields, and of those of an entry in a protobuf map.
_VARIABLES, _TERRAFORM_EPHEMERALS, _TOFU_EPHEMERALS, _PROGRAM_VERSION = 2, 28, 22, 14
_KEY, _VALUE = 1, 2
_VARINT, _DELIMITED, _FIXED_WIDTHS = 0, 2, {1: 8, 5: 4}
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, ValueError, TypeError)


@dataclass(frozen=True, slots=True, repr=False)
class SavedPlan:
    """What a plan file holds of the variables and the module.

    `ephemerals` were set for the plan. With `requires_ephemerals`, the apply needs each again, and not null.
    `values` are the other variables that were set, as the API would spell them.
    `module_files` are the root module as it was planned. Without `takes_variables`, the program that made
    it is too old to take a -var-file with a saved plan.
    """

    ephemerals: frozenset[str]
    requires_ephemerals: bool
    values: Mapping[str, Any]
    module_files: Mapping[str, str]
    takes_variables: bool


def read_plan(path: Path) -> SavedPlan | None:
    """Read a plan file. Gives None for a file of another kind, such as an encrypted plan."""
    try:
        with path.open("rb") as file:
            if not zipfile.is_zipfile(file):
                return None
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
    except OSError as failure:
        raise file_error(path, failure) from None
    except _DAMAGED:
        detail = "Give a file that `plan -out` wrote, unchanged."
        raise CommandError("invalid_plan", f"{path} cannot be read as a saved plan", detail) from None


def is_encrypted(path: Path) -> bool:
    """Whether OpenTofu encrypted it."""
    try:
        return "encrypted_data" in json.loads(path.read_bytes())
    except (OSError, ValueError, TypeError, RecursionError):
        return False


def _read(archive: zipfile.ZipFile) -> SavedPlan:
    fields = list(_fields(archive.read("tfplan")))
    required = {data.decode() for number, data in fields if number == _TERRAFORM_EPHEMERALS}
    # Terraform uses OpenTofu's number for messages, which begin with a control character as no name does.
    ephemerals = {data.decode() for number, data in fields if number == _TOFU_EPHEMERALS and data >= b" "}
    values = {}
    for entry in (dict(_fields(data)) for number, data in fields if number == _VARIABLES):
        if packed := dict(_fields(entry.get(_VALUE, b""))).get(1):
            values[entry[_KEY].decode()] = _plain("dynamic", msgpack.unpackb(packed))
        else:
            ephemerals.add(entry[_KEY].decode())
    files = {
        name.removeprefix(_ROOT_MODULE): archive.read(name).decode()
        for name in archive.namelist()
        if name.startswith(_ROOT_MODULE) and not name.endswith("/")
    }
    version = [int(part) for part in re.findall(rb"\d+", dict(fields).get(_PROGRAM_VERSION, b""))[:2]]
    # OpenTofu takes them from 1.11. Terraform does from 1.10, but needs them only for ephemeral values.
    takes_variables = version >= [1, 11] or bool(required)
    return SavedPlan(frozenset(required | ephemerals), bool(required), values, files, takes_variables)


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The number and the bytes of each field that is a string or a message."""
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        number, kind = divmod(tag, 8)
        if kind == _DELIMITED:
            length, position = _varint(message, position)
            yield number, message[position : position + length]
            position += length
        elif kind == _VARINT:
            _, position = _varint(message, position)
        else:
            position += _FIXED_WIDTHS[kind]


def _varint(message: bytes, position: int) -> tuple[int, int]:
    """The number, and the position after it."""
    number = 0
    for index, byte in enumerate(message[position : position + 10]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, position + index + 1
    raise ValueError("a number is cut short")


def _plain(type_: Any, data: Any) -> Any:
    """The value as plain data. Only the type tells a string from a number with too many digits."""
    if data is None:
        return None
    match type_:
        case "dynamic":
            return _plain(json.loads(data[0]), data[1])
        case "number":
            # A whole float counts with every digit, and another as Terraform prints it.
            digits = Decimal(int(data) if isinstance(data, float) and data.is_integer() else str(data))
            return exact_json.read_document(f"{digits:f}")
        case ["tuple", types]:
            return [_plain(*pair) for pair in zip(types, data, strict=True)]
        case ["object", types, *_]:
            return {key: _plain(types[key], part) for key, part in data.items()}
        case ["map", element]:
            return {key: _plain(element, part) for key, part in data.items()}
        case [_, element]:
            return [_plain(element, part) for part in data]
    return data
