from decimal import Decimal

import pytest

from tests.support.command_line import write_files
from varstack.cli.commands import import_tree

BY_MODULE = ("--pattern", "{environment}/{module}.tfvars")
LONG = "0." + "123456789" * 15


@pytest.fixture
def tree(tmp_path):
    files = {
        "dev/app.tfvars": f'size = {LONG}\npassword = "dev-hunter2"',
        "dev/dns.tfvars": 'key = "dns-hunter2"\r\n'.encode("utf-16"),
        "prod/app.tfvars": "size = 9",
    }
    return write_files(tmp_path / "tree", files)


def values(api, place):
    found = api.get(f"/environments/{place.replace('/', '/sets/')}", reveal=True).ok()
    return {name: entry.get("value", entry.get("raw")) for name, entry in found["variables"].items()}


def test_a_tree_goes_in_as_one_revision_with_each_set_limited_to_its_module(cli, company, tree):
    head = company.head_revision()

    ran = cli("import", tree, *BY_MODULE, "--yes").ok()

    assert company.head_revision() == head + 1
    assert company.tfvars("dev", "app").json == {"size": Decimal(LONG), "password": "dev-hunter2"}
    assert values(company, "dev/dns") == {"key": "dns-hunter2"}
    assert company.get("/environments/prod/sets/app")["modules"] == ["app"]
    assert company.get("/environments/prod")["inherits"] == ["global"]
    assert ran.words[:2] == ["New environments: dev", "+ dev/app 2 values, for app"]
    assert ("no module is named dns" in ran.err, "hunter2" in ran.out + ran.err) == (True, False)


def test_nothing_is_saved_without_a_yes(cli, company, tree):
    head = company.head_revision()

    assert "+ prod/app 1 value, for app" in cli("import", tree, *BY_MODULE).failed("not_confirmed").words
    assert cli("import", tree, *BY_MODULE, "--dry-run", "--json").ok().json["dry_run"]
    assert cli.on_terminal("import", tree, *BY_MODULE, replies=[("[y/N]", "n")])[0] == 1
    assert company.head_revision() == head

    assert cli.on_terminal("import", tree, *BY_MODULE, replies=[("[y/N]", "y")])[0] == 0
    assert company.head_revision() == head + 1


def test_values_are_merged_and_a_second_import_changes_nothing(cli, company, tmp_path):
    words = (
        "import",
        write_files(tmp_path / "t", {"prod.env": "TF_VAR_size=8\nTF_VAR_zone=a"}),
        "--pattern",
        "{environment}.env",
    )

    ran = cli(*words, "-y").ok()

    assert ran.words[:3] == [
        "~ prod/main changes size; adds zone",
        "Effect on app 1.0.0 in prod",
        "~ size 5 -> 8",
    ]
    assert values(company, "prod/main") == {"size": "8", "zone": "a", "password": "prod-hunter2"}
    assert cli(*words).ok().words == ["Nothing to change."]


def test_the_problems_of_all_files_come_at_once_and_nothing_is_saved(cli, api, tree):
    broken = {"a/x.tfvars": "\nkey = hunter2 +", "b/x.tfvars": b'key = "hunter2\xe9"', "c d/x.tfvars": ""}

    ran = cli("import", write_files(tree, broken), *BY_MODULE, "-y")

    ran.failed("syntax_error").failed("invalid_encoding").failed("invalid_name")
    assert all(place in ran.err for place in ("a/x.tfvars:2", "b/x.tfvars:1", "c d/x.tfvars"))
    assert ("hunter2" in ran.err, api.items("/environments")) == (False, [])


def test_files_that_share_a_set_may_not_disagree(cli, api, tmp_path):
    top = write_files(tmp_path / "t", {"qa/a.tfvars": "x = 1\ny = 1", "qa/b.tfvars": "x = 1\ny = true"})

    ran = cli("import", top, "--pattern", "{environment}/*.tfvars", "-y").failed("conflicting_values")
    assert ("a.tfvars:2" in ran.err, "b.tfvars:2" in ran.err, '"x"' in ran.err) == (True, True, False)

    cli("import", top, "--pattern", "{environment}/{set}.tfvars", "-y").ok()
    assert values(api, "qa/b") == {"x": 1, "y": True}


