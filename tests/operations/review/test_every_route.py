"""No route of the spec goes round the review, and each that touches an environment can propose."""

import pytest
import yaml

from tests.support.modules import APP, variable
from tests.support.programs import ROOT
from tests.support.review import PINNED, at_once, proposed, under_review
from tests.support.syncing import repository, values

SET = "/environments/{environment}/sets/{set}"
SIZE = {"variables": {"size": {"value": 7}}}
# Each is a body, and perhaps a query. Every one is tried in `prod`, and those of a set in `global` too.
REVIEWED = {
    "PUT /environments/{environment}": [
        (PINNED | {"description": "as the first release's `env update` sends it"},),
        (PINNED | {"review": None},),
    ],
    "PATCH /environments/{environment}": [
        ({"review": None},),
        ({"review": {"exempt": ["*"]}},),
        ({"uses": {"app": "2.0.0"}},),
        ({"expires_at": "2999-01-01"},),
    ],
    "DELETE /environments/{environment}": [(None,)],
    f"PUT {SET}": [({"variables": {"size": {"value": 7}, "region": {"value": "us"}}},)],
    f"PATCH {SET}": [
        (SIZE,),
        ({"rank": 4},),
        ({"variables": {"size": {"value": 7, "expires_at": "2999-01-01"}}},),
    ],
    "PATCH /environments/{environment}/values": [
        (SIZE,),
        ({"variables": {"size": {"value": 7, "expires_at": "2999-01-01"}}},),
    ],
    f"DELETE {SET}": [(None,)],
    f"POST {SET}/import": [({"size": 7}, {"filename": "a.tfvars.json"})],
    f"POST {SET}/rollback": [({"revision": 3},)],
    f"POST {SET}/purge": [({"variables": ["tags"]},), ({"variables": ["tags"], "keep_current": True},)],
    "POST /changes": [
        ({"sets": {"staging/main": SIZE, "prod/new": SIZE}},),
        ({"sets": {"global/main": {"inheritable": False}}},),
        ({"environments": {"base": {}, "global": {"inherits": ["base"]}}},),
        ({"sets": {"prod/main": None}},),
        (
            {
                "modules": {"app": {"version": "3.0.0", "files": {"main.tf": APP}}},
                "environments": {"prod": PINNED | {"uses": {"app": "3.0.0"}}},
            },
        ),
    ],
    "POST /syncs": [
        (
            {"repository": repository([], {"prod": {}}, values("prod/git", {"modules": ["*"]}, size=7))},
            {"managed_by": "infra"},
        )
    ],
    "POST /promotions": [({"from": "staging", "to": "prod", "module": "app", "variables": ["size"]},)],
    "POST /renames": [({"module": "app", "from": "tags", "to": "labels", "version": "2.0.0"},)],
}
# These write to no environment. test_scope.py has the uploads and secret stores that bear on one, and
# tests/operations/rules the rules.
TOUCH_NO_ENVIRONMENT = {
    "POST /resolve",
    "POST /environments/{environment}/modules/{module}/tfvars",
    "PUT /modules/{module}/versions/{version}",
    *(f"POST /runs{end}" for end in ("", "/{id}/heartbeat", "/{id}/finish")),
    "PUT /environments/{environment}/modules/{module}/outputs",
    "DELETE /environments/{environment}/modules/{module}/outputs",
    "POST /environments/{environment}/modules/{module}/outputs/purge",
    "DELETE /auth/sessions/{id}",
    # It repeats one of the writes above. test_proposal.py, of the command line, has it ask for a review.
    "POST /proposals/{id}/again",
    "POST /tokens",
    "DELETE /tokens/{id}",
    "POST /webhooks/{name}/test",
    *(f"POST /auth/{way}" for way in ("oidc", "device", "device/token", "logout")),
    *(f"POST /proposals/{{id}}/{verb}" for verb in ("approve", "reject", "withdraw")),
    *(
        f"{method} /{kind}/{{name}}"
        for method in ("PUT", "DELETE")
        for kind in ("issuers", "rules", "secret-stores", "webhooks")
    ),
}
WRITES = [
    (route, environment, *(*use, {})[:2])
    for route, uses in REVIEWED.items()
    for use in uses
    for environment in (("prod", "global") if SET in route else ("prod",))
]


def prepare(api):
    people = under_review(api)
    api.upload("app", APP.replace('"tags"', '"labels"') + variable("extra", "default = 1"), "2.0.0").ok()
    for place in ("prod/main", "global/main"):
        at_once(api, place, tags={"a": place})
    return people


@pytest.fixture
def ready(api):
    return prepare(api)


def send(api, route, environment, body, **query):
    method, path = route.split()
    return api.request(
        method, path.format(environment=environment, set="main"), *[body] if body else [], **query
    )


def stored(api):
    """All that is stored, without who stored it and when."""

    def bare(found):
        if not isinstance(found, dict):
            return found
        return {name: bare(part) for name, part in found.items() if name not in ("revision", "actor", "at")}

    environments = api.items("/environments")
    sets = [
        api.get(f"/environments/{owner['name']}/sets/{found['name']}", reveal=True).ok().json
        for owner in environments
        for found in api.items(f"/environments/{owner['name']}/sets")
    ]
    return [bare(found) for found in (*environments, *sets, *api.items("/modules"))]


def test_the_tables_have_every_route_that_is_no_get():
    paths = yaml.safe_load((ROOT / "openapi.yaml").read_text())["paths"]
    routes = {
        f"{method.upper()} {path.removeprefix('/v1')}"
        for path, methods in paths.items()
        for method in methods.keys() - {"get", "parameters"}
    }
    assert routes == REVIEWED.keys() | TOUCH_NO_ENVIRONMENT


def test_no_write_is_saved_unreviewed_though_it_is_forced_and_an_admins(ready):
    head = ready.admin.head_revision()
    for route, environment, body, query in WRITES:
        answer = send(ready.admin, route, environment, body, force=True, **query)
        assert (answer.status, answer["code"], answer["needs"]) == (403, "review_required", {"prod": 1}), (
            route
        )
    assert ready.admin.head_revision() == head


@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize(("route", "environment", "body", "query"), WRITES)
def test_an_approved_proposal_does_just_what_the_write_would(
    ready, api_on, fresh, route, environment, body, query
):
    twin = prepare(api_on(fresh)).admin
    send(twin, route, environment, body, force=True, emergency=True, message="now", **query).ok()
    before = stored(ready.admin)

    path = proposed(send(ready.admin, route, environment, body, force=True, propose=True, **query))

    assert stored(ready.admin) == before
    assert ready.approver.get(path).ok()["changes"]
    assert ready.approver.post(f"{path}/approve").ok()["state"] == "applied"
    assert stored(ready.admin) == stored(twin)
    assert ready.admin.get(path).ok()["state"] == "applied"


def test_a_deleted_environment_is_made_again_only_with_its_review(people):
    people.approver.post(f"{proposed(people.author.delete('/environments/prod', propose=True))}/approve").ok()

    people.author.environment("prod", uses={"app": "1.0.0"}).refused(403, "review_required")
    people.author.environment("prod", review=None).refused(403, "forbidden")
    path = proposed(people.author.put("/environments/prod", {}, propose=True))
    people.approver.post(f"{path}/approve").ok()

    assert people.admin.get("/environments/prod")["review"] == {"approvals": 1, "exempt": []}
