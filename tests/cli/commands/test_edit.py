import re
import shlex
import sys
from decimal import Decimal

import pytest

from tests.support.api import set_path

LONG = Decimal("3.14159265358979323846264338327950288419716939937510")
UNTOUCHED = {
    "long": {"value": [LONG, None, {"a b": "${x}\r\n"}], "description": "One\n\nx = 1"},
    "text": {"hcl": "<<EOT\n  x\nEOT\n"},
    "json": {"raw": '{"a": 1}'},
}


@pytest.fixture
def edit(cli, company, tmp_path):
    """Edits prod/main, by a script that is given the file's `text` and may change it."""
    (folder := tmp_path / "tmp").mkdir()

    def run(script, *words, terminal=None):
        program = (
            f"import sys; file = sys.argv[1]; text = open(file).read(); {script}; open(file, 'w').write(text)"
        )
        settings = {
            "EDITOR": shlex.join([sys.executable, "-c", program]),
            "VISUAL": "",
            "TMPDIR": str(folder),
        }
        if terminal:
            return cli.on_terminal("edit", "-e", "prod", replies=terminal, **settings)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("tempfile.tempdir", str(folder))
            return cli("edit", *(words or ("-e", "prod")), **settings)

    run.left = lambda: list(folder.iterdir())
    return run


def entries(api):
    return api.get(set_path("prod/main"), reveal=True)["variables"]


def kept(ran):
    return re.search(r"--resume (\S+)", ran.err)[1]


def test_only_what_was_edited_is_saved_and_no_file_stays(edit, company):
    company.patch_set("prod/main", UNTOUCHED | {"old": {"value": 1}, "tags": {"raw": '{ a = "1" }'}}).ok()
    before = entries(company)

    ran = edit(
        "assert 'hunter2' not in text; "
        """text = text.replace('size = 5', '# Grown\\nsize = 6').replace('old = 1', ''); """
        """text = text.replace('a = "1"', 'a = "2"')"""
    ).ok()

    after = entries(company)
    assert sorted(name for name in before if before[name] != after.get(name)) == ["old", "size", "tags"]
    assert (after["size"]["description"], company.tfvars("prod", "app")["tags"]) == ("Grown", {"a": "2"})
    assert ("~ size 5 -> 6" in ran.words, edit.left()) == (True, [])


def test_with_no_change_nothing_is_saved(edit, company):
    company.patch_set("prod/main", UNTOUCHED).ok()

    assert (edit("pass").ok().out, edit.left()) == ("Nothing to change.\n", [])


@pytest.mark.parametrize(("typed", "code"), [("size = 500", "would_break"), ("size = [500", "invalid_file")])
def test_a_refused_edit_is_kept_and_can_be_taken_up(edit, company, typed, code):
    ran = edit(f"text = text.replace('size = 5', {typed!r})").failed(code)

    edit(f"text = text.replace({typed!r}, 'size = 50')", "--resume", kept(ran)).ok()

    assert (entries(company)["size"]["value"], edit.left()) == (50, [])


def test_a_collision_is_told_once_and_a_colleagues_other_change_stays(edit, company):
    company.patch_set("prod/main", {"name": {"value": "leaked"}}).ok()
    file = kept(edit("text = text.replace('size = 5', 'size = 6')", "-e", "prod", "--dry-run").ok())
    company.patch_set("prod/main", {"size": {"value": 7}}).ok()
    company.post(f"{set_path('prod/main')}/purge", {"variables": ["name"]}).ok()

    assert "size in prod/main was changed" in edit("pass", "--resume", file).failed("etag_mismatch").err
    edit("pass", "--resume", file).ok()

    assert (entries(company)["size"]["value"], "name" in entries(company)) == (6, False)


def test_on_a_terminal_it_offers_the_editor_again(edit, company):
    script = "text = text.replace('size = 500', 'size = 7').replace('size = 5', 'size = 500')"

    status, screen = edit(script, terminal=[("Edit it again?", "y")])

    assert (status, "That is too many." in screen) == (0, True)
    assert (entries(company)["size"]["value"], edit.left()) == (7, [])


def test_an_editor_that_fails_saves_nothing(edit, company):
    edit("open(file, 'w').write(''); sys.exit(1)").failed("editor_failed")

    assert "size" in entries(company)
