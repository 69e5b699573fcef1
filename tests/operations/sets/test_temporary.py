"""A temporary value can't replace, widen or unmask a lasting one."""

import pytest

from tests.support.api import set_path
from tests.support.clock import soon, wait_until
from tests.support.placing import FAR, LATER, ending, holders, served, set_up_shop, write
from varstack.model.sets.variable_set import HIGHEST_RANK

SECRET = {"value": "lasting-secret", "sensitive": True}


@pytest.fixture
def shop(api):
    return set_up_shop(api)


def part(path, value, end=FAR, op="add"):
    return {"patch": [{"op": op, "path": path, "raw": value}], "expires_at": end}


def end_overrides(api, variable):
    write(api, {variable: None}, set="temporary").ok()


def test_with_a_module_it_holds_for_that_module_alone(shop):
    shop.put_set("prod/main", entries={"password": SECRET}).ok()
    shop.put_set("prod/batch", {"password": "of batch"}, modules=["batch"], rank=1).ok()

    write(shop, {"password": ending("of web")}, module="web").ok()

    assert [served(shop, "password", module) for module in ("web", "batch")] == ["of web", "of batch"]
    of_batch = shop.as_role("resolver", modules=["batch"])
    of_batch.get(set_path("prod/temporary.web"), reveal=True).refused(403, "forbidden")


def test_a_modules_own_override_beats_one_for_all_and_is_replaced_by_the_next(shop):
    write(shop, {"most": ending(7)}, module="web").ok()
    write(shop, {"most": ending(8), "size": ending(5)}).ok()
    write(shop, {"size": ending(6)}, module="web").ok()

    assert [served(shop, "most"), served(shop, "size"), served(shop, "size", "batch")] == [8, 6, 5]


def test_it_reaches_no_descendant_that_the_lasting_value_does_not(shop):
    shop.environment("pr", inherits=["prod"]).ok()
    shop.put_set("prod/private", {"size": 3}, inheritable=False).ok()
    shop.put_set("prod/rules", {"most": 9}, tier="enforced").ok()

    write(shop, {"size": ending(4), "most": ending(8)}).ok()

    assert [served(shop, "size"), served(shop, "size", environment="pr"), served(shop, "most")] == [4, 1, 8]


@pytest.mark.parametrize("place", ["prod/main", "global/main"])
@pytest.mark.parametrize("fields", [{}, {"module": "web"}, {"set": "main"}, {"set": "other"}, None])
def test_it_is_as_secret_as_what_it_covers(shop, place, fields):
    shop.put_set(place, entries={"password": SECRET}).ok()
    entries = {"password": ending("passing-secret")}

    if fields is None:
        answer = shop.post("/changes", {"sets": {"prod/temporary": {"variables": entries}}}).ok()
    else:
        answer = write(shop, entries, **fields).ok()

    assert served(shop, "password") == "passing-secret"
    for shown in (answer, shop.get("/environments/prod/sets"), shop.get("/audit")):
        assert "passing-secret" not in shown.text


def test_it_becomes_secret_with_what_it_covers(shop):
    write(shop, {"password": ending("passing-secret")}).ok()

    shop.put_set("global/main", entries={"password": SECRET}).ok()

    assert "passing-secret" not in shop.get("/environments/prod/sets").text + shop.get("/audit").text


def test_a_path_covers_only_that_path(shop):
    shop.put_set("prod/web", {"svc": {"max": 2, "memory": 1024, "ports": [80, 443]}}, modules=["web"]).ok()
    write(shop, {"svc": part("/max", "9")}).ok()
    write(shop, {"svc": part("/ports/0", "8080", op="replace")}, module="web").ok()

    write(shop, {"svc": {"value": {"max": 3, "memory": 2048, "ports": [81, 444]}}}).ok()

    assert served(shop, "svc") == {"max": 9, "memory": 2048, "ports": [8080, 444]}
    assert shop.get(set_path("prod/temporary"))["variables"]["svc"]["patch"] == [
        {"op": "add", "path": "/max", "value": 9}
    ]
    end_overrides(shop, "svc")
    assert served(shop, "svc") == {"max": 3, "memory": 2048, "ports": [81, 444]}


