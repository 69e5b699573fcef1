import json

from tests.support.receiver import TAKEN
from tests.support.stub_server import StubServer, page


def test_a_webhook_is_made_tried_changed_and_deleted(api, admin):
    with StubServer(page(500), TAKEN) as receiver:
        refused = admin.get("/new-webhook").submit({"name": "a b", "url": f"{receiver.url}/private"})
        assert (refused.status, "private" in refused.html) == (422, False)
        assert "whsec_" in refused.submit({"name": "chat", "url": f"{receiver.url}/private"}).ok().text
        assert (
            "The receiver answered 500" in admin.get("/webhooks/chat").submit(intent="test").followed().text
        )
        admin.get("/webhooks/chat/edit").submit(
            {"environments": "prod", "event:proposal.closed": None}
        ).followed()
        assert "delivered" in admin.get("/webhooks/chat").submit(intent="test").followed().text

    assert [request.target for request in receiver.received] == ["/private"] * 2
    assert api.get("/webhooks/chat")["events"] == ["change.applied", "proposal.opened", "run.finished"]
    assert "No webhook yet" in admin.get("/webhooks/chat/delete").submit().followed().text


def test_an_issuer_is_made_left_alone_and_deleted(api, admin):
    typed = {
        "name": "sso",
        "issuer": "https://sso.example.com",
        "client_id": "console",
        "client_secret": "the-secret",
    }
    refused = admin.get("/new-issuer").submit(typed | {"rules": "[oops"})
    assert ("The rules are not valid JSON" in refused.text, "the-secret" in refused.html) == (True, False)
    rules = [{"claims": {"groups": ["a", "b"]}, "grants": [{"role": "approver", "environments": ["prod"]}]}]
    assert "groups is a or b" in refused.submit(typed | {"rules": json.dumps(rules)}).followed().text

    assert "nothing to save" in admin.get("/issuers/sso/edit").submit().text

    admin.get("/issuers/sso/delete").submit().followed()
    assert api.items("/issuers") == []


def test_an_admin_purges_the_past_and_keeps_the_current_value_unless_asked(api, admin, stocked):
    past = api.head_revision()
    api.patch_set("prod/main", {"password": {"value": "rotated"}}).ok()
    form = admin.get("/environments/prod/sets/main/purge")
    assert "Tick the variables" in form.submit().text
    assert "Purged for good" in form.submit({"purge:password": "on"}).followed().text
    assert api.tfvars("prod", "webapp")["password"] == "rotated"
    assert api.tfvars("prod", "webapp", revision=past).status == 410
