"""`varstack explain`: show where a value comes from, and what it overrides."""

from collections.abc import Iterator
from typing import Any, cast

import click

from varstack.cli.api_types import Report, SourcedValue, SourceView, VariableReport, Whereabouts
from varstack.cli.client.lookups import used_modules
from varstack.cli.client.service import Client, connect, route
from varstack.cli.commands.resolve_options import resolve_body, resolve_options
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.input_options import TakesVariables
from varstack.cli.options import environment_option, json_option, module_option, names_in
from varstack.cli.output.diagnostics import show_diagnostics
from varstack.cli.output.masking import mask_report
from varstack.cli.output.results import Line, format_time, name_list, print_result, table
from varstack.cli.output.sources import name_source
from varstack.cli.output.terminal import Styled
from varstack.cli.output.values import (
    NARROW,
    SENSITIVE,
    Label,
    abbreviate,
    content_of,
    format_value,
    variables_table,
)
from varstack.engine.suggestions import did_you_mean
from varstack.model.exact_json import Document, dumps

_LONGEST_INLINE = 72
_SCOPE = ("environment", "module", "version", "revision")


@click.command(cls=TakesVariables)
@click.argument("variable", required=False, shell_complete=names_in("variables"))
@environment_option(required=False)
@module_option(required=False, text="The module, if the environment uses several.")
@resolve_options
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
        usage = client.get(route("variables", variable))
        print_result(usage, _usage_lines(usage))
        return
    module = module or _only_module(client, environment or "", variable)
    report = _report(client, resolve_body(environment=environment, module=module, **choices))
    mask_report(report)
    diagnostics = [
        diagnostic
        for diagnostic in report["diagnostics"]
        if variable in (None, diagnostic.get("variable", variable))
    ]
    if variable is None:
        report.pop("tfvars", None)
        print_result(report, variables_table(report["variables"]))
    else:
        variable_report = _declared(report, variable)
        scope = {field: report.get(field) for field in _SCOPE}
        document = {"variable": variable, **scope, **variable_report, "diagnostics": diagnostics}
        if chain := dict(_read_by(variable_report, report)):
            document["references"] = chain
        print_result(document, _explanation(variable, variable_report, report))
    show_diagnostics(diagnostics)
    if any(diagnostic["severity"] == "error" for diagnostic in diagnostics):
        raise click.exceptions.Exit(1)


def _only_module(client: Client, environment: str, variable: str | None) -> str:
    modules = used_modules(client, environment)
    if variable and len(modules) > 1:
        declaring = {place["module"] for place in client.get(route("variables", variable))["declared"]}
        modules = [name for name in modules if name in declaring] or modules
    if len(modules) > 1:
        raise CommandError(
            "missing_module",
            f"a value is explained for one module, and {environment} has several",
            f"Name one with -m: {name_list(modules)}.",
        )
    return modules[0]


def _report(client: Client, body: Document) -> Report:
    try:
        return client.post(route("resolve"), body)
    except ProblemError as refusal:
        # A report that isn't valid explains just as well.
        if refusal.report:
            return refusal.report
        raise


def _declared(report: Report, variable: str) -> VariableReport:
    if variable_report := report["variables"].get(variable):
        return variable_report
    stored = "A value is stored under that name, but this module is never given it."
    detail = f"{stored if variable in report['unused'] else ''} {did_you_mean(variable, report['variables'])}"
    summary = f'"{variable}" is not declared by {report["module"]} {report["version"]}'
    raise CommandError("undeclared", summary, detail.strip())


