"""A person's sign-in, against an issuer that says what a test wants, and `varstack login`'s routes."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlsplit

import psycopg
import pytest

from tests.support.api import Api
from tests.support.console import Visitor
from tests.support.issuer import GITHUB_CLAIMS, new_key
from tests.support.review import propose, under_review

RULES = [
    {"claims": {"groups": "platform"}, "grants": [{"role": "writer"}, {"role": "approver"}]},
    {"claims": {"email": "lead@example.com"}, "grants": [{"role": "approver"}]},
]
CLIENT = {"client_id": "console", "client_secret": "client-secret", "rules": RULES}


@pytest.fixture
def arrive(app, api, issuer):
    """Goes to the issuer and back. Gives the answer to that, whose `visitor` may be signed in."""
    api.put("/issuers/sso", issuer.settings(**CLIENT)).ok()
    issuer.documents["/userinfo"] = {}

    def go(answer=None, **claims):
        visitor = Visitor(app)
        issuer.asked = asked = dict(
            parse_qsl(urlsplit(visitor.get("/sign-in/with/sso").headers["Location"]).query)
        )
        usual = dict.fromkeys(GITHUB_CLAIMS) | {
            "sub": "1",
            "aud": "console",
            "nonce": asked["nonce"],
            "groups": ["platform"],
        }
        issuer.documents["/token"] = answer or {
            "id_token": issuer.jwt(**usual | claims),
            "access_token": "access",
        }
        return visitor.get("/sign-in/callback", code="the-code", state=asked["state"])

    return go


def command_line_of(api, visitor):
    anonymous = Api(api.send, None)
    code = anonymous.post("/auth/device").ok()
    asked = {"device_code": code["device_code"]}
    anonymous.post("/auth/device/token", asked).refused(400, "authorization_pending")
    visitor.get("/device").submit({"code": code["user_code"].lower().replace("-", " ")}, "confirm").ok()
    token = anonymous.post("/auth/device/token", asked).ok()["token"]
    anonymous.post("/auth/device/token", asked).refused(400, "expired_token")
    return Api(api.send, token)


def test_the_code_is_redeemed_with_the_clients_secret_and_the_verifier(arrive, issuer, api):
    head = api.head_revision()
    assert arrive().status == 303
    ((form, headers),) = issuer.posted
    challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
    assert (issuer.asked["code_challenge"], issuer.asked["code_challenge_method"]) == (
        challenge.decode(),
        "S256",
    )
    assert (form["code"], form["redirect_uri"]) == ("the-code", issuer.asked["redirect_uri"])
    assert headers["Authorization"] == f"Basic {base64.b64encode(b'console:client-secret').decode()}"
    assert api.head_revision() == head


@pytest.mark.parametrize(
    "claims",
    [
        {"aud": "other"},
        {"aud": "other", "azp": "console"},
        {"aud": ["console", "other"]},
        {"iss": "https://other.example.com"},
        {"nonce": None},
        {"sub": None},
        {"exp": 1},
        {"key": new_key()},
    ],
)
def test_an_id_token_that_is_not_for_this_sign_in_is_refused(arrive, claims):
    assert arrive(**claims).status == 401


def test_an_unverified_address_meets_no_rule(arrive):
    assert arrive(groups=None, email="lead@example.com", email_verified=True).status == 303
    assert arrive(groups=None, email="lead@example.com", email_verified=False).status == 403


def test_groups_are_asked_for_where_the_id_token_lacks_them(arrive, issuer):
    issuer.documents["/userinfo"] = {"sub": "1", "groups": ["platform"]}
    assert (arrive(groups=None).status, arrive(groups=None, sub="2").status) == (303, 403)


def test_too_many_groups_is_told_as_such(arrive):
    assert "too many groups" in arrive(groups=None, _claim_names={"groups": "src1"}).text


def test_userinfo_says_whether_an_address_is_verified_where_the_id_token_does_not(arrive, issuer):
    def status(**userinfo):
        issuer.documents["/userinfo"] = {"sub": "1", **userinfo}
        return arrive(groups=["other"], email="lead@example.com").status

    assert status(email="lead@example.com", email_verified=True) == 303
    assert status(email="lead@example.com", email_verified=False) == 403
    assert status(email="own@example.com", email_verified=True) == 403


def test_a_sign_in_fails_rather_than_get_fewer_grants_while_userinfo_is_down(arrive, issuer):
    issuer.documents["/userinfo"] = None

    answer = arrive(groups=None, email="lead@example.com", email_verified=True)

    assert (answer.status, "Try again" in answer.text) == (503, True)


def test_too_many_groups_is_told_even_where_another_rule_gives_a_grant(arrive):
    answer = arrive(groups=None, hasgroups=True, email="lead@example.com", email_verified=True)
    assert "too many groups" in answer.followed().text


def test_the_clients_secret_is_form_encoded_and_its_refusal_is_explained(arrive, api, issuer):
    api.put("/issuers/sso", issuer.settings(**CLIENT | {"client_secret": "a+b:c"})).ok()
    arrive()
    assert issuer.posted[-1][1]["Authorization"] == f"Basic {base64.b64encode(b'console:a%2Bb%3Ac').decode()}"
    assert "client_secret" in arrive(answer={"error": "unauthorized_client"}).text


def test_a_client_of_rfc_8628_can_poll_with_a_form(arrive, app):
    client, visitor = app.test_client(), arrive().visitor
    code = client.post("/v1/auth/device", data={"client_id": "any"}).json
    form = {"grant_type": "urn:ietf:params:oauth:grant-type:device_code", "device_code": code["device_code"]}
    assert client.post("/v1/auth/device/token", data=form).json["error"] == "authorization_pending"
    visitor.get("/device").submit({"code": code["user_code"]}, "confirm").ok()

    granted = client.post("/v1/auth/device/token", data=form).json

    bearer = {"Authorization": f"{granted['token_type']} {granted['access_token']}"}
    assert client.get("/v1/whoami", headers=bearer).status_code == 200


def test_the_clients_secret_is_never_shown_and_goes_to_no_other_issuer(arrive, api, issuer):
    api.put("/issuers/sso", issuer.settings(rules=RULES)).ok()
    assert arrive().status == 303
    assert "client-secret" not in api.get("/issuers/sso").text + api.get("/audit").text
    moved = api.get("/issuers/sso").json | {"issuer": "https://other.example.com"}
    api.put("/issuers/sso", moved).refused(422, "invalid_request")


def test_a_person_is_one_in_the_console_the_command_line_and_under_a_new_address(arrive, api, issuer, log_in):
    under_review(api)
    first = command_line_of(api, arrive(email="old@example.com").visitor)
    path = propose(first, size=7)
    again = command_line_of(api, arrive(email="new@example.com").visitor)
    traded = Api(api.send, log_in(issuer.jwt(sub="1", groups=["platform"])).ok()["token"])

    assert first.get("/whoami")["id"] == again.get("/whoami")["id"]
    for same in (again, traded):
        same.post(f"{path}/approve").refused(403, "own_proposal")
    command_line_of(api, arrive(sub="2", email="lead@example.com").visitor).post(f"{path}/approve").ok()
    item = api.items("/audit", environment="prod")[0]
    assert (item["actor"], item["approvers"]) == ("sso:old@example.com", ["sso:lead@example.com"])


@pytest.mark.parametrize("loss", ["nothing", "the rule", "the group", "a revocation"])
def test_a_proposal_outlasts_its_authors_session_but_not_their_right(arrive, api, issuer, loss):
    people = under_review(api)
    author = command_line_of(api, arrive().visitor)
    path, identity = propose(author, size=7), author.get("/whoami")["id"]
    if loss == "a revocation":
        api.delete(f"/tokens/{identity}").ok()
    else:
        api.put("/issuers/sso", issuer.settings(rules=RULES[1:] if loss == "the rule" else RULES[::-1])).ok()
    if loss == "the group":
        arrive(groups=None, email="lead@example.com")

    author.get("/whoami").refused(401, "unauthorized")
    assert people.approver.post(f"{path}/approve").status == (200 if loss == "nothing" else 409)


def test_a_login_can_be_denied_and_ended(arrive, api):
    visitor, anonymous = arrive().visitor, Api(api.send, None)
    code = anonymous.post("/auth/device").ok()
    visitor.get(code["verification_uri_complete"]).submit(intent="deny").ok()
    anonymous.post("/auth/device/token", {"device_code": code["device_code"]}).refused(400, "access_denied")
    assert visitor.get("/device", code=code["user_code"]).status == 404

    own = command_line_of(api, visitor)
    own.post("/auth/logout").ok()
    own.get("/whoami").refused(401, "unauthorized")
    visitor.get("/account").ok()


def test_codes_can_be_neither_asked_for_nor_guessed_without_end(arrive, api, clock):
    visitor = arrive().visitor
    assert [Api(api.send, None).post("/auth/device").status for _ in range(21)][-2:] == [200, 429]
    assert [visitor.get("/device", code="BBBB-BBBB").status for _ in range(21)][-2:] == [404, 429]


@pytest.mark.parametrize("database", ["postgresql"])
def test_no_sign_in_waits_for_the_head_lock(arrive, app, api, environ, issuer, log_in):
    with psycopg.connect(environ["VARSTACK_DATABASE_URL"]) as writer:
        writer.execute("SELECT * FROM head FOR UPDATE")
        command_line_of(api, arrive().visitor).get("/whoami").ok()
        log_in(issuer.jwt(groups=["platform"])).ok()
        Visitor(app).sign_in()
