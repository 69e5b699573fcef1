"""Once today's code has migrated the tables, a replica of an older release that still runs does nothing."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

from tests.release.released import CURRENT
from tests.support.api import Api
from tests.support.clock import eventually
from tests.support.daemons import nginx
from tests.support.operating import STOCKED, chain_is_whole, fetched, set_size, stock
from tests.support.programs import ROOT
from varstack.settings import read_settings
from varstack.store.jobs import Job, add_job
from varstack.store.migrating import SCHEMAS
from varstack.store.opening import open_store

# These touch no data.
STATIC_ROUTES = ("/healthz", "/openapi.yaml", "/client/")


def all_rows(store):
    databases = {"state": store.database, "reads": store.read_log.database}
    return {
        table.name: sorted(map(repr, databases[schema].rows(sa.select(table))))
        for schema, metadata in SCHEMAS.items()
        for table in metadata.sorted_tables
    }


def test_it_neither_answers_nor_writes_nor_is_ready(any_release, databases, issuer, tmp_path):
    settings = databases.empty()
    with any_release.serve(settings, tmp_path / "log") as old:
        api, anonymous = stock(old.api), Api(old.api.send, None)
        api.put("/issuers/github", issuer.settings()).ok()
        job = Api(api.send, anonymous.post("/auth/oidc", {"jwt": issuer.jwt()}).ok()["token"])
        assert fetched(api) == fetched(job) == STOCKED
        paths = any_release.spec["paths"]

        with closing(open_store(read_settings(settings))) as store:
            with store.database.transaction() as connection:
                add_job(connection, Job("due", "proposal_expiry", "due", datetime.now(UTC), {"id": "1"}))
            before = all_rows(store)

            for answer in (
                api.tfvars("prod", "app"),
                job.tfvars("prod", "app"),
                set_size(api, 2),
                api.environment("prod"),
                anonymous.post("/auth/oidc", {"jwt": issuer.jwt()}),
            ):
                answer.refused(503, "unavailable")
            assert api.send("GET", "/readyz", {}, None).status in (500, 503)
            headers = {"Authorization": f"Bearer {api.token}", "Content-Type": "application/json"}
            answered = [
                (method, path)
                for path in paths
                for method in paths[path].keys() - {"parameters"}
                if not path.startswith(STATIC_ROUTES)
                and api.send(method.upper(), re.sub(r"{\w+}", "prod", path), headers, b"{}").status < 400
            ]
            assert answered == []
            assert len(paths) > 25
            # The runner of 8c56415 looks for jobs once a second.
            time.sleep(1.5)
            assert all_rows(store) == before
            assert api.send("GET", "/healthz", {}, None).status == 200


@pytest.mark.parametrize("databases", ["postgresql"], indirect=True)
def test_behind_the_documented_proxy_an_upgrade_fails_no_request(any_release, databases, tmp_path):
    settings = databases.empty()
    new = CURRENT.serve(settings, tmp_path / "new.log")
    with any_release.serve(settings, tmp_path / "old.log") as old:
        stock(old.api)
        documented = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/operating.md").read_text(), re.DOTALL)[
            -1
        ]
        for name, server in (("old", old), ("new", new)):
            documented = documented.replace(f"{name}.internal:8080", server.url.removeprefix("http://"))
        upstream, location = documented.split("location", 1)
        with nginx(f"location {location}", upstream) as (url, _), ThreadPoolExecutor() as pool:
            api, stopping, sizes = Api.of_url(url), threading.Event(), []

            def write_and_fetch():
                while not stopping.wait(0.02):
                    set_size(api, len(sizes) + 2).ok()
                    sizes.append(fetched(api)["size"])

            def goes_on():
                count = len(sizes)
                eventually(lambda: pipeline.done() or len(sizes) > count + 3)

            pipeline = pool.submit(write_and_fetch)
            try:
                goes_on()
                with new:
                    goes_on()
                    assert old.api.send("GET", "/readyz", {}, None).status in (500, 503)
                    assert old.stop() == 0
                    goes_on()
                    stopping.set()
                    pipeline.result()
                    assert sizes == list(range(2, len(sizes) + 2))
                    assert chain_is_whole(api)
            finally:
                stopping.set()


def test_a_release_that_migrates_the_read_log_migrates_the_state_too(second_release):
    """A running replica looks only at the version of the state's tables."""

    def is_migrated(schema):
        released = {path.name for path in (second_release.folder / "migrations" / schema).glob("*.py")}
        return {path.name for path in (ROOT / "migrations" / schema).glob("*.py")} != released

    assert is_migrated("state") or not is_migrated("reads")
