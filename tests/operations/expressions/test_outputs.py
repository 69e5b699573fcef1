"""Publishing outputs, and what their readers get."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.clock import soon, wait_until
from tests.support.outputs import (
    NETWORK,
    changes_of,
    outputs_path,
    publish,
    served,
    status_of,
    store,
)
from tests.support.runs import finish, record, start

sqlite_only = pytest.mark.parametrize("database", ["sqlite"])


@pytest.fixture(autouse=True)
def _reading(api, _stacks):
    store(api, "global/main", vpc_id="output.network.vpc_id").ok()


def waves(api, **query):
    items = api.items("/affected", since="apply", **query)
    return {f"{item['environment']}/{item['module']}": (item["wave"], item["after"]) for item in items}


def test_a_reader_waits_until_the_output_is_published_and_then_follows_it(api):
    waiting = status_of(api)
    assert (waiting["valid"], waiting["waiting_for"]) == (True, ["network"])
    api.tfvars("prod", "web").refused(409, "output_not_published")
    assert api.tfvars("prod", "web", {"values": {"vpc_id": "vpc-mine"}}).ok()
    first = publish(api, vpc_id="vpc-1")
    assert changes_of(first) == {"prod/web": ["vpc_id"]}
    assert (served(api), "waiting_for" in status_of(api)) == ({"vpc_id": "vpc-1"}, False)
    assert not publish(api, vpc_id="vpc-1").ok()["changed"]
    assert changes_of(publish(api, vpc_id="vpc-1", peer="other")) == {}
    publish(api, vpc_id="vpc-2").ok()
    assert (served(api), served(api, revision=first["revision"])) == (
        {"vpc_id": "vpc-2"},
        {"vpc_id": "vpc-1"},
    )
    api.delete(outputs_path()).ok()
    api.tfvars("prod", "web").refused(409, "output_not_published")
    assert api.get("/audit/verify").ok()["ok"]


@sqlite_only
def test_a_child_reads_its_ancestors_output_unless_it_uses_the_module_itself(api):
    publish(api, "staging", vpc_id="vpc-staging").ok()
    assert served(api, "pr-1") == {"vpc_id": "vpc-staging"}
    api.patch("/environments/pr-1", {"uses": {"network": "latest"}}).ok()
    api.tfvars("pr-1", "web").refused(409, "output_not_published")


@sqlite_only
def test_an_output_keeps_its_type_and_every_digit(api):
    store(api, name="[output.network.peer, [for zone in output.network.zones : zone]]").ok()
    zones = {"value": ["b", "a"], "type": ["set", "string"], "sensitive": False}
    publish(api, vpc_id="vpc-1", peer=10**30 + 1, zones=zones).ok()
    assert served(api)["name"] == [10**30 + 1, ["a", "b"]]


@sqlite_only
@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("output.network.vpcid", "undeclared_reference", 'Did you mean "vpc_id"?'),
        ("output.netwrok.vpc_id", "undeclared_reference", 'Did you mean "network"?'),
        ("output.network.zones", "type_mismatch", "size must be a number"),
    ],
)
def test_a_link_is_checked_against_both_modules_before_anything_is_applied(api, text, code, words):
    problem = store(api, size=text).refused(422, "would_break").diagnostics(code)[0]
    assert words in f"{problem['summary']} {problem['detail']}"


def test_a_version_that_drops_an_output_in_use_is_reported_and_served_as_an_error(api):
    publish(api, "staging", vpc_id="vpc-1").ok()
    assert served(api, "pr-1") and status_of(api, "pr-1")["valid"]
    impact = api.upload("network", NETWORK.replace('"vpc_id"', '"id"'), "2.0.0").ok()["impact"]
    assert [effect["environment"] for effect in impact if not effect["valid"]] == ["pr-1", "prod", "staging"]
    assert api.tfvars("pr-1", "web").diagnostics("undeclared_reference")
    assert not status_of(api, "pr-1")["valid"]


@sqlite_only
def test_a_write_that_races_with_the_upload_that_drops_its_output_is_refused(api, overtake):
    overtake(lambda: api.upload("network", NETWORK.replace('output "peer"', 'output "other"'), "2.0.0"))
    store(api, "pr-1/main", name="output.network.peer").refused(422, "would_break")


@sqlite_only
def test_under_review_a_publication_passes_but_an_ancestors_version_that_drops_the_output_does_not(api):
    api.patch("/environments/pr-1", {"review": {}, "uses": {"web": "1.0.0"}}).ok()
    publish(api.as_role("deployer"), "staging", vpc_id="vpc-1").ok()
    api.upload("network", NETWORK + "# A comment.", "1.1.0").ok()
    api.upload("network", NETWORK.replace('"vpc_id"', '"id"'), "2.0.0").refused(403, "review_required")


@sqlite_only
def test_modules_may_not_read_each_other_in_a_cycle(api):
    refusal = store(api, options={"force": True}, peer="output.web.url").refused(422, "cycle")
    assert "network -> web -> network" in refusal["detail"]
    store(api, vpc_id={"value": "vpc-fixed"}, peer="output.web.url").ok()
    store(api, vpc_id=None).refused(422, "cycle")


@sqlite_only
def test_a_publication_that_breaks_a_reader_is_saved_with_a_warning(api):
    deployer = api.as_role("deployer", environments=["staging"], modules=["network"])
    planned = publish(api.as_role("resolver"), "staging", options={"dry_run": True}, vpc_id="bad").ok()
    assert "That is no VPC." in planned.diagnostics("breaks_consumer")[0]["detail"]
    assert publish(api, options={"dry_run": True}, vpc_id={"unknown": True}).ok()["diagnostics"] == []
    warnings = publish(deployer, "staging", vpc_id="bad").ok()["diagnostics"]
    assert [(warning["severity"], warning.get("module")) for warning in warnings] == [
        ("warning", "web"),
        ("warning", None),
    ]
    assert "VPC" not in str(warnings)
    assert not status_of(api, "staging")["valid"]
    item = api.items("/audit", action="outputs.publish")[0]
    assert (item["actor"], item["forced"], item["after"]) == ("deployer", False, {"added": ["vpc_id"]})


@sqlite_only
def test_an_apply_of_a_module_that_is_read_needs_the_role_deployer(api):
    resolver = api.as_role("resolver")
    assert "deployer" in start(resolver, module="network").refused(403, "forbidden")["detail"]
    assert start(resolver, "plan", module="network").ok()["has_readers"]
    assert "publishes" not in start(resolver, module="web").ok().json
    assert start(api.as_role("deployer"), module="network").ok()["publishes"]


def test_late_outputs_do_not_replace_newer_ones(api):
    publish(api, vpc_id="vpc-1").ok()
    older, newer = (start(api, module="network").ok()["id"] for _ in range(2))
    assert not publish(api, options={"run": newer}, vpc_id="vpc-1").ok()["changed"]
    publish(api, options={"run": older}, vpc_id="vpc-old").refused(409, "outputs_outdated")
    assert served(api) == {"vpc_id": "vpc-1"}


def test_an_apply_that_goes_silent_or_ends_without_publishing_stops_the_readers(api, monkeypatch):
    publish(api, vpc_id="vpc-1").ok()
    record(api, "plan", module="network", detailed=True)
    run = start(api, module="network").ok()
    revision = store(api, size={"value": 2}).ok()["revision"] - 1
    assert served(api)
    with monkeypatch.context() as patched:
        patched.setattr("varstack.store.runs.stale_outputs.SILENT_AFTER", timedelta(0))
        assert run["id"] in api.tfvars("prod", "web").refused(409, "output_stale")["detail"]
        assert not status_of(api)["valid"]
        assert served(api, revision=revision)
    finish(api, run, publishes=True).ok()
    api.tfvars("prod", "web").refused(409, "output_stale")
    publish(api, vpc_id="vpc-1").ok()
    record(api, module="network")
    assert served(api) and status_of(api)["valid"]


@sqlite_only
def test_finishing_an_apply_that_had_gone_silent_leaves_its_outputs_stale(api, time_machine):
    publish(api, vpc_id="vpc-1").ok()
    run = start(api, module="network").ok()
    time_machine.move_to(datetime.now(UTC) + timedelta(minutes=6))
    finish(api, run).ok()
    api.tfvars("prod", "web").refused(409, "output_stale")


@sqlite_only
def test_an_output_that_a_successful_apply_leaves_out_is_null(api):
    store(api, name="output.network.peer").ok()
    run = start(api, module="network").ok()["id"]
    publish(api, options={"run": run}, vpc_id="vpc-1").ok()
    api.tfvars("prod", "web").refused(409, "output_not_published")
    publish(api, options={"run": run, "succeeded": True}, vpc_id="vpc-1").ok()
    assert served(api)["name"] is None
    assert not publish(api, vpc_id="vpc-1").ok()["changed"]


def test_a_sensitive_output_is_redacted_for_good_and_can_be_purged(api):
    store(api, name="output.network.peer").ok()
    first = publish(api, vpc_id="vpc-1", peer="hunter1").ok()["revision"]
    assert "hunter1" in api.resolve("prod", "web", revision=first).text
    answer = publish(api, vpc_id="vpc-1", peer={"sensitive": True}).ok()
    assert "--publish peer" in api.tfvars("prod", "web").refused(409, "output_not_published")["detail"]
    publish(api, vpc_id="vpc-1", peer="hunter2").ok()
    shown = [answer, api.get(outputs_path()), api.get(outputs_path(), revision=first), api.get("/audit")]
    assert "hunter" not in "".join(one.text for one in [*shown, api.resolve("prod", "web", revision=first)])
    api.post(f"{outputs_path()}/purge", {"outputs": ["peer"], "keep_current": True}).ok()
    api.tfvars("prod", "web", revision=first).refused(410, "purged")
    assert served(api)["name"] == "hunter2"
    last = api.post(f"{outputs_path()}/purge", {"outputs": ["peer"]}).ok()["revision"]
    api.tfvars("prod", "web", revision=last - 1).refused(410, "purged")
    api.tfvars("prod", "web").refused(409, "output_not_published")
    assert api.get("/audit/verify").ok()["ok"]


def test_an_environment_that_is_made_again_has_no_outputs(api):
    end = soon(0.5)
    api.environment("deleted", uses={"network": "latest"}).ok()
    api.environment("expired", uses={"network": "latest"}, expires_at=end).ok()
    for name in ("expired", "deleted"):
        publish(api, name, vpc_id="vpc-1").ok()
    api.delete("/environments/deleted").ok()
    wait_until(end)
    for name in ("deleted", "expired"):
        api.environment(name, uses={"network": "latest"}).ok()
        assert api.get(outputs_path(name)).ok()["outputs"] == {}


@sqlite_only
@pytest.mark.parametrize(
    ("body", "code"),
    [
        ([], "invalid_request"),
        ({"vpc_id": "vpc-1"}, "invalid_request"),
        ({"vpc_id": {"type": "string"}}, "invalid_request"),
        ({"vpc_id": {"value": "a", "type": "number"}}, "invalid_request"),
        ({"vpc_id": {"value": "a", "type": ["list"]}}, "invalid_request"),
        ({"vpc_id": {"unknown": True}}, "invalid_request"),
        ({"a b": {"value": 1}}, "invalid_request"),
        ({"vpc_id": {"value": "a" * 2**20}}, "limit_exceeded"),
    ],
    ids=lambda given: str(given)[:40],
)
def test_bad_outputs_are_refused_and_change_nothing(api, body, code):
    head = api.head_revision()
    api.put(outputs_path(), body).refused(422, code)
    assert api.head_revision() == head


@sqlite_only
def test_affected_lists_readers_in_waves_until_what_they_read_is_applied(api):
    assert waves(api, environment="prod") == {"prod/network": (0, []), "prod/web": (1, ["network"])}
    assert waves(api, environment="pr-1") == {"pr-1/web": (1, ["network"])}
    record(api, "plan", module="network", detailed=True)
    assert (
        api.items("/affected", since="apply", environment="prod", module="network")[0]["reason"] == "outputs"
    )
    publish(api, vpc_id="vpc-1").ok()
    assert waves(api, environment="prod") == {"prod/web": (0, [])}
    record(api, module="web")
    store(api, cidr={"value": "10.1.0.0/16"}).ok()
    [item] = api.items("/affected", since="apply", environment="prod", module="web")
    assert (item["reason"], item["wave"], item["variables"]) == ("upstream", 1, [])
    assert waves(api, limit=1) == waves(api)
    record(api, module="network")
    published = publish(api, vpc_id="vpc-2").ok()["revision"]
    [item] = api.items("/affected", since="apply", environment="prod")
    assert (item["reason"], item["wave"], item["variables"]) == ("values", 0, ["vpc_id"])
    run = record(api, module="web")
    assert [change["revision"] for change in api.get(f"/runs/{run['id']}")["changes"]] == [published]
