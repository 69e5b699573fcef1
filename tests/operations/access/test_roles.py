"""Every route of the spec, with every role, inside and outside its scope."""

from string import Template
from typing import NamedTuple

import msgspec
import pytest
import yaml

from tests.support.api import Api
from tests.support.programs import ROOT

ADMIN = {"admin"}
WRITERS = ADMIN | {"writer"}
APPROVERS = ADMIN | {"approver"}
READERS = WRITERS | APPROVERS | {"reader"}
DEPLOYERS = ADMIN | {"deployer"}
RESOLVERS = DEPLOYERS | {"resolver"}
PUBLISHERS = ADMIN | {"publisher"}
ANYONE = READERS | RESOLVERS | PUBLISHERS
SCOPES = {
    "reader": ["environment"],
    "writer": ["environment"],
    "resolver": ["environment", "module"],
    "deployer": ["environment", "module"],
    "publisher": ["module"],
    "approver": ["environment"],
    "admin": [],
}
PUBLIC = {
    "GET /healthz",
    "GET /readyz",
    "GET /openapi.yaml",
    "GET /client/varstack.pyz",
    "GET /client/varstack.pyz.sha256",
    "POST /v1/auth/oidc",
    "POST /v1/auth/device",
    "POST /v1/auth/device/token",
}

MODULE = 'variable "size" { default = 0 }\nvariable "spare" { default = 0 }'
FILES = {"main.tf": MODULE}
SIZE = {"variables": {"size": {"value": 2}}}
ASKED = {"environment": "$environment", "module": "$module"}
COPY = {"copy_of": {"environment": "$environment", "set": "main", "variable": "size"}}
SYNC = {"managed_by": "infra"}
NOWHERE = "http://127.0.0.1:1"
STORE = {"kind": "vault-kv2", "url": NOWHERE, "auth": {"token": "unused"}}
RULE = {"text": 'rule "main" {\ncondition = var.size < 9\nerror_message = "Too large."\n}'}
ISSUER = {"issuer": NOWHERE, "audience": "varstack", "rules": []}


class Use(NamedTuple):
    """One way to call a route, and the roles that may. `$environment` and `$module` are filled in.

    A route with no dry run is asked about what isn't there, and `status` is how it says so.
    """

    roles: set
    body: object = None
    query: dict | None = None
    status: int | None = None


