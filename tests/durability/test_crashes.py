"""SIGKILL under concurrent writes. CRASH_ROUNDS sets how many times, on each database."""

import os
import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
from urllib3.exceptions import HTTPError

from tests.support.api import set_path
from tests.support.operating import eventually
from tests.support.postgresql import PostgreSQL
from tests.support.server import Server

ROUNDS = int(os.environ.get("CRASH_ROUNDS", "3"))
PLACES = ("east/main", "west/main")
WRITERS = 4
ROUNDS_PER_DATABASE_CRASH = 3


class Writer:
    """Counts up in its own variable, in both sets at once, until the service is gone."""

    def __init__(self, api, variable):
        self.api = api
        self.variable = variable
        self.sent = 0
        self.acknowledged = {}

    def run(self):
        while True:
            self.sent += 1
            patch = {"variables": {self.variable: {"value": self.sent}}}
            try:
                answer = self.api.post("/changes", {"sets": dict.fromkeys(PLACES, patch)})
            except HTTPError:
                return
            if answer.status != 503:
                self.acknowledged[self.sent] = answer.ok()["revision"]


@pytest.fixture
def cluster(database):
    """One of its own, which syncs and may be crashed."""
    if database == "sqlite":
        yield None
        return
    with PostgreSQL(durable=True) as running:
        yield running


def test_no_acknowledged_write_is_lost_and_none_is_half_there(cluster, fresh, tmp_path):
    settings = fresh | ({"VARSTACK_DATABASE_URL": cluster.url("postgres")} if cluster else {})
    chance = random.Random(5)
    with Server(settings, tmp_path / "server.log") as server:
        for place in PLACES:
            server.api.environment(place.partition("/")[0]).ok()
            server.api.put_set(place).ok()
        writers = [Writer(server.api, f"counter_{number}") for number in range(WRITERS)]
        for number in range(ROUNDS):
            crashing = cluster if number % ROUNDS_PER_DATABASE_CRASH == 1 else None
            _kill_while_writing(server, writers, chance.uniform(0, 0.3), crashing)
            _check_values(server.start().api, writers)
        audited = _check_audit(server.api, writers)
        assert server.api.get("/audit/verify").ok()["ok"]
    acknowledged = sum(len(writer.acknowledged) for writer in writers)
    print(f"{ROUNDS} kills, {acknowledged} writes acknowledged, {audited - acknowledged} more committed")


def _kill_while_writing(server, writers, delay, cluster):
    def acknowledged():
        return sum(len(writer.acknowledged) for writer in writers)

    before = acknowledged()
    with ThreadPoolExecutor(len(writers)) as pool:
        running = [pool.submit(writer.run) for writer in writers]
        try:
            eventually(lambda: acknowledged() >= before + len(writers))
            time.sleep(delay)
            if cluster:
                cluster.stop("immediate")
        finally:
            server.kill()
    for writing in running:
        writing.result()
    if cluster:
        cluster.start()


def _values(api, place):
    return {name: entry["value"] for name, entry in api.get(set_path(place)).ok()["variables"].items()}


def _check_values(api, writers):
    east, west = (_values(api, place) for place in PLACES)
    assert east == west
    for writer in writers:
        assert max(writer.acknowledged, default=0) <= east.get(writer.variable, 0) <= writer.sent


def _check_audit(api, writers):
    """Replays the trail against the acknowledgements and the sets. Gives how many writes it has."""
    replayed = {place: {} for place in PLACES}
    places_of = defaultdict(set)
    for item in reversed(api.items("/audit", action="set.update", limit=500)):
        place = f"{item['environment']}/{item['set']}"
        (change,) = item["changes"]
        name, value = change["variable"], change["after"]["value"]
        assert (change["before"] or {}).get("value") == replayed[place].get(name)
        replayed[place][name] = value
        places_of[item["revision"], name, value].add(place)
    assert replayed == {place: _values(api, place) for place in PLACES}
    assert all(places == set(PLACES) for places in places_of.values())
    for writer in writers:
        for value, revision in writer.acknowledged.items():
            assert (revision, writer.variable, value) in places_of
    return len(places_of)
