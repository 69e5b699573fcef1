"""Requests generated from the spec, valid and not: no 500, and no answer outside the spec.

For a longer run, set SCHEMATHESIS_EXAMPLES (for each operation) and SCHEMATHESIS_SEED.
"""

import os
import sys

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.support.issuer import Issuer
from tests.support.modules import APP
from tests.support.programs import ROOT
from tests.support.server import Server
from varstack.api.examples import PATH_NAMES

EXAMPLES = int(os.environ.get("SCHEMATHESIS_EXAMPLES", "6"))
SEED = int(os.environ.get("SCHEMATHESIS_SEED", "0"))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
CONFINED_SERVICE = (sys.executable, "-P", ROOT / "tests/support/loopback_only.py")
# The fields whose value the service would connect to.
ADDRESSES = ("url", "issuer")


@pytest.fixture
def issuer():
    with Issuer() as running:
        yield running


@pytest.fixture
def server(environ, issuer, tmp_path):
    confined = environ | {"ONLY_URL": issuer.url}
    with Server(confined, tmp_path / "log", "--workers", "1", command=CONFINED_SERVICE) as running:
        yield running


def furnish(api, issuer):
    """Make, or make again, what the spec's examples name."""
    api.upload("network", APP, PATH_NAMES["version"])
    entries = {"region": {"value": "eu"}, "size": {"hcl": "3"}, "password": {"raw": "secret"}}
    changes = {
        "environments": {"prod": {"uses": {"network": "latest"}}},
        "sets": {"prod/main": {"variables": entries, "replace": True}},
    }
    api.post("/changes", changes, force=True).ok()
    api.put("/issuers/main", issuer.settings()).ok()


def aim(case, existing, url):
    """Generated names hardly ever exist, and generated addresses must never be contacted."""
    if existing:
        case.path_parameters = {name: PATH_NAMES[name] for name in case.path_parameters or {}}
    if isinstance(case.body, dict):
        case.body = case.body | {name: url for name in ADDRESSES if isinstance(case.body.get(name), str)}


def exercise(operation, server, issuer, token):
    cases = st.one_of([operation.as_strategy(mode) for mode in schemathesis.GenerationMode])

    @seed(SEED)
    @settings(
        max_examples=EXAMPLES,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(cases, st.sampled_from([True, False]))
    def conforms(case, existing):
        aim(case, existing, issuer.url)
        case.call_and_validate(server.url, headers={"Authorization": f"Bearer {token}"}, checks=CHECKS)

    conforms()


def test_generated_requests_get_only_the_answers_of_the_spec(server, issuer):
    token = server.api.as_role("admin").token
    operations = [
        result.ok() for result in schemathesis.openapi.from_path(ROOT / "openapi.yaml").get_all_operations()
    ]
    assert operations
    for operation in operations:
        furnish(server.api, issuer)
        exercise(operation, server, issuer, token)
