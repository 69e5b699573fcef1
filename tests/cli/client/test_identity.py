from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.issuer import AUDIENCE, Issuer
from tests.support.stub_server import StubServer, document, page


@pytest.fixture
def issuer(api):
    with Issuer() as running:
        api.put("/issuers/ci", running.settings()).ok()
        yield running


def on_github(runner):
    return {
        "VARSTACK_TOKEN": None,
        "GITHUB_ACTIONS": "true",
        "ACTIONS_ID_TOKEN_REQUEST_URL": f"{runner.url}/token?api-version=2.0",
        "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "runner-token",
    }


def test_an_id_token_signs_in(cli, issuer):
    ran = cli("token", "whoami", "--json", VARSTACK_TOKEN=None, VARSTACK_ID_TOKEN=issuer.jwt()).ok()

    assert ran.json["claims"]["repository"] == "acme/infra"
    assert ran.err == ""


def test_a_github_job_signs_in_and_masks_its_token(cli, api, issuer):
    with StubServer(document({"value": issuer.jwt()})) as runner:
        ran = cli("token", "whoami", "--json", **on_github(runner), VARSTACK_AUDIENCE=AUDIENCE).ok()

    (request,) = runner.received
    assert parse_qs(urlsplit(request.target).query) == {"api-version": ["2.0"], "audience": [AUDIENCE]}
    assert request.headers["Authorization"] == "Bearer runner-token"
    masked = ran.err.splitlines()[-1].removeprefix("::add-mask::")
    assert cli("token", "whoami", "--json", VARSTACK_TOKEN=masked).ok().json["id"] == ran.json["id"]


def test_the_audience_is_the_services_url_by_default(cli):
    with StubServer(page(403)) as runner:
        ran = cli("status", **on_github(runner)).failed("sign_in_failed")

    assert parse_qs(urlsplit(runner.received[0].target).query)["audience"] == [cli.settings["VARSTACK_URL"]]
    assert "id-token: write" in ran.err


def test_a_token_that_is_set_is_used_in_place_of_signing_in(cli):
    assert cli("token", "whoami", "--json", VARSTACK_ID_TOKEN="not.a.jwt").ok().json["name"] == "admin"


def test_a_refused_login_fails_without_quoting_the_jwt(cli, issuer):
    jwt = issuer.jwt(aud="another")
    ran = cli("status", VARSTACK_TOKEN=None, VARSTACK_ID_TOKEN=jwt)

    assert (ran.status, ran.err.startswith("error:"), jwt in ran.err) == (1, True, False)


@pytest.mark.parametrize(
    ("system", "advice"), [("GITHUB_ACTIONS", "id-token: write"), ("GITLAB_CI", "id_tokens")]
)
def test_a_job_with_no_way_in_is_told_what_it_lacks(cli, system, advice):
    assert advice in cli("status", VARSTACK_TOKEN=None, **{system: "true"}).failed("missing_setting").err
