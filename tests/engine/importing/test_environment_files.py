import pytest

from tests.support.outline import refusal
from varstack.engine.importing.reader import read_import
from varstack.engine.limits import DEFAULT_LIMITS


def read(filename, text):
    return {entry.name: entry.content.text for entry in read_import(filename, text.encode(), DEFAULT_LIMITS)}


@pytest.mark.parametrize("filename", [".env", "vars.sh"])
@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("TF_VAR_a=", ""),
        ("TF_VAR_a= # note", ""),
        ("  export TF_VAR_a=b=c#d # note", "b=c#d"),
        ("TF_VAR_a='$b \\n \"c\" # “d”'", '$b \\n "c" # “d”'),
        ('TF_VAR_a="\\"b\\" \\\\ \\$c 5$";', '"b" \\ $c 5$'),
        ("TF_VAR_a='b\n# c\n'", "b\n# c\n"),
        ('set -a\nOTHER="$HOME\nTF_VAR_b=1\n"\n# TF_VAR_c=1\nTF_VAR_a=1\nexport TF_VAR_a', "1"),
    ],
)
def test_both_kinds_of_file_agree(filename, text, value):
    assert read(filename, text) == {"a": value}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("TF_VAR_a = two words  ", "two words"),
        ('TF_VAR_a=["b", "c"] # note', '["b", "c"]'),
        ("TF_VAR_a=https://host/?b=1&c=2", "https://host/?b=1&c=2"),
        ("OTHER=it's\nTF_VAR_a=1", "1"),
    ],
)
def test_a_dotenv_value_needs_no_quotes(text, value):
    assert read(".env.local", text) == {"a": value}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("TF_VAR_a='it'\\''s'", "it's"),
        ('TF_VAR_a="b\\n\\\nc"', "b\\nc"),
        ("export B=1 \\\n  TF_VAR_a=1; terraform plan", "1"),
        ('declare -x TF_VAR_a="1"\necho $TF_VAR_a', "1"),
        ('if true; then\n  B="$(dirname "$0")"\nfi\nf() { g; }\nTF_VAR_a=1', "1"),
        ("cat <<'E'\nit's\nTF_VAR_b=1\nE\nTF_VAR_a=1", "1"),
    ],
)
def test_a_script_is_read_as_a_shell_would(text, value):
    assert read("vars.sh", text) == {"a": value}


IN_BOTH = [
    *((f"TF_VAR_a={text}", "expand") for text in ("$B", '"${B}"', "`b`", "$(b)", '"$(b)"', "~/b", '"a$$b"')),
    ("TF_VAR_a=“hunter2”", "smart quote"),
    ('TF_VAR_a="hunter2”', "smart quote"),
    ("TF_VAR_a='hunter2", "never closed"),
    ('TF_VAR_a="hunter2\nTF_VAR_b="c', "never closed"),
    ('export TF_VAR_a=["hunter2"]', "not keep"),
]
IN_DOTENV = [
    ('TF_VAR_a="hunter2\\n"', "backslash"),
    ("TF_VAR_a=C:\\hunter2", "backslash"),
    ("TF_VAR_a=$'b'", "not keep"),
    ('TF_VAR_a="a" hunter2', "not keep"),
    ("TF_VAR_a=1 TF_VAR_b=2", "not keep"),
    ("TF_VAR_a=[\n1]", "not keep"),
    ("TF_VAR_a: hunter2", "NAME=value"),
    ("export TF_VAR_a", "NAME=value"),
]
IN_SCRIPTS = [
    ("TF_VAR_a=$'b'", "expand"),
    ("export TF_VAR_a={1,2}", "not keep"),
    *(
        (text, "running the script")
        for text in (
            *("TF_VAR_a=1 terraform plan", "export TF_VAR_a=a hunter2", "TF_VAR_a = 1", "export TF_VAR_a"),
            *("test -f b && TF_VAR_a=1", "if b; then TF_VAR_a=1; fi", "f() { TF_VAR_a=1; }", "(TF_VAR_a=1)"),
            *("TF_VAR_a=b&c", "TF_VAR_a=b>c", "TF_VAR_a+=1", "unset TF_VAR_a", '$env:TF_VAR_a = "1"'),
        )
    ),
]


@pytest.mark.parametrize(
    ("filename", "text", "cause"),
    [(".env", *case) for case in IN_BOTH + IN_DOTENV] + [("vars.sh", *case) for case in IN_BOTH + IN_SCRIPTS],
)
def test_an_uncertain_value_is_refused_and_not_repeated(filename, text, cause):
    problem = refusal(read, filename, f"# note\n{text}\n")
    assert (problem.code, problem.range.line) == ("syntax_error", 2)
    assert cause in problem.summary
    assert "hunter2" not in repr(problem)


@pytest.mark.parametrize("filename", [".env", "vars.sh"])
@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("""export TF_VAR_a='it'"'"'s'""", "it's"),
        ("""TF_VAR_a='it'\\''s $5'""", "it's $5"),
        ("""TF_VAR_a=''"'"'a'"'"''"'"''""", "'a''"),
        ("export TF_VAR_a=it\\'s", "it's"),
    ],
)
def test_a_quote_may_be_put_into_a_value_as_in_a_shell(filename, text, value):
    assert read(filename, text) == {"a": value}


@pytest.mark.parametrize("text", ["TF_VAR_a='it''s'", 'TF_VAR_a="say "hunter2""'])
def test_other_quotes_inside_a_dotenv_value_are_refused_with_the_way_to_write_them(text):
    problem = refusal(read, ".env", text)
    assert ("quotes inside" in problem.summary, "'\\''" in problem.detail) == (True, True)


def warnings(filename, text):
    found = read_import(filename, text.encode(), DEFAULT_LIMITS).warnings
    assert {each.code for each in found} <= {"line_skipped"}
    return [(each.range.line, each.summary) for each in found]


@pytest.mark.parametrize("filename", [".env", "vars.sh"])
def test_the_skipped_lines_are_named(filename):
    assert warnings(filename, "TF_VAR_a=1\ntf_var_size=4\nAWS_REGION=x\naHVudGVyMg==\n") == [
        (2, "the line that sets tf_var_size is skipped"),
        (3, "2 lines are skipped: AWS_REGION on line 3, line 4"),
    ]
    assert warnings(filename, "# nothing\n") == [(1, "the file has no TF_VAR_ line")]
    assert warnings(filename, "TF_VAR_a=1\n") == []
