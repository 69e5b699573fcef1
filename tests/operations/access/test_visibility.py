"""What lies outside a token's grants is in none of its answers. Every such name starts with `hidden`."""

import pytest

from tests.support.api import Api
from varstack.server.app import create_app

MODULE = 'variable "size" {\n  type = number\n}\nvariable "password" {\n  default = ""\n}\n'
SECRET = {"value": "hidden-password", "sensitive": True}
LISTS = (
    "/environments",
    "/status",
    "/variables",
    "/variables/size",
    "/variables/private_name",
    "/audit",
    "/audit?variable=size",
    "/audit?actor=hidden-job",
    "/audit?format=csv",
    "/audit?environment=ours&inherited=true",
    "/audit/reads",
    "/audit/reads?variable=size",
    "/audit/reads?format=ndjson",
    "/audit/reads?environment=ours&inherited=true",
    "/environments/ours/sets?inherited=true",
    "/environments/ours/overrides",
)


@pytest.fixture(autouse=True)
def _family(api):
    """`top` is above `ours`, which is above `hidden-child`. `hidden-peer` stands apart."""
    for module in ("app", "hidden-module"):
        api.upload(module, MODULE).ok()
    used = {"uses": {"app": "latest", "hidden-module": "latest"}}
    environments = {
        "top": {},
        "ours": {"inherits": ["top"], **used},
        "hidden-child": {"inherits": ["ours"], **used},
        "hidden-peer": {"inherits": ["top"], **used},
    }
    sets = {
        "top/main": {"variables": {"size": {"value": 1}}},
        "top/hidden-set": {"inheritable": False, "variables": {"size": {"value": 2}}},
        "ours/main": {"variables": {"size": {"value": 3}}},
        "ours/secrets": {"modules": ["hidden-module"], "variables": {"password": SECRET}},
        "hidden-peer/main": {"variables": {"size": {"value": 4}, "private_name": {"value": "hidden-value"}}},
    }
    api.post("/changes", {"environments": environments, "sets": sets}).ok()
    job = api.holding({"role": "resolver"}, name="hidden-job")
    for environment in ("top", "hidden-peer", "hidden-child"):
        job.tfvars(environment, "app", {"values": {"size": 9}}).ok()


@pytest.fixture
def writer(api):
    return api.as_role("writer", environments=["ours", "new"])


def hides(answer):
    """A reader may know of every module."""
    return "hidden" not in answer.text.replace("hidden-module", "")


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_lists_leave_out_other_environments_and_the_admins_business(api, writer):
    assert [path for path in LISTS if not hides(writer.get(path).ok())] == []
    assert "private_name" not in writer.get("/variables").text
    assert not hides(api.get("/environments"))


def test_the_purge_of_a_deleted_set_that_was_not_inheritable_stays_out_of_an_heirs_audit(api, writer):
    api.delete("/environments/top/sets/hidden-set").ok()
    api.post("/environments/top/sets/hidden-set/purge", {"variables": ["size"]}).ok()
    assert hides(writer.get("/audit", environment="ours", inherited=True).ok())


def test_impact_and_refusals_do_not_name_descendants(writer):
    changed = writer.patch_set("ours/main", {"size": {"value": 5}}).ok()
    broken = writer.patch_set("ours/main", {"size": {"value": "five"}}).refused(422, "would_break")
    assert changed["impact"]
    assert broken["broken_elsewhere"] == 2
    assert hides(changed)
    assert hides(broken)
    assert hides(writer.delete("/environments/ours").refused(409, "in_use"))


def test_a_refused_lineage_does_not_name_descendants(api, open_service):
    api.environment("hidden-grandchild", inherits=["hidden-child"]).ok()
    api.environment("new", inherits=["top"], heirs=["ours"]).ok()
    strict = Api.of_app(create_app(open_service(VARSTACK_MAX_INHERITANCE="3")))
    writer = strict.as_role("writer", environments=["ours"])
    assert hides(writer.environment("ours", inherits=["top", "new"]).refused(422, "limit_exceeded"))


def test_a_publisher_sees_neither_other_modules_nor_environments(api):
    publisher = api.as_role("publisher", modules=["app"])
    uploaded = publisher.upload("app", 'variable "size" {\n  ephemeral = true\n}\nvariable "b" {}', "2").ok()
    assert uploaded["impact"] == []
    for answer in (uploaded, publisher.get("/modules").ok()):
        assert "hidden" not in answer.text
        assert "ours" not in answer.text


def test_a_resolver_learns_nothing_of_other_modules_or_their_sets(api):
    resolver = api.as_role("resolver", environments=["ours"], modules=["app", "unused"])
    inline = {"module_files": {"main.tf": MODULE}}
    for answer in (
        resolver.resolve("ours", "app", reveal=True, **inline).ok(),
        resolver.tfvars("ours", "unused").refused(422, "module_not_used"),
        resolver.get("/environments/ours/sets/secrets", reveal=True).refused(403, "forbidden"),
        resolver.get("/environments/ours/sets/absent", reveal=True).refused(403, "forbidden"),
    ):
        assert "hidden" not in answer.text


def test_a_writer_cannot_carry_a_secret_to_where_it_resolves(api):
    api.environment("new").ok()
    holder = api.holding(
        {"role": "writer", "environments": ["ours", "new"]}, {"role": "resolver", "environments": ["new"]}
    )
    copy = {"copy_of": {"environment": "ours", "set": "secrets", "variable": "password"}, "sensitive": False}
    holder.put_set("new/main", entries={"plain": copy}).refused(403, "forbidden")
    holder.environment("new", inherits=["ours"]).refused(403, "forbidden")
    assert holder.put_set("ours/step", entries={"plain": copy}).ok()["variables"]["plain"]["redacted"]
    onward = {"copy_of": {"environment": "ours", "set": "step", "variable": "plain"}}
    holder.put_set("new/main", entries={"plain": onward}).refused(403, "forbidden")


@pytest.mark.parametrize("order", [1, -1])
def test_a_copy_made_in_the_write_that_marks_its_original_is_marked_too(writer, order):
    copy = {"copy_of": {"environment": "ours", "set": "main", "variable": "size"}}
    sets = [
        ("ours/main", {"variables": {"size": {"sensitive": True}}}),
        ("ours/other", {"variables": {"twin": copy}}),
    ]
    written = writer.post("/changes", {"sets": dict(sets[::order])}).ok()
    assert written["sets"]["ours/other"]["variables"]["twin"]["sensitive"]
    assert writer.get("/environments/ours/sets/other")["variables"]["twin"]["redacted"]
