import pytest

from varstack.engine.importing.comments import LONGEST_DESCRIPTION
from varstack.engine.importing.reader import read_import
from varstack.engine.limits import DEFAULT_LIMITS


def comments(text, filename="a.tfvars"):
    return {found.name: found.comment for found in read_import(filename, text.encode(), DEFAULT_LIMITS)}


@pytest.mark.parametrize(
    ("text", "comment"),
    [
        ("# One.\n// Two.\na = 1 # Three.", "One.\nTwo.\nThree."),
        ("/*\n * One.\n *\n * Two.\n */\na = 1 /* Three. */", "One.\n\nTwo.\n\nThree."),
        ("a = [ # One.\n  1, # inside\n] # Two.", "One.\nTwo."),
        ("# The file's heading.\n\na = 1", ""),
        ("# Far.\n\n# Near.\na = 1", "Near."),
        ("b = 1 # Of b.\na = 1", ""),
        ("b = <<E\n# text\nE\na = 1", ""),
        ('b = "# text"\na = "// text"', ""),
        ("##########\n# Network #\n##########\na = 1", "Network"),
        ("# --- Network ---\na = 1", "Network"),
        ("# 0 = off\n# true = keep the backups\na = 1", "0 = off\ntrue = keep the backups"),
        ("# See https://example.com/?a=1#b\na = 1", "See https://example.com/?a=1#b"),
    ],
)
def test_the_comments_above_and_beside_describe_an_assignment(text, comment):
    assert comments(text)["a"] == comment


@pytest.mark.parametrize(
    "dead",
    [
        '# password = "hunter2"',
        "#password=hunter2",
        '## password = "hunter2 hunter2" # old',
        '# keys = {\n#   one = "}"\n#   hunter2\n# }',
        "# key = <<-EOT\n#   hunter2 and more\n#   EOT",
        '/* keys = [\n  "hunter2",\n] */',
        '#   "hunter2",\n# ]',
    ],
)
def test_a_commented_out_assignment_is_left_out(dead):
    assert comments(f"# Before.\n{dead}\n# After.\na = 1 # a = 2") == {"a": "Before.\nAfter."}


def test_a_commented_out_value_goes_on_past_an_empty_line():
    assert comments("# key = <<E\n# one\n\n# hunter2 and more\n# E\na = 1") == {"a": ""}


@pytest.mark.parametrize("filename", [".env", "vars.sh"])
def test_an_environment_file_has_comments_too(filename):
    text = (
        "#!/bin/sh\n# One.\nexport TF_VAR_a='x\n# text' # Two.\nTF_VAR_b=1\n"
        "# Of another.\nOTHER=1 # Also.\n# export TF_VAR_c='hunter2\n# hunter2 too'\nTF_VAR_c=1"
    )
    assert comments(text, filename) == {"a": "One.\nTwo.", "b": "", "c": ""}


def test_a_long_comment_is_cut_to_what_a_description_holds():
    comment = comments("# Some words.\n" * 1000 + "a = 1")["a"]
    assert (len(comment), comment[-3:]) == (LONGEST_DESCRIPTION, "...")
