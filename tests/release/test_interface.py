"""Today's `openapi.yaml` has all that each release's had. Another test holds it to the code."""

import copy

import pytest
import yaml

from tests.support.programs import ROOT

# What the changelog names as removed: the body in which a client sent its own plan of a sync.
REMOVED_SCHEMAS = ("KeptBody", "SyncBody", "SyncRecordBody")
REMOVED_FIELDS = {("SyncRecord", "committed_at", "")}


@pytest.fixture
def specs(any_release):
    old = copy.deepcopy(any_release.spec)
    for name in REMOVED_SCHEMAS:
        old["components"]["schemas"].pop(name, None)
    return old, yaml.load((ROOT / "openapi.yaml").read_bytes(), yaml.CSafeLoader)


def offered(spec):
    """Each route with its parameters and statuses, and each schema with its fields and their words."""
    found = set()
    for route, operation in operations(spec):
        found |= {(route, status) for status in operation["responses"]}
        found |= {(route, each.get("name") or each["$ref"]) for each in operation.get("parameters", ())}
    for name, schema in spec["components"]["schemas"].items():
        found |= {(name, word) for word in ["", *schema.get("enum", ())]}
        for field, shape in schema.get("properties", {}).items():
            found |= {(name, field, word) for word in ["", *shape.get("enum", ())]}
    return found


def demanded(spec, among):
    """What a request must have, for the routes and bodies of `among`."""
    routes = dict(operations(among))
    parameters = {
        (route, each["name"])
        for route, operation in operations(spec)
        for each in operation.get("parameters", ())
        if route in routes and each.get("required")
    }
    bodies = [name for name in among["components"]["schemas"] if name.endswith(("Body", "Patch"))]
    schemas = spec["components"]["schemas"]
    assert len(bodies) > 10
    return parameters | {(name, field) for name in bodies for field in schemas[name].get("required", ())}


def operations(spec):
    for path, item in spec["paths"].items():
        yield from ((f"{method} {path}", each) for method, each in item.items() if method != "parameters")


def test_no_route_parameter_field_or_word_is_gone(specs):
    old, new = specs

    assert offered(old) - offered(new) - REMOVED_FIELDS == set()


def test_no_request_needs_more_than_it_did(specs):
    old, new = specs

    assert demanded(new, old) - demanded(old, old) == set()
