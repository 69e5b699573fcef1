import json
import time
from base64 import urlsafe_b64encode
from datetime import UTC, datetime, timedelta

import joserfc.jwt
import pytest
from joserfc.jwk import OctKey, OKPKey, RSAKey

from tests.support.api import Api
from tests.support.issuer import AUDIENCE, DISCOVERY, GITHUB_CLAIMS, KEYS, Issuer

HOUR = 3600
WRITER = {"role": "writer", "environments": ["dev"]}


@pytest.fixture(autouse=True)
def _trusted(api, issuer):
    api.put("/issuers/ci", issuer.settings(WRITER)).ok()


def segment(data):
    return (
        urlsafe_b64encode(data if isinstance(data, bytes) else json.dumps(data).encode()).decode().strip("=")
    )


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_login_gives_a_short_lived_token_and_makes_no_revision(api, issuer, log_in):
    before = api.head_revision()
    login = log_in(issuer.jwt()).ok()
    assert api.head_revision() == before
    assert login["grants"] == [WRITER | {"modules": ["*"]}]
    assert datetime.fromisoformat(login["expires_at"]) <= datetime.now(UTC) + timedelta(minutes=15)
    job = Api(api.send, login["token"])
    assert job.get("/whoami").ok()["id"] == login["id"]
    job.environment("dev").ok()
    job.environment("prod").refused(403, "forbidden")


@pytest.mark.parametrize(
    "claims",
    [
        {"actor": "release-bot", "repository": "acme/infra", "run_id": "9001"},
        {"user_login": "release-bot", "project_path": "acme/infra", "pipeline_id": 9001},
    ],
    ids=["github", "gitlab"],
)
def test_the_audit_names_the_person_repository_run_and_commit(api, issuer, log_in, claims):
    api.put("/issuers/ci", issuer.settings(WRITER, claims={"sub": "job-7"})).ok()
    jwt = issuer.jwt(**dict.fromkeys(GITHUB_CLAIMS) | claims | {"sub": "job-7", "sha": "c0ffee"})
    login = log_in(jwt).ok()
    Api(api.send, login["token"]).environment("dev").ok()
    (item,) = api.items("/audit", actor="ci:acme/infra")
    assert item["actor_id"] == login["id"]
    assert item["claims"] == {
        "person": "release-bot",
        "repository": "acme/infra",
        "run": "9001",
        "commit": "c0ffee",
        "subject": "job-7",
    }


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_claims_reach_the_audit_as_one_short_line(api, issuer, log_in):
    login = log_in(issuer.jwt(actor="a\0b\nc" + "d" * 5000)).ok()
    Api(api.send, login["token"]).environment("dev").ok()
    assert api.items("/audit")[0]["claims"]["person"] == "abc" + "d" * 251


def test_a_login_gets_the_grants_of_every_rule_that_it_meets(api, issuer, log_in):
    rules = [
        {"claims": {"repository": "acme/*"}, "grants": [{"role": "reader"}]},
        {"claims": {"repository": "acme/infra", "ref": "refs/heads/main"}, "grants": [{"role": "publisher"}]},
    ]
    api.put("/issuers/ci", issuer.settings(rules=rules)).ok()
    assert [grant["role"] for grant in log_in(issuer.jwt())["grants"]] == ["reader", "publisher"]
    assert [grant["role"] for grant in log_in(issuer.jwt(ref="refs/heads/x"))["grants"]] == ["reader"]
    log_in(issuer.jwt(repository="other/infra")).refused(403, "forbidden")


def test_one_issuer_may_be_trusted_for_two_audiences(api, issuer, log_in):
    api.put("/issuers/second", issuer.settings({"role": "reader"}, audience="other")).ok()
    assert log_in(issuer.jwt(aud="other")).ok()["name"] == "second:acme/infra"
    assert log_in(issuer.jwt(aud=["third", AUDIENCE])).ok()["name"] == "ci:acme/infra"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"aud": "elsewhere"}, "audience"),
        ({"aud": AUDIENCE + "-and-more"}, "audience"),
        ({"aud": {AUDIENCE: 1}}, "audience"),
        ({"aud": None}, "audience"),
        ({"iss": None}, "not trusted"),
        ({"iss": ["a"]}, "not trusted"),
        ({"exp": None}, "when it expires"),
        ({"exp": "never"}, "when it expires"),
        ({"exp": int(time.time()) - 60}, "expired"),
        ({"nbf": int(time.time()) + 10 * HOUR}, "not valid yet"),
        ({"iat": int(time.time()) + 10 * HOUR}, "not valid yet"),
    ],
)
def test_wrong_claims_are_refused_with_their_cause(issuer, log_in, changes, cause):
    assert cause in log_in(issuer.jwt(**changes)).refused(401, "unauthorized")["detail"]


