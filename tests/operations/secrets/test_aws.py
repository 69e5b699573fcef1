import json
import logging
import os
import time
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support.aws import AWS_ENVIRONMENT, KEYS, Aws, aws_store
from tests.support.loopback import LoopbackServer, QuietHandler
from tests.support.programs import free_port
from varstack.providers.secrets.aws import _aws_domains

MANAGER, PARAMETERS = "aws-secrets-manager", "aws-ssm"
ROLE = "arn:aws:iam::210987654321:role/varstack"


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture(scope="module", autouse=True)
def _dummy_credentials():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in AWS_ENVIRONMENT.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="module")
def aws(_dummy_credentials):
    with Aws() as running:
        running.first = running.secrets.create_secret(
            Name="prod/db", SecretString='{"password": "old-secret"}'
        )
        fields = '{"password": "new-secret", "size": 7.000000000000000000001, "tags": {"a": "b"}}'
        running.second = running.secrets.put_secret_value(SecretId="prod/db", SecretString=fields)
        running.secrets.create_secret(Name="prod/plain", SecretString="plain-secret")
        running.secrets.create_secret(Name="prod/binary", SecretBinary=b"\xff")
        running.secrets.create_secret(Name="prod/gone", SecretString="gone-secret")
        running.secrets.delete_secret(SecretId="prod/gone")
        for value in ("old-parameter", "new-parameter"):
            running.parameters.put_parameter(
                Name="/prod/db", Value=value, Type="SecureString", Overwrite=True
            )
        running.parameters.label_parameter_version(Name="/prod/db", ParameterVersion=1, Labels=["stable"])
        running.parameters.put_parameter(Name="/prod/tags", Value='{"a": "b"}', Type="String")
        yield running


@pytest.fixture
def refer(team, aws):
    team.patch_set("global/main", {"password": {"value": "must-not-be-served"}}).ok()
    for name, kind in (("manager", MANAGER), ("ssm", PARAMETERS)):
        team.put(f"/secret-stores/{name}", aws.store(kind)).ok()

    def write(path, name="password", store="manager", **more):
        return team.patch_set("prod/main", {name: {"secret_ref": {"store": store, "path": path, **more}}})

    return write


def cause(api, status=424, code="secret_unreadable"):
    return api.tfvars("prod", "app").refused(status, code)["diagnostics"][0]["summary"]


def test_a_key_picks_a_field_with_every_digit_and_without_one_the_text_is_whole(team, refer):
    refer("prod/plain").ok()
    refer("prod/db", "size", key="size").ok()
    refer("prod/db", "tags", key="tags").ok()

    assert team.tfvars("prod", "app").json == {
        "region": "eu",
        "password": "plain-secret",
        "size": Decimal("7.000000000000000000001"),
        "tags": {"a": "b"},
    }


def test_a_secrets_version_is_an_id_or_a_label_and_is_logged(team, aws, refer):
    for version, value, logged in (
        (None, "new-secret", aws.second),
        ("AWSPREVIOUS", "old-secret", aws.first),
        (aws.first["VersionId"], "old-secret", aws.first),
    ):
        refer("prod/db", key="password", version=version).ok()
        assert team.tfvars("prod", "app")["password"] == value
        read = team.items("/audit/reads", variable="password")[0]
        assert read["variables"]["password"]["secret_version"] == logged["VersionId"]
    refer("prod/db", version=1).refused(422, "invalid_request")


@pytest.mark.parametrize("path", ["/prod/db", "prod/db"])
def test_a_parameter_is_decrypted_and_its_version_is_a_number_or_a_label(team, refer, path):
    refer("/prod/tags", "tags", "ssm").ok()
    for version, value in ((None, "new-parameter"), (1, "old-parameter"), ("stable", "old-parameter")):
        refer(path, store="ssm", version=version).ok()
        answer = team.tfvars("prod", "app")
        assert (answer["password"], answer["tags"]) == (value, {"a": "b"})


@pytest.mark.parametrize(
    ("reference", "word"),
    [
        ({"path": "prod/none"}, "missing"),
        ({"path": "prod/db", "key": "none"}, "missing"),
        ({"path": "prod/db", "version": "none"}, "missing"),
        ({"path": "prod/gone"}, "deleted"),
        ({"path": "prod/binary"}, "binary"),
        ({"path": "prod/plain", "key": "password"}, "not a JSON object"),
        ({"path": "/prod/none", "store": "ssm"}, "missing"),
        ({"path": "/prod/db", "store": "ssm", "version": 9}, "missing"),
    ],
)
def test_a_secret_that_cannot_be_read_fails_the_fetch(team, refer, reference, word):
    refer(**reference).ok()

    assert word in cause(team)
    assert "-secret" not in cause(team)