def test_a_path_lies_over_a_default_a_merge_or_a_requests_file_and_beneath_a_merge(shop):
    write(shop, {"svc": part("/ports/-", "80")}).ok()
    assert served(shop, "svc") == {"max": 1, "memory": 512, "ports": [80]}
    sent = shop.tfvars("prod", "web", {"files": {"terraform.tfvars": "svc = { max = 5 }"}})
    assert sent["svc"] == {"max": 5, "memory": 512, "ports": [80]}

    shop.put_set("global/main", {"svc": {"max": 2}}).ok()
    shop.put_set("prod/main", entries={"svc": {"value": {"memory": 64}, "merge": True}}).ok()
    shop.environment("pr", inherits=["prod"]).ok()
    shop.put_set("pr/main", entries={"svc": {"value": {"max": 4}, "merge": True}}).ok()

    assert served(shop, "svc") == {"max": 2, "memory": 64, "ports": [80]}
    assert served(shop, "svc", environment="pr") == {"max": 4, "memory": 64, "ports": [80]}


def test_each_path_has_its_own_end(shop):
    write(shop, {"svc": part("/max", "9")}).ok()
    write(shop, {"svc": part("/memory", "64")}).ok()
    write(shop, {"svc": part("/max", "8", end := soon())}).ok()
    wait_until(end)

    assert served(shop, "svc") == {"max": 1, "memory": 64, "ports": []}


def test_a_whole_value_replaces_the_overrides_of_its_parts(shop):
    write(shop, {"svc": part("/max", "9")}).ok()
    write(shop, {"svc": part("/memory", "64")}).ok()

    write(shop, {"svc": ending({"max": 5})}).ok()

    assert (served(shop, "svc"), len(holders(shop, "svc"))) == ({"max": 5, "memory": 512, "ports": []}, 1)


def test_a_path_that_goes_from_the_lasting_value_is_warned_of_and_stops_no_write(shop):
    write(shop, {"svc": {"value": {"max": 2, "ports": [80]}}}).ok()
    write(shop, {"svc": part("/ports/0", "8080", op="replace")}).ok()

    (effect,) = write(shop, {"svc": {"value": {"max": 2}}}).ok()["impact"]

    assert [warning["code"] for warning in effect["diagnostics"]] == ["temporary_path_gone"]
    assert served(shop, "svc")["ports"] == []


def test_a_bad_path_is_refused_and_a_secrets_needs_the_right_to_see_it(shop):
    assert (
        "past the end" in write(shop, {"svc": part("/ports/3", "1")}).refused(422, "invalid_entry")["detail"]
    )
    assert (
        "not an attribute" in write(shop, {"svc": part("/mxa", "1")}).refused(422, "invalid_entry")["detail"]
    )
    write(shop, {"svc": part("/max", "many")}).refused(422, "would_break")
    shop.put_set("global/main", entries={"svc": {"value": {"max": 2}, "sensitive": True}}).ok()

    write(shop.as_role("writer"), {"svc": part("/max", "9")}).refused(403, "forbidden")
    assert (
        "patch"
        not in write(shop, {"svc": part("/max", "9")}).ok()["sets"]["prod/temporary"]["variables"]["svc"]
    )


def test_a_part_is_promoted_as_the_whole_value_and_never_copied_as_a_lasting_patch(shop):
    shop.environment("dr", uses={"web": "1.0.0"}).ok()
    write(shop, {"svc": part("/max", "9")}).ok()
    copy = {"svc": {"copy_of": {"environment": "prod", "set": "temporary", "variable": "svc"}}}

    shop.put_set("dr/main", entries=copy).refused(422, "invalid_entry")
    shop.post("/promotions", {"from": "prod", "to": "dr", "module": "web", "variables": ["svc"]}).ok()

    assert shop.get(set_path("dr/main"))["variables"]["svc"]["value"]["max"] == 9