def test_an_unknown_issuer_is_never_contacted(issuer, log_in):
    with Issuer() as stranger:
        log_in(stranger.jwt()).refused(401, "unauthorized")
        log_in(issuer.jwt(iss=issuer.url + "/")).refused(401, "unauthorized")
        assert stranger.requests == issuer.requests == []


def test_changed_claims_break_the_signature(issuer, log_in):
    header, _, signature = issuer.jwt(repository="other/infra").split(".")
    log_in(f"{header}.{segment(issuer.claims())}.{signature}").refused(401, "unauthorized")


def test_unsigned_and_symmetric_tokens_are_refused_even_if_the_issuer_publishes_the_key(issuer, log_in):
    shared = OctKey.generate_key(256, {"kid": "shared"})
    issuer.documents[KEYS] = {"keys": [shared.as_dict(private=True)]}
    for jwt in (issuer.jwt(shared, "HS256"), f"{segment({'alg': 'none'})}.{segment(issuer.claims())}."):
        assert "must be signed with" in log_in(jwt).refused(401, "unauthorized")["detail"]


@pytest.mark.parametrize(
    ("kind", "size", "algorithm"),
    [(RSAKey, 2048, "RS256"), (RSAKey, 2048, "PS256"), (OKPKey, "Ed25519", "Ed25519")],
)
def test_each_kind_of_asymmetric_key_is_taken(issuer, log_in, kind, size, algorithm):
    issuer.keys.append(kind.generate_key(size, auto_kid=True))
    log_in(issuer.jwt(algorithm=algorithm)).ok()


def test_a_malformed_jwt_is_a_plain_refusal(issuer, log_in):
    header, claims, signature = issuer.jwt().split(".")
    headers = [["alg"], "alg", 7, {"alg": []}, {"alg": "ES256", "kid": {}}, {"alg": "ES256", "crit": 1}]
    payloads = [[], b"\xff", b'{"a":' + b"[" * 20_000, b'{"exp":1e999}']
    for jwt in (
        *("", "a.b.c", "é.é.é", "." * 200_000, f"{header}.{claims}", f"{header}.{claims}.!"),
        *(f"{segment(other)}.{claims}.{signature}" for other in headers),
        *(f"{header}.{segment(other)}.{signature}" for other in payloads),
    ):
        assert log_in(jwt).status in (401, 413)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_login_ends_when_it_is_revoked_or_its_issuer_changes(api, issuer, log_in):
    endings = [
        lambda login: api.delete(f"/tokens/{login['id']}"),
        lambda _: api.put("/issuers/ci", issuer.settings({"role": "reader"})),
        lambda _: api.delete("/issuers/ci"),
    ]
    for end in endings:
        login = log_in(issuer.jwt()).ok()
        job = Api(api.send, login["token"])
        job.get("/whoami").ok()
        end(login).ok()
        job.get("/whoami").refused(401, "unauthorized")
    log_in(issuer.jwt()).refused(401, "unauthorized")


def test_a_login_outlives_other_logins_and_a_put_that_changes_nothing(api, issuer, log_in):
    kept, revoked = log_in(issuer.jwt()), log_in(issuer.jwt())
    api.delete(f"/tokens/{revoked['id']}").ok()
    assert not api.put("/issuers/ci", api.get("/issuers/ci").json).ok()["changed"]
    Api(api.send, kept["token"]).get("/whoami").ok()


def test_an_issuer_deleted_during_a_login_grants_nothing(api, issuer, log_in, monkeypatch):
    document = issuer.document

    def deleting(path):
        api.delete("/issuers/ci")
        return document(path)

    monkeypatch.setattr(issuer, "document", deleting)
    log_in(issuer.jwt()).refused(503, "unavailable")


@pytest.mark.filterwarnings("ignore:EdDSA is deprecated")
def test_eddsa_a_long_header_a_nested_claim_and_given_keys_all_work(api, issuer, log_in):
    key = OKPKey.generate_key("Ed25519")
    issuer.documents[DISCOVERY] = None
    rule, jwks = {"kubernetes.io.namespace": "ci"}, {"keys": [key.as_dict(private=False)]}
    api.put("/issuers/ci", issuer.settings(claims=rule, jwks=jwks)).ok()

    def token(namespace):
        claims = issuer.claims(**{"kubernetes.io": {"namespace": namespace}})
        return joserfc.jwt.encode({"alg": "EdDSA", "x5c": ["A" * 4000]}, claims, key, algorithms=["EdDSA"])

    log_in(token("ci")).ok()
    log_in(token("other")).refused(403, "forbidden")
    assert issuer.requests == []
    for wrong in ({"keys": [key.as_dict(private=True)]}, {"keys": []}, {"keys": [{"kty": "oct", "k": "AA"}]}):
        api.put("/issuers/ci", issuer.settings(jwks=wrong)).refused(422, "invalid_request")
