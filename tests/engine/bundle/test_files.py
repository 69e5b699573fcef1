import pytest

from tests.support.outline import refusal
from varstack.engine.bundle.files import make_bundle
from varstack.engine.bundle.paths import is_dropped
from varstack.engine.limits import DEFAULT_LIMITS, Limits


def bundle(*names, limits=DEFAULT_LIMITS):
    return make_bundle(dict.fromkeys(names, b"abc"), limits)


@pytest.mark.parametrize(
    "path",
    [
        *(
            "terraform.tfvars",
            "a/PROD.AUTO.TFVARS.JSON",
            "a.tfvars~",
            ".env",
            "a/.env.local",
            "a.env",
            ".envrc",
        ),
        *("terraform.tfstate", "terraform.tfstate.1.backup", ".git", "a/.GIT/config", ".terraform/a/main.tf"),
    ],
)
def test_a_file_that_may_hold_secrets_is_dropped(path):
    assert is_dropped(path)


@pytest.mark.parametrize(
    "path",
    ["main.tf", "tfvars.tf", "app.env.tf", ".env.tftpl", ".terraform.lock.hcl", ".gitignore", "env/a.json"],
)
def test_a_file_with_a_similar_name_is_kept(path):
    assert not is_dropped(path)


def test_a_bundle_lists_what_it_dropped_and_a_folder_once():
    made = bundle("./main.tf", "a//b.txt", "._main.tf", ".git/a", ".git/b", "a/x.tfvars")
    assert (list(made.files), made.dropped) == (["a/b.txt", "main.tf"], (".git/", "a/x.tfvars"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("/etc/a.tf", "absolute"),
        ("C:/a.tf", "absolute"),
        ("a/../b.tf", '".."'),
        ("a\\b.tf", "backslash"),
        ("a\0.tf", "NUL"),
        ("\udcff.tf", "UTF-8"),
        pytest.param("a" * 2000, "too long", id="long"),
        ("", "names no file"),
        ("a/", "names no file"),
        ("./main.tf", "twice"),
        ("main.tf/a", "both a file and a folder"),
    ],
    ids=ascii,
)
def test_a_bad_path_is_refused(name, cause):
    problem = refusal(bundle, "main.tf", "main.tf.json", name)
    assert problem.code == "invalid_path"
    assert cause in problem.summary
    assert problem.summary.isprintable()


@pytest.mark.parametrize("limit", ["archive_files", "unpacked_bytes"])
def test_the_limits_of_an_archive_apply(limit):
    assert limit.upper() in refusal(lambda: bundle("a.tf", "b.tf", limits=Limits(**{limit: 1}))).detail