def test_allow_is_not_escaped_by_an_arn_or_another_spelling(team, aws, refer):
    arn = aws.first["ARN"]
    for path in (arn, "production/db", "/prod/db", "prod/db "):
        refer(path).refused(422, "secret_not_allowed")
    for path in ("/prod/db:1", "/production/db", "/aws/reference/secretsmanager/prod/db"):
        refer(path, store="ssm").refused(422, "secret_not_allowed")
    refer("/prod/../other", store="ssm").refused(422, "invalid_request")

    team.put("/secret-stores/manager", aws.store(allow=[{"environments": ["*"], "paths": ["*"]}])).ok()
    assert "ARN" in refer(arn).refused(422, "secret_not_allowed")["detail"]


def test_the_services_own_credentials_or_a_role_may_be_used(team, aws, refer):
    refer("prod/plain").ok()
    assert team.put("/secret-stores/manager", aws.store(auth={})).ok()["auth"]["method"] == "service"
    assert team.tfvars("prod", "app")["password"] == "plain-secret"

    # The role is in another account, which has no such secret.
    team.put("/secret-stores/manager", aws.store(auth={"role_arn": ROLE})).ok()
    assert "missing" in cause(team)
    team.put(
        "/secret-stores/manager", aws.store(auth={"role_arn": ROLE.replace("210987654321", "123456789012")})
    ).ok()
    assert team.tfvars("prod", "app")["password"] == "plain-secret"


def test_a_secret_is_never_cached_logged_or_kept(team, aws, refer, environ, caplog):
    caplog.set_level(logging.DEBUG)
    aws.secrets.create_secret(Name="prod/turning", SecretString="planted-one")
    refer("prod/turning", "session").ok()
    assert team.tfvars("prod", "app", ephemeral="only")["session"] == "planted-one"
    aws.secrets.put_secret_value(SecretId="prod/turning", SecretString="planted-two")
    assert team.tfvars("prod", "app", ephemeral="only")["session"] == "planted-two"

    kept = b"".join(path.read_bytes() for path in Path(environ["VARSTACK_DATA_DIR"]).iterdir())
    shown = team.get("/secret-stores").text + team.get("/audit").text + team.get("/audit/reads").text
    for secret in ("planted-", KEYS["secret_access_key"]):
        assert secret not in caplog.text + shown
        assert secret.encode() not in kept


def test_what_was_read_can_be_sent_back_but_keys_never_follow_a_new_endpoint(team, refer):
    read = team.get("/secret-stores/manager").json

    assert not team.put("/secret-stores/manager", read).ok()["changed"]
    team.put("/secret-stores/manager", read | {"endpoint_url": "http://127.0.0.1:1"}).refused(
        422, "invalid_request"
    )


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"region": "Ireland"}, "region"),
        ({"url": "http://127.0.0.1:1"}, "url"),
        ({"auth": {"token": "a"}}, "auth"),
        ({"auth": {"access_key_id": "A"}}, "auth"),
        ({"auth": {"role_arn": "varstack"}}, "role_arn"),
        ({"allow": [{"environments": ["*"], "paths": ["arn:aws:secretsmanager"]}]}, "allow"),
        ({"kind": "vault-kv2"}, "url"),
    ],
)
def test_a_stores_fields_must_fit_its_kind(api, change, field):
    answer = api.put("/secret-stores/main", aws_store("http://127.0.0.1:1") | change)

    assert field in answer.refused(422, "invalid_request").text


def test_without_the_extra_the_error_says_what_to_install(team, aws, refer, monkeypatch):
    refer("prod/plain").ok()
    monkeypatch.setattr("varstack.providers.secrets.reader.find_spec", lambda _: None)

    assert "[aws]" in cause(team)
    assert "[aws]" in team.put("/secret-stores/other", aws.store()).refused(422, "invalid_request")["detail"]


