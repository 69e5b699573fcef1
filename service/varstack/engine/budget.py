"""What one evaluation may still spend. Work is charged before it is done."""

from typing import Protocol, TypeVar

from varstack.engine.limits import DEFAULT_LIMITS, Limits

# About what one value takes in memory, apart from its text.
VALUE_BYTES = 128
_CONTAINER_BYTES = 3 * VALUE_BYTES
_REFERENCE_BYTES = 32
_STEPS_PER_PAUSE = 1000


class _Shape(Protocol):
    size: int
    depth: int


class Measured(Protocol):
    """What the budget reads of a value."""

    size: int

    @property
    def type(self) -> _Shape: ...


_MeasuredT = TypeVar("_MeasuredT", bound=Measured)


class Budget:
    """A step is about a microsecond of work. Every method raises LimitError once a limit is passed."""

    __slots__ = ("bytes_left", "limits", "pause_at", "steps_left")

    def __init__(self, limits: Limits = DEFAULT_LIMITS) -> None:
        self.limits = limits
        self.steps_left = limits.evaluation_steps
        self.bytes_left = limits.evaluation_bytes
        self.pause_at = max(self.steps_left - _STEPS_PER_PAUSE, 0)

    @property
    def is_spent(self) -> bool:
        return self.steps_left < 0 or self.bytes_left < 0

    @property
    def effort(self) -> int:
        """The work done so far, in steps. Filling memory takes time too. It is never more than the budget."""
        steps = self.limits.evaluation_steps - max(self.steps_left, 0)
        return max(steps, (self.limits.evaluation_bytes - max(self.bytes_left, 0)) // VALUE_BYTES)

    def pause(self) -> bool:
        """Let other requests go on, once `steps_left` is below `pause_at`. True if none is left."""
        self.limits.pause()
        self.pause_at = max(self.steps_left - _STEPS_PER_PAUSE, 0)
        return self.steps_left < 0

    def charge_steps(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < self.pause_at and self.pause():
            raise self.limits.exceeded("evaluation_steps", "the evaluation takes too many steps")

    def charge_bytes(self, size: int) -> None:
        """For text or bytes that are about to be made."""
        self.bytes_left -= size
        if self.bytes_left < 0:
            raise self.limits.exceeded("evaluation_bytes", "the evaluation needs too much memory")

    def charge_text(self, length: int, *, is_ascii: bool) -> None:
        """For making a string value. Text beyond ASCII is wider, and has to be normalised."""
        self.charge_steps(2 + length // (4096 if is_ascii else 8))
        self.charge_bytes(VALUE_BYTES + (length if is_ascii else 8 * length))

    def charge_values(self, count: int) -> None:
        """For the time and the memory that it takes to make `count` new values."""
        self.charge_steps(count)
        self.charge_bytes(count * VALUE_BYTES)

    def charge_references(self, count: int) -> None:
        """For making one container, and its type, of `count` values that exist already."""
        self.charge_steps(3 + count // 2)
        self.charge_bytes(_CONTAINER_BYTES + count * _REFERENCE_BYTES)

    def charge_walk(self, value: Measured) -> None:
        """For visiting every part of a value once, as comparing or printing it does."""
        self.charge_steps(max(value.size // VALUE_BYTES, value.type.size))

    def admit(self, value: _MeasuredT) -> _MeasuredT:
        """The value, unless it is too deep, or too large once its shared parts are counted apart."""
        limits = self.limits
        if value.type.depth > limits.nesting:
            raise limits.exceeded("nesting", "a value is nested too deeply")
        if value.size > limits.evaluation_bytes or value.type.size * VALUE_BYTES > limits.evaluation_bytes:
            raise limits.exceeded("evaluation_bytes", "a value is too large")
        return value
