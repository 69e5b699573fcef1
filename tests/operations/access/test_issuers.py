import pytest

from varstack.model.access.issuers import Issuer, Rule
from varstack.model.access.shared_issuers import OWNER_CLAIMS, open_rules
from varstack.providers.oidc import is_tamperproof

GITHUB, GITLAB = "https://token.actions.githubusercontent.com", "https://gitlab.com"
BUILDKITE, HCP, GOOGLE = (
    "https://agent.buildkite.com",
    "https://app.terraform.io",
    "https://accounts.google.com",
)


def paths(answer):
    return [found["path"] for found in answer.refused(422, "invalid_request")["diagnostics"]]


def test_an_issuer_is_written_listed_audited_and_deleted_without_being_contacted(api, issuer):
    claims = {"repository_id": 74, "ref": ["refs/heads/main", "refs/tags/v*"]}
    assert api.put("/issuers/ci", issuer.settings(claims=claims)).status == 201
    (listed,) = api.items("/issuers")
    assert listed == api.get("/issuers/ci").json
    assert listed["rules"][0]["claims"] == claims | {"repository_id": "74"}
    api.delete("/issuers/ci").ok()
    api.get("/issuers/ci").refused(404, "not_found")
    deleted, put, *_ = api.items("/audit")
    assert (put["action"], deleted["action"]) == ("issuer.put", "issuer.delete")
    assert put["after"]["rules"] == deleted["before"]["rules"] == listed["rules"]
    assert issuer.requests == []


def test_a_rule_that_every_token_meets_is_refused(api, issuer):
    conditions = [
        {},
        {"sub": "*"},
        {"sub": "?*", "repository": "*/*"},
        {"repository": ["acme/infra", "**"]},
        {"sub": "repo:*"},
        {"sub": "repo:?*/*:*"},
        {"sub": "project_path:*:ref_type:*"},
        {"ref": "refs/*"},
        {"iss": issuer.url, "aud": "varstack"},
    ]
    rules = [{"claims": claims, "grants": [{"role": "reader"}]} for claims in conditions]
    answer = api.put("/issuers/ci", issuer.settings(rules=[*rules, {"grants": [{"role": "reader"}]}]))
    assert paths(answer) == [f"rules[{place}].claims" for place in range(len(conditions) + 1)]


@pytest.mark.parametrize(
    ("url", "claims", "open_to_strangers"),
    [
        (GITHUB, {"ref": "refs/heads/main", "environment": "prod"}, True),
        (GITHUB, {"repository": "*/infra"}, True),
        (GITHUB, {"repository": "acme*"}, True),
        (GITHUB, {"repository_owner": ["acme", "acme-*"]}, True),
        (GITHUB, {"sub": "repo:*:ref:refs/heads/main"}, True),
        (GITLAB, {"ref_protected": "true"}, True),
        (GITHUB, {"repository_id": "74"}, False),
        (GITHUB, {"repository": "acme/*"}, False),
        (GITHUB, {"sub": "repo:acme@12/infra@74:*"}, False),
        (GITLAB, {"sub": "project_path:acme/*"}, False),
        ("https://127.0.0.1", {"ref_protected": "true"}, False),
        (BUILDKITE, {"pipeline_slug": "infra", "build_branch": "main"}, True),
        (BUILDKITE, {"sub": "organization:*:pipeline:infra:*"}, True),
        (BUILDKITE, {"organization_slug": "acme", "build_branch": "main"}, False),
        (HCP, {"terraform_workspace_name": "prod"}, True),
        (HCP, {"terraform_full_workspace": "organization:*:project:*:workspace:prod"}, True),
        (HCP, {"sub": "organization:acme:project:*:workspace:prod:run_phase:*"}, False),
        (GOOGLE, {"email_verified": "true"}, True),
        (GOOGLE, {"email": "admin@*"}, True),
        (GOOGLE, {"email": "*@gmail.com"}, True),
        (GOOGLE, {"email": "*@example.com"}, False),
        (GOOGLE, {"hd": "example.com"}, False),
    ],
)
def test_a_rule_for_a_public_issuer_must_spell_out_an_owner(url, claims, open_to_strangers):
    assert bool(open_rules(Issuer(url, None, (Rule(claims, ()),)))) == open_to_strangers


def test_a_rule_open_to_strangers_is_refused(api, issuer, monkeypatch):
    monkeypatch.setitem(OWNER_CLAIMS, issuer.url, ("repository",))
    assert paths(api.put("/issuers/ci", issuer.settings(claims={"ref": "main"}))) == ["rules[0].claims"]
    api.put("/issuers/ci", issuer.settings(claims={"repository": "acme/*"})).ok()


@pytest.mark.parametrize(
    ("condition", "claim", "admitted"),
    [
        ("acme/*", "acme/infra", True),
        ("acme/*", "not-acme/infra", False),
        ("acme", "acme\n", False),
        ("acme", "ACME", False),
        ("helper[bot]", "helper[bot]", True),
        ("helper[bot]", "helperb", False),
        (("a", "b"), "b", True),
        ("ops", ["dev", "ops"], True),
        ("74", 74, True),
        ("true", True, True),
        ("1", True, False),
        ("*", None, False),
        ("*", [], False),
        ("*ops*", {"team": "ops"}, False),
    ],
)
def test_a_condition_is_matched_against_the_whole_text_of_a_claim(condition, claim, admitted):
    assert Rule({"name": condition}, ()).admits({"name": claim}) == admitted


@pytest.mark.parametrize(
    ("url", "tamperproof"),
    [
        ("https://ci.invalid", True),
        ("http://127.0.0.1:1", True),
        ("http://[::1]:1", True),
        ("http://localhost", True),
        ("http://ci.invalid", False),
        ("http://127.0.0.1.invalid", False),
        ("http://localhost@ci.invalid", False),
        ("http://192.0.2.1", False),
        ("file:///keys", False),
    ],
)
def test_plain_http_is_for_loopback_only(url, tamperproof):
    assert is_tamperproof(url) == tamperproof


def test_every_fault_of_an_issuer_is_named_at_once(api, issuer):
    body = issuer.settings(
        claims={"ref": [], "sub": {}}, issuer="http://ci.invalid", ca_cert="x", audience=""
    )
    assert set(paths(api.put("/issuers/ci", body, dry_run=True))) == {
        "issuer",
        "audience",
        "ca_cert",
        "rules[0].claims.ref",
        "rules[0].claims.sub",
    }


def test_a_stored_rule_that_is_open_to_strangers_is_warned_of(api, issuer, monkeypatch):
    assert "warnings" not in api.put("/issuers/ci", issuer.settings(claims={"ref": "main"})).ok().json
    monkeypatch.setitem(OWNER_CLAIMS, issuer.url, ("repository",))
    assert api.get("/issuers/ci")["warnings"][0].startswith("rules[0] would let in strangers")
