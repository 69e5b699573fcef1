"""Import a large organisation from a stand-in for HCP Terraform that enforces HCP's rate limit.

Run as `python -m benchmarks.hcp_import`. The stand-in and the service are on loopback.
"""

import tempfile
import time
from pathlib import Path

import click

from benchmarks.checkouts import varstack
from tests.support.api import ADMIN_TOKEN
from tests.support.hcp import TOKEN, Hcp, Space, Varset, var
from tests.support.server import Server

ENVIRONMENTS = 10


@click.command()
@click.option("--workspaces", default=500, type=click.IntRange(ENVIRONMENTS, 5000), show_default=True)
def main(workspaces: int) -> None:
    """Exits with 1 if the import fails, or the stand-in had to answer 429."""
    spaces = [
        Space(
            f"m{n // ENVIRONMENTS}-e{n % ENVIRONMENTS}",
            [var(f"v{k}", f"{n}") for k in range(10)],
            f"prj-{n % ENVIRONMENTS}",
        )
        for n in range(workspaces)
    ]
    varsets = [
        Varset(f"for-e{n}", [var("region", f"{n}")], projects=(f"prj-{n}",)) for n in range(ENVIRONMENTS)
    ]
    with tempfile.TemporaryDirectory() as scratch, Hcp(spaces, varsets) as hcp:
        hcp.limits_rate = True
        settings = {"VARSTACK_DATA_DIR": f"{scratch}/data", "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN}
        with Server(settings, Path(scratch, "log")) as server:
            source = ("--from", "hcp", "--organization", "acme", "--url", hcp.url)
            client = {"VARSTACK_URL": server.url, "VARSTACK_TOKEN": ADMIN_TOKEN, "TFE_TOKEN": TOKEN}
            started = time.monotonic()
            ran = varstack(
                Path(scratch), "import", *source, "--pattern", "{module}-{environment}", "--yes", **client
            )
            seconds = time.monotonic() - started
    click.echo(
        f"{workspaces} workspaces: {len(hcp.times)} requests, {hcp.throttled} throttled, {seconds:.0f} s"
    )
    raise SystemExit(ran.stderr[-2000:] if ran.returncode else bool(hcp.throttled))


if __name__ == "__main__":
    main()