@pytest.mark.parametrize("method", ["patch", "put"])
@pytest.mark.parametrize("given", [{"value": 9}, {}])
def test_an_end_never_costs_the_lasting_entry(shop, method, given):
    before = shop.put_set("prod/main", entries={"size": {"value": 3, "description": "Usual"}})["variables"]
    shop.put_set("prod/batch", {"size": 2}, modules=["batch"], rank=1).ok()

    entries = {"size": given | {"expires_at": (end := soon())}}
    answer = getattr(shop, method)(set_path("prod/main"), {"variables": entries}).ok()

    assert (answer["variables"], len(answer.diagnostics("stored_as_temporary"))) == (before, 1)
    assert [served(shop, "size", module) for module in ("web", "batch")] == [given.get("value", 3), 2]
    wait_until(end)
    assert (served(shop, "size"), holders(shop, "size")) == (3, ["batch", "main"])


def test_a_value_with_no_end_cannot_come_to_sit_in_a_temporary_set(shop):
    write(shop, {"size": ending(9)}).ok()
    shop.put_set("global/temporary", {"most": 15}).ok()

    for refused in (
        shop.patch_set("prod/temporary", {"most": {"value": 9}}),
        shop.patch_set("prod/temporary", {"size": {"expires_at": None}}),
        shop.put_set("prod/temporary", {"most": 9}),
        shop.post(f"{set_path('prod/temporary')}/import", {"most": 9}, filename="a.tfvars.json"),
        shop.patch(set_path("global/temporary"), {"rank": HIGHEST_RANK}),
    ):
        assert "is for temporary values" in refused.refused(422, "invalid_entry")["detail"]


@pytest.mark.parametrize("rank", [0, HIGHEST_RANK])
def test_a_lasting_value_that_a_release_stored_in_the_set_temporary_stays(shop, monkeypatch, rank):
    with monkeypatch.context() as older_release:
        older_release.setattr("varstack.model.drafting.sets.refuse_lasting_overrides", lambda *_: None)
        shop.put_set("prod/temporary", {"size": 3}, rank=rank).ok()

    shop.patch_set("prod/temporary", {"size": {"value": 4}}).ok()
    for overriding in (
        lambda: write(shop, {"size": ending(9)}),
        lambda: shop.patch_set("prod/temporary", {"size": ending(9)}),
    ):
        overriding().ok()
        assert served(shop, "size") == 9
        assert shop.get(set_path("prod/temporary"))["variables"]["size"]["value"] == 4


def test_a_write_beneath_it_is_checked_as_it_will_be_served(shop):
    write(shop, {"size": ending(9)}).ok()

    refusal = write(shop, {"size": {"value": 99}}).refused(422, "would_break")

    assert "once a temporary value ends at 2999-01-01T00:00:00Z" in refusal["detail"]
    write(shop, {"size": {"value": 99}}, {"force": True}).ok()


def test_every_order_of_ends_is_checked(shop):
    write(shop, {"most": ending(50, LATER)}).ok()

    write(shop, {"size": {"value": 20}}).refused(422, "would_break")
    write(shop, {"size": ending(20, "2999-12-01")}).refused(422, "would_break")
    write(shop, {"size": ending(20, LATER)}).ok()
    write(shop, {"most": ending(50, FAR)}).refused(422, "would_break")


def test_removing_the_required_value_beneath_it_is_refused(team):
    team.post("/changes", {"sets": {"prod/temporary": {"variables": {"region": ending("us")}}}}).ok()
    team.put_set("staging/main", {"region": "eu"}).ok()

    assert (
        "app in prod" in team.patch_set("global/main", {"region": None}).refused(422, "would_break")["detail"]
    )


def test_what_breaks_only_after_the_environments_own_end_refuses_nothing(shop):
    shop.patch("/environments/prod", {"expires_at": FAR}).ok()
    write(shop, {"size": ending(9, LATER)}).ok()

    shop.put_set("global/main", {"size": 99}).ok()
