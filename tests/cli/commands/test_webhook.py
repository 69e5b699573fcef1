from tests.support.receiver import TAKEN
from tests.support.stub_server import StubServer, page


def test_a_webhook_is_made_tried_listed_and_deleted(cli):
    with StubServer(page(500), TAKEN) as receiver:
        create = ("webhook", "create", "ci", "--url", f"{receiver.url}/private", "--event", "change.applied")
        secret = cli(*create).ok().out
        assert secret.startswith("whsec_")
        cli(*create).failed("webhook_exists")
        assert cli(*create, "--replace").ok().out != secret
        assert [cli("webhook", "test", "ci").status for _ in range(2)] == [1, 0]

    assert f"ci {receiver.url} json * change.applied" in cli("webhook").ok().words
    _, newer, older = cli("webhook", "deliveries", "ci").ok().words
    assert ("Delivered: 204" in newer, "answered 500" in older) == (True, True)
    cli("webhook", "delete", "ci").ok()
    cli("webhook", "test", "ci").failed("not_found")
