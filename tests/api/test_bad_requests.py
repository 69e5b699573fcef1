import pytest

MAIN = "/environments/prod/sets/main"


@pytest.fixture
def database():
    return "sqlite"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "empty"),
        (b'{"variables": {"a": {"value": "hunter2" x', "line 1, column 41"),
        (b'{"variables": {"a": {"value": NaN}}}', "NaN"),
        (b'{"variables": {"a": {"value": 1e99999999999999999999}}}', "exponent"),
        (b'{"description": "\xff"}', "UTF-8"),
        (b'{"variables": {"a": {"value": "\\ud800"}}}', "variables.a"),
        (b'{"variables": {"a": {"value": 1}, "a": {"value": 2}}}', "variables.a is repeated"),
        (b'{"variables": {"a": {"value": {"hunter2": 1, "hunter2": 2}}}}', "variables.a is repeated"),
    ],
)
def test_broken_json_is_refused_with_its_cause_and_no_quote(team, body, cause):
    answer = team.put(MAIN, data=body).refused(400, "invalid_json")

    assert cause in answer["detail"]
    assert "hunter2" not in answer.text


@pytest.mark.parametrize(
    ("body", "path"),
    [
        ([], None),
        ({"teir": "normal"}, "teir"),
        ({"tier": "high"}, "tier"),
        ({"tier": ["normal"]}, "tier"),
        ({"rank": "1"}, "rank"),
        ({"rank": True}, "rank"),
        ({"rank": 2**40}, "rank"),
        ({"inheritable": "yes"}, "inheritable"),
        ({"modules": "app"}, "modules"),
        ({"modules": ["ok", "a b"]}, "modules[1]"),
        ({"description": "a\0b"}, "description"),
        ({"variables": []}, "variables"),
        ({"variables": {"a": 3}}, "variables.a"),
        ({"variables": {"a": None}}, "variables.a"),
        ({"variables": {"a": {}}}, "variables.a"),
        ({"variables": {"a": {"value": 1, "raw": "1"}}}, "variables.a"),
        ({"variables": {"a": {"hcl": 1}}}, "variables.a.hcl"),
        ({"variables": {"1a": {"value": 1}}}, "variables.1a"),
    ],
)
def test_a_wrong_field_is_refused_by_name(team, body, path):
    head = team.head_revision()

    answer = team.put(MAIN, body).refused(422, "invalid_request")

    assert answer["diagnostics"][0].get("path") == path
    assert team.head_revision() == head


def test_a_misspelt_field_gets_a_suggestion(team):
    assert 'Did you mean "tier"?' in team.put(MAIN, {"teir": "normal"})["detail"]


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("/whoami?verbose=1", "verbose"),
        ("/environments?limit=0", "limit"),
        ("/environments?limit=1&limit=2", "limit"),
        ("/environments?cursor=nonsense", "cursor"),
        ("/audit?cursor=ImEi", "cursor"),
        ("/audit?since=yesterday", "since"),
        ("/audit?actor=%00", "actor"),
        ("/environments/a%20b", "environment"),
        ("/environments/a%0A", "environment"),
        (f"{MAIN}?revision=99999999999999999999999", "revision"),
    ],
)
def test_a_wrong_parameter_or_name_is_refused_by_name(team, path, named):
    assert f'"{named}"' in team.get(path).refused(422, "invalid_request")["detail"]


def test_an_unknown_route_or_method_is_a_problem_too(api):
    api.get("/nothing").refused(404, "not_found")
    assert "GET" in api.post("/whoami").refused(405, "method_not_allowed").headers["Allow"]


def test_an_unexpected_failure_is_logged_without_its_message(api, monkeypatch, caplog):
    secret = "hunter2"

    def fail(_actor):
        raise ValueError(secret)

    monkeypatch.setattr("varstack.api.routes.tokens.identity_view", fail)

    answer = api.get("/whoami").refused(500, "internal_error")

    assert "ValueError" in caplog.text
    assert secret not in caplog.text + answer.text
