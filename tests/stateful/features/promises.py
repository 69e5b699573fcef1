"""What must hold after every step, whichever feature made it."""

from tests.stateful.observation import DERIVED, StoredName
from tests.stateful.registry import final_check, invariant


@invariant
def every_value_has_a_source_and_every_change_an_author(world):
    now, entries = world.now, world.now.entries
    for pair, report in now.reports.items():
        for name, variable in report["variables"].items():
            assert variable["value"] == now.expected(pair, name), (pair, name)
            source = variable["source"]
            assert (source["kind"] == "set") == bool(now.stack(pair, name)), (pair, name, source)
            if source["kind"] == "set":
                entry = entries[StoredName(source["environment"], source["name"], name)]
                assert entry == now.stack(pair, name)[-1], (pair, name, source)
                assert source["actor"] == entry["actor"] == world.authors[entry["revision"]], source
    newest = world.callers["reader"].get("/audit", limit=1).ok()["items"][0]
    assert newest["actor"] == world.authors[newest["revision"]], newest


@invariant
def green_means_that_the_fetch_works(world):
    """No step forces a write, so no pair is ever broken."""
    statuses = {(item["environment"], item["module"]): item["valid"] for item in world.admin.items("/status")}
    reports = {pair: report["valid"] for pair, report in world.now.reports.items()}
    assert all(statuses.values()), "a module is broken"
    assert reports == {pair: valid for pair, valid in statuses.items() if pair[0] != DERIVED}
    pair = world.chance.choice(sorted(reports))
    assert world.admin.tfvars(*pair, defaults="include").ok().json == world.now.values(pair)


@final_check
def the_audit_chain_holds(world):
    assert world.admin.get("/audit/verify").ok()["ok"]
