"""A writer that is scoped by modules."""

import pytest

from tests.support.syncing import BANK, SHOP, repository, sync, team_token, uses, values

PASSWORD = {"environment": "prod", "set": "store", "variable": "password"}


@pytest.fixture
def shop(api):
    """The shop's token, in a service that has the bank."""
    sync(api, repository(["store"], sets=values("prod/store", size=5, password="hunter2")), BANK).ok()
    api.put_set("prod/main", {"force_destroy": False}).ok()
    return team_token(api, "shop.*")


def test_it_syncs_beside_another_and_makes_what_is_missing(api, shop):
    environments = {"base": {}, "prod": uses("web", inherits=["base"]), "qa": uses("web", inherits=["base"])}
    sync(shop, repository(["web"], environments, values("base/common", size=7), prefix="shop")).ok()
    assert [shop.tfvars(name, "shop.web")["size"] for name in ("prod", "qa")] == [7, 7]

    sync(shop, repository(["web"], {"prod": uses()}, prefix="shop")).ok()

    assert (api.tfvars("prod", "store")["size"], list(api.get("/environments/prod")["uses"])) == (
        5,
        ["store"],
    )
    assert [item["module"] for item in shop.items("/status")] == ["store"]


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PUT", "/environments/prod/sets/all", {"variables": {"size": {"value": 1}}}),
        ("PUT", "/environments/prod/sets/some", {"modules": ["shop.web", "store"]}),
        ("PUT", "/environments/prod/sets/some", {"modules": ["s*"]}),
        ("PATCH", "/environments/prod/sets/main", {"modules": ["shop.web"]}),
        ("PATCH", "/environments/prod/sets/store", {"variables": {"size": {"value": 1}}}),
        ("DELETE", "/environments/prod/sets/main", None),
        (
            "PUT",
            "/environments/prod/sets/own",
            {"modules": ["shop.web"], "variables": {"p": {"copy_of": PASSWORD}}},
        ),
        ("PATCH", "/environments/prod", {"uses": {"store": None}}),
        ("PATCH", "/environments/prod", {"supplied": {"*": ["size"]}}),
        ("PATCH", "/environments/prod", {"expires_at": "2999-01-01"}),
        ("PUT", "/environments/new", {"uses": {"store": "latest"}}),
        ("DELETE", "/environments/prod", None),
    ],
)
def test_it_changes_nothing_of_other_modules(shop, method, path, body):
    shop.request(method, path, *([body] if body else []), force=True).refused(403, "forbidden")


@pytest.mark.parametrize(
    ("home", "files"),
    [
        (BANK, repository([], {})),
        (SHOP, repository(["store"])),
        (SHOP, repository(["web"], sets=values("prod/all", {"modules": ["*"]}, size=1), prefix="shop")),
    ],
)
def test_nor_can_its_sync(api, shop, home, files):
    sync(shop, files, home, adopt=True, force=True).refused(403, "forbidden")
    assert api.tfvars("prod", "store")["size"] == 5
