"""`varstack rules`."""

import pytest

from tests.support.rules import rule

TEXT = rule("r", "condition = var.absent > 0", message="Trois répliques.")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_is_read_as_a_repositorys_is_and_the_list_says_that_it_is_unused(cli, api, tmp_path, encoding):
    (tmp_path / "r.hcl").write_text(TEXT, encoding=encoding)
    cli("rules", "set", "r", tmp_path / "r.hcl").ok()

    assert api.get("/rules/r")["text"] == TEXT
    listed = cli("rules", "list").ok()
    assert (listed.out.split()[-1], "(rule_unused)" in listed.err) == ("0", True)


def test_another_encoding_is_refused_with_the_files_name(cli, tmp_path):
    (tmp_path / "r.hcl").write_text(TEXT, encoding="latin-1")
    assert "r.hcl" in cli("rules", "set", "r", tmp_path / "r.hcl").failed("invalid_encoding").err