def _explanation(name: str, variable: VariableReport, report: Report) -> Iterator[Line]:
    shown = content_of(variable)
    text = format_value(shown)
    first, *rest = (
        text if isinstance(shown, Label) or len(text) <= _LONGEST_INLINE else dumps(shown, indent=True)
    ).split("\n")
    yield [Styled(name, "strong"), f" = {first}"]
    yield from ([line] for line in rest)
    kind = ", ".join([variable["type"], *(flag for flag in ("sensitive", "ephemeral") if variable[flag])])
    place = f" in {report['environment']}" if report["environment"] else ""
    yield [
        Styled(
            f"{kind}; {report['module']} {report['version']}{place}, revision {report['revision']}", "faint"
        )
    ]
    if description := variable.get("description"):
        yield [Styled(" ".join(description.split()), "faint")]
    if variable["source"] is None:
        yield [
            "The pipeline sends it with each run." if variable["ephemeral"] else "Nothing gives it a value."
        ]
        return
    yield []
    yield from table(_stack(variable), indent="  ")
    if keys := variable.get("keys"):
        yield []
        rows = ([".".join([name, *key["path"]]), f"from {name_source(key['source'])}"] for key in keys)
        yield from table(rows, indent="  ")
    if "reads" in variable["source"] or any(_read_by(variable, report)):
        yield []
        yield from table(_chain(variable, report, 0, set()), indent="  ")


def _reads(value: SourcedValue | VariableReport) -> list[str]:
    """The names that its expression reads, with those of the expressions that it is merged over."""
    keys = cast(VariableReport, value).get("keys") or ()
    sources = [value["source"], *(key["source"] for key in keys)]
    return list(dict.fromkeys(name for source in sources if source for name in source.get("reads", ())))


def _reference(name: str, report: Report) -> SourcedValue | VariableReport | None:
    return report.get("references", {}).get(name) or report["variables"].get(name.removeprefix("var."))


def _read_by(variable: VariableReport, report: Report) -> Iterator[tuple[str, SourcedValue | VariableReport]]:
    """Each variable and output that the value is computed from, directly or not."""
    names = _reads(variable)
    for name in names:
        if read := _reference(name, report):
            yield name, read
            names += [further for further in _reads(read) if further not in names]


def _chain(
    value: SourcedValue | VariableReport, report: Report, depth: int, told: set[str]
) -> Iterator[Line]:
    """The value's expression, and beneath it each name that it reads, with where that comes from."""
    indent, source = "  " * depth, value["source"]
    if source and "reads" in source:
        text = Label(" ".join(source["expr"].split())) if "expr" in source else SENSITIVE
        yield [Styled(f"{indent}expr", "faint"), abbreviate(text), ""]
    for name in _reads(value):
        if name == "environment.name":
            yield [f"{indent}{name}", abbreviate(report["environment"]), ""]
        elif read := _reference(name, report):
            yield [
                f"{indent}{name}",
                abbreviate(content_of(read), NARROW),
                Styled(_origin(name, read["source"]), "faint"),
            ]
            if name not in told:
                told.add(name)
                yield from _chain(read, report, depth + 1, told)


def _origin(name: str, source: SourceView | None) -> str:
    if source is None:
        return "" if name.startswith("var.") else "not published"
    if source["kind"] != "output":
        return f"from {name_source(source)}"
    by = f"the run {source['run']} of {source['actor']}" if "run" in source else source["actor"]
    return f"from {name_source(source)}, published by {by}, revision {source['revision']}"


def _stack(variable: VariableReport) -> Iterator[Line]:
    merged = [key["source"] for key in variable.get("keys") or ()]
    for height, layer in enumerate([variable, *variable["overridden"]]):
        source = layer["source"]
        assert source, "only a variable with no value has no source"
        mark = (
            Styled("wins", "good")
            if not height
            else Styled("merged" if source in merged else "beaten", "faint")
        )
        stamp = (
            f"revision {source['revision']}, {source['actor']}, {format_time(source['at'])}"
            if "at" in source
            else ""
        )
        stamp += f"; temporary, until {format_time(source['expires_at'])}" if "expires_at" in source else ""
        yield [mark, name_source(source), abbreviate(content_of(layer), NARROW), Styled(stamp, "faint")]


def _usage_lines(usage: Whereabouts) -> Iterator[Line]:
    rows: list[Line] = [
        ["declared by", f"{place['module']} {place['version']}", place["declaration"]["type"]]
        for place in usage["declared"]
    ]
    rows += (
        ["set in", f"{place['environment']}/{place['set']}", abbreviate(content_of(place["entry"]))]
        for place in usage["set"]
    )
    if read := usage["last_read"]:
        rows.append(["last read", format_time(read["at"]), f"by {read['actor']}"])
    yield [Styled(usage["name"], "strong"), "" if rows else " is neither declared nor set anywhere."]
    yield from table(rows, indent="  ")
