from varstack.operations.context import operator_context

NOWHERE = "http://127.0.0.1:1"
VAULT = {"name": "vault", "url": NOWHERE, "role_id": "role", "secret_id": "the-secret"}


def stored(service, name):
    return operator_context(service).snapshot.secret_store(name)


def test_a_vault_is_made_and_changed_without_its_credentials_being_shown(service, admin):
    refused = admin.get("/new-secret-store").submit(VAULT | {"allow": "prod"})
    assert ("Each line" in refused.text, "the-secret" in refused.html) == (True, False)
    listed = refused.submit(VAULT | {"allow": "prod, dr = apps/prod shared\n\n"}).followed()
    assert "apps/prod, shared to prod, dr" in listed.text

    editor = admin.get("/secret-stores/vault/edit")
    assert "the-secret" not in editor.html
    assert "needs its credentials" in editor.submit({"url": "http://127.0.0.1:2"}).text
    editor.submit({"timeout_seconds": "9"}).followed()
    found = stored(service, "vault")
    assert (found.timeout_seconds, found.auth["secret_id"]) == (9, "the-secret")
    assert "name is taken" in admin.get("/new-secret-store").submit(VAULT).text


def test_a_form_that_is_left_alone_changes_nothing(api, admin):
    allow = [{"environments": ["prod"], "paths": ["a b,c"]}]
    api.put(
        "/secret-stores/v", {"kind": "vault-kv2", "url": NOWHERE, "auth": {"token": "t"}, "allow": allow}
    ).ok()

    assert "nothing to save" in admin.get("/secret-stores/v/edit").submit().text


def test_a_store_in_aws_changes_its_credentials_only_when_asked(api, admin):
    def method(**typed):
        admin.get("/secret-stores/aws/edit").submit(typed).followed()
        return api.get("/secret-stores/aws")["auth"]["method"]

    admin.get("/new-secret-store?kind=aws-ssm").submit({"name": "aws", "region": "eu-west-1"}).followed()

    assert method(access_key_id="AKIAEXAMPLE", secret_access_key="dummy") == "access_key"
    assert method(region="us-east-1") == "access_key"
    assert method(own_credentials="on") == "service"
    assert api.get("/secret-stores/aws")["kind"] == "aws-ssm"


def test_deleting_one_that_a_fetch_needs_shows_what_breaks(api, admin, stocked):
    admin.get("/new-secret-store").submit(VAULT | {"allow": "prod = *"}).followed()
    api.patch_set("prod/main", {"password": {"secret_ref": {"store": "vault", "path": "a", "key": "b"}}}).ok()

    question = admin.get("/secret-stores/vault/delete")
    assert "would break a module" in question.text
    assert "Deleted" in question.submit({"force": "on"}).followed().text
    assert api.items("/secret-stores") == []
