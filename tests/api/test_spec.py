import re

import jsonschema
import pytest
import yaml
from openapi_spec_validator import validate

from tests.support.programs import ROOT
from varstack.api.client_types import stub_text
from varstack.api.problems import STATUS
from varstack.api.spec import spec_text
from varstack.model.refusals import Code

TEXT = (ROOT / "openapi.yaml").read_text()
SPEC = yaml.load(TEXT, yaml.CSafeLoader)
OPERATIONS = {
    (method.upper(), path): operation
    for path, item in SPEC["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
}


@pytest.fixture
def database():
    return "sqlite"


def test_the_spec_is_not_stale():
    assert spec_text() == TEXT, "run: make openapi"


def test_the_command_lines_types_are_not_stale():
    assert stub_text(SPEC) == (ROOT / "service/varstack/cli/api_types.pyi").read_text(), "run: make openapi"


def test_the_spec_is_valid_openapi():
    validate(SPEC)


def test_the_spec_has_every_route_of_the_api(app):
    served = {
        (method, re.sub(r"<(\w+)>", r"{\1}", rule.rule))
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/v1/")
    }

    assert served == {(method, path) for method, path in OPERATIONS if path.startswith("/v1/")}


def test_every_json_body_and_answer_has_an_example_that_fits_its_schema():
    for route, operation in OPERATIONS.items():
        for part in (operation.get("requestBody", {}), operation["responses"]["200"]):
            if described := part.get("content", {}).get("application/json"):
                validator = jsonschema.Draft202012Validator(
                    {**described["schema"], "components": SPEC["components"]}
                )
                assert list(validator.iter_errors(described["example"])) == [], route


def test_every_code_has_a_status():
    assert set(STATUS) == set(Code)


def test_the_spec_and_health_need_no_token(api):
    assert api.send("GET", "/openapi.yaml", {}, None).text == TEXT
    assert [api.send("GET", path, {}, None).status for path in ("/healthz", "/readyz", "/v1/whoami")] == [
        200,
        200,
        401,
    ]
