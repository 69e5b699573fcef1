"""What a process keeps between requests changes no answer."""

import gc
import random
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import FunctionType, ModuleType

import pytest
from sqlalchemy import event

from tests.support.api import Api, set_path
from tests.support.modules import APP, variable
from varstack.caching import Cache, footprint
from varstack.operations.context import Service
from varstack.server.app import create_app

ENVIRONMENTS = ("global", "staging", "prod")
VERSIONS = (
    APP,
    APP.replace("<= 10", "<= 5"),
    APP.replace("map(string)", "map(string)\n  sensitive = true"),
    variable("region", "ephemeral = true") + variable("size", "type = string"),
)
WORKSPACE_RULE = (
    "validation {",
    'condition = terraform.workspace != "bad${var.x}"',
    'error_message = "No."',
    "}",
)
VALUES = {
    "region": ["eu", "us", None],
    "size": [2, "7", 11, []],
    "tags": [{"a": "1"}, {"b": 2}],
    "password": ["x", "y"],
}


def without_caches(service):
    """The same store, seen by a process that can keep nothing."""
    return Api.of_app(create_app(Service(replace(service.store, cache=Cache(0)))))


def random_write(api, dice, step):
    """It may be refused, which is part of a history too."""
    place, name = f"{dice.choice(ENVIRONMENTS)}/{dice.choice(['main', 'other'])}", dice.choice(list(VALUES))
    entry = {
        "value": dice.choice(VALUES[name]),
        "merge": dice.random() < 0.3,
        "sensitive": dice.random() < 0.1,
    }
    settings = {"tier": dice.choice(["fallback", "normal", "enforced"]), "inheritable": dice.random() < 0.8}
    environment = {
        "inherits": dice.sample(["global", "staging"], dice.randrange(3)),
        "uses": {"app": dice.choice(["latest", "1.0.0"])},
    }
    writes = [
        *[lambda: api.post("/changes", {"sets": {place: {"variables": {name: entry}}}}, force=True)] * 4,
        lambda: api.patch(set_path(place), settings, force=True),
        lambda: api.delete(set_path(place), force=True),
        lambda: api.post(
            f"{set_path(place)}/rollback", {"revision": dice.randint(3, api.head_revision())}, force=True
        ),
        lambda: api.post(f"{set_path(place)}/purge", {"variables": [name]}, force=True),
        lambda: api.put("/environments/prod", environment, force=True),
        lambda: api.upload("app", dice.choice(VERSIONS), f"2.{step}"),
    ]
    assert dice.choice(writes)().status < 500


def random_question(dice, head):
    name = dice.choice(list(VALUES))
    options = {
        "revision": dice.randint(3, head),
        "defaults": "include",
        "ephemeral": "include",
        "format": "hcl",
    }
    asked = {option: value for option, value in options.items() if dice.random() < 0.3}
    inputs = {"values": {name: dice.choice(VALUES[name])}} if dice.random() < 0.5 else {}
    environment, reveal = dice.choice(ENVIRONMENTS), dice.random() < 0.5
    if dice.random() < 0.5:
        return lambda api: api.tfvars(environment, "app", inputs, **asked)
    return lambda api: api.resolve(environment, "app", reveal=reveal, **inputs, **asked)


def content(answer):
    return (
        answer.status,
        answer.text.replace(answer.headers["X-Request-Id"], ""),
        answer.headers.get("Varstack-Warnings"),
    )


@pytest.mark.parametrize("seed", range(3))
def test_cached_and_uncached_answers_are_equal_over_a_random_history(team, open_service, seed):
    dice = random.Random(seed)
    # The cached process makes none of the writes, so it can learn of them only from the database.
    cached, uncached = Api.of_app(create_app(open_service())), without_caches(open_service())
    questions, statuses = [], set()

    for step in range(25):
        random_write(team, dice, step)
        questions.append(random_question(dice, team.head_revision()))
        for ask in (*dice.choices(questions, k=3), questions[-1]):
            expected = content(ask(uncached))
            assert content(ask(cached)) == content(ask(cached)) == expected
            statuses.add(expected[0])

    assert {200, 422} <= statuses


def queries_of(service, request):
    """The statements that go through SQLAlchemy. The head and the read row go round it."""
    seen = []

    def count(_connection, _cursor, statement, *_):
        seen.append(statement)

    event.listen(service.store.database.engine, "before_cursor_execute", count)
    request(Api.of_app(create_app(service))).ok()
    event.remove(service.store.database.engine, "before_cursor_execute", count)
    return seen


def test_a_fetchs_queries_do_not_grow_with_the_data(team, open_service):
    def fetch(api):
        return api.tfvars("prod", "app")

    team.patch_set("prod/main", {"unused": {"value": 1}}).ok()
    few = queries_of(open_service(), fetch)
    parents = {f"p{level}": {"inherits": [f"p{level - 1}" if level else "global"]} for level in range(15)}
    entries = {"variables": {f"v{number}": {"value": number} for number in range(20)}}
    sets = {f"{parent}/{name}": entries for parent in parents for name in "abc"}
    team.post("/changes", {"environments": {**parents, "prod": {"inherits": ["p14"]}}, "sets": sets}).ok()
    service = open_service()

    assert 0 < len(queries_of(service, fetch)) == len(few)
    assert queries_of(service, fetch) == []


