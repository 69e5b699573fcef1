import pytest

from tests.support.command_line import CommandLine
from tests.support.stub_server import Reply, StubServer, document, page, problem

EMPTY = document({"items": [], "next": None})


@pytest.mark.parametrize(
    ("setting", "value", "code"),
    [
        ("VARSTACK_URL", None, "missing_setting"),
        ("VARSTACK_URL", "127.0.0.1:8080", "invalid_setting"),
        ("VARSTACK_URL", "http://127.0.0.1:hunter2", "invalid_setting"),
        ("VARSTACK_URL", "http://me:hunter2@127.0.0.1", "invalid_setting"),
        ("VARSTACK_TOKEN", None, "missing_setting"),
        ("VARSTACK_TOKEN", "hunter2\nX-Other: 1", "invalid_setting"),
        ("VARSTACK_TIMEOUT", "nan", "invalid_setting"),
        ("VARSTACK_RETRIES", "-1", "invalid_setting"),
        ("HTTP_PROXY", "socks5://me:hunter2@127.0.0.1", "invalid_setting"),
    ],
)
def test_a_bad_setting_is_named_but_not_quoted(setting, value, code):
    with StubServer(EMPTY) as server:
        ran = CommandLine(server.url)("status", **{setting: value}).failed(code)

    assert setting in ran.err
    assert "hunter2" not in ran.err
    assert not server.received


@pytest.mark.parametrize(
    "reply",
    [
        page(200),
        page(404),
        document({"status": "up"}),
        document([]),
        document({"error": "no"}, 403),
        Reply(200, b"{", EMPTY.headers),
    ],
)
@pytest.mark.parametrize("words", [("status",), ("token", "whoami")])
def test_an_answer_that_is_not_varstacks_is_called_that(reply, words):
    with StubServer(reply) as server:
        assert "VARSTACK_URL" in CommandLine(server.url)(*words).failed("unexpected_answer").err


def test_a_list_is_read_through_all_its_pages():
    pages = [
        document({"items": [{"name": name}], "next": cursor}) for name, cursor in (("a", "x+y"), ("b", None))
    ]
    with StubServer(*pages) as server:
        ran = CommandLine(server.url)("audit", "--json").ok()

    assert ran.json == {"items": [{"name": "a"}, {"name": "b"}]}
    assert server.received[1].target.endswith("cursor=x%2By")


def test_the_url_may_have_a_path_and_a_name_stays_in_its_segment():
    with StubServer(problem(404, "not_found")) as server:
        cli = CommandLine(f"{server.url}/tools/varstack/", " token\n")
        cli("env", "show", "a%2F..?c").failed("not_found")
        cli("env", "show", "a/../b").failed("invalid_name")
        cli("env", "show", "..").failed("invalid_name")

    (request,) = server.received
    assert request.target == "/tools/varstack/v1/environments/a%252F..%3Fc"
    assert request.headers["Authorization"] == "Bearer token"


def test_with_json_a_failure_is_a_problem_on_stdout(cli):
    assert cli("env", "show", "nope", "--json").failed("environment_not_found").json["status"] == 404
    assert cli("env", "--json", VARSTACK_URL=None).failed("missing_setting").json["code"] == "missing_setting"


def test_an_argument_that_is_not_utf8_is_refused(cli, company):
    cli("set", "-e", "prod", "size=\udce9").failed("invalid_encoding")
