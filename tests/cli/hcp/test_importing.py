"""`varstack import --from hcp`, against a stand-in."""

import random

import pytest

from tests.support.hcp import TOKEN, Hcp, Space, Varset, var

PATTERN = ("--pattern", "{module}-{environment}")
MODULE = (
    'variable "size" { default = 1 }\nvariable "tags" { default = {} }\nvariable "password" { default = "" }'
)


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def hcp(monkeypatch):
    monkeypatch.setattr("varstack.cli.hcp.api._SECONDS_BETWEEN", 0)
    monkeypatch.setattr("varstack.cli.client.sending.FIRST_PAUSE", 0)
    with Hcp([Space("app-dev"), Space("app-prod", [var("size", "3")])], page_size=2) as running:
        yield running


@pytest.fixture
def run(cli, hcp):
    def imported(*words, organization="acme", token=TOKEN):
        options = ("--from", "hcp", "--organization", organization, "--url", hcp.url, "--yes")
        return cli("import", *options, *(words or PATTERN), TFE_TOKEN=token)

    return imported


def random_organization(chance, modules):
    def variables(owner):
        keys = [("terraform", name) for name in "abc"] + [("env", f"TF_VAR_{name}") for name in "abc"]
        return [var(key, f"{owner} {key}", kind) for kind, key in chance.sample(keys, chance.randint(0, 3))]

    names = [f"{module}-{environment}" for module in modules for environment in ("dev", "qa", "prod")]
    spaces = [
        Space(name, variables(name), chance.choice(["prj-1", "prj-2"]))
        for name in names
        if chance.random() < 0.85
    ]
    varsets = []
    for name in chance.sample(["A", "B", "a", "b c", "é", "Z"], chance.randint(2, 6)):
        varset = Varset(
            name, variables(name), priority=chance.random() < 0.4, is_global=chance.random() < 0.25
        )
        if not varset.is_global:
            varset.owner = chance.choice(["organizations", "projects"])
            varset.projects = chance.sample(["prj-1", "prj-2"], chance.randint(0, 2))
            part = chance.choice(["dev", "prod", *modules, None])
            varset.workspaces = [
                s.name for s in spaces if (part in s.name if part else chance.random() < 0.5)
            ]
        varsets.append(varset)
    return spaces, varsets


@pytest.mark.parametrize("seed", range(6))
def test_each_workspace_gets_the_values_of_hcps_precedence_and_again_after_hcp_changes(api, hcp, run, seed):
    chance, modules = random.Random(seed), ["db", "web"][: 1 + seed % 2]
    for module in modules:
        api.upload(module, "".join(f'variable "{name}" {{ default = null }}\n' for name in "abc")).ok()
    for _ in range(8):
        hcp.workspaces, hcp.varsets = random_organization(chance, modules)

        run().ok()

        for space in hcp.workspaces:
            module, environment = space.name.split("-")
            assert api.tfvars(environment, module).ok().json == hcp.final_values(space), space.name
        assert not run(*PATTERN, "--json").ok().json["changed"]


def test_a_shared_set_stays_shared_and_each_form_keeps_its_meaning(api, hcp, run):
    tags = var("tags", '{ team = "a" }', hcl=True, description="Who pays")
    hcp.varsets = [
        Varset(
            "defaults",
            [tags, var("AWS_REGION", "eu-west-1", "env"), var("TF_VAR_size", "2", "env")],
            is_global=True,
        )
    ]
    api.upload("app", MODULE).ok()
    head = api.head_revision()

    ran = run().ok()

    assert api.head_revision() == head + 1
    assert "the variable set defaults: AWS_REGION" in ran.err
    assert api.get("/environments/hcp.defaults/sets/hcp")["variables"]["tags"]["description"] == "Who pays"
    assert api.tfvars("dev", "app").json == {"tags": {"team": "a"}, "size": "2"}
    assert api.tfvars("prod", "app").json == {"tags": {"team": "a"}, "size": "3"}


def test_a_sensitive_value_is_listed_and_nothing_stands_in_until_it_is_set(api, cli, hcp, run, tmp_path):
    hcp.workspaces[1].variables.append(var("password", "", sensitive=True))
    hcp.varsets = [Varset("defaults", [var("password", "weak")], is_global=True)]
    api.upload("app", MODULE).ok()

    assert run(*PATTERN, "--json").ok().json["secrets_not_set"] == ["password in prod/hcp-app"]
    api.tfvars("prod", "app").refused(422, "secret_not_set")
    api.patch("/environments/prod", {"uses": {"app": "latest"}}).ok()
    assert [problem["code"] for problem in api.items("/status")[0]["diagnostics"]] == ["secret_not_set"]
    assert not run(*PATTERN, "--json").ok().json["changed"]
    cli("export", tmp_path / "export").ok()

    cli("set", "-e", "prod", "-m", "app", "password", stdin="strong").ok()

    again = run(*PATTERN, "--json").ok().json
    assert (again["changed"], again["secrets_not_set"]) == (False, [])
    cli("import", tmp_path / "export", "--yes").ok()
    assert api.tfvars("prod", "app")["password"] == "strong"
    assert "strong" not in api.get("/environments/prod/sets/hcp-app").text


def test_a_429_is_waited_out(hcp, run):
    refusals = [(429, {"X-RateLimit-Reset": "0.25"})]
    hcp.on_request = lambda _: refusals and refusals.pop()

    run().ok()

    assert hcp.times[1] - hcp.times[0] >= 0.25


def test_it_keeps_within_the_rate_limit(hcp, run, monkeypatch):
    monkeypatch.undo()
    hcp.workspaces, hcp.page_size, hcp.limits_rate = [Space(f"app-e{n}") for n in range(40)], 100, True

    run().ok()

    assert (len(hcp.times), hcp.throttled) == (42, 0)


def test_an_environments_name_decides_a_workspaces_that_could_be_read_in_two_ways(api, hcp, run):
    hcp.workspaces = [Space("web-app-prod", [var("size", "3")]), Space("sandbox")]
    assert "web-app-prod" in run().failed("ambiguous_path").err
    api.environment("prod").ok()

    assert "leaves out 1 workspace" in run().ok().err
    assert api.get("/environments/prod/sets/hcp-web-app")["modules"] == ["web-app"]


def test_bad_input_is_named_and_changes_nothing(api, hcp, run):
    head = api.head_revision()

    assert "does not take TFE_TOKEN" in run(token="wrong").failed("hcp_refused").err
    assert "organizations/acne" in run(organization="acne").failed("hcp_refused").err
    run(token="").failed("missing_setting")
    assert "app-dev and app-prod" in run("--pattern", "{module}-*", "-e", "prod").failed("ambiguous_path").err
    hcp.on_request = lambda path: "app-prod" in path and "hang up"
    run().failed("connection_failed")
    hcp.on_request = lambda path: (200, {})
    run().failed("unexpected_answer")
    hcp.on_request = lambda path: None
    hcp.workspaces[0].variables = [var("tags", "{ hunter2 ", hcl=True), var("1 b", "x")]
    refused = run().failed("invalid_entry").err

    assert '"tags" of the workspace app-dev is not valid HCL' in refused
    assert ('"1 b"' in refused, "hunter2" in refused) == (True, False)
    assert api.head_revision() == head
