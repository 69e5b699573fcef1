"""Spreading connections over the workers.

Whichever worker wakes first would take a whole burst of them. A proxy keeps its connections open, so the
other workers would then stay idle.
"""

import mmap

# A lane for each worker, and for each one's successor during a reload.
LANES = 256
_CELL_BYTES = 4
_ABSENT = 0


class Loads:
    """How many connections each worker holds, in memory that they share. Made before the fork."""

    def __init__(self) -> None:
        # A cell holds one more than the count, so that untouched memory means no worker.
        self._cells = memoryview(mmap.mmap(-1, LANES * _CELL_BYTES)).cast("i")

    def tell(self, lane: int, connections: int | None) -> None:
        """Publish a worker's count of connections, or None if it accepts no more."""
        self._cells[lane] = _ABSENT if connections is None else connections + 1

    def fewest(self) -> int:
        return min(filter(None, self._cells), default=1) - 1
