"""`diff`, `promote` and `status`."""


def test_diff_lists_what_differs_without_secrets(cli, company):
    ran = cli("diff", "staging", "prod").ok()

    assert ran.words == ["app: staging -> prod", "~ password (sensitive)", "~ size 3 -> 5"]


def test_diff_says_which_side_is_on_its_default(cli, company):
    for place in ("global/main", "prod/main"):
        company.patch_set(place, {"size": None}).ok()

    assert "~ size 3 -> 1 (the default in prod)" in cli("diff", "staging", "prod").ok().words


def test_diff_compares_revisions_and_can_tell_by_its_status(cli, company):
    past = f"prod@{company.head_revision()}"
    assert cli("diff", past, "-e", "prod", "--exit-code").ok().words == ["No differences."]
    company.patch_set("prod/main", {"size": {"value": 6}}).ok()

    ran = cli("diff", past, "prod", "-m", "app", "--exit-code", "--json")

    (item,) = ran.json["items"]
    assert (ran.status, item["variable"], item["from"]["value"], item["to"]["value"]) == (2, "size", 5, 6)


def test_promote_copies_on_the_server(cli, company):
    ran = cli("promote", "staging", "prod", "size", "password").ok()

    assert company.tfvars("prod", "app").json == company.tfvars("staging", "app").json
    assert ("~ size 5 -> 3" in ran.words, "hunter2" in ran.out) == (True, False)


def test_promoting_all_leaves_the_secrets_of_either_side(cli, company):
    company.patch_set("staging/main", {"key": {"value": "test"}}).ok()
    company.patch_set("prod/main", {"key": {"value": "live", "sensitive": True}}).ok()

    assert "key, password" in cli("promote", "staging", "prod", "--all").ok().err

    entries = company.get("/environments/prod/sets/main", reveal=True)["variables"]
    assert {name: entry["value"] for name, entry in entries.items()} == {
        "key": "live",
        "password": "prod-hunter2",
        "size": 3,
    }


def test_a_promoted_value_stays_limited_to_its_modules(cli, company):
    company.put_set("staging/dns", {"zone": "a"}, modules=["dns"]).ok()

    assert "--set dns" in cli("promote", "staging", "prod", "zone").failed("not_stored").err
    cli("promote", "staging", "prod", "zone", "--set", "dns").ok()

    assert company.get("/environments/prod/sets/dns")["modules"] == ["dns"]


def test_promote_needs_to_be_told_what(cli):
    cli("promote", "staging", "prod").misused()


def test_status_fails_if_any_environment_has_an_error(cli, company):
    company.patch_set("prod/main", {"password": None}, force=True).ok()

    ran = cli("status").failed("missing_required")

    assert ran.words[1:] == ["prod app 1.0.0 1 error never", "staging app 1.0.0 ok never"]
    assert "for app in prod" in ran.err


def test_a_filter_from_the_environment_is_pointed_out(cli, company):
    ran = cli("status", VARSTACK_ENVIRONMENT="staging").ok()

    assert (ran.words[1:], "VARSTACK_ENVIRONMENT" in ran.err) == (["staging app 1.0.0 ok never"], True)
