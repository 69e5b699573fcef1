"""Bounding how often something happens, without waiting."""

import threading
import time


class RateLimit:
    """A token bucket: `burst` turns at once, and then one more every `seconds`."""

    def __init__(self, burst: int, seconds: float) -> None:
        self._burst = burst
        self._seconds = seconds
        self._turns = float(burst)
        self._counted_at = time.monotonic()
        self._lock = threading.Lock()

    def take_turn(self) -> bool:
        with self._lock:
            now = time.monotonic()
            self._turns = min(self._burst, self._turns + (now - self._counted_at) / self._seconds)
            self._counted_at = now
            if self._turns < 1:
                return False
            self._turns -= 1
            return True
