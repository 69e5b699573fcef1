import json
import logging

import pytest

from tests.support.operating import eventually
from tests.support.raw_http import answer_on, connect
from varstack.server.logs import JsonHandler

SECRET = "planted-secret"


def line_of(server, answer):
    request_id = answer.headers["X-Request-Id"]
    lines = eventually(lambda: [line for line in server.log.read_text().splitlines() if request_id in line])
    return json.loads(lines[-1])


def test_a_request_is_one_line_with_its_id_route_status_duration_and_actor(running):
    line = line_of(running, running.api.tfvars("prod", "app").ok())
    assert (line["method"], line["status"], line["actor"]) == ("GET", 200, "admin")
    assert line["route"] == "/v1/environments/{environment}/modules/{module}/tfvars"
    assert line["duration_ms"] > 0


def test_all_but_the_greeting_is_json_gunicorns_lines_too(running):
    _, *lines = filter(None, running.log.read_text().splitlines())
    assert "gunicorn.error" in {json.loads(line).get("logger") for line in lines}


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (f"GET /v1/{SECRET}?{SECRET}=1 HTTP/1.1\r\nHost: a", 404),
        (f"GET /v1/environments/{SECRET} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {SECRET}", 401),
        (f"{SECRET.upper()} /healthz HTTP/1.1\r\nHost: a", 405),
        (f"GET /healthz HTTP/1.1\r\nHost: a\r\nX-Forwarded-For: fe80::1%{SECRET}, {SECRET}", 200),
        (f"GET /a {SECRET} HTTP/1.1\r\nHost: a", 400),
        (f"GET / HTTP/1.1\r\nHost: a\r\n{SECRET}", 400),
        (f"GET /{SECRET * 1000} HTTP/1.1\r\nHost: a", 414),
        (f"GET / HTTP/1.1\r\nHost: a\r\nCookie: {SECRET * 1000}", 431),
    ],
    ids=range(8),
)
def test_nothing_that_a_caller_wrote_is_logged_or_quoted(running, sent, status):
    with connect(running, f"{sent}\r\n\r\n".encode()) as connection:
        answer = answer_on(connection)
    assert answer.status == status
    line_of(running, answer)
    assert SECRET not in running.log.read_text().lower() + answer.text


def test_behind_a_trusted_proxy_the_client_and_the_scheme_are_those_that_it_names(running):
    headers = {"X-Forwarded-For": "192.0.2.1, 198.51.100.7", "X-Forwarded-Proto": "https"}
    line = line_of(running, running.api.get("/whoami", headers=headers))
    assert (line["client"], line["scheme"]) == ("198.51.100.7", "https")


def emitted(capfd, logger, message, *arguments, failure=None):
    raised = failure and (type(failure), failure, failure.__traceback__)
    JsonHandler().emit(logging.LogRecord(logger, logging.ERROR, "", 0, message, arguments, raised))
    return capfd.readouterr().err


def test_of_an_exception_only_the_type_and_the_frames_are_logged(capfd):
    with pytest.raises(ValueError, match=SECRET) as raised:
        int(SECRET)
    text = emitted(capfd, "gunicorn.error", "it failed", failure=raised.value)
    line = json.loads(text)
    assert (line["exception"], __file__ in line["frames"][0], SECRET in text) == ("ValueError", True, False)


def test_another_librarys_message_is_logged_without_its_arguments(capfd):
    assert json.loads(emitted(capfd, "urllib3", "Retrying %s", SECRET))["message"] == "Retrying %s"
