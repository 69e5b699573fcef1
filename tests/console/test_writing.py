"""The forms other than the set editor."""

import pytest

from tests.support.api import Api
from tests.support.console import PROD_SECRET, STAGING_SECRET

pytestmark = pytest.mark.usefixtures("stocked")
MAIN = "/environments/prod/sets/main"
SETTINGS = "/environments/prod/settings"


def promotion(visitor, *variables, target="prod"):
    return visitor.get("/promote", module="webapp", source="staging", target=target, variable=variables)


def test_an_environment_is_created_but_never_replaced(api, admin):
    typed = {"inherits": "global", "uses:webapp": "on", "pin:webapp": "1.0.0", "error:shadowed": "on"}
    page = admin.get("/new-environment").submit({"name": "prod", **typed})
    assert page.status == 412
    page.submit({"name": "qa"}).followed()
    made = api.get("/environments/qa")
    assert (made["inherits"], made["uses"]) == (["global"], {"webapp": "1.0.0"})
    assert made["policy"]["errors"] == ["shadowed"]


def test_untouched_settings_are_no_change(api, admin):
    policy = {"errors": ["undeclared", "deprecated"], "require_explicit": ["size"]}
    api.environment("prod", description="a\r\nb", uses={"webapp": "1.0.0"}, policy=policy, heirs=["a*"]).ok()
    assert "nothing to save" in admin.get(SETTINGS).submit().ok().text


def test_refused_settings_are_kept(admin):
    page = admin.get(SETTINGS).submit({"inherits": "global nowhere", "uses:webapp": None})
    assert (page.status, "no such environment" in page.text) == (422, True)
    assert page.form.fields["inherits"] == "global nowhere"
    assert "uses:webapp" not in page.form.fields


def test_an_environment_is_deleted_unless_it_has_children(api, admin):
    assert admin.get("/environments/global/delete").submit().status == 409
    admin.get("/environments/prod/delete").submit().followed()
    assert api.get("/environments/prod").status == 404


def test_deleting_an_environment_first_shows_what_goes_with_it(admin):
    assert "Setsmain Moduleswebapp" in admin.get("/environments/prod/delete").ok().text


def test_a_deleted_set_is_brought_back_from_its_history(api, admin):
    admin.get(f"{MAIN}/delete").submit().followed()
    (link,) = (
        found
        for found in admin.get(f"{MAIN}/history").read.links
        if "/rollback" in found and "variable" not in found
    )
    admin.get(link).submit().followed()
    assert api.tfvars("prod", "webapp")["password"] == PROD_SECRET


def test_a_rollback_is_refused_if_the_set_changed_since_it_was_shown(api, admin):
    first = api.head_revision()
    api.patch_set("prod/main", {"size": {"value": 4}}).ok()
    page = admin.get(f"{MAIN}/rollback", revision=first)
    api.patch_set("prod/main", {"size": {"value": 8}}).ok()
    page = page.submit()
    assert (page.status, api.tfvars("prod", "webapp")["size"]) == (412, 8)
    page.submit().followed()
    assert api.tfvars("prod", "webapp")["size"] == 3


def test_a_file_is_previewed_without_its_secrets_and_then_imported(api, admin):
    file = ("prod.tfvars", b'size = 6\r\npassword = "from-the-file"\r\n')
    page = admin.get("/environments/prod/import").submit(intent="preview", file=file).ok()
    assert "from-the-file" not in page.html
    assert page.submit().status == 422
    page.submit(file=file).followed()
    assert {"size": 6, "password": "from-the-file"}.items() <= api.tfvars("prod", "webapp").json.items()


def test_a_bad_file_is_refused_at_its_line(admin):
    page = admin.get("/environments/prod/import").submit(file=("a.tfvars", b"size = 2\nname = = 1\n"))
    assert (page.status, "a.tfvars:2" in page.text) == (422, True)


def test_promotion_makes_final_values_equal_in_one_revision(api, admin):
    api.patch_set("global/main", {"zones": {"value": ["a"]}}).ok()
    api.patch_set("prod/main", {"name": {"value": "own"}, "zones": {"value": ["b"]}}).ok()
    head = api.head_revision()
    page = promotion(admin, "size", "password", "name", "zones").ok()
    assert STAGING_SECRET not in page.html
    page.submit().followed()
    assert (
        api.tfvars("prod", "webapp", defaults="include").json
        == api.tfvars("staging", "webapp", defaults="include").json
    )
    assert api.head_revision() == head + 1


def test_promotion_is_refused_if_the_value_changed_since_it_was_shown(api, admin):
    page = promotion(admin, "size")
    api.patch_set("staging/main", {"size": {"value": 50}}).ok()
    assert (page.submit().status, api.tfvars("prod", "webapp")["size"]) == (412, 3)


def test_a_writer_cannot_promote_a_secret_that_it_may_not_read(visitor_with):
    page = promotion(visitor_with("writer"), "password").submit()
    assert (page.status, "Copying a secret out of staging" in page.text) == (403, True)


def test_a_token_is_shown_once_and_can_be_revoked(api, admin):
    typed = {
        "name": "deploy",
        "role:0": "resolver",
        "environments:0": "prod",
        "expires_at": "2999-01-01T10:00",
    }
    secret = next(
        word for word in admin.get("/new-token").submit(typed).text.split() if word.startswith("vst_")
    )
    holder = Api(api.send, secret)
    assert holder.get("/whoami")["grants"][0]["environments"] == ["prod"]
    assert secret not in admin.get("/tokens").html
    admin.get(f"/tokens/{holder.get('/whoami')['id']}/revoke").submit().followed()
    assert holder.get("/whoami").status == 401


def test_a_scope_with_no_role_is_refused(admin):
    page = admin.get("/new-token").submit({"name": "a", "role:0": "reader", "environments:1": "prod"})
    assert (page.status, "“Grant 2, role” is required" in page.text) == (422, True)


def test_a_secrets_reference_is_promoted_only_where_its_store_allows(api, admin):
    store = {"kind": "vault-kv2", "url": "http://127.0.0.1:1", "auth": {"token": "unused"}}
    allowed = {"environments": ["staging"], "paths": ["shared/"]}
    api.put("/secret-stores/vault", store | {"allow": [allowed]}).ok()
    reference = {"store": "vault", "path": "shared/db", "key": "password"}
    api.patch_set("staging/main", {"password": {"secret_ref": reference}}).ok()
    assert promotion(admin, "password").submit().status == 422

    api.put("/secret-stores/vault", store | {"allow": [allowed | {"environments": ["*"]}]}).ok()
    promotion(admin, "password").submit().followed()

    assert reference.items() <= api.get(MAIN)["variables"]["password"]["secret_ref"].items()
