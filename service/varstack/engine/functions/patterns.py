"""Compiled regular expressions: what they cost, how they match, and how long they are kept."""

import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import re2
from cachetools import LRUCache

from varstack.engine.budget import Budget
from varstack.engine.functions.pattern_syntax import PatternError, translate
from varstack.engine.limits import MB
from varstack.lazy import cached_property

# RE2 gives up on a program that outgrows its memory, so each size is tried in turn.
_PROGRAM_BYTES = (MB // 4, 2 * MB, 8 * MB, 64 * MB)
_KEPT_BYTES = 64 * MB

_COMPILE_STEPS = 50
_STEPS_PER_CHARACTER = 3
_STEPS_PER_UNICODE_CLASS = 400
_PROGRAM_BYTES_PER_STEP = 128
_INSTRUCTIONS_PER_STEP = 2
_COMPARISONS_PER_STEP = 100
_STEPS_PER_MATCH = 5

# The whole match and then each group, as offsets in the UTF-8 text. A group that took no part is (-1, -1).
Spans = list[tuple[int, int]]
_Key = tuple[str, bool]


@dataclass(frozen=True, slots=True, eq=False)
class Regex:
    """A compiled pattern.

    `names` has one entry for each capturing group. `steps` is what compiling it cost.
    """

    program: Any = field(repr=False)
    names: tuple[str, ...] = field(repr=False)
    width: int
    memory: int
    steps: int

    def matches(self, text: bytes, budget: Budget) -> Iterator[Spans]:
        """Each match in UTF-8 text, but for an empty one right where the one before it ended."""
        groups = len(self.names) + 1
        budget.charge_steps(len(text) * self.width * (1 + groups // 16) // _COMPARISONS_PER_STEP)
        match = self._search(text, 0)
        previous_end = -1
        while match is not None:
            budget.charge_steps(_STEPS_PER_MATCH + groups)
            start, end = match.span()
            if end != previous_end and not _splits_character(text, start):
                yield [match.span(group) for group in range(groups)]
            previous_end = end
            if start == len(text):
                return
            # A search may read to the end of the text to find a short match, which makes finding them
            # all quadratic. Nothing tells in advance how far it will read, so it pays for its time.
            began = time.thread_time_ns()
            match = self._search(text, end if end > start else end + 1)
            budget.charge_steps((time.thread_time_ns() - began) // 1000)

    def _search(self, text: bytes, position: int) -> Any:
        while _splits_character(text, position):
            position += 1
        return self.program.search(text, position)


def _splits_character(text: bytes, position: int) -> bool:
    return position < len(text) and text[position] & 0xC0 == 0x80


class ModulePatterns:
    """Patterns that outlive an evaluation, and go with the module that owns them. Threads may share it.

    Only a pattern among `literals`, the strings written in the module, is kept: any other may have come
    from a request.
    """

    def __init__(self, literals: Iterable[str] = ()) -> None:
        self._literals = frozenset(literals)
        self._kept: LRUCache[_Key, Regex] = LRUCache(_KEPT_BYTES, lambda pattern: pattern.memory)
        self._lock = threading.Lock()

    def find(self, key: _Key) -> Regex | None:
        with self._lock:
            return self._kept.get(key)

    def offer(self, key: _Key, pattern: Regex) -> None:
        if key[0] in self._literals:
            with self._lock:
                self._kept[key] = pattern


class PatternCache:
    """The patterns of one evaluation, which pays the same for each whether or not the module has kept it."""

    def __init__(self, module: ModulePatterns | None = None) -> None:
        self._module = module

    @cached_property
    def _recent(self) -> LRUCache[_Key, Regex]:
        return LRUCache(_KEPT_BYTES, lambda pattern: pattern.memory)

    def get(self, source: str, budget: Budget, *, for_ascii: bool) -> Regex:
        """Compile a pattern, or get it from the cache.

        With `for_ascii`, the pattern is good for ASCII text alone. Raises PatternError.
        """
        key = (source, for_ascii)
        if (pattern := self._recent.get(key)) is not None:
            return pattern
        if self._module and (pattern := self._module.find(key)):
            budget.charge_steps(pattern.steps)
        else:
            pattern = _compile(source, for_ascii, budget)
            if self._module:
                self._module.offer(key, pattern)
        self._recent[key] = pattern
        return pattern


def _compile(source: str, for_ascii: bool, budget: Budget) -> Regex:
    steps_before = budget.steps_left
    classes = source.count(r"\p") + source.count(r"\P")
    reading = _COMPILE_STEPS + len(source) * _STEPS_PER_CHARACTER + classes * _STEPS_PER_UNICODE_CLASS
    budget.charge_steps(reading)
    translation = translate(source)
    expression = translation.source.encode()
    # A class such as \pL is thousands of times smaller over single bytes, which do for ASCII text.
    single_bytes = for_ascii and source.isascii() and rb"\x{" not in expression and not _has_octal(source)
    for memory in _PROGRAM_BYTES:
        if memory > _PROGRAM_BYTES[0]:
            budget.charge_steps(reading + memory // _PROGRAM_BYTES_PER_STEP)
        if (program := _program(expression, memory, single_bytes)) is not None:
            budget.charge_steps(program.programsize // _INSTRUCTIONS_PER_STEP)
            return Regex(
                program, translation.names, translation.width, memory, steps_before - budget.steps_left
            )
    raise budget.limits.exceeded("evaluation_bytes", "a regular expression is too large")


def _has_octal(source: str) -> bool:
    """Whether an octal escape may lie beyond one byte."""
    return any(f"\\{digit}" in source for digit in "4567")


def _program(expression: bytes, memory: int, single_bytes: bool) -> Any:
    """The compiled expression, or None if it needs more than `memory`."""
    options = re2.Options()
    options.log_errors = False
    options.max_mem = memory
    if single_bytes:
        options.encoding = re2.Options.Encoding.LATIN1
    try:
        return re2.compile(expression, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        if reason.startswith("pattern too large"):
            return None
        raise PatternError(reason) from None
    finally:
        # The library remembers what it compiles, which a request may have supplied.
        re2.purge()
