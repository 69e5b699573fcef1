import re

import pytest

from varstack.cli.output.diagnostics import make_diagnostic, show_diagnostics

RANGE = {"file": "variables.tf", "line": 18, "column": 1, "end_line": 18, "end_column": 19}
HOSTILE = "a\x1b[2J\x9b\u202e\r::stop-commands::x\n ::error::y ##[group]z"


@pytest.fixture(autouse=True)
def _off_github(monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)


def test_a_message_has_its_cause_its_source_and_its_place(capsys):
    mismatch = make_diagnostic("error", "type_mismatch", "subnets[2].cidr must be a string, but it is a list")
    mismatch["declaration"] = {"range": RANGE, "type": "list(object({ cidr = string }))"}
    source = {"kind": "set", "environment": "prod", "name": "network", "revision": 41, "actor": "deploy"}
    undeclared = make_diagnostic("error", "undeclared", '"instance_typ" is not declared', "as one text")
    undeclared |= {"suggestion": "instance_type", "advice": ""}

    show_diagnostics(
        [
            mismatch | {"source": source, "range": RANGE},
            undeclared | {"source": {"kind": "var", "argument": 2}},
        ]
    )

    assert capsys.readouterr() == (
        "",
        "error: subnets[2].cidr must be a string, but it is a list (type_mismatch)\n"
        "  from set prod/network, revision 41, changed by deploy\n"
        "  declared at variables.tf:18 as list(object({ cidr = string }))\n"
        "\n"
        'error: "instance_typ" is not declared (undeclared)\n'
        '  from -var, the 2nd argument. Did you mean "instance_type"?\n',
    )


def test_no_control_character_or_workflow_command_gets_through(capsys):
    show_diagnostics(
        [
            make_diagnostic("warning", HOSTILE, HOSTILE, HOSTILE)
            | {"source": {"kind": "file", "name": HOSTILE}}
        ]
    )

    shown = capsys.readouterr().err
    assert all(line.isprintable() for line in shown.split("\n"))
    assert not re.search(r"(?m)^\s*::|##\[", shown)
    assert "a\\u001b[2J" in shown


def test_on_github_it_is_an_annotation_on_the_file(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))

    show_diagnostics(
        [make_diagnostic("info", "deferred", "100% wrong", "Fix it.") | {"range": RANGE}],
        str(tmp_path / "a,b:c"),
    )

    assert capsys.readouterr().err == (
        "::notice title=varstack%3A deferred,file=a%2Cb%3Ac/variables.tf,"
        "line=18,endLine=18,col=1,endColumn=19"
        "::100%25 wrong (deferred)%0A  at variables.tf:18%0A  Fix it.\n"
    )


def test_on_github_no_text_can_end_its_annotation(capsys, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")

    show_diagnostics(
        [make_diagnostic(HOSTILE, HOSTILE, HOSTILE, HOSTILE) | {"range": RANGE | {"file": HOSTILE}}]
    )

    (line,) = capsys.readouterr().err.splitlines()
    _, command, _ = line.split("::", 2)
    assert line.isprintable()
    assert command.startswith("notice title=")
    assert command.endswith("endColumn=19")
