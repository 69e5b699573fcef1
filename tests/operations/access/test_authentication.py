from datetime import UTC, datetime, timedelta

import pytest

from tests.support.api import ADMIN_TOKEN, Api
from varstack.model.refusals import Code, RefusalError
from varstack.operations import throttling
from varstack.operations.access import console_sessions
from varstack.operations.throttling import FREE_FAILURES, SECONDS_PER_FAILURE, Throttle

UNKNOWN = RefusalError(Code.UNAUTHORIZED, "Not known.")


def test_repeated_failures_are_slowed_and_good_tokens_from_the_same_address_are_not(
    api, issuer, log_in, clock
):
    api.put("/issuers/ci", issuer.settings()).ok()
    unused, guesser = api.as_role("reader"), Api(api.send, "vst_guess")
    for _ in range(FREE_FAILURES):
        guesser.get("/whoami").refused(401, "unauthorized")
    slowed = guesser.get("/whoami").refused(429, "too_many_attempts")
    log_in("guess").refused(429, "too_many_attempts")
    unused.get("/whoami").ok()
    Api(api.send, log_in(issuer.jwt()).ok()["token"]).get("/whoami").ok()
    guesser.get("/whoami").refused(429, "too_many_attempts")
    clock.now += int(slowed.headers["Retry-After"])
    guesser.get("/whoami").refused(401, "unauthorized")


def test_the_console_is_slowed_too(service, clock):
    codes = []
    for _ in range(FREE_FAILURES + 1):
        with pytest.raises(RefusalError) as failure:
            console_sessions.sign_in(service, "guess", "request", "one")
        codes.append(failure.value.code)
    assert codes[-2:] == [Code.UNAUTHORIZED, Code.TOO_MANY_ATTEMPTS]
    assert console_sessions.sign_in(service, ADMIN_TOKEN, "request", "one").secret


def test_each_address_has_its_own_count_and_only_so_many_are_remembered(monkeypatch, clock):
    monkeypatch.setattr(throttling, "REMEMBERED_ADDRESSES", 2)
    throttle = Throttle()
    answers = [throttle.answer(UNKNOWN, "one") for _ in range(FREE_FAILURES + 1)]
    assert answers[-1].code is Code.TOO_MANY_ATTEMPTS
    assert [throttle.answer(UNKNOWN, address) for address in ("two", "three", "one")] == [UNKNOWN] * 3


def test_quiet_time_earns_no_more_than_the_free_failures(clock):
    throttle = Throttle()
    throttle.answer(UNKNOWN, "one")
    clock.now += 1000 * SECONDS_PER_FAILURE
    assert [throttle.answer(UNKNOWN, "one") for _ in range(50)].count(UNKNOWN) == FREE_FAILURES


def test_a_token_and_a_login_expire_though_nothing_was_written_since(api, issuer, log_in, monkeypatch):
    api.put("/issuers/ci", issuer.settings(lifetime_seconds=600)).ok()
    soon = datetime.now(UTC) + timedelta(seconds=600)
    holders = [api.holding({"role": "reader"}, expires_at=soon), Api(api.send, log_in(issuer.jwt())["token"])]
    for holder in holders:
        holder.get("/whoami").ok()

    class Later(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(seconds=600)

    monkeypatch.setattr("varstack.operations.access.authentication.datetime", Later)
    for holder in holders:
        assert "expired" in holder.get("/whoami").refused(401, "unauthorized")["detail"]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_revocation_is_seen_at_once_by_another_process(api, server, issuer, log_in):
    api.put("/issuers/ci", issuer.settings()).ok()
    token = api.post("/tokens", {"name": "deploy", "grants": [{"role": "reader"}]}).ok()
    for granted in (token, log_in(issuer.jwt()).ok()):
        elsewhere = Api.of_url(server.url, granted["token"])
        assert {elsewhere.get("/whoami").status for _ in range(8)} == {200}
        api.delete(f"/tokens/{granted['id']}").ok()
        assert {elsewhere.get("/whoami").status for _ in range(8)} == {401}
