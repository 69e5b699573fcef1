"""Every empty result says why, every error leaves a way on, and every notice is true."""

import pytest

from tests.support.console import PROD_SECRET, WEBAPP
from varstack.console.cookies import SESSION

pytestmark = pytest.mark.usefixtures("stocked")
MAIN = "/environments/prod/sets/main"


def test_promoting_a_merged_map_gives_what_the_page_showed(api, admin):
    api.upload("webapp", WEBAPP + 'variable "tags" { default = {} }', "2").ok()
    api.put_set("staging/base", {"tags": {"team": "web"}}, rank=-1).ok()
    api.patch_set("staging/main", {"tags": {"value": {"tier": "gold"}, "merge": True}}).ok()
    admin.get(
        "/promote", module="webapp", source="staging", target="prod", variable="tags"
    ).submit().followed()
    assert api.tfvars("prod", "webapp")["tags"] == {"team": "web", "tier": "gold"}


def test_saving_into_a_broken_module_says_that_it_is_still_broken(api, admin):
    api.patch_set("prod/main", {"size": {"value": 1}}, force=True).ok()
    page = admin.get(f"{MAIN}/edit").submit({"text:size": "0"}).ok()
    assert "webapp in prod is still broken" in page.text
    assert ("p", {"class": "notice broken", "role": "status"}) in page.read.tags


@pytest.mark.parametrize(
    ("address", "typed"),
    [("/new-environment", {"name": "prod"}), ("/environments/prod/new-set", {"set": "main"})],
)
def test_a_name_that_is_taken_is_told_as_such(admin, address, typed):
    assert "That name is taken" in admin.get(address).submit(typed).text


def test_a_form_can_be_sent_again_after_a_new_sign_in_but_not_as_another(api, admin):
    page = admin.get(f"{MAIN}/edit")
    for token, status in ((api.as_role("writer").token, 403), (api.token, 303)):
        admin.client.delete_cookie(SESSION)
        assert page.submit({"text:size": "7"}).status == 401
        admin.sign_in(token)
        assert page.submit({"text:size": "7"}).status == status


def test_signing_out_or_exporting_with_no_session_leads_to_signing_in(admin):
    account = admin.get("/account")
    admin.client.delete_cookie(SESSION)
    assert account.submit().headers["Location"] == "/sign-in"
    assert (
        admin.get("/audit", actor="a", format="csv").headers["Location"] == "/sign-in?next=/audit?actor%3Da"
    )


def test_a_rollback_lists_only_what_changes_and_keeps_the_current_secrets(api, admin):
    first = api.patch_set("prod/main", {"name": {"value": "unchanged"}})["revision"]
    api.patch_set("prod/main", {"size": {"value": 4}, "password": {"value": "rotated"}}).ok()
    page = admin.get(f"{MAIN}/rollback", revision=first).ok()
    assert ("size" in page.text, "unchanged" in page.text, "password" in page.text) == (True, False, False)
    page.submit().followed()
    assert {"size": 3, "password": "rotated"}.items() <= api.tfvars("prod", "webapp").json.items()

    warned = admin.get(f"{MAIN}/rollback", revision=first).submit({"old_secrets": "on"}, "preview")
    warned = warned.submit().ok()

    assert "served again" in warned.text
    assert api.tfvars("prod", "webapp")["password"] == PROD_SECRET


def test_one_variable_and_an_import_can_be_undone_from_the_history(api, admin):
    api.patch_set("prod/main", {"size": {"value": 4}, "name": {"value": "new"}}).ok()
    admin.get(
        next(link for link in admin.get(f"{MAIN}/history").read.links if "variable=size" in link)
    ).submit().followed()
    assert {"size": 3, "name": "new"}.items() <= api.tfvars("prod", "webapp").json.items()
    api.post("/environments/prod/sets/extra/import", data="zones = []", filename="a.tfvars").ok()
    assert "Undo: delete the set" in admin.get("/environments/prod/sets/extra/history").text


def test_risky_tokens_are_warned_of(api, admin):
    assert "last admin token" in admin.get("/tokens/first-admin/revoke").text
    page = admin.get("/new-token").submit(
        {"name": "admin", "role:0": "reader", "environments:0": "Prod"}, "preview"
    )
    assert 'another token is named "admin"' in page.text
    assert 'no environment matches "Prod". Did you mean "prod"?' in page.text
    assert api.post("/tokens", {"name": "new", "grants": [{"role": "admin"}]}).ok()["diagnostics"] == []
    assert "last admin token" not in admin.get("/tokens/first-admin/revoke").text


