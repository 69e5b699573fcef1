"""Load from wrk, on loopback and bounded in time."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support.programs import require

CONNECTIONS = 8
_SCRIPT = Path(__file__).with_name("wrk.lua")


@dataclass(frozen=True)
class Load:
    requests: int
    per_second: float
    median_ms: float
    longest_ms: float


def run(url, header, seconds, *script_arguments, connections=CONNECTIONS, closing=False):
    """`script_arguments` are as `wrk.lua` takes them. Any answer but a success voids the measurement.

    With `closing`, each request has a new connection.
    """
    assert url.startswith("http://127.0.0.1:"), "load goes to loopback only"
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-H", header, "-s", _SCRIPT]
    options += ["-H", "Connection: close"] if closing else []
    printed = subprocess.run(
        [require("wrk"), *options, url, "--", *map(str, script_arguments)], capture_output=True, check=True
    )
    requests, failures, microseconds, median, longest = json.loads(printed.stdout.splitlines()[-1])
    if failures:
        raise SystemExit(f"{failures} of {requests} requests to {url} failed.")
    return Load(requests, requests / microseconds * 1e6, median / 1000, longest / 1000)


def bearer(token):
    return f"Authorization: Bearer {token}"
