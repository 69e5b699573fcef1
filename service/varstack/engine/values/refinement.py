"""What is known about a value that is not known yet."""

from dataclasses import dataclass

from varstack.engine.values.numbers import Number


@dataclass(frozen=True, slots=True)
class Bound:
    number: Number
    inclusive: bool = True


@dataclass(frozen=True, slots=True)
class Refinement:
    """`prefix` is for strings, `lower` and `upper` for numbers, and the lengths for collections."""

    not_null: bool = False
    prefix: str = ""
    lower: Bound | None = None
    upper: Bound | None = None
    min_length: int = 0
    max_length: int | None = None


UNREFINED = Refinement()
NOT_NULL = Refinement(not_null=True)
