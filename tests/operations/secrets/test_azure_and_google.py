"""The real SDKs of Azure and Google, against stand-ins. No default credential chain is ever built."""

import logging
import socket
import time
from decimal import Decimal
from pathlib import Path

import pytest
from azure.core.credentials import AccessToken
from cryptography.hazmat.primitives.asymmetric import rsa
from google.oauth2.credentials import Credentials

from tests.support.clouds import APPLICATION, Azure, Google
from tests.support.stub_server import StubServer, page, self_signed

both = pytest.mark.parametrize("cloud", ["azure", "google"], indirect=True)
azure = pytest.mark.parametrize("cloud", ["azure"], indirect=True)
google = pytest.mark.parametrize("cloud", ["google"], indirect=True)


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture(autouse=True)
def _loopback_only(monkeypatch):
    look_up = socket.getaddrinfo

    def only_loopback(host, *rest, **options):
        assert host == "127.0.0.1", f"{host} is not on loopback"
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr("azure.identity.DefaultAzureCredential", None)
    monkeypatch.setattr("google.auth.default", None)


@pytest.fixture
def cloud(request, team, tmp_path, monkeypatch):
    tls, _ = self_signed(tmp_path)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    with Azure(tls) if request.param == "azure" else Google() as running:
        fields = '{"password": "new-secret", "size": 7.000000000000000000001}'
        running.secrets = {"prod-db": ['{"password": "old-secret"}', fields], "prod-plain": ["plain-secret"]}
        team.patch_set("global/main", {"password": {"value": "must-not-be-served"}}).ok()
        team.put("/secret-stores/cloud", running.store()).ok()
        refer(team, "prod-plain").ok()
        yield running


def refer(api, path, name="password", **more):
    return api.patch_set("prod/main", {name: {"secret_ref": {"store": "cloud", "path": path, **more}}})


def password(api):
    return api.tfvars("prod", "app").ok()["password"]


def cause(api, status=424, code="secret_unreadable"):
    return api.tfvars("prod", "app").refused(status, code)["diagnostics"][0]["summary"]


def passing_cause(api):
    return cause(api, 503, "secret_store_unavailable")


@both
def test_a_secret_is_read_whole_or_by_a_field_or_a_version(team, cloud):
    assert password(team) == "plain-secret"
    refer(team, "prod-db", "size", key="size").ok()
    refer(team, "prod-db", key="password", version=cloud.version(1)).ok()

    answer = team.tfvars("prod", "app")

    assert (answer["password"], answer["size"]) == ("old-secret", Decimal("7.000000000000000000001"))
    logged = team.items("/audit/reads", module="app")[0]["variables"]
    assert [logged[name]["secret_version"] for name in ("password", "size")] == [*map(cloud.version, (1, 2))]


@both
def test_a_secret_that_cannot_be_read_fails_the_fetch(team, cloud):
    cloud.disabled.add("prod-plain")
    assert "it is disabled" in cause(team)
    refer(team, "prod-none").ok()
    assert "missing" in cause(team)
    refer(team, "prod-db", version=cloud.version(9)).ok()
    assert "missing" in cause(team)
    cloud.script = [(403, {"error": {"code": "Forbidden", "message": "their-words"}})]
    assert "forbidden" in cause(team)
    assert "their-words" not in cause(team)
    cloud.script = [(200, {"other": "service"})]
    assert "not that of" in cause(team)


@both
def test_allow_compares_whole_parts_of_a_name(team, cloud):
    for path in ("production-db", "dev-prod-db", "prod-db/other", "prod-db:access"):
        refer(team, path).refused(422, "secret_not_allowed")
    refer(team, "prod-db", version="../../dev-db").refused(422, "invalid_request")
    allow = [{"environments": ["*"], "paths": ["apps/prod"]}]
    assert (
        "allow"
        in team.put("/secret-stores/other", cloud.store(allow=allow)).refused(422, "invalid_request").text
    )


@both
def test_throttling_is_waited_out_and_a_failure_is_passing(team, cloud):
    cloud.script = [(429, {}), (429, {}), None]
    assert password(team) == "plain-secret"
    cloud.script = [(503, {})]
    assert "status 503" in passing_cause(team)
    team.put("/secret-stores/cloud", cloud.store(timeout_seconds=1)).ok()
    cloud.script = [(429, {})]
    assert "limiting the rate" in passing_cause(team)
    cloud.script = [lambda: time.sleep(1.5)]
    assert "timed out" in passing_cause(team)


@both
def test_a_connection_that_broke_is_made_again_in_the_same_fetch(team, cloud):
    assert password(team) == "plain-secret"
    cloud.script = [lambda: None, None]
    assert password(team) == "plain-secret"