def test_nothing_that_a_request_supplies_is_cached(team, service):
    team.tfvars("prod", "app").ok()
    inline = {"main.tf": variable("region", 'description = "planted-in-a-module"')}

    team.tfvars("prod", "app", {"values": {"region": "planted-in-a-value"}}).ok()
    team.tfvars("prod", "app", {"module_files": inline}).ok()
    team.upload("spaced", variable("x", "default = 1", *WORKSPACE_RULE)).ok()
    team.tfvars("global", "spaced", workspace="planted-in-a-workspace").ok()
    team.tfvars("planted-in-a-name", "app").refused(404, "environment_not_found")
    team.patch_set("prod/main", {"region": {"value": "planted-in-a-dry-run"}}, dry_run=True).ok()

    texts = set(strings_within([service.store.cache]))
    assert "eu" in texts
    assert not [text for text in texts if "planted" in text]


def strings_within(pending):
    """Every string that the objects keep alive, short of classes, modules and functions."""
    seen = set()
    while pending:
        held = pending.pop()
        if isinstance(held, str):
            yield held
        elif id(held) not in seen and not isinstance(held, type | ModuleType | FunctionType):
            seen.add(id(held))
            pending += gc.get_referents(held)


def test_an_answer_that_reads_the_clock_is_not_kept(team):
    rule = (
        "validation {",
        "condition = timecmp(var.until, plantimestamp()) > 0",
        'error_message = "Expired."',
        "}",
    )
    until = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=2)
    team.upload("dated", variable("until", f'default = "{until.isoformat()}"', *rule)).ok()
    team.environment("lease", uses={"dated": "latest"}).ok()
    team.tfvars("global", "dated")
    team.get("/status").ok()

    time.sleep(max(0, (until - datetime.now(UTC)).total_seconds()))

    assert team.tfvars("global", "dated").diagnostics("validation_failed")
    assert [item["valid"] for item in team.items("/status") if item["module"] == "dated"] == [False]


@pytest.mark.parametrize(
    "write",
    [
        lambda api: api.patch_set("staging/main", {"size": {"value": 2}}),
        lambda api: api.put_set("prod/elsewhere", {"size": 2}, modules=["other"]),
        lambda api: api.environment("new", inherits=["global"]),
        lambda api: api.upload("other", APP.replace("sensitive", "nullable")),
        lambda api: api.post("/tokens", {"name": "new", "grants": [{"role": "reader"}]}),
    ],
)
def test_a_write_that_does_not_touch_a_fetch_leaves_it_cached(team, open_service, write):
    team.put_set("staging/main").ok()
    replica = open_service()
    queries_of(replica, lambda api: api.tfvars("prod", "app"))

    revision = write(team).ok()["revision"]

    assert queries_of(replica, lambda api: api.tfvars("prod", "app")) == []
    assert Api.of_app(create_app(replica)).tfvars("prod", "app").headers["Varstack-Revision"] == str(revision)


def test_a_revocation_holds_at_once_on_a_replica_that_knows_the_token(team, open_service):
    token = team.post("/tokens", {"name": "ci", "grants": [{"role": "resolver"}]}).ok()
    replica = Api(Api.of_app(create_app(open_service())).send, token["token"])
    replica.tfvars("prod", "app").ok()

    team.delete(f"/tokens/{token['id']}").ok()

    replica.tfvars("prod", "app").refused(401, "unauthorized")


def test_a_purged_value_leaves_a_replicas_memory_with_its_next_request(team, open_service):
    team.patch_set("prod/main", {"region": {"value": "planted"}}).ok()
    replica = open_service()
    api = Api.of_app(create_app(replica))
    api.tfvars("prod", "app").ok()
    assert "planted" in strings_within([replica.store.cache])

    team.post(f"{set_path('prod/main')}/purge", {"variables": ["region"]}).ok()
    api.get("/whoami").ok()

    assert "planted" not in strings_within([replica.store.cache])


def test_what_is_kept_stays_within_the_setting(team, open_service):
    replica = open_service(VARSTACK_CACHE_BYTES="1000000")
    api = Api.of_app(create_app(replica))

    for number in range(12):
        tags = {f"key-{number}-{index}": "x" * 100 for index in range(150)}
        api.environment(f"e{number}", inherits=["global"]).ok()
        api.put_set(f"e{number}/main", {"tags": tags}).ok()
        assert api.tfvars(f"e{number}", "app").ok()["tags"] == tags

    assert 200_000 < footprint(replica.store.cache) < 1_000_000


def test_a_check_that_goes_through_more_than_fits_leaves_a_fetch_cached(team, open_service):
    heirs = {f"e{number}": {"inherits": ["staging"], "uses": {"app": "latest"}} for number in range(30)}
    sets = {f"{name}/main": {"variables": {"password": {"value": "x" * 50_000}}} for name in heirs}
    team.post("/changes", {"environments": heirs, "sets": sets | {"staging/main": {}}}).ok()
    replica = open_service(VARSTACK_CACHE_BYTES="1000000")
    queries_of(replica, lambda api: api.tfvars("prod", "app"))

    queries_of(replica, lambda api: api.patch_set("staging/main", {"size": {"value": 2}}))

    assert queries_of(replica, lambda api: api.tfvars("prod", "app")) == []


@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize("later_writes", [0, 1, 2])
def test_revisions_that_a_failover_lost_are_not_served_from_memory(team, environ, open_service, later_writes):
    replica = Api.of_app(create_app(open_service()))
    live = sqlite3.connect(f"{environ['VARSTACK_DATA_DIR']}/varstack.db")
    with closing(live), closing(sqlite3.connect(":memory:")) as standby:
        live.backup(standby)
        team.patch_set("prod/main", {"size": {"value": 4}}).ok()
        assert replica.tfvars("prod", "app")["size"] == 4
        standby.backup(live)

    for number in range(later_writes):
        team.put_set("staging/main", {"size": number + 1}).ok()

    assert replica.tfvars("prod", "app")["size"] == 3
