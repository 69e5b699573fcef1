"""Two real replicas on one PostgreSQL, started at the same moment on an empty database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support.api import ADMIN_TOKEN, KEY, Api, set_path
from tests.support.operating import chain_is_whole, eventually, fetched, set_size, stock
from tests.support.postgresql import PostgreSQL
from tests.support.server import Server


@pytest.fixture(scope="module")
def cluster():
    with PostgreSQL() as running:
        yield running


@pytest.fixture(scope="module")
def replicas(cluster, tmp_path_factory):
    settings = {
        "VARSTACK_DATABASE_URL": cluster.url("postgres"),
        "VARSTACK_KEYS": KEY,
        "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN,
    }
    servers = [Server(settings, tmp_path_factory.mktemp("replica") / "log") for _ in range(2)]
    with ExitStack() as running:
        for server in servers:
            server.launch()
            running.callback(server.kill)
        apis = [server.wait_until_ready().api for server in servers]
        stock(apis[0])
        yield apis


def test_starting_at_once_makes_one_installation_and_one_admin(replicas):
    for api in replicas:
        assert len(api.items("/audit", action="token.create", actor="operator")) == 1
        assert chain_is_whole(api)


def test_a_write_through_one_is_seen_by_the_next_read_through_the_other(replicas):
    for size in range(10, 30):
        writer, reader = replicas if size % 2 else reversed(replicas)
        set_size(writer, size).ok()
        assert fetched(reader)["size"] == size


def test_racing_writers_of_different_names_lose_nothing(replicas):
    replicas[0].put_set("prod/race").ok()

    def write(number):
        return replicas[number % 2].patch_set("prod/race", {f"v{number}": {"value": number}}).ok()["revision"]

    with ThreadPoolExecutor(8) as pool:
        revisions = set(pool.map(write, range(24)))
    assert len(revisions) == len(replicas[1].get(set_path("prod/race")).ok()["variables"]) == 24


def test_racing_writers_with_if_match_lose_no_increment(replicas):
    replicas[0].put_set("prod/counter", {"n": 0}).ok()

    def increment(api):
        seen = api.get(set_path("prod/counter")).ok()
        entries = {"n": {"value": seen["variables"]["n"]["value"] + 1}}
        answer = api.patch_set("prod/counter", entries, headers={"If-Match": seen.headers["ETag"]})
        return answer.status != 412 and answer.ok()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda api: eventually(lambda: increment(api)), replicas * 6))
    assert replicas[1].get(set_path("prod/counter"))["variables"]["n"]["value"] == 12


def test_a_revocation_holds_at_once_on_the_other(replicas):
    here, there = replicas
    holder = Api(there.send, here.as_role("resolver").token)
    for _ in range(6):
        fetched(holder)
    here.delete(f"/tokens/{holder.get('/whoami')['id']}").ok()
    for _ in range(6):
        holder.tfvars("prod", "app").refused(401, "unauthorized")


def test_while_postgresql_is_down_the_answer_is_503_and_then_all_is_well(replicas, cluster):
    set_size(replicas[0], 40).ok()
    cluster.stop("immediate")
    try:
        for api in replicas:
            for answer in (
                api.tfvars("prod", "app"),
                set_size(api, 41),
                api.send("GET", "/readyz", {}, None),
            ):
                assert answer.refused(503, "unavailable").headers["Retry-After"].isdigit()
            api.send("GET", "/healthz", {}, None).ok()
    finally:
        cluster.start()
    for api in replicas * 3:
        api.send("GET", "/readyz", {}, None).ok()
        assert fetched(api)["size"] == 40
    set_size(replicas[1], 42).ok()


def test_a_restart_of_postgresql_between_requests_goes_unnoticed(replicas, cluster):
    cluster.stop()
    cluster.start()
    for size, api in enumerate(replicas * 3, start=50):
        set_size(api, size).ok()
        assert fetched(api)["size"] == size
