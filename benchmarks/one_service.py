"""Move several repositories into one service, and see that none changes another's values.

Run as `python -m benchmarks.one_service CHECKOUT...`. Nothing is fetched, and no checkout is changed.
Each repository gets a prefix, and a token for that prefix alone.
"""

import json
import tempfile
from itertools import permutations
from pathlib import Path

import click

from benchmarks.checkouts import copy_and_init, varstack
from tests.support.api import ADMIN_TOKEN, Api
from tests.support.server import Server
from tests.support.syncing import team_token


@click.command()
@click.argument("checkouts", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(checkouts: tuple[Path, ...]) -> None:
    """Exits with 1 if a pair's values differ from those that it has alone, or a token reaches too far."""
    with tempfile.TemporaryDirectory() as scratch:
        tops = {checkout.resolve().name: prefixed_copy(checkout, Path(scratch)) for checkout in checkouts}
        alone = {}
        for prefix, top in tops.items():
            with serve(Path(scratch, f"alone-{prefix}")) as server:
                sync(server, top, server.api)
                alone |= final_values(server.api)
        with serve(Path(scratch, "together")) as server:
            teams = {prefix: team_token(server.api, f"{prefix}.*") for prefix in tops}
            for prefix, top in tops.items():
                sync(server, top, teams[prefix])
            for prefix, top in tops.items():
                sync(server, top, teams[prefix], "--dry-run", "--exit-code")
            tried = [
                status
                for one, other in permutations(tops, 2)
                for status in trespass(server.api, teams[one], other)
            ]
            together = final_values(server.api)
    differing = sorted(pair for pair in alone | together if alone.get(pair) != together.get(pair))
    click.echo(f"{len(alone)} pairs, {sum(map(len, alone.values())):,} values. Differing: {differing}")
    click.echo(f"{tried.count(403)} of {len(tried)} writes to another repository's things got 403.")
    raise SystemExit(bool(differing) or tried.count(403) != len(tried))


def prefixed_copy(checkout: Path, scratch: Path) -> Path:
    top, _ = copy_and_init(checkout, scratch)
    config = top / "varstack.toml"
    config.write_text(f"prefix = {json.dumps(top.name)}\n{config.read_text()}")
    return top


def serve(folder: Path) -> Server:
    settings = {"VARSTACK_DATA_DIR": str(folder), "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN}
    return Server(settings, folder.with_name(f"{folder.name}.log"), "--workers", "1")


def sync(server: Server, top: Path, caller: Api, *flags: str) -> None:
    ran = varstack(top, "sync", "--yes", *flags, VARSTACK_URL=server.url, VARSTACK_TOKEN=caller.token)
    if ran.returncode:
        raise SystemExit(f"{top.name}: {ran.stdout[-2000:]}{ran.stderr[-2000:]}")


def final_values(api: Api):
    pairs = [(item["environment"], item["module"]) for item in api.items("/status")]
    reports = {pair: api.resolve(*pair, reveal=True)["variables"] for pair in pairs}
    return {pair: {name: got.get("value") for name, got in reports[pair].items()} for pair in pairs}


def trespass(admin: Api, team: Api, other: str):
    """The statuses of the team's forced writes to each of the other repository's sets, pins and modules."""
    entry = {"anything": {"value": 1}}
    for environment in admin.items("/environments"):
        name = environment["name"]
        for stored in admin.items(f"/environments/{name}/sets"):
            if stored["name"].startswith(f"{other}."):
                yield team.patch_set(f"{name}/{stored['name']}", entry, force=True).status
        for module in environment["uses"]:
            if module.startswith(f"{other}."):
                yield team.patch(f"/environments/{name}", {"uses": {module: None}}, force=True).status
                yield team.put(f"/environments/{name}/sets/new", {"modules": [module]}, force=True).status
                yield team.upload(module, 'variable "anything" {}', "new", force=True).status


if __name__ == "__main__":
    main()
