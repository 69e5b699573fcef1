from tests.support.modules import APP, variable


def test_a_report_gives_each_value_its_source_and_author(team):
    written = team.holding({"role": "writer"}, name="deploy").patch_set("prod/main", {"size": {"value": 4}})

    size = team.resolve("prod", "app").ok()["variables"]["size"]

    stamp = {name: written[name] for name in ("revision", "at")}
    assert size["source"] == {
        "kind": "set",
        "environment": "prod",
        "name": "main",
        "tier": "normal",
        "actor": "deploy",
        **stamp,
    }
    assert [
        (lost["value"], lost["source"]["kind"], lost["source"]["name"]) for lost in size["overridden"]
    ] == [(1, "default", "main.tf")]


def test_locals_and_outputs_are_previewed(api):
    text = (
        variable("n")
        + "locals {\n  big = var.n > 1\n}\n"
        + 'resource "terraform_data" "a" {}\noutput "id" {\n  value = terraform_data.a.id\n}\n'
    )

    answer = api.post("/resolve", {"module_files": {"main.tf": text}, "values": {"n": 2}}).ok()

    assert (answer["locals"], answer["outputs"]) == (
        {"big": {"known": True, "value": True}},
        {"id": {"known": False}},
    )


def test_tfvars_come_only_with_reveal_and_only_if_valid(team):
    assert "tfvars" not in team.resolve("prod", "app").json
    assert team.resolve("prod", "app", reveal=True)["tfvars"] == {"region": "eu", "size": 3}
    assert team.resolve("prod", "app", reveal=True, format="hcl")["tfvars"].startswith('region = "eu"')
    assert "tfvars" not in team.resolve("prod", "app", reveal=True, values={"size": 11}).json


def test_an_invalid_report_is_a_problem_with_the_same_fields(team):
    valid, invalid = team.resolve("prod", "app"), team.resolve("prod", "app", values={"size": "many"})

    assert valid.json.keys() <= invalid.refused(422, "invalid_variables").json.keys()
    assert (invalid["valid"], invalid["variables"]["size"]["known"]) == (False, False)


def test_a_module_name_is_needed_with_an_environment(team):
    team.post("/resolve", {}).refused(422, "invalid_request")
    team.post("/resolve", {"environment": "prod", "module_files": {"main.tf": APP}}).refused(
        422, "invalid_request"
    )
