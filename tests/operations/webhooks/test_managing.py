import pytest

from tests.support.stub_server import StubServer, page, self_signed


def test_the_secret_is_shown_once_and_the_urls_path_never(api, receiver):
    made = api.put("/webhooks/chat", {"url": f"{receiver.url}/services/private-part"})
    assert (made.status, made["secret"][:6], made["origin"]) == (201, "whsec_", receiver.url)

    changed = api.put("/webhooks/chat", api.get("/webhooks/chat").json | {"format": "slack"}).ok()

    for answer in (changed, api.get("/webhooks"), api.get("/audit")):
        assert made["secret"] not in answer.text
        assert "private-part" not in answer.text
    assert api.post("/webhooks/chat/test").ok()["ok"]
    assert receiver.received[0].target == "/services/private-part"
    assert api.put("/webhooks/chat", {"new_secret": True}).ok()["secret"] != made["secret"]


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_wrong_webhook_is_refused(api):
    for body in (
        {},
        {"url": "http://hooks.example.com/a"},
        {"url": "https://user:password@hooks.example.com"},
        {"url": "file:///etc/hosts"},
        {"url": "https://hooks.example.com", "events": ["change"]},
        {"url": "https://hooks.example.com", "environments": []},
    ):
        api.put("/webhooks/chat", body).refused(422, "invalid_request")
    api.post("/webhooks/chat/test").refused(404, "not_found")


def test_a_receivers_certificate_is_checked(api, tmp_path):
    tls, _ = self_signed(tmp_path)
    with StubServer(page(200), tls=tls) as receiver:
        api.put("/webhooks/ci", {"url": receiver.url}).ok()
        assert "TLS" in api.post("/webhooks/ci/test")["error"]
        api.put("/webhooks/ci", {"ca_cert": (tmp_path / "ca.pem").read_text()}).ok()
        assert api.post("/webhooks/ci/test")["ok"]
