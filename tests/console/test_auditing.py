from datetime import UTC, datetime, timedelta

from tests.support.api import Api
from tests.support.console import stock
from tests.support.issuer import Issuer
from varstack.operations.changes import apply
from varstack.store.state import transaction


def test_a_ci_jobs_write_and_read_show_its_claims(api, admin, stocked):
    with Issuer() as issuer:
        api.put("/issuers/ci", issuer.settings({"role": "writer"}, {"role": "resolver"})).ok()
        job = Api(api.send, api.post("/auth/oidc", {"jwt": issuer.jwt()}).ok()["token"])
    job.patch_set("prod/main", {"size": {"value": 4}}).ok()
    job.tfvars("prod", "webapp").ok()
    for address in ("/audit", "/audit/reads"):
        text = admin.get(address, actor="ci:acme/infra").text
        assert all(claim in text for claim in ("person release-bot", "run 9001", "ref refs/heads/main")), (
            address
        )


def test_an_audit_of_several_days_is_dated_and_filtered_by_day(api, admin, monkeypatch):
    stock(api)
    today = datetime.now(UTC).replace(hour=12)

    class Later(datetime):
        days = 0

        @classmethod
        def now(cls, zone):
            return today + timedelta(days=cls.days)

    for module in (apply, transaction):
        monkeypatch.setattr(module, "datetime", Later)
    for Later.days in (1, 2, 3):
        api.patch_set("prod/main", {"size": {"value": 10 + Later.days}}, message=f"Day {Later.days}").ok()

    second, third = (f"{today + timedelta(days=days):%Y-%m-%d}" for days in (2, 3))
    text = admin.get("/audit", since=second, until=third).text
    assert [f"Day {day}" in text for day in (1, 2, 3)] == [False, True, False]
    assert f"{second} 12:" in text
