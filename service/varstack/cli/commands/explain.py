"""`varstack explain`."""

from collections.abc import Iterator
from typing import Any

import click

from varstack.cli.client.lookups import used_modules
from varstack.cli.client.service import Client, connect, route
from varstack.cli.commands.questions import question_of, question_options
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.input_options import TakesVariables
from varstack.cli.options import environment_option, json_option, module_option, names_in
from varstack.cli.output.diagnostics import show_diagnostics
from varstack.cli.output.masking import mask_report
from varstack.cli.output.results import Line, answer, moment, some_of, table
from varstack.cli.output.sources import name_source
from varstack.cli.output.terminal import Styled
from varstack.cli.output.values import NARROW, Words, brief, content_of, spell, variables_table
from varstack.engine.suggestions import did_you_mean
from varstack.model.exact_json import Document, dumps

_LONGEST_INLINE = 72
_SCOPE = ("environment", "module", "version", "revision")


@click.command(cls=TakesVariables)
@click.argument("variable", required=False, shell_complete=names_in("variables"))
@environment_option(required=False)
@module_option(required=False, text="The module, if the environment uses several.")
@question_options
@click.option("--reveal", is_flag=True, help="Show sensitive values too. It needs the resolver role.")
@json_option
def explain(variable: str | None, environment: str | None, module: str | None, **choices: Any) -> None:
    """Show where a value comes from, and what it beat.

    With no VARIABLE, it shows the winner for each. With no environment and no module, it shows everywhere
    that VARIABLE is declared and set.

    \b
    Example:
      varstack explain replicas -e prod -m network
    """
    client = connect()
    if not (environment or module):
        if variable is None:
            raise click.UsageError("Give a VARIABLE, or an environment with -e.")
        if choices["revision"] is not None or any(choices.values()):
            raise click.UsageError("With that option, give an environment with -e, or a module with -m.")
        found = client.get(route("variables", variable))
        answer(found, _whereabouts_lines(found))
        return
    module = module or _only_module(client, environment or "", variable)
    report = _report(client, question_of(environment=environment, module=module, **choices))
    mask_report(report)
    diagnostics = [
        each for each in report["diagnostics"] if variable in (None, each.get("variable", variable))
    ]
    if variable is None:
        report.pop("tfvars", None)
        answer(report, variables_table(report["variables"]))
    else:
        found = _declared(report, variable)
        scope = {field: report[field] for field in _SCOPE}
        document = {"variable": variable, **scope, **found, "diagnostics": diagnostics}
        answer(document, _explanation(variable, found, report))
    show_diagnostics(diagnostics)
    if any(each["severity"] == "error" for each in diagnostics):
        raise click.exceptions.Exit(1)


def _only_module(client: Client, environment: str, variable: str | None) -> str:
    modules = used_modules(client, environment)
    if variable and len(modules) > 1:
        declaring = {place["module"] for place in client.get(route("variables", variable))["declared"]}
        modules = [name for name in modules if name in declaring] or modules
    if len(modules) > 1:
        raise CommandError("missing_module", f"{environment} uses {some_of(modules)}", "Name one with -m.")
    return modules[0]


def _report(client: Client, question: Document) -> Document:
    try:
        return client.ask(route("resolve"), question)
    except ProblemError as refusal:
        # A report that isn't valid explains just as well.
        if "variables" in refusal.problem:
            return refusal.problem
        raise


def _declared(report: Document, variable: str) -> Document:
    if found := report["variables"].get(variable):
        return dict(found)
    stored = "A value is stored under that name, but this module is never given it."
    detail = f"{stored if variable in report['unused'] else ''} {did_you_mean(variable, report['variables'])}"
    summary = f'"{variable}" is not declared by {report["module"]} {report["version"]}'
    raise CommandError("undeclared", summary, detail.strip())


def _explanation(name: str, found: Document, report: Document) -> Iterator[Line]:
    shown = content_of(found)
    text = spell(shown)
    first, *rest = (
        text if isinstance(shown, Words) or len(text) <= _LONGEST_INLINE else dumps(shown, indent=True)
    ).split("\n")
    yield [Styled(name, "strong"), f" = {first}"]
    yield from ([line] for line in rest)
    kind = ", ".join([found["type"], *(flag for flag in ("sensitive", "ephemeral") if found[flag])])
    place = f" in {report['environment']}" if report["environment"] else ""
    yield [
        Styled(
            f"{kind}; {report['module']} {report['version']}{place}, revision {report['revision']}", "faint"
        )
    ]
    if description := found.get("description"):
        yield [Styled(" ".join(description.split()), "faint")]
    if found["source"] is None:
        yield ["The pipeline sends it with each run." if found["ephemeral"] else "Nothing gives it a value."]
        return
    yield []
    yield from table(_stack(found), indent="  ")
    if keys := found.get("keys"):
        yield []
        rows = ([".".join([name, *key["path"]]), f"from {name_source(key['source'])}"] for key in keys)
        yield from table(rows, indent="  ")


def _stack(found: Document) -> Iterator[Line]:
    merged = [key["source"] for key in found.get("keys") or ()]
    for height, layer in enumerate([found, *found["overridden"]]):
        source = layer["source"]
        mark = (
            Styled("wins", "good")
            if not height
            else Styled("merged" if source in merged else "beaten", "faint")
        )
        stamp = (
            f"revision {source['revision']}, {source['actor']}, {moment(source['at'])}"
            if "at" in source
            else ""
        )
        stamp += f"; temporary, until {moment(source['expires_at'])}" if "expires_at" in source else ""
        yield [mark, name_source(source), brief(content_of(layer), NARROW), Styled(stamp, "faint")]


def _whereabouts_lines(found: Document) -> Iterator[Line]:
    rows: list[Line] = [
        ["declared by", f"{place['module']} {place['version']}", place["declaration"]["type"]]
        for place in found["declared"]
    ]
    rows += (
        ["set in", f"{place['environment']}/{place['set']}", brief(content_of(place["entry"]))]
        for place in found["set"]
    )
    if read := found["last_read"]:
        rows.append(["last read", moment(read["at"]), f"by {read['actor']}"])
    yield [Styled(found["name"], "strong"), "" if rows else " is neither declared nor set anywhere."]
    yield from table(rows, indent="  ")
