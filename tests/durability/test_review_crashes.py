"""SIGKILL while proposals are opened and approved."""

import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from urllib3.exceptions import HTTPError

from tests.support.clock import eventually
from tests.support.receiver import TAKEN, notices
from tests.support.review import propose, under_review
from tests.support.stub_server import StubServer

ROUNDS = 3


def test_a_proposal_is_applied_whole_and_announced_or_not_at_all(server):
    people, chance = under_review(server.api), random.Random(7)
    numbers, opened, approved = itertools.count(), [], []

    def work():
        with suppress(HTTPError):
            for number in numbers:
                opened.append(path := propose(people.author, **{f"name_{number}": number}))
                approved.append(people.approver.post(f"{path}/approve").ok()["id"])

    with StubServer(TAKEN) as receiver, ThreadPoolExecutor(2) as pool:
        server.api.put("/webhooks/ci", {"url": receiver.url, "events": ["change.applied"]}).ok()
        for _ in range(ROUNDS):
            enough, working = len(approved) + 2, [pool.submit(work) for _ in range(2)]
            eventually(lambda enough=enough: len(approved) >= enough)
            time.sleep(chance.uniform(0, 0.2))
            server.kill()
            for each in working:
                each.result()
            server.start()

        proposals = server.api.items("/proposals")
        applied = {found["id"] for found in proposals if found["state"] == "applied"}
        audited = server.api.items("/audit", action="set.update")
        stored = server.api.get("/environments/prod/sets/main")["variables"]
        assert set(opened) <= {f"/proposals/{found['id']}" for found in proposals}
        assert set(approved) <= applied
        assert sorted(item["proposal"] for item in audited) == sorted(applied)
        assert sum(name.startswith("name_") for name in stored) == len(applied)
        assert server.api.get("/audit/verify")["ok"]
        eventually(lambda: {notice["data"]["proposal"] for notice in notices(receiver)} == applied, 90)
