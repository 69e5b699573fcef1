"""What follows one write on a machine whose clock is wrong."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.clock import soon
from varstack.store.state import transaction

MONTH = timedelta(days=30)


@pytest.fixture
def write(team, monkeypatch):
    """Stores a size with the clock that far ahead, and gives the time that the audit has for it."""

    def write_size(size, ahead=timedelta(0)):
        class Clock(datetime):
            @classmethod
            def now(cls, zone=None):
                return datetime.now(zone) + ahead

        with monkeypatch.context() as wrong:
            wrong.setattr(transaction, "datetime", Clock)
            return datetime.fromisoformat(team.patch_set("prod/main", {"size": {"value": size}}).ok()["at"])

    return write_size


def size_at(api, time):
    return api.tfvars("prod", "app", at=time.isoformat())["size"]


def test_the_present_has_the_misdated_write(team, write):
    write(4, ahead=MONTH)

    assert size_at(team, datetime.now(UTC)) == 4


def test_an_override_for_some_hours_is_taken(team, write):
    write(4, ahead=MONTH)
    entry = {"value": 9, "expires_at": soon(4 * 3600)}

    team.post("/changes", {"sets": {"prod/temporary": {"variables": {"size": entry}}}}).ok()


def test_later_writes_have_their_own_times(team, write):
    first, misdated, start = write(2), write(4, ahead=MONTH), datetime.now(UTC)
    second, third = write(5), write(6)

    assert start <= second < third <= datetime.now(UTC)
    assert [size_at(team, time) for time in (first, second, third, misdated + MONTH)] == [2, 5, 6, 6]
    assert len(team.items("/audit", since=third.isoformat())) == 1
    assert team.get("/audit/verify")["ok"]


def test_times_keep_their_order_where_clocks_differ_a_little(write):
    assert write(4, ahead=timedelta(seconds=3)) < write(5)
