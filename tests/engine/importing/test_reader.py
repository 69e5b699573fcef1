import codecs
from decimal import Decimal

import pytest

from tests.support.outline import refusal, refusals
from varstack.engine.importing.reader import Imported, read_import
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.resolution.inputs import HclContent, JsonContent

SAMPLES = {
    "a.tfvars": '# note\ncity = "Zürich"\ntext = <<E\na\nb\nE\n',
    "a.tfvars.json": '{\n"city": "Zürich",\n"text": "a\\nb\\n"\n}\n',
    "a.env": '# note\nTF_VAR_city=Zürich\nTF_VAR_text="a\nb\n"\n',
    "a.sh": "#!/bin/sh\nexport TF_VAR_city=Zürich\nexport TF_VAR_text='a\nb\n'\n",
}
SAVINGS = {
    "utf-8": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


def read(filename, data):
    return read_import(filename, data, DEFAULT_LIMITS)


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("filename", SAMPLES)
def test_however_a_file_is_saved_it_gives_the_same_but_a_heredoc_keeps_crlf(filename, saving):
    text = "a\r\nb\r\n" if (filename, saving) == ("a.tfvars", "crlf") else "a\nb\n"
    found = read(filename.upper(), SAVINGS[saving](SAMPLES[filename]))
    assert [
        (entry.name, entry.line, entry.content.data if "tfvars" in filename else entry.content.text)
        for entry in found
    ] == [
        ("city", 2, "Zürich"),
        ("text", 3, text),
    ]


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        ('a = 1\nb = "ü"\n'.encode("cp1252"), 2, "not valid UTF-8"),
        ("a = 1\n".encode("utf-16-le"), 1, "UTF-16"),
        ("a = 1\n".encode("utf-32"), 1, "UTF-32"),
        ("a = 1\nb".encode("utf-16")[:-1], 2, "not valid UTF-16"),
        (b"a = 1\n" + "b = 2".encode("utf-16-le"), 2, "NUL"),
    ],
)
def test_another_encoding_is_named_with_its_line(data, line, cause):
    problem = refusal(read, "a.tfvars", data)
    assert (problem.code, problem.range.line) == ("invalid_encoding", line)
    assert cause in problem.summary


def test_carriage_returns_alone_do_not_make_one_long_comment():
    assert "carriage return" in refusal(read, "a.tfvars", b"# note\ra = 1\r").summary


@pytest.mark.parametrize(
    ("filename", "text"),
    [
        ("a.tfvars", "a = 1\na = 2\n"),
        ("a.tfvars.json", '{"a": 1,\n"a": 2}'),
        (".env", "TF_VAR_a=1\nTF_VAR_a=1"),
        ("a.sh", "TF_VAR_a=1\nexport TF_VAR_a=2"),
    ],
)
def test_a_name_set_twice_is_refused(filename, text):
    problem = refusal(read, filename, text.encode())
    assert (problem.code, problem.range.file, problem.range.line) == ("duplicate_attribute", filename, 2)


def test_a_value_is_json_only_where_json_holds_it_exactly():
    digits = "0." + "123456789" * 10
    text = f'a = {{ n = [{digits}, 1e3, null] }}\nb = true ? ["x"] : [] # a list\nc = -0\n'
    assert read("a.tfvars", text.encode()).variables == (
        Imported("a", JsonContent({"n": [Decimal(digits), 1000, None]}), 1),
        Imported("b", HclContent('true ? ["x"] : []'), 2, "a list"),
        Imported("c", HclContent("-0"), 3),
    )


def test_a_name_that_tells_no_format_is_refused():
    assert refusal(read, "values.txt", b"a = 1").code == "unsupported_format"


def test_every_bad_line_is_reported():
    found = refusals(read, ".env", b"TF_VAR_a=$A\nTF_VAR_=1\nTF_VAR_b=1\nTF_VAR_c='")
    assert [problem.range.line for problem in found] == [1, 2, 4]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": [1,]}', "no comma after the last"),
        ('{"a": 1,\n}', "no comma after the last"),
        ('{"a": [1,,2]}', "before this comma"),
        ('// note\n{"a": 1}', "no comments"),
        ('{"a": /* note */ 1}', "no comments"),
        ("{'a': 1}", "single quotes"),
        ('{"a": True}', "spells this word true"),
        ('{"a": None}', "spells this word null"),
        ('{"a": hunter2}', "without quotes"),
        ("a = 1", "HCL, not JSON"),
        ("", "empty"),
    ],
)
def test_what_keeps_a_file_from_being_json_is_named(text, cause):
    problem = refusal(read, "a.tfvars.json", text.encode())
    assert (cause in problem.summary, "hunter2" in repr(problem)) == (True, False)