SET = "/environments/{environment}/sets/{set}"
TFVARS = "/environments/{environment}/modules/{module}/tfvars"
OUTPUTS = "/environments/{environment}/modules/{module}/outputs"
ONE_ENVIRONMENT = {"environment": "$environment"}
EXPECTED = {
    "GET /environments/{environment}/placement": [Use(READERS, query={"variable": "size"})],
    "PATCH /environments/{environment}/values": [Use(WRITERS, SIZE)],
    f"GET {TFVARS}": [Use(RESOLVERS)],
    f"POST {TFVARS}": [Use(RESOLVERS, {}), Use(RESOLVERS, {"module_files": FILES})],
    "POST /resolve": [
        Use(READERS | RESOLVERS, ASKED),
        Use(RESOLVERS, ASKED | {"reveal": True}),
        Use(RESOLVERS, ASKED | {"values": {"size": 2}}),
        Use(RESOLVERS, ASKED | {"env_vars": {"TF_VAR_size": "2"}}),
        Use(RESOLVERS, ASKED | {"files": {"terraform.tfvars": "size = 2"}}),
        Use(RESOLVERS, ASKED | {"args": [{"var": "size=2"}]}),
        Use(RESOLVERS, ASKED | {"module_files": FILES}),
        Use(RESOLVERS, {"module_files": FILES}),
    ],
    "GET /modules": [Use(READERS | PUBLISHERS)],
    "GET /modules/{module}": [Use(READERS | PUBLISHERS)],
    "GET /modules/{module}/versions": [Use(READERS | PUBLISHERS)],
    "GET /modules/{module}/versions/{version}": [Use(READERS | PUBLISHERS)],
    "PUT /modules/{module}/versions/{version}": [Use(PUBLISHERS, {"files": FILES})],
    "GET /environments": [Use(READERS)],
    "GET /environments/{environment}": [Use(READERS)],
    "PUT /environments/{environment}": [Use(WRITERS, {}), Use(ADMIN, {"inherits": ["parent"]})],
    "PATCH /environments/{environment}": [
        Use(WRITERS, {}),
        Use(ADMIN, {"inherits": ["parent"]}),
        Use(ADMIN, {"review": {}, "uses": {"ours": "1.0.0", "theirs": None}}),
    ],
    "DELETE /environments/{environment}": [Use(WRITERS)],
    "GET /environments/{environment}/sets": [Use(READERS), Use(READERS, query={"inherited": "true"})],
    f"GET {SET}": [Use(READERS), Use(RESOLVERS, query={"reveal": "true"})],
    f"PUT {SET}": [Use(WRITERS, SIZE)],
    f"PATCH {SET}": [Use(WRITERS, SIZE)],
    f"DELETE {SET}": [Use(WRITERS)],
    f"POST {SET}/import": [Use(WRITERS, {"size": 2}, {"filename": "a.tfvars.json"})],
    f"GET {SET}/history": [Use(READERS)],
    f"POST {SET}/rollback": [Use(WRITERS, {"revision": 4})],
    f"POST {SET}/purge": [Use(ADMIN, {"variables": ["size"]})],
    "POST /changes": [
        Use(WRITERS, {"sets": {"ours/other": {}, "$environment/main": SIZE}}),
        Use(PUBLISHERS, {"modules": {"$module": {"version": "2.0.0", "files": FILES}}}),
        Use(WRITERS, {"environments": {"$environment": {}}}),
        Use(WRITERS, {"sets": {"ours/other": {"variables": {"copy": COPY}}}}),
    ],
    "GET /syncs": [Use(READERS, query={"managed_by": "infra"})],
    "POST /syncs": [
        Use(WRITERS, {"repository": {"environments": {"$environment": {"description": "Synced."}}}}, SYNC),
        Use(
            WRITERS,
            {
                "repository": {
                    "environments": {"$environment": {}},
                    "sets": {"$environment/git": {"modules": ["*"]}},
                }
            },
            SYNC,
        ),
    ],
    "POST /promotions": [
        Use(WRITERS, {"from": "$environment@4", "to": "ours", "module": "$module", "all": True}),
        Use(WRITERS, {"from": "ours@4", "to": "$environment", "module": "$module", "all": True}),
    ],
    "POST /renames": [Use(WRITERS, {"module": "ours", "from": "old", "to": "spare"})],
    "GET /diff": [
        Use(READERS | RESOLVERS, query={"module": "$module", "from": "ours", "to": "$environment"}),
        Use(READERS | RESOLVERS, query={"module": "$module", "from": "$environment@4", "to": "ours"}),
    ],
    "GET /status": [Use(READERS), Use(READERS, query=ONE_ENVIRONMENT)],
    "GET /lint": [Use(READERS), Use(READERS, query=ONE_ENVIRONMENT)],
    "GET /affected": [Use(READERS | RESOLVERS, query={"since": since, **ASKED}) for since in ("1", "apply")],
    "POST /runs": [Use(RESOLVERS, ASKED | {"command": "plan", "revision": 4}, status=201)],
    "POST /runs/{id}/heartbeat": [Use(RESOLVERS, status=404)],
    "POST /runs/{id}/finish": [Use(RESOLVERS, {"exit_status": 0}, status=404)],
    "GET /runs": [Use(READERS | RESOLVERS), Use(READERS | RESOLVERS, query=ASKED | {"format": "csv"})],
    "GET /runs/{id}": [Use(READERS | RESOLVERS, status=404)],
    "GET /applied": [Use(READERS | RESOLVERS), Use(READERS | RESOLVERS, query=ASKED)],
    f"GET {OUTPUTS}": [Use(READERS | RESOLVERS)],
    f"PUT {OUTPUTS}": [Use(DEPLOYERS, {"id": {"value": 1}})],
    f"DELETE {OUTPUTS}": [Use(DEPLOYERS)],
    f"POST {OUTPUTS}/purge": [Use(ADMIN, {"outputs": ["id"]})],
    "GET /rules": [Use(READERS)],
    "GET /rules/{name}": [Use(READERS)],
    "PUT /rules/{name}": [Use(ADMIN, RULE)],
    "DELETE /rules/{name}": [Use(ADMIN)],
    "GET /variables": [Use(READERS)],
    "GET /variables/{variable}": [Use(READERS)],
    "GET /audit": [Use(READERS), Use(READERS, query=ONE_ENVIRONMENT | {"format": "csv"})],
    "GET /audit/reads": [Use(READERS), Use(READERS, query=ONE_ENVIRONMENT | {"format": "ndjson"})],
    "GET /audit/verify": [Use(READERS)],
    "GET /environments/{environment}/overrides": [Use(READERS)],
    "GET /whoami": [Use(ANYONE)],
    "GET /tokens": [Use(ADMIN)],
    "POST /tokens": [Use(ADMIN, {"name": "new", "grants": [{"role": "reader"}]})],
    "GET /tokens/{id}": [Use(ADMIN)],
    "DELETE /tokens/{id}": [Use(ADMIN)],
    "GET /issuers": [Use(ADMIN)],
    "GET /issuers/{name}": [Use(ADMIN)],
    "PUT /issuers/{name}": [Use(ADMIN, ISSUER)],
    "DELETE /issuers/{name}": [Use(ADMIN)],
    "POST /auth/logout": [Use(ANYONE, status=422)],
    "GET /auth/sessions": [Use(ANYONE)],
    "DELETE /auth/sessions/{id}": [Use(ANYONE, status=404)],
    "POST /proposals/{id}/again": [Use(WRITERS, status=404)],
    "GET /proposals": [Use(READERS), Use(READERS, query=ONE_ENVIRONMENT)],
    "GET /proposals/{id}": [Use(READERS, status=404)],
    "POST /proposals/{id}/approve": [Use(APPROVERS, status=404)],
    "POST /proposals/{id}/reject": [Use(APPROVERS, status=404)],
    "POST /proposals/{id}/withdraw": [Use(WRITERS, status=404)],
    "GET /webhooks": [Use(ADMIN)],
    "GET /webhooks/{name}": [Use(ADMIN)],
    "PUT /webhooks/{name}": [Use(ADMIN, {"url": NOWHERE})],
    "DELETE /webhooks/{name}": [Use(ADMIN)],
    "POST /webhooks/{name}/test": [Use(ADMIN, status=200)],
    "GET /webhooks/{name}/deliveries": [Use(ADMIN)],
    "GET /secret-stores": [Use(ADMIN)],
    "GET /secret-stores/{name}": [Use(ADMIN)],
    "PUT /secret-stores/{name}": [Use(ADMIN, STORE)],
    "DELETE /secret-stores/{name}": [Use(ADMIN)],
}
UNVERSIONED = {"GET /metrics"}
USES = [(route, use) for route, uses in EXPECTED.items() for use in uses]
INSIDE = {
    "environment": "ours",
    "module": "ours",
    "version": "1.0.0",
    "set": "main",
    "variable": "size",
    "name": "main",
    "id": "first-admin",
}
ABSENT = dict.fromkeys(INSIDE, "absent")


