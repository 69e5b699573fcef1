"""`run --shadow`: the command runs as typed, after a list of the values that varstack would change."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from varstack.cli.api_types import Report, VariableReport
from varstack.cli.local_inputs import Argument
from varstack.cli.output.diagnostics import make_diagnostic, show_diagnostics
from varstack.cli.output.masking import is_secret, mask_report
from varstack.cli.output.results import count_of
from varstack.cli.output.sources import describe_source
from varstack.cli.output.terminal import Styled, note
from varstack.cli.output.values import SENSITIVE, abbreviate, content_of
from varstack.cli.repository import git
from varstack.cli.run.resolve_client import ResolveClient
from varstack.model.exact_json import dumps

# The fields of a request that say which stored values count.
_STORED = ("environment", "checkout", "revision", "version")


def without_repositorys_files(folder: Path, arguments: Sequence[Argument]) -> list[Argument]:
    """The arguments that a pipeline keeps once it has switched: all but the var files that git has."""
    tracked = git.tracked(folder, [text for kind, text in arguments if kind == "var_file"])
    return [argument for argument in arguments if argument.kind == "var" or argument.text not in tracked]


def compare(typed: ResolveClient, switched: ResolveClient) -> None:
    """Show where the two requests' final values differ. `typed` is asked without any stored value."""
    alone = replace(typed, body={field: given for field, given in typed.body.items() if field not in _STORED})
    reports = [client.ask(ephemeral="include", reveal=True) for client in (alone, switched)]
    for report in reports:
        mask_report(report)
    before, after = (report["variables"] for report in reports)
    names = sorted(
        name for name in before.keys() | after.keys() if _value(before.get(name)) != _value(after.get(name))
    )
    for name in names:
        hidden = any(is_secret(side[name]) for side in (before, after) if name in side)
        detail = f"As typed: {_told(before.get(name), hidden)}\nBy varstack: {_told(after.get(name), hidden)}"
        summary = f"varstack would give {name} another value"
        show_diagnostics([make_diagnostic("warning", "shadow_differs", summary, detail) | {"variable": name}])
    note(Styled(_verdict(reports[1], len(names), len(before)), "faint"))


def _value(variable: VariableReport | None) -> str | None:
    return dumps(variable["value"]) if variable and "value" in variable else None


def _told(variable: VariableReport | None, hidden: bool) -> str:
    if not (variable and variable["source"]):
        return "no value" if variable else "not declared"
    shown = abbreviate(SENSITIVE if hidden else content_of(variable))
    return f"{shown}, from {describe_source(variable['source'])}"


def _verdict(report: Report, differing: int, total: int) -> str:
    place = f"{report['module']} in {report['environment']}, at revision {report['revision']}"
    outcome = (
        f"{differing:,} of {count_of(total, 'variable')} would differ"
        if differing
        else f"no value would differ, of {count_of(total, 'variable')}"
    )
    refusal = "" if report["valid"] else ", and varstack would stop for errors"
    return f"varstack: shadow of {place}: {outcome}{refusal}"
