import hashlib

import pytest

from tests.support.expressions import data_of, error_of, value_of

FILES = {
    "main.tf": b"",
    "data/.hidden": b"",
    "data/a.txt": b"caf\xc3\xa9\n",
    "data/b-c.json": b"{}",
    "data/deep/er/d.txt": b"d",
    "logo.png": b"\x89PNG",
}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('file("./data/deep/../a.txt")', "café\n"),
        ('filebase64("logo.png")', "iVBORw=="),
        ('filesha256("logo.png")', hashlib.sha256(b"\x89PNG").hexdigest()),
        ('filemd5("data/a.txt") == md5("café\\n")', True),
        ('[fileexists("data/a.txt"), fileexists("data/a"), fileexists("dat")]', [True, False, False]),
    ],
)
def test_files_are_read_from_the_bundle(expression, expected):
    assert data_of(expression, files=FILES) == expected


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ('file("absent")', "not among the module's files"),
        ('file("data")', "is a folder"),
        ('file("logo.png")', "not UTF-8"),
        ('file("~root/x")', "home folder"),
        ('fileexists("data/deep")', "is a folder"),
        ('fileexists("logo.png/x")', "through a file"),
        ('fileexists("a\\u0000")', "NUL"),
    ],
)
def test_a_path_that_names_no_such_file_is_an_error_at_the_argument(expression, cause):
    error = error_of(expression, files=FILES)
    assert (error.code, error.range.column) == ("evaluation_failed", expression.index('"') + 1)
    assert cause in error.summary


@pytest.mark.parametrize("function", ["file", "filebase64", "fileexists", "filesha1"])
@pytest.mark.parametrize("path", [__file__, "../x", "data/../../x", "~/x", "prod.tfvars", ".terraform/x"])
def test_a_file_that_no_upload_holds_is_unknown(function, path):
    assert not value_of(f"{function}(path)", files=FILES, path=path).is_known


@pytest.mark.parametrize(
    "expression",
    [
        'abspath("a")',
        'basename(abspath("."))',
        'basename(abspath("a/../.."))',
        'pathexpand("~/.ssh")',
        'fileset("/", "*")',
        'fileset("data", "../../*")',
        'templatefile("../shared.tftpl", {})',
    ],
)
def test_what_depends_on_the_machine_is_unknown(expression):
    assert not value_of(expression, files=FILES).is_known


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*", [".hidden", "a.txt", "b-c.json"]),
        ("**", [".hidden", "a.txt", "b-c.json", "deep/er/d.txt"]),
        ("**/*.txt", ["a.txt", "deep/er/d.txt"]),
        ("d**/*.txt", []),
        ("?.{txt,j*}", ["a.txt"]),
        ("[^.a]*", ["b-c.json"]),
        ("b[\\-]c.*", ["b-c.json"]),
        ("deep[+-z]er/*", []),
        ("../*.png", ["../logo.png"]),
        ("*[a-]", []),
        ("z[", []),
    ],
)
def test_fileset_selects_by_glob(glob, expected):
    assert data_of('fileset("data/", glob)', files=FILES, glob=glob) == expected


@pytest.mark.parametrize("glob", ["[", "a{x", "b[-]", "a\\"])
def test_a_malformed_glob_is_an_error_once_a_name_reaches_the_fault(glob):
    assert "malformed" in error_of('fileset("data", glob)', files=FILES, glob=glob).summary
