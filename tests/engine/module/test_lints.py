import pytest

from tests.support.resolving import codes, load, run, variable

TIDY = ("type = string", 'description = "Something."')


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("size", TIDY, set()),
        ("size", ("type = any", TIDY[1]), set()),
        ("size", (), {"missing_type", "missing_description"}),
        ("key", (*TIDY, "sensitive = true", 'default = "a"'), {"secret_default"}),
        ("key", (*TIDY, "ephemeral = true", 'default = "a"'), {"secret_default"}),
        ("key", (*TIDY, "sensitive = true", "default = null"), set()),
        ("key", (*TIDY, "sensitive = true", 'default = ""'), set()),
        ("db_password", TIDY, {"unmarked_secret"}),
        ("API-Key", TIDY, {"unmarked_secret"}),
        ("aws_secret_access_key", TIDY, {"unmarked_secret"}),
        ("master_password_wo", TIDY, {"unmarked_secret"}),
        ("db_password", (*TIDY, "sensitive = true"), set()),
        ("github_token", (*TIDY, "ephemeral = true"), set()),
        ("secret_arn", TIDY, set()),
        ("manage_password", ("type = bool", TIDY[1]), set()),
        ("manage_password", ("default = true", TIDY[1]), {"missing_type"}),
    ],
)
def test_lints_fit_the_declaration(name, arguments, expected):
    diagnostics = load(variable(name, *arguments)).diagnostics

    assert codes(diagnostics) == expected
    assert all((each.variable, each.range.line, each.is_error) == (name, 1, False) for each in diagnostics)


def test_a_resolution_has_no_lints():
    assert run(variable("password", 'default = "a"'), preview=True).diagnostics == ()
