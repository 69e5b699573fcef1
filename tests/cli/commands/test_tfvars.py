import json
import stat

from tests.support.command_line import write_files

APP = ("-e", "prod", "-m", "app")
LONG = "0." + "123456789" * 15


def test_it_prints_the_values_digit_for_digit(cli, company):
    company.patch_set("prod/main", {"size": {"hcl": LONG}}).ok()

    ran = cli("tfvars", VARSTACK_ENVIRONMENT="prod", VARSTACK_MODULE="app").ok()

    assert ran.json == company.tfvars("prod", "app").json
    assert (LONG in ran.out, ran.err) == (True, "")


def test_odd_text_is_escaped_but_keeps_its_meaning(cli, company):
    odd = "\x1b[2J\x9b\u202e ##[error]\n::error::é${a}"
    company.patch_set("prod/main", {"tags": {"value": {"a": odd}}}).ok()
    as_json, as_hcl = (cli("tfvars", *APP, "--format", form).ok().out for form in ("json", "hcl"))

    assert all(line.isprintable() and "##[" not in line for line in (as_json + as_hcl).split("\n"))
    assert json.loads(as_json)["tags"] == {"a": odd}
    assert company.tfvars("staging", "app", {"files": {"f": as_hcl}, "args": [{"var_file": "f"}]})[
        "tags"
    ] == {"a": odd}


def test_a_file_is_private_and_its_name_tells_its_format(cli, company, tmp_path):
    target = write_files(tmp_path, {"prod.tfvars": "old"}) / "prod.tfvars"

    assert cli("tfvars", *APP, "-o", target).ok().out == ""

    assert target.read_text() == company.tfvars("prod", "app", format="hcl").text
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_an_error_gives_no_values_and_leaves_the_file_alone(cli, company, tmp_path):
    target = write_files(tmp_path, {"x.json": "old"}) / "x.json"

    assert cli("tfvars", *APP, "-var", "size=100", "-o", target).failed("validation_failed").out == ""
    assert target.read_text() == "old"


def test_with_json_an_error_reveals_no_secret(cli, company):
    ran = cli("tfvars", *APP, "-var", "size=100", "--json").failed("validation_failed")

    assert (ran.json["code"], "hunter2" in ran.out) == ("invalid_variables", False)


def test_an_ephemeral_value_is_printed_if_asked_for_but_never_written(cli, company, tmp_path):
    sent = ("--inputs", tmp_path, "--ephemeral", "only")

    assert cli("tfvars", *APP, *sent, TF_VAR_session="s").ok().json == {"session": "s"}
    cli("tfvars", *APP, *sent, "-o", tmp_path / "x.json", TF_VAR_session="s").misused()


def test_arguments_count_in_the_order_given_and_warn(cli, company, tmp_path):
    file = write_files(tmp_path, {"x.tfvars": "size = 8"}) / "x.tfvars"

    assert cli("tfvars", *APP, "-var=size=7", f"-var-file={file}").ok().json["size"] == 8
    ran = cli("tfvars", *APP, "--var-file", file, "--var", "size=7").ok()
    assert (ran.json["size"], "(stored_value_overridden)" in ran.err) == (7, True)


def test_a_past_answer_can_be_had(cli, company):
    revision = company.head_revision()
    company.patch_set("prod/main", {"size": {"value": 9}}).ok()

    assert cli("tfvars", *APP, "--revision", revision).ok().json["size"] == 5
    cli("tfvars", *APP, "--at", "yesterday").misused()


def test_on_github_its_secrets_are_masked(cli, company):
    assert cli("tfvars", *APP, GITHUB_ACTIONS="true").ok().err == "::add-mask::prod-hunter2\n"
