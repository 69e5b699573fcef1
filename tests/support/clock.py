"""Times for what expires, and waiting for them."""

import time
from datetime import UTC, datetime, timedelta


def soon(seconds=1.5):
    return datetime.now(UTC) + timedelta(seconds=seconds)


def wait_until(moment):
    time.sleep(max((moment - datetime.now(UTC)).total_seconds(), 0))


def eventually(look, seconds=30):
    """What `look` gives once that is true."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return found
