"""Where a lasting value goes when the write names no set."""

import pytest

from tests.support.placing import ending, holders, served, set_up_shop, write


@pytest.fixture
def shop(api):
    return set_up_shop(api)


def placement(api, variable, **query):
    return api.get("/environments/prod/placement", variable=variable, **query)


def test_a_new_name_goes_to_main_even_over_an_inherited_one(shop):
    shop.put_set("global/sizes", {"size": 2}).ok()
    shop.put_set("prod/other", {"most": 9}, rank=5).ok()

    assert (placement(shop, "size")["set"], placement(shop, "size")["exists"]) == ("main", False)
    assert list(write(shop, {"size": {"value": 3}}).ok()["sets"]) == ["prod/main"]
    assert served(shop, "size") == 3


@pytest.mark.parametrize("settings", [{"rank": 1}, {"rank": -1}, {"tier": "fallback"}, {"tier": "enforced"}])
def test_a_secret_is_rotated_in_the_set_where_it_wins(shop, settings):
    shop.put_set("prod/secrets", entries={"password": {"value": "old", "sensitive": True}}, **settings).ok()

    write(shop, {"password": {"value": "new"}}).ok()

    assert (served(shop, "password"), holders(shop, "password")) == ("new", ["secrets"])


def test_modules_that_disagree_need_a_module(shop):
    shop.put_set("prod/batch", {"size": 2}, modules=["batch"], rank=1).ok()

    for refused in (
        placement(shop, "size"),
        write(shop, {"size": {"value": 3}}),
        write(shop, {"size": ending(3)}),
    ):
        assert "batch for batch, main for web" in refused.refused(422, "ambiguous_placement")["detail"]
    assert [placement(shop, "size", module=name)["set"] for name in ("batch", "web")] == ["batch", "main"]


def test_a_value_that_would_lose_is_refused_unless_the_set_is_named(shop):
    shop.put_set("global/rules", {"size": 2}, tier="enforced").ok()

    for entry in ({"value": 3}, ending(3)):
        assert "enforced set global/rules" in write(shop, {"size": entry}).refused(422, "no_effect")["detail"]
    assert write(shop, {"size": {"value": 3}}, set="main").ok().diagnostics("shadowed")


def test_a_lasting_value_waits_beneath_a_temporary_one(shop):
    write(shop, {"size": ending(9)}).ok()

    (warning,) = write(shop, {"size": {"value": 3}}).ok().diagnostics("shadowed")

    assert ("ends at 2999-01-01" in warning["detail"], holders(shop, "size")) == (True, ["main", "temporary"])


@pytest.mark.parametrize("fields", [{}, {"set": "main"}])
def test_a_lasting_value_does_not_take_over_the_end_of_the_entry_that_it_replaces(shop, fields):
    shop.put_set("prod/main", entries={"size": ending(9)}).ok()

    stored = write(shop, {"size": {"value": 3}}, **fields).ok()["sets"]["prod/main"]

    assert "expires_at" not in stored["variables"]["size"]


def test_a_module_that_main_does_not_serve_gets_a_set_of_its_own(shop):
    shop.put_set("prod/main", {"size": 2}, modules=["batch"]).ok()

    made = write(shop, {"size": {"value": 3}, "most": {"value": 5}}, module="web").ok()["sets"]["prod/web"]

    assert (made["modules"], served(shop, "size"), served(shop, "size", "batch")) == (["web"], 3, 2)


def test_a_removal_finds_the_entry_and_leaves_an_override(shop):
    shop.put_set("prod/sizes", {"size": 2}).ok()
    write(shop, {"size": ending(9)}).ok()

    write(shop, {"size": None}).ok()

    assert holders(shop, "size") == ["temporary"]


def test_the_set_is_chosen_again_if_another_write_comes_between(shop, overtake):
    overtake(lambda: shop.put_set("prod/tuned", {"size": 2}, rank=1))

    write(shop, {"size": {"value": 3}}).ok()

    assert (served(shop, "size"), holders(shop, "size")) == (3, ["tuned"])


def test_bad_input_is_named(shop):
    shop.get("/environments/nowhere/placement", variable="size").refused(404, "environment_not_found")
    shop.get("/environments/prod/placement").refused(422, "invalid_request")
    write(shop, {"size": ending(3)}, module="wbe").refused(404, "module_not_found")
    write(shop, {"size": None}, set="nothing").refused(404, "set_not_found")
