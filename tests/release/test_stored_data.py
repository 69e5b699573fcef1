"""What users stored with the first release opens whole."""

import json

import pytest

from tests.release import answers, history
from tests.release.answers import assert_kept
from tests.release.released import CURRENT
from tests.support.api import ADMIN_TOKEN, Api, set_path


@pytest.fixture(scope="module")
def upgraded(installation, databases):
    """Today's service on a copy of the database, and its logs from before any test has added to them."""
    with CURRENT.serve(databases.copy(installation.settings), installation.folder / "upgraded.log") as server:
        yield server.api, answers.logs(server.api)


def assert_chain_holds(api, installation):
    verified = api.get("/audit/verify", head=installation.chain_head).ok()
    assert verified["ok"], verified.text


def assert_samples_of_the_past_hold(api, installation):
    samples = answers.past(api, installation.head, step=5)
    assert_kept({request: installation.said["past"][request] for request in samples}, samples)


def test_the_history_has_what_the_other_tests_rest_on(installation):
    past = installation.said["past"].values()
    assert {answer["status"] for answer in past} >= {200, 404, 410, 422}
    assert history.PASSWORD in str(past)
    assert history.IN_VAULT in str(past)
    assert history.PURGED not in str(installation.said)
    assert {installation.said["rights"][f"{name}: a write"] for name in installation.tokens} == {
        200,
        401,
        403,
    }
    assert len(installation.said["logs"]["/audit"]) >= installation.head > 30


def test_the_audit_and_the_read_log_are_as_they_were(installation, upgraded):
    assert_kept(installation.said["logs"], upgraded[1])


def test_all_that_is_stored_is_as_it_was(installation, upgraded):
    assert_kept(installation.said["state"], answers.state(upgraded[0]))


def test_the_final_values_and_the_reports_are_the_same(installation, upgraded):
    assert_kept(installation.said["values"], answers.values(upgraded[0]))


def test_the_past_is_the_same_at_each_revision(installation, upgraded):
    assert_kept(installation.said["past"], answers.past(upgraded[0], installation.head))


def test_each_token_has_the_rights_that_it_had(installation, upgraded):
    assert_kept(installation.said["rights"], answers.rights(upgraded[0], installation.tokens))


def test_work_goes_on_and_the_chain_still_verifies(installation, databases, issuer, tmp_path):
    with CURRENT.serve(databases.copy(installation.settings), tmp_path / "log") as server:
        api = server.api
        assert api.upload("app", history.APP_1, "1.0.0").status == 200
        assert (
            api.patch_set("prod/private", {"size": {"value": 11}}).ok()["revision"] == installation.head + 1
        )
        api.patch_set("prod/private", {"size": {"value": 100}}).refused(422, "would_break")
        api.post(f"{set_path('staging/main')}/rollback", {"revision": 17}).ok()
        api.environment("staging", inherits=["eu"], uses={"app": "1.0.0"}).ok()
        api.delete(set_path("prod/network")).ok()
        assert_samples_of_the_past_hold(api, installation)
        api.post(f"{set_path('prod/main')}/purge", {"variables": ["password"]}).ok()
        api.tfvars("prod", "app", revision=installation.head).refused(410, "purged")
        job = Api(api.send, Api(api.send, None).post("/auth/oidc", {"jwt": issuer.jwt()}).ok()["token"])
        assert job.tfvars("prod", "app").ok()["size"] == 11
        assert_chain_holds(api, installation)


def test_its_backup_is_restored(installation, databases, tmp_path):
    settings = databases.empty()
    CURRENT.run(settings, "restore", installation.folder / "backup.gz")
    with CURRENT.serve(settings, tmp_path / "log") as server:
        api, said = server.api, installation.said
        assert_kept(said["logs"]["/audit/reads"], api.items("/audit/reads", limit=100))
        restore, *earlier = api.items("/audit", limit=100)
        assert restore["revision"] > installation.head
        assert_kept(said["logs"]["/audit"], earlier)
        assert_samples_of_the_past_hold(api, installation)
        assert_chain_holds(api, installation)


@pytest.mark.parametrize("databases", ["sqlite"], indirect=True)
def test_its_export_is_imported(installation, databases, vault, tmp_path):
    with CURRENT.serve(databases.empty(), tmp_path / "log") as server:
        api = server.api
        history.upload_modules(api)
        history.add_secret_store(api, vault)
        client = {"VARSTACK_URL": server.url, "VARSTACK_TOKEN": ADMIN_TOKEN}
        CURRENT.run(client, "import", installation.folder / "export", "--yes")
        before, after = installation.said["values"], answers.values(api)
        fetched = [request for request, answer in before.items() if "value" in answer]
        assert len(fetched) > 10
        assert [after[request].get("value") for request in fetched] == [
            before[one]["value"] for one in fetched
        ]
        CURRENT.run(client, "export", tmp_path / "again", "--reveal")
    for path in (installation.folder / "export/environments").rglob("*.json"):
        again = tmp_path / "again" / path.relative_to(installation.folder / "export")
        assert_kept(json.loads(path.read_text()), json.loads(again.read_text()))