class Scripted(QuietHandler):
    """moto neither denies nor throttles. This gives its owner's `replies` in turn; the last repeats."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        replies = self.server.owner.replies
        status, body = replies.pop(0) if len(replies) > 1 else replies[0]
        if status is None:
            return time.sleep(2)
        self.send_response(status)
        self.end_headers()
        return self.wfile.write(json.dumps(body).encode())


THROTTLED = (400, {"__type": "ThrottlingException"})


@pytest.fixture
def scripted(team, refer):
    refer("prod/plain").ok()
    with LoopbackServer(Scripted) as server:
        team.put("/secret-stores/manager", aws_store(server.url, timeout_seconds=1)).ok()
        yield server


@pytest.mark.parametrize(
    ("reply", "status", "word"),
    [
        ((400, {"__type": "AccessDeniedException", "Message": "their-words"}), 424, "forbidden"),
        ((400, {"__type": "UnrecognizedClientException"}), 424, "credentials"),
        ((400, {"__type": "DecryptionFailure"}), 424, "KMS"),
        ((200, {"their-words": 1}), 424, "endpoint_url"),
        ((200, ["their-words"]), 424, "endpoint_url"),
        (THROTTLED, 503, "rate"),
        ((500, {}), 503, "500"),
        ((None, None), 503, "timed out"),
    ],
)
def test_each_refusal_is_told_in_our_words(team, scripted, reply, status, word):
    scripted.replies = [reply]

    told = cause(team, status, "secret_unreadable" if status == 424 else "secret_store_unavailable")

    assert word in told
    assert "their-words" not in told


def test_a_moment_of_throttling_is_waited_out(team, scripted):
    team.put("/secret-stores/manager", aws_store(scripted.url, timeout_seconds=25)).ok()
    scripted.replies = [THROTTLED, THROTTLED, (200, {"SecretString": "at-last", "VersionId": "1"})]

    assert team.tfvars("prod", "app")["password"] == "at-last"


def test_an_absent_endpoint_is_a_reason_to_try_again(team, refer):
    refer("prod/plain").ok()
    team.put("/secret-stores/manager", aws_store(f"http://127.0.0.1:{free_port()}")).ok()

    assert "could not be reached" in cause(team, 503, "secret_store_unavailable")


def test_a_secret_that_aws_manages_can_be_referred_to(team, aws, refer):
    aws.secrets.create_secret(Name="rds!db-84df", SecretString="managed-secret")
    allow = [{"environments": ["prod"], "paths": ["rds!db-84df"]}]
    team.put("/secret-stores/manager", aws.store(allow=allow)).ok()
    refer("rds!db-84df").ok()

    assert team.tfvars("prod", "app")["password"] == "managed-secret"


class Rotating(QuietHandler):
    """It takes only its owner's `key`, and hangs up once for each of its `resets`."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        owner = self.server.owner
        if owner.resets:
            owner.resets -= 1
            return
        is_known = f"Credential={owner.key}/" in self.headers["Authorization"]
        self.send_response(200 if is_known else 400)
        self.end_headers()
        secret = {"SecretString": "plain-secret", "VersionId": "1"}
        self.wfile.write(json.dumps(secret if is_known else {"__type": "ExpiredTokenException"}).encode())


def test_the_next_fetch_recovers_from_rotated_credentials_and_a_reset(team, refer, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    with LoopbackServer(Rotating) as server:
        server.key, server.resets = AWS_ENVIRONMENT["AWS_ACCESS_KEY_ID"], 0
        team.put("/secret-stores/manager", aws_store(server.url, auth={})).ok()
        refer("prod/plain").ok()
        assert team.tfvars("prod", "app")["password"] == "plain-secret"

        server.key = "AKIAROTATED"
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", server.key)
        assert team.tfvars("prod", "app")["password"] == "plain-secret"
        server.resets = 1
        assert team.tfvars("prod", "app")["password"] == "plain-secret"


class RefusingSts(QuietHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(403)
        self.end_headers()
        self.wfile.write(
            f"<ErrorResponse><Error><Code>{self.server.owner.code}</Code></Error></ErrorResponse>".encode()
        )


def test_each_of_stss_refusals_has_its_own_words(team, refer):
    words = {
        "AccessDenied": "may not assume",
        "ExpiredToken": "have expired",
        "InvalidClientTokenId": "are wrong",
        "RegionDisabledException": "not active",
    }
    with LoopbackServer(RefusingSts) as server:
        team.put("/secret-stores/manager", aws_store(server.url, auth={"role_arn": ROLE})).ok()
        refer("prod/plain").ok()
        for server.code, expected in words.items():
            assert expected in cause(team)


@pytest.mark.parametrize("domain", ["amazonaws.com.cn", "amazonaws.eu", "c2s.ic.gov", "api.aws"])
def test_every_partitions_hosts_are_known_as_those_of_aws(domain):
    assert f".{domain}" in _aws_domains()
