"""A tfvars or environment file, as entries for a set."""

from dataclasses import dataclass

from varstack.engine.limits import Limits
from varstack.engine.resolution.inputs import Content


@dataclass(frozen=True, slots=True)
class Imported:
    name: str
    content: Content
    line: int


def read_import(filename: str, data: bytes, limits: Limits) -> tuple[Imported, ...]:
    raise NotImplementedError
