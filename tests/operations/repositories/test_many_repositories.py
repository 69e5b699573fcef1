"""Two repositories in one service."""

import pytest

from tests.support.syncing import BANK, MODULE, SHOP, repository, sync, uses, values


def bank(**fields):
    return repository(["store"], sets=values("prod/store", size=5), **fields)


@pytest.fixture
def banked(api):
    sync(api, bank(), BANK).ok()
    return api


def test_a_shared_file_holds_for_its_own_repository_alone(banked):
    sync(banked, repository(["web", "dns"], sets=values("prod/common", force_destroy=True))).ok()

    assert banked.tfvars("prod", "store").json == {"size": 5}
    assert [banked.tfvars("prod", module)["force_destroy"] for module in ("web", "dns")] == [True, True]


@pytest.mark.parametrize("modules", [["*"], ["store", "web"]])
def test_a_set_reaches_the_modules_that_it_names(banked, modules):
    sets = values("prod/common", {"modules": modules}, force_destroy=True)
    sync(banked, repository(["web"], sets=sets, prefix="shop")).ok()
    assert [banked.tfvars("prod", module)["force_destroy"] for module in ("store", "shop.web")] == [
        True,
        True,
    ]


def test_a_module_has_one_repository_and_a_prefix_keeps_both(banked):
    files, head = repository(["store"], sets=values("prod/store", size=9)), banked.head_revision()
    for flags in ({}, {"adopt": True}, {"force": True}):
        refusal = sync(banked, files, **flags).refused(409, "managed_elsewhere")
    assert ('prefix = "shop"' in refusal["detail"], refusal["managed_by"]) == (True, BANK)
    assert banked.head_revision() == head

    sync(banked, files | {"prefix": "shop"}).ok()

    assert [banked.tfvars("prod", module)["size"] for module in ("store", "shop.store")] == [5, 9]
    assert banked.get("/environments/prod/sets/shop.store")["modules"] == ["shop.store"]


def test_a_module_moves_with_adopt_and_force_and_leaves_its_old_values(api):
    sync(api, repository(["store", "vault"], sets=values("prod/common", force_destroy=True)), BANK).ok()

    sync(api, repository(["store"], sets=values("prod/store", size=9)), adopt=True, force=True).ok()

    sync(api, repository(["store", "vault"]), BANK).refused(409, "managed_elsewhere")
    assert (api.tfvars("prod", "store").json, api.get("/modules/store")["managed_by"]) == ({"size": 9}, SHOP)
    sync(api, repository(["vault"]), BANK).ok()
    assert api.tfvars("prod", "store")["size"] == 9


def test_a_module_that_was_pushed_by_hand_needs_adopt(api):
    api.upload("dns", 'variable "zone" { default = "a" }').ok()
    sync(api, repository(["dns"])).refused(409, "not_adopted")
    sync(api, repository(["dns"]), adopt=True).ok()


@pytest.mark.parametrize(
    ("prefix", "status", "code"), [("pay", 409, "prefix_changed"), ("a b", 422, "invalid_request")]
)
def test_a_prefix_must_be_a_name_and_stay(banked, prefix, status, code):
    sync(banked, bank(prefix=prefix), BANK, force=True).refused(status, code)
    assert [item["module"] for item in banked.items("/status")] == ["store"]


def test_a_sync_removes_only_the_pins_and_settings_that_it_made(banked):
    settings = {"description": "Live.", "supplied": {"*": ["size"]}}
    sync(banked, repository(["web"], {"prod": uses("web", **settings)})).ok()
    assert banked.get("/environments/prod")["supplied"] == {"web": ["size"]}
    sync(banked, repository(["store"], {"prod": uses("store", description="Live.")}), BANK).ok()

    sync(banked, repository(["web"], {"prod": {}})).ok()

    prod = banked.get("/environments/prod").json
    assert (list(prod["uses"]), prod["description"], prod["supplied"]) == (["store"], "Live.", {})


def test_a_setting_that_another_made_is_not_replaced(api):
    sync(api, repository(["store"], {"prod": uses("store", workspace="live")}), BANK).ok()
    api.patch("/environments/prod", {"description": "By hand."}).ok()

    sync(api, repository(["web"], {"prod": uses("web", workspace="prod")})).refused(409, "managed_elsewhere")
    sync(api, repository(["web"], {"prod": uses("web", description="Ours.")})).refused(409, "not_adopted")


def test_parents_add_up_where_they_reach_no_other_module(banked):
    environments = {"global": {}, "prod": uses("web", inherits=["global"])}
    sync(banked, repository(["web"], environments, values("global/common", size=7))).ok()
    sync(banked, bank(), BANK).ok()
    assert [banked.tfvars("prod", module)["size"] for module in ("store", "web")] == [5, 7]


@pytest.mark.parametrize("first", [SHOP, BANK])
def test_a_parent_that_would_change_the_other_repository_is_refused_in_either_order(api, first):
    linked = repository(["web"], {"global": {}, "prod": uses("web", inherits=["global"])})
    apart = repository(
        ["store"], {"global": uses("store"), "prod": uses("store")}, values("global/store", size=7)
    )
    files = {SHOP: linked, BANK: apart}
    sync(api, files.pop(first), first).ok()
    ((second, refused),) = files.items()

    assert "store in prod" in sync(api, refused, second).refused(409, "managed_elsewhere")["detail"]


def test_adopting_a_set_that_others_get_values_from_is_refused(banked):
    banked.put_set("prod/main", {"force_destroy": True}).ok()
    files = repository(["web"], sets=values("prod/main", force_destroy=True))
    sync(banked, files, adopt=True).refused(409, "managed_elsewhere")
    assert banked.tfvars("prod", "store")["force_destroy"] is True


def test_the_first_pin_does_not_stop_an_environment_serving_others(api):
    api.upload("legacy", MODULE).ok()
    api.environment("prod").ok()
    api.put_set("prod/main", {"size": 4}).ok()
    assert "legacy" in sync(api, repository(["web"])).refused(409, "managed_elsewhere")["detail"]
    api.patch("/environments/prod", {"uses": {"legacy": "latest"}}).ok()
    sync(api, repository(["web"])).ok()


def test_a_repository_cannot_end_an_environment_that_another_uses(banked):
    files = repository(["web"], {"prod": uses("web", expires_at="2999-01-01")})
    assert "store" in sync(banked, files).refused(409, "managed_elsewhere")["detail"]
