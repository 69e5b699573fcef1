"""How long a fetch waits when many entries end at once."""

from datetime import UTC, datetime, timedelta

from benchmarks.bench import milliseconds
from benchmarks.results import Figure, Target
from benchmarks.workload import MODULE
from tests.support.clock import wait_until

ENTRIES = 10_000
# Storing them must be over before they end.
_LIFETIME = timedelta(seconds=20)


def expiry(bench):
    count = bench.scaled(ENTRIES)
    for environments in (10, max(count // 10, 1)):
        with bench.service() as server:
            waits = [_fetch_ms(server.api, count, environments) for _ in range(bench.rounds)]
        work = f"A fetch as {count:,} entries end, each at its own time, in {environments:,} environments"
        yield Figure(work, "ms", waits, Target(most=1000))


def _fetch_ms(api, count, environments):
    end, names = datetime.now(UTC) + _LIFETIME, [f"ending-{number}" for number in range(environments)]
    sets = {f"{name}/temporary": {"variables": {}} for name in names}
    for number in range(count):
        entry = {"value": number, "expires_at": end - timedelta(microseconds=number)}
        sets[f"{names[number % environments]}/temporary"]["variables"][f"v{number}"] = entry
    api.post("/changes", {"environments": {name: {} for name in names}, "sets": sets}).ok()
    api.tfvars("prod", MODULE).ok()
    wait_until(end)
    return milliseconds(lambda: api.tfvars("prod", MODULE).ok())