@both
def test_no_credential_follows_a_redirect_or_a_proxy(team, cloud, monkeypatch):
    with StubServer(page(200)) as elsewhere:
        for scheme in ("http", "https"):
            monkeypatch.setenv(f"{scheme}_proxy", elsewhere.url)
        monkeypatch.setenv("no_proxy", "")
        assert password(team) == "plain-secret"
        cloud.script = [(307, {}, {"Location": elsewhere.url})]
        assert "redirected" in cause(team)
        assert elsewhere.received == []


@both
def test_credentials_stay_with_their_host_and_nothing_is_logged_or_kept(team, cloud, environ, caplog):
    caplog.set_level(logging.DEBUG)
    assert password(team) == "plain-secret"
    read = team.get("/secret-stores/cloud").json

    assert not team.put("/secret-stores/cloud", read).ok()["changed"]
    for field in read.keys() & {"url", "authority_url", "endpoint_url"}:
        team.put("/secret-stores/cloud", read | {field: "https://127.0.0.1:1"}).refused(
            422, "invalid_request"
        )
    kept = b"".join(path.read_bytes() for path in Path(environ["VARSTACK_DATA_DIR"]).iterdir())
    shown = team.get("/secret-stores").text + team.get("/audit").text + team.get("/audit/reads").text
    for secret in ("plain-secret", APPLICATION["client_secret"], "PRIVATE KEY"):
        assert secret not in caplog.text + shown
        assert secret.encode() not in kept


@both
def test_without_the_extra_the_error_says_what_to_install(team, cloud, monkeypatch):
    monkeypatch.setattr("varstack.providers.secrets.reader.find_spec", lambda _: None)
    assert f"pip install '.[{'azure' if isinstance(cloud, Azure) else 'gcp'}]'" in cause(team)


@azure
def test_azures_token_is_kept_and_renewed_once_it_is_refused(team, cloud):
    assert [password(team), password(team), len(cloud.tokens)] == ["plain-secret", "plain-secret", 1]
    cloud.tokens.clear()
    assert password(team) == "plain-secret"

    team.put("/secret-stores/cloud", cloud.store(auth=APPLICATION | {"client_secret": "wrong"})).ok()
    assert "refused the store's credentials" in cause(team)


@azure
def test_a_vault_cannot_ask_for_a_token_that_is_for_another_service(team, cloud):
    cloud.resource = "https://management.example.com"
    assert "not that of" in cause(team)
    assert cloud.tokens == set()


@azure
def test_azures_names_have_no_case_and_the_service_may_use_its_own_identity(team, cloud, monkeypatch):
    class Own:
        def __init__(self, **_):
            cloud.tokens.add("own")

        def get_token(self, *_, **__):
            return AccessToken("own", int(time.time()) + 3600)

    monkeypatch.setattr("azure.identity.DefaultAzureCredential", Own)
    assert team.put("/secret-stores/cloud", cloud.store(auth={})).ok()["auth"]["method"] == "service"
    refer(team, "PROD-Plain").ok()
    assert password(team) == "plain-secret"
    team.put("/secret-stores/other", cloud.store(url="http://127.0.0.1:1")).refused(422, "invalid_request")


@google
def test_googles_checksum_is_verified_and_binary_is_refused(team, cloud):
    for payload in ({"data": "YQ==", "dataCrc32c": "1"}, {"data": "YQ=="}):
        cloud.script = [(200, {"name": "projects/1/secrets/prod-plain/versions/1", "payload": payload})]
        assert "checksum" in passing_cause(team)
    cloud.script, cloud.secrets["prod-plain"] = [], ["\udcff"]
    assert "binary" in cause(team)
    cloud.destroyed.add("prod-plain")
    assert "destroyed" in cause(team)


@google
def test_google_takes_an_alias_a_location_and_the_services_own_identity(team, cloud, monkeypatch):
    monkeypatch.setattr("google.auth.default", lambda _: (Credentials(cloud.own_token), "acme"))
    team.put("/secret-stores/cloud", cloud.store(auth={}, location="europe-west1")).ok()
    cloud.aliases["stable"] = 1
    refer(team, "prod-db", key="password", version="stable").ok()

    assert password(team) == "old-secret"
    assert "/locations/europe-west1/" in cloud.requests[-1]


@google
def test_a_key_must_be_a_service_accounts_and_one_that_google_knows(team, cloud):
    for text in ("not json", "[]", '{"type": "external_account", "credential_source": {"executable": {}}}'):
        store = cloud.store(auth={"service_account_key": text})
        assert "key file" in team.put("/secret-stores/other", store).refused(422, "invalid_request")["detail"]
    cloud.key = rsa.generate_private_key(65537, 2048)
    assert "refused the store's credentials" in cause(team)
