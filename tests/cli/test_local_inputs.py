import pytest

from tests.support.command_line import write_files
from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import Argument, read_arguments, read_inputs


def test_it_reads_what_terraform_loads_unasked(tmp_path):
    loaded = {"terraform.tfvars": "a = 1\r\n", "terraform.tfvars.json": "{}", "z.auto.tfvars.json": "{}"}
    write_files(tmp_path, {**loaded, "prod.tfvars": "", "sub/x.auto.tfvars": ""})

    inputs = read_inputs(tmp_path, {"TF_VAR_a": "1", "AWS_SECRET": "x", "tf_var_b": "2"})

    assert inputs == {"env_vars": {"TF_VAR_a": "1"}, "files": loaded}


def test_an_empty_folder_gives_no_inputs(tmp_path):
    assert read_inputs(tmp_path, {}) == {}


def test_arguments_keep_their_order_and_bring_their_files(tmp_path):
    write_files(tmp_path, {"app/terraform.tfvars": "a = 1", "shared.tfvars": "a = 2"})
    given = [("var_file", "../shared.tfvars"), ("var", "a=3"), ("var_file", "./terraform.tfvars")]

    inputs = read_inputs(tmp_path / "app", {}, [Argument(*each) for each in given])

    assert inputs["args"] == [
        {"var_file": "../shared.tfvars"},
        {"var": "a=3"},
        {"var_file": "terraform.tfvars"},
    ]
    assert inputs["files"] == {"terraform.tfvars": "a = 1", "../shared.tfvars": "a = 2"}


def test_a_path_through_a_link_is_not_taken_for_the_file_that_it_looks_like(tmp_path):
    write_files(tmp_path, {"app/terraform.tfvars": "near", "far/terraform.tfvars": "far", "far/sub/x": ""})
    (tmp_path / "app/link").symlink_to(tmp_path / "far/sub")

    inputs = read_inputs(tmp_path / "app", {}, [Argument("var_file", "link/../terraform.tfvars")])

    assert inputs["files"]["terraform.tfvars"] == "near"
    assert inputs["files"][inputs["args"][0]["var_file"]] == "far"


def test_a_link_keeps_its_own_name_which_tells_its_format(tmp_path):
    write_files(tmp_path, {"data": "{}"})
    (tmp_path / "x.tfvars.json").symlink_to("data")

    assert read_inputs(tmp_path, {}, [Argument("var_file", "x.tfvars.json")])["files"] == {
        "x.tfvars.json": "{}"
    }


def test_arguments_alone_bring_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"terraform.tfvars": "a = 1"}))

    assert read_arguments([Argument("var", "a=2")]) == {"args": [{"var": "a=2"}]}


@pytest.mark.parametrize(
    ("files", "environ", "arguments", "code", "place"),
    [
        ({"terraform.tfvars": b'a = 1\nb = "hunter2\xe9"'}, {}, [], "invalid_encoding", "line 2"),
        ({}, {"TF_VAR_a": "hunter2\udce9"}, [], "invalid_encoding", "TF_VAR_a"),
        ({}, {}, [Argument("var_file", "gone.tfvars")], "file_error", "gone.tfvars"),
    ],
)
def test_what_cannot_be_read_is_named_but_not_quoted(tmp_path, files, environ, arguments, code, place):
    with pytest.raises(CommandError) as caught:
        read_inputs(write_files(tmp_path, files), environ, arguments)

    assert caught.value.code == code
    assert place in caught.value.message
    assert "hunter2" not in caught.value.message
