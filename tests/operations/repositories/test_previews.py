"""A dry run needs only the right to read, and tells nothing of a stored secret."""

import pytest

from tests.support.syncing import repository, sync, uses, values

PIN = 'variable "pin" {\n  sensitive = true\n%s}\nvariable "size" { default = 1 }\n'
GUESS = 'validation {\n condition = substr(var.pin, 0, 1) != "%s"\n error_message = "It is %s."\n}\n'


def guessing(*digits):
    return PIN % "".join(GUESS % (digit, digit) for digit in digits)


@pytest.fixture
def synced(api):
    api.upload("app", guessing()).ok()
    api.environment("prod").ok()
    api.put_set("prod/secrets", {"pin": "7391"}).ok()
    sync(api, repository({"app": guessing()}, sets=values("prod/app", size=3))).ok()
    api.environment("preview", inherits=["prod"], uses={"app": "latest"}).ok()
    return api


def test_a_reader_previews_but_cannot_save(synced):
    reader, head = synced.as_role("reader"), synced.head_revision()
    environments = {"prod": uses("app", review={}), "qa": uses("app", inherits=["prod"])}
    files = repository({"app": guessing() + "\n# New."}, environments, values("prod/app", size=4))

    preview = sync(reader, files, dry_run=True).ok()

    assert [change["after"]["value"] for change in preview["impact"][0]["changes"]] == [4]
    reader.upload("app", guessing(), "2.0.0", dry_run=True).ok()
    reader.patch_set("prod/secrets", {"other": {"value": 1}}, dry_run=True).ok()
    sync(reader, files).refused(403, "forbidden")
    reader.upload("app", guessing(), "2.0.0").refused(403, "forbidden")
    sync(synced.as_role("reader", environments=["dev"]), files, dry_run=True).refused(403, "forbidden")
    assert synced.get("/audit", limit=1, action="module.upload")["items"][0]["revision"] < head


@pytest.mark.parametrize("roles", [["reader"], ["writer", "publisher"]])
def test_rules_in_a_dry_run_tell_nothing_of_a_stored_secret(synced, roles):
    caller, module = synced.holding(*({"role": role} for role in roles)), guessing(*"0123456789")
    files = repository({"app": module}, sets=values("prod/app", size=3))

    for answer in (sync(caller, files, dry_run=True), caller.upload("app", module, "2.0.0", dry_run=True)):
        # An upload's answer has every rule's text among its `variables`.
        assert "It is 7" not in str({**answer.ok().json, "variables": None})

    resolver = synced.holding({"role": "reader"}, {"role": "resolver"})
    assert "It is 7" in sync(resolver, files, dry_run=True).refused(422, "would_break").text


def test_nor_does_a_refused_sync_say_which_rule_failed(synced):
    pipeline = synced.holding({"role": "writer"}, {"role": "publisher"})
    refusal = sync(pipeline, repository({"app": guessing(*"0123456789")}, sets=values("prod/app", size=3)))
    assert "It is 7" not in refusal.refused(422, "would_break").text


def test_nor_does_a_copy_of_the_secret_to_a_name_with_a_rule(synced):
    synced.upload("probe", guessing(*"0123456789").replace("pin", "guess")).ok()
    synced.patch("/environments/prod", {"uses": {"probe": "latest"}}).ok()
    copy = {"guess": {"copy_of": {"environment": "prod", "set": "secrets", "variable": "pin"}}}
    assert "It is 7" not in synced.as_role("reader").patch_set("prod/secrets", copy, dry_run=True).ok().text


def test_a_reader_gets_one_answer_whether_or_not_a_secret_in_a_file_is_the_stored_one(api):
    def files(password):
        return repository(["app"], sets=values("prod/app", password=password))

    sync(api.holding({"role": "admin"}, name="ci"), files("hunter2")).ok()
    reader = api.holding({"role": "reader"}, name="ci")

    right, wrong = (
        sync(reader, files(password), dry_run=True).ok().json for password in ("hunter2", "a guess")
    )

    assert right == wrong
    assert (right["changed"], right["impact"], right["secrets_not_compared"]) == (
        False,
        [],
        ["password in prod/app"],
    )
