"""The proposals and the unmarked secrets that the second release stored come under today's rules."""

from types import SimpleNamespace

import pytest

from tests.release.released import CURRENT
from tests.support.api import Api
from tests.support.modules import variable
from tests.support.review import propose, proposed, served, under_review

STAGING = "/environments/staging/sets/main"


@pytest.fixture(scope="module")
def stored(second_release, databases, tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("review"), databases.empty()
    with second_release.serve(settings, folder / "old.log") as server:
        api = server.api
        people = under_review(api, approvals=2)
        api.environment("base", heirs=["prod"]).ok()
        parents = {"inherits": ["global", "base"]}
        paths = [
            propose(people.author, size=7, password="proposed-secret"),
            proposed(people.author.patch("/environments/prod", parents, propose=True)),
        ]
        for path in paths:
            people.approver.post(f"{path}/approve").ok()
        api.put_set("base/main", {"region": "unseen"}).ok()

        revision = api.patch_set("staging/main", {"plain": {"value": "hunter2"}}).ok()["revision"]
        api.upload("db", variable("token", "sensitive = true")).ok()
        api.post("/renames", {"module": "db", "from": "plain", "to": "token"}).ok()
        api.patch_set("staging/main", {"token": {"value": "rotated"}}).ok()
        assert "hunter2" in people.second.get("/audit").text

        api.environment("shared").ok()
        api.put_set("shared/keys", entries={"api_key": {"value": "lasting", "sensitive": True}}).ok()
        api.environment("team", inherits=["shared"]).ok()
        api.environment("pr-1", inherits=["team"]).ok()
        for environment in ("pr-1", "staging"):
            override = {"value": f"override-in-{environment}", "expires_at": "2999-01-01"}
            api.put_set(f"{environment}/temporary", entries={"api_key": override}).ok()
        assert "override-in-pr-1" in people.second.get("/audit").text
    with CURRENT.serve(settings, folder / "new.log") as server:
        second = Api(server.api.send, people.second.token)
        yield SimpleNamespace(admin=server.api, second=second, paths=paths, revision=revision)


def test_a_proposal_is_applied_unless_its_effect_has_changed(stored):
    unchanged, changed = stored.paths
    stored.second.post(f"{changed}/approve").refused(409, "proposal_stale")
    assert stored.second.post(f"{unchanged}/approve").ok()["state"] == "applied"
    values = [served(stored.admin, name) for name in ("region", "size", "password")]
    assert values == ["eu", 7, "proposed-secret"]


def test_a_secrets_earlier_name_is_hidden_and_is_purged_with_it(stored):
    admin = stored.admin
    assert "hunter2" not in stored.second.get("/audit").ok().text
    assert "hunter2" in admin.get(STAGING, revision=stored.revision, reveal=True).text

    admin.post(f"{STAGING}/purge", {"variables": ["token"], "keep_current": True}).ok()

    assert admin.get(STAGING, revision=stored.revision, reveal=True)["variables"]["plain"]["purged"]
    assert admin.get("/audit/verify")["ok"]


def test_a_temporary_value_that_covered_a_secret_is_hidden_and_stays(stored):
    audit = str(stored.second.items("/audit"))
    entry = stored.admin.get("/environments/pr-1/sets/temporary", reveal=True)["variables"]["api_key"]

    assert ("override-in-pr-1" in audit, "override-in-staging" in audit) == (False, True)
    assert (entry["value"], entry["sensitive"]) == ("override-in-pr-1", True)