@pytest.fixture(autouse=True)
def _two_teams(api):
    api.upload("ours", MODULE).ok()
    api.upload("theirs", MODULE).ok()
    used = {"uses": {"ours": "latest", "theirs": "latest"}}
    environments = {"ours": used, "theirs": used, "parent": {}}
    sets = {f"{owner}/main": {"variables": {"size": {"value": 1}}} for owner in ("ours", "theirs")}
    sets["ours/own"] = {"modules": ["ours"], "variables": {"old": {"value": 1}}}
    assert api.post("/changes", {"environments": environments, "sets": sets}).ok()["revision"] == 4
    api.put("/environments/ours/modules/ours/outputs", {"id": {"value": 0}}).ok()
    api.put("/issuers/main", ISSUER).ok()
    api.put("/webhooks/main", {"url": NOWHERE}).ok()
    api.put("/secret-stores/main", STORE).ok()
    api.put("/rules/main", RULE).ok()


def caller(api, role):
    return api.as_role(role, **{f"{scope}s": ["ours"] for scope in SCOPES[role]})


def send(api, route, use, names, **write_options):
    method, path = route.split()
    body, query = msgspec.json.decode(
        Template(msgspec.json.encode([use.body, use.query or {}]).decode()).substitute(names)
    )
    if method != "GET" and path not in (TFVARS, "/resolve") and not use.status:
        query |= write_options
    return api.request(method, path.format(**names), *([] if body is None else [body]), **query)


