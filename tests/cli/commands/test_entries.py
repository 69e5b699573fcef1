from decimal import Decimal

import pytest

LONG = "3." + "1415926535" * 15


def entry(api, name, place="prod/sets/main"):
    return api.get(f"/environments/{place}", reveal=True).ok()["variables"].get(name)


def test_set_stores_text_for_the_declared_type_and_shows_its_effect(cli, company):
    ran = cli("set", "-e", "prod", "size=7", 'tags={a = "b=c"}', "--message", "Grow").ok()

    assert company.tfvars("prod", "app").json == {"size": 7, "tags": {"a": "b=c"}, "password": "prod-hunter2"}
    assert ran.words[ran.words.index("Effect on app 1.0.0 in prod") + 1] == "~ size 5 -> 7"
    assert ran.words[-1] == f"Saved as revision {company.head_revision()}."
    assert company.get("/audit")["items"][0]["message"] == "Grow"


def test_equal_effects_are_shown_once_and_json_has_them_all(cli, company):
    heirs = {f"e{number}": {"inherits": ["prod"], "uses": {"app": "latest"}} for number in range(4)}
    company.post("/changes", {"environments": heirs}).ok()
    command = ("set", "-e", "prod", "size=7", "--dry-run")

    assert "Effect on app in e0, e1, e2 and 2 more, alike in all 5" in cli(*command).ok().words
    assert len(cli(*command, "--json").ok().json["impact"]) == 5


@pytest.mark.parametrize(
    ("form", "text", "stored"),
    [
        ("json", f"[{LONG}]", {"value": [Decimal(LONG)]}),
        ("string", "1", {"value": "1"}),
        ("hcl", "1 + 1", {"hcl": "1 + 1"}),
    ],
)
def test_a_value_is_stored_in_the_form_asked_for(cli, company, form, text, stored):
    cli("set", "other", text, "--as", form, "--set", "new", VARSTACK_ENVIRONMENT="prod").ok()

    assert entry(company, "other", "prod/sets/new").items() >= stored.items()


def test_a_dry_run_shows_the_effect_on_descendants_and_saves_nothing(cli, company):
    head = company.head_revision()

    ran = cli("set", "-e", "global", 'tags={team="web"}', "--dry-run").ok()

    assert ran.words[2:4] == ["Effect on app in prod, staging, alike in all 2", '~ tags.team "core" -> "web"']
    assert (ran.words[-1], company.head_revision()) == ("Dry run: nothing was saved.", head)


def test_a_write_that_would_break_needs_force(cli, company):
    refused = cli("set", "-e", "prod", "size=100").failed("would_break")
    assert ("That is too many." in refused.err, "--force" in refused.err) == (True, True)

    forced = cli("set", "-e", "prod", "size=100", "--force").ok()
    assert forced.err.count("(validation_failed)") == 1
    assert entry(company, "size")["raw"] == "100"


def test_an_equal_value_is_no_change(cli, company):
    assert cli("set", "-e", "prod", "size=5", "--as", "json").ok().words == ["Nothing to change."]


@pytest.mark.parametrize(
    "words", [("password=s3cret",), ("password", "s3cret"), ("other=s3cret", "--sensitive")]
)
def test_a_secret_is_never_taken_from_the_command_line(cli, company, words):
    head = company.head_revision()

    ran = cli("set", "-e", "prod", *words).failed("secret_in_arguments")

    assert ("s3cret" in ran.out + ran.err, company.head_revision()) == (False, head)


@pytest.mark.parametrize(
    ("piped", "stored"),
    [
        ("s3cret\n", "s3cret"),
        ("s3cret\r\n", "s3cret"),
        (" s3cret ", " s3cret "),
        ("s3cret\r\nkey\n", "s3cret\r\nkey\n"),
    ],
)
def test_a_secret_comes_from_stdin(cli, company, piped, stored):
    ran = cli("set", "-e", "prod", "password", stdin=piped.encode()).ok()

    assert company.tfvars("prod", "app")["password"] == stored
    assert "s3cret" not in ran.out + ran.err


def test_what_is_piped_in_is_not_printed_back_even_if_nothing_marks_it(cli, company):
    ran = cli("set", "-e", "prod", "other", stdin="s3cret").ok()

    assert ("s3cret" in ran.out, "not marked sensitive" in ran.out) == (False, True)


@pytest.mark.parametrize(
    ("piped", "code"), [(b"", "missing_value"), (b"\n", "missing_value"), (b"\xff", "invalid_encoding")]
)
def test_empty_or_binary_stdin_is_refused(cli, company, piped, code):
    cli("set", "-e", "prod", "password", stdin=piped).failed(code)


def test_a_secret_comes_from_a_hidden_prompt(cli, company):
    replies = [("Secret value of other: ", "s3cret"), ("Again: ", "s3cret")]

    status, screen = cli.on_terminal("set", "-e", "prod", "other", replies=replies)

    assert (status, "s3cret" in screen) == (0, False)
    assert entry(company, "other").items() >= {"raw": "s3cret", "sensitive": True}.items()


def test_keep_changes_an_entry_but_not_its_value(cli, company):
    cli("set", "-e", "global", "tags", "--keep", "--merge", "--description", "For all").ok()

    wanted = {"value": {"team": "core"}, "merge": True, "description": "For all"}
    assert entry(company, "tags", "global/sets/main").items() >= wanted.items()


def test_a_reference_is_stored_for_an_ephemeral_variable_but_a_value_is_not(cli, company):
    allow = [{"environments": ["prod"], "paths": ["apps"]}]
    store = {"kind": "vault-kv2", "url": cli.settings["VARSTACK_URL"], "mount": "kv", "auth": {"token": "t"}}
    company.put("/secret-stores/vault", {**store, "allow": allow}).ok()

    cli("set", "-e", "prod", "session", stdin="s3cret").failed("ephemeral_not_storable")
    cli("set", "-e", "prod", "session", "--secret-ref", "vault:apps/a#key", "--secret-version", "2").ok()

    assert entry(company, "session")["secret_ref"] == {
        "store": "vault",
        "path": "apps/a",
        "key": "key",
        "version": 2,
    }


def test_a_name_that_no_module_declares_gets_a_suggestion(cli, company):
    assert 'Did you mean "size"?' in cli("set", "-e", "prod", "sizes=1").ok().err
    assert "is not declared by dns" in cli("set", "-e", "prod", "size=6", "-m", "dns").ok().err


@pytest.mark.parametrize(
    "words",
    [
        ("a", "s3cret", "s3cret"),
        ("a=1", "s3cret"),
        ("a=s3cret", "a=2"),
        ("a=1", "--keep"),
        ("a", "--secret-ref", "s3cret"),
    ],
)
def test_words_that_cannot_be_meant_are_refused_but_not_quoted(cli, company, words):
    assert "s3cret" not in cli("set", "-e", "prod", *words).misused().err


def test_unset_lets_the_value_beneath_through(cli, company):
    ran = cli("unset", "-e", "prod", "size", "pasword").ok()

    assert company.tfvars("prod", "app")["size"] == 2
    assert {"- size 5", "~ size 5 -> 2"} <= set(ran.words)
    assert 'Did you mean "password"?' in ran.err