def test_files_that_the_pattern_misses_are_named(cli, tree):
    assert "dev/app.tfvars" in cli("import", tree, "--pattern", "{environment}.tfvars").failed("no_files").err
    assert (
        "dev/dns.tfvars" in cli("import", tree, "--pattern", "{environment}/app.tfvars", "--dry-run").ok().err
    )
    cli("import", tree).failed("missing_pattern")
    cli("import", tree, "--pattern", "*/*.tfvars").misused()


def test_options_pick_files_or_stand_in_for_placeholders(cli, api, tree):
    def sets(*words):
        return list(cli("import", *words, "--dry-run", "--json").ok().json["sets"])

    assert sets(tree, *BY_MODULE, "-e", "dev", "-m", "dns") == ["dev/dns"]
    assert sets(tree, *BY_MODULE, "-e", "prod", "--set", "old") == ["prod/app-old"]
    assert sets(tree / "prod/app.tfvars", "-e", "qa") == ["qa/main"]
    assert sets(tree / "prod/app.tfvars", "-e", "qa", "-m", "app") == ["qa/app"]
    cli("import", tree, *BY_MODULE, "-e", "", "-y").misused()


def test_all_of_a_file_can_be_marked_sensitive(cli, api, tree):
    assert (
        "hunter2"
        not in cli("import", tree / "dev/dns.tfvars", "-e", "qa", "--sensitive", "-y", "--json").ok().out
    )
    assert api.get("/environments/qa/sets/main")["variables"]["key"]["redacted"]


def test_an_import_that_would_break_needs_force(cli, company, tmp_path):
    words = ("import", write_files(tmp_path, {"x.tfvars": "size = 100"}) / "x.tfvars", "-e", "prod", "-y")

    cli(*words).failed("would_break")
    cli(*words, "--force").ok()


@pytest.mark.parametrize("environment", ["prod", "new"])
def test_a_change_after_the_preview_stops_the_import(cli, company, tree, monkeypatch, environment):
    def meanwhile(_question):
        company.environment("new", description="Theirs").ok()
        company.patch_set("prod/main", {"size": {"value": 6}}).ok()

    monkeypatch.setattr(import_tree, "confirm", meanwhile)

    cli("import", tree / "prod/app.tfvars", "-e", environment).failed("etag_mismatch")
    assert (values(company, "prod/main")["size"], company.get("/environments/new")["description"]) == (
        6,
        "Theirs",
    )


def test_prune_removes_what_the_file_lacks_but_no_secret(cli, company, tmp_path):
    file = write_files(tmp_path, {"a.tfvars": "tags = {}"}) / "a.tfvars"
    assert cli("import", file, "-e", "prod", "--prune", "--dry-run", "--exit-code").status == 2

    ran = cli("import", file, "-e", "prod", "--prune", "--yes").ok()

    assert (list(values(company, "prod/main")), "password in prod/main" in ran.err) == (
        ["password", "tags"],
        True,
    )
    assert cli("import", file, "-e", "prod", "--prune", "--dry-run", "--exit-code").status == 0


def test_comments_describe_what_is_no_secret_and_slips_are_warned_of(cli, company, tmp_path):
    text = "# Enough.\nTF_VAR_size=4\n# Was hunter1.\nTF_VAR_password=x\ntf_var_tags={}\nTF_VAR_SIZE=3\n"

    ran = cli("import", write_files(tmp_path, {"a.env": text}) / "a.env", "-e", "prod", "--yes").ok()

    entries = company.get("/environments/prod/sets/main")["variables"]
    assert (entries["size"]["description"], entries["password"]["description"]) == ("Enough.", "")
    assert ("Write TF_VAR_tags." in ran.err, 'Did you mean "size"?' in ran.err) == (True, True)