def refusal(answer):
    """All that a caller could tell two refusals apart by."""
    headers = sorted(name for name, _ in answer.headers)
    return answer.status, headers, {**answer.json, "request_id": None}


def test_the_table_has_every_route_of_the_spec_and_of_the_app(app):
    paths = yaml.safe_load((ROOT / "openapi.yaml").read_text())["paths"]
    operations = {
        f"{method.upper()} {path}": operation
        for path, methods in paths.items()
        for method, operation in methods.items()
        if method != "parameters"
    }
    served = {
        f"{method} {rule.rule}".replace("<", "{").replace(">", "}")
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/v1/")
    }
    listed = {route.replace(" ", " /v1") for route in EXPECTED} | PUBLIC | UNVERSIONED
    assert operations.keys() | served | UNVERSIONED == listed
    assert {route for route, operation in operations.items() if operation.get("security") == []} == PUBLIC


def test_without_a_good_token_nothing_is_answered(api):
    for route, use in USES:
        assert send(Api(api.send, None), route, use, INSIDE).status == 401, route
        assert send(Api(api.send, "vst_guess"), route, use, INSIDE).status in (401, 429), route
    for route in UNVERSIONED:
        assert api.send(*route.split(), {}, None).status == 401


@pytest.mark.parametrize("role", SCOPES)
def test_inside_its_scope_a_role_may_do_what_the_table_says_and_no_more(api, role):
    holder = caller(api, role)
    head = api.head_revision()
    for route, use in USES:
        if role in use.roles:
            assert send(holder, route, use, INSIDE, dry_run=True).status == (use.status or 200), (route, use)
        else:
            answer = send(holder, route, use, INSIDE, force=True)
            assert answer.status == 403, (route, use)
            assert send(holder, route, use, ABSENT).status == 403, (route, use)
    assert api.head_revision() == head


@pytest.mark.parametrize(("role", "scope"), [(role, scope) for role in SCOPES for scope in SCOPES[role]])
def test_outside_its_scope_a_role_gets_one_refusal_whether_or_not_the_thing_exists(api, role, scope):
    holder = caller(api, role)
    head = api.head_revision()
    scoped = [(route, use) for route, use in USES if f"{{{scope}}}" in route or f"${scope}" in str(use)]
    assert scoped
    for route, use in scoped:
        real, absent = (send(holder, route, use, INSIDE | {scope: name}) for name in ("theirs", "absent"))
        assert real.status == 403, (route, use)
        assert refusal(real) == refusal(absent), (route, use)
    assert api.head_revision() == head


def test_the_scopes_of_two_grants_do_not_combine(api):
    holder = api.holding(
        {"role": "resolver", "environments": ["ours"], "modules": ["ours"]},
        {"role": "resolver", "environments": ["theirs"], "modules": ["theirs"]},
        {"role": "writer", "environments": ["parent"]},
    )
    holder.tfvars("ours", "ours").ok()
    holder.tfvars("ours", "theirs").refused(403, "forbidden")
    holder.put_set("ours/main").refused(403, "forbidden")
    holder.tfvars("parent", "ours").refused(403, "forbidden")