def test_compare_goes_towards_production_and_tells_of_one_that_it_leaves_out(api, admin):
    page = admin.get("/compare")
    assert {"source": "staging", "target": "prod"}.items() <= page.read.forms[-1].fields.items()
    swapped = admin.get(next(link for link in page.read.links if "side=prod&side=staging" in link))
    assert swapped.read.forms[-1].fields["target"] == "prod"
    api.upload("other", 'variable "a" { default = 1 }').ok()
    api.environment("tools", uses={"other": "latest"}).ok()
    assert "tools doesn't use webapp" in admin.get("/compare", module="webapp", side=["tools", "prod"]).text


def test_each_dead_end_has_a_message_and_a_way_on(api, admin):
    page = admin.get("/environments/prod/modules/webapp", revision=999)
    assert ("There is no revision 999" in page.text, "us-east-1" in page.text) == (True, True)
    assert MAIN in admin.get(MAIN, revision="soon").read.links
    assert "/environments/prod" in admin.get("/environments/prdo").read.links
    api.delete("/environments/staging").ok()
    page = admin.get("/environments/staging/modules/webapp")
    assert ("deleted by admin" in page.text, "/audit?environment=staging" in page.read.links) == (True, True)
    assert "No environment matches this filter" in admin.get("/", q="nothing").text


def test_a_promotion_with_nothing_ticked_offers_what_differs(api, admin):
    page = admin.get("/promote", module="webapp", source="staging", target="prod").ok()
    assert "Nothing is ticked" in page.text
    page.submit({"promote:size": "on"}).followed()
    assert api.tfvars("prod", "webapp")["size"] == 5


def test_the_audits_filters_are_understood_or_explained(admin):
    for field in ("set", "environment"):
        assert "Created prod/main" in admin.get("/audit", **{field: "prod/main"}).followed().text
    assert "prod/main" in admin.get("/audit", since="2020-01-02 03:04:05 UTC").ok().text
    assert 'Did you mean "prod"?' in admin.get("/audit", environment="Prod").text
    assert "no time lies between" in admin.get("/audit/reads", since="2026-02-01", until="2026-01-01").text


def test_who_saw_a_secret_is_not_crowded_by_page_views(api, admin):
    api.holding({"role": "resolver"}, name="the-pipeline").tfvars("prod", "webapp").ok()
    admin.get("/environments/prod/modules/webapp").ok()
    page = admin.get(next(link for link in admin.get("/variables/password").read.links if "revealed" in link))
    assert [found for tag, found in page.read.tags if tag == "details"] == [{"class": "event"}]
    assert "the-pipeline" in page.text


def test_the_editor_takes_null_a_short_reference_and_a_removed_new_row(api, admin):
    api.upload("webapp", WEBAPP + 'variable "on" { type = bool }', "2").ok()
    api.patch_set("prod/main", {"on": {"value": True}}).ok()
    store = {"kind": "vault-kv2", "url": "http://127.0.0.1:1", "auth": {"token": "unused"}}
    api.put("/secret-stores/vault", store | {"allow": [{"environments": ["*"], "paths": ["prod/"]}]}).ok()
    page = admin.get(f"{MAIN}/edit")
    assert "true false null" in page.text.replace("truefalsenull", "true false null")
    typed = {"text:on": "null", "syntax:password": "secret_ref", "text:password": "vault:prod/db#password@2"}
    page.submit(typed | {"name:+0": "unwanted", "remove:+0": "on"}).followed()
    stored = api.get(MAIN)["variables"]
    assert (stored["on"]["value"], "unwanted" in stored) == (None, False)
    assert stored["password"]["secret_ref"] == {
        "store": "vault",
        "path": "prod/db",
        "key": "password",
        "version": 2,
    }
    assert admin.get(f"{MAIN}/edit").form.fields["text:password"] == typed["text:password"]


def test_a_notice_is_true_and_says_what_was_done(api, admin):
    for forged in ("999", "saved.999.0000000000000000"):
        assert "revision 999" not in admin.get("/", saved=forged).text
    assert "Deleted, in revision" in admin.get("/environments/staging/delete").submit().followed().text
    revoking = admin.get(f"/tokens/{api.as_role('reader').get('/whoami')['id']}/revoke")
    assert "Revoked, in revision" in revoking.submit().followed().text


def test_a_wrong_value_and_a_changed_rule_are_shown_as_written(api, admin):
    api.patch_set(
        "prod/main", {"zones": {"value": {"not": "a list"}}, "password": {"value": ["hidden"]}}, force=True
    ).ok()
    page = admin.get("/environments/prod/modules/webapp")
    assert ('{"not": "a list"}' in page.text, "hidden" in page.text) == (True, False)
    api.upload("webapp", WEBAPP.replace(">= 2", ">= 1"), "2").ok()
    assert (
        'condition = var.size >= 1 error_message = "Two or more' in admin.get("/modules/webapp/changes").text
    )
    assert (
        "“Inherits from, word 1” is not a valid name"
        in admin.get("/environments/prod/settings").submit({"inherits": "a/b"}).text
    )
