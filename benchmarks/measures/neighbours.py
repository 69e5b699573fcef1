"""A fetch beside requests that each evaluate for seconds, on one worker."""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.bench import slowest_meanwhile
from benchmarks.peers import plan_timer
from benchmarks.results import Figure, Ratio, Target
from benchmarks.workload import MODULE

HOGS = 12
_SLOW = """
variable "n" {
  default = 0
  validation {
    condition = length([for a in range(40) : [for b in range(400) : regex("[0-9]+", "${a * b}")]]) > var.n
    error_message = "No."
  }
}
"""


def neighbours(bench):
    plan, rounds = plan_timer(bench), []
    with bench.service(workers=1) as server, ThreadPoolExecutor(HOGS) as pool:

        def hog(_):
            while (answer := server.api.post("/resolve", {"module_files": {"main.tf": _SLOW}})).status == 429:
                time.sleep(int(answer.headers["Retry-After"]))
            answer.ok()

        def fetch():
            server.api.tfvars("prod", MODULE).ok()

        fetch()
        for _ in range(bench.rounds):
            rounds.append((*slowest_meanwhile(lambda: list(pool.map(hog, range(HOGS))), fetch), plan()))
    together, slowest, plans = map(list, zip(*rounds, strict=True))
    work = f"The slowest fetch beside {HOGS} requests that each evaluate for seconds"
    yield Ratio(work, "ms", slowest, "a plan", plans, Target(most=5))
    yield Figure("Those requests together", "s", [each / 1000 for each in together], Target())
