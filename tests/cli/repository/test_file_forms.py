"""Files as editors, merges and other systems leave them."""

import pytest

from tests.support.command_line import write_files

CONFLICT = "<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> topic\n"


def test_a_heredoc_keeps_its_carriage_returns(cli, api, shop):
    (shop / "envs/prod/dns.tfvars").write_bytes(b"# Why.\r\nzone = <<EOT\r\na\r\nb\r\nEOT\r\n")
    cli("sync", shop, "--yes").ok()
    assert api.tfvars("prod", "dns").json["zone"] == "a\r\nb\r\n"


def test_a_comment_may_be_in_an_older_encoding_but_a_string_may_not(cli, shop):
    files = {
        "stacks/dns/more.tf": b'# Gr\xf6\xdfe\nvariable "a" { default = "#" } /* \xff */',
        "envs/prod/dns.tfvars": b'zone = "a" // Gr\xf6\xdfe',
    }
    cli("sync", write_files(shop, files), "--yes").ok()
    write_files(shop, {"stacks/dns/more.tf": b'variable "a" { default = "# Gr\xf6\xdfe" }'})
    assert "more.tf is not valid UTF-8" in cli("check", "--all", shop).failed("invalid_encoding").err


def test_a_file_that_terraform_loads_must_be_one_that_it_can_read(offline, shop):
    write_files(shop, {"stacks/dns/a.auto.tfvars": "zone = <<EOT\na\nEOT"})
    assert "stacks/dns/a.auto.tfvars:1" in offline("check", "--all", shop).failed("syntax_error").err


@pytest.mark.parametrize(
    "name", ["envs/prod/dns.tfvars", "stacks/dns/more.tf", "stacks/dns/a.auto.tfvars.json", "varstack.toml"]
)
def test_conflict_markers_are_named(offline, shop, name):
    ran = offline("check", "--all", write_files(shop, {name: f"\n{CONFLICT}"}))
    assert (ran.status, "conflict markers" in ran.err, f"{name}:2" in ran.err) == (1, True, True)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("main.json", CONFLICT, "conflict markers"),
        ("main.json", '{"variables": {},\n}', "At line 1, a comma follows the last item"),
        ("main.JSON", "{}", "Rename it to main.json"),
        ("main.json.txt", "{}", "Rename it to main.json"),
    ],
)
def test_what_is_wrong_with_an_exports_file_is_named(cli, tmp_path, name, text, cause):
    write_files(tmp_path / "out", {"varstack.json": '{"format": 1}', f"environments/prod/sets/{name}": text})
    assert cause in cli("import", tmp_path / "out", "--yes").failed("invalid_file").err


def test_another_programs_setting_in_a_dotenv_file_is_skipped(api):
    api.environment("prod").ok()
    data = b"Logging:Level=debug\nTF_VAR_v=x\n"
    answer = api.post("/environments/prod/sets/main/import", data=data, filename=".env").ok()
    assert "line_skipped" in [problem["code"] for problem in answer.json["diagnostics"]]
    assert list(api.get("/environments/prod/sets/main").json["variables"]) == ["v"]
