"""`varstack env`: list, show, create, change and delete environments."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from varstack.cli.api_types import EnvironmentView, SetView
from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import connect, route
from varstack.cli.commands.sets import contents_lines
from varstack.cli.confirmation import confirm
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.options import (
    F,
    GroupWithDefault,
    combine_options,
    environment_option,
    json_option,
    names_in,
    reviewed_write_options,
    split_lists,
    yes_option,
)
from varstack.cli.output.results import Line, count_of, name_list, print_list, print_result, table
from varstack.cli.output.terminal import Styled
from varstack.cli.output.values import format_value
from varstack.cli.output.writes import change_heading, environment_changes, set_lines, show_write
from varstack.cli.times import FUTURE_OR_NEVER
from varstack.model.exact_json import Document

_COMPLETE = names_in("environments")
_SCALARS = ("workspace", "expires_at", "advisory")


def _list_option(name: str, metavar: str, text: str) -> Callable[[F], F]:
    return click.option(name, metavar=metavar, multiple=True, callback=split_lists, help=text)


def _settings_options(function: F) -> F:
    return combine_options(
        click.option("--description", help="What it is for."),
        _list_option("--inherits", "NAMES", "Its parents. A later one beats an earlier one."),
        _list_option("--heirs", "GLOBS", "Who may inherit from it without a resolver grant."),
        _list_option("--use", "MODULE[=VERSION]", "Add a module that it uses, or move its pin."),
        _list_option("--errors", "CODES", "The warnings that count as errors here."),
        _list_option("--require-explicit", "GLOBS", "The variables that may not fall to their default."),
        click.option("--workspace", metavar="NAME", help="terraform.workspace, where a request names none."),
        click.option(
            "--supplied",
            metavar="MODULE=GLOBS",
            multiple=True,
            help="The variables that the pipeline gives a module.",
        ),
        _list_option("--record-inputs", "GLOBS", "The pipeline's inputs whose values a run's record keeps."),
        click.option(
            "--ttl", "expires_at", type=FUTURE_OR_NEVER, help="Delete it after a span such as 7d, or never."
        ),
        click.option(
            "--advisory/--no-advisory", default=None, help="Its errors refuse no write to its ancestors."
        ),
        click.option(
            "--approvals", type=click.IntRange(min=0), help="How many must approve a write; 0 for no review."
        ),
        _list_option("--exempt", "GLOBS", "The actors whose writes need no review."),
    )(function)


@click.group(cls=GroupWithDefault)
def env() -> None:
    """List, show, create, change and delete environments.

    \b
    Example:
      varstack env create prod --inherits global --use network=1.4.0
    """


@env.command("list")
@json_option
def list_environments() -> None:
    """List the environments.

    \b
    Example:
      varstack env list
    """
    items = list_all(connect(), route("environments"))
    rows = (
        [item["name"], ", ".join(item["inherits"]), name_list(_pins(item), 3), item["description"]]
        for item in items
    )
    heading = ("environment", "inherits", "uses", "description")
    print_list(items, heading, rows, "No environments yet. Make one with `varstack env create`.")


@env.command()
@click.argument("name", required=False, shell_complete=_COMPLETE)
@environment_option(required=False, text="The environment, in place of NAME.")
@click.option("--inherited", is_flag=True, help="Add the sets that it inherits.")
@click.option("--revision", type=click.IntRange(min=0), help="As of this revision.")
@json_option
def show(name: str | None, environment: str | None, inherited: bool, revision: int | None) -> None:
    """Show an environment's settings, sets and values.

    \b
    Example:
      varstack env show prod --inherited
    """
    client, name = connect(), _named(name, environment)
    settings = client.get(route("environments", name), revision=revision)
    sets = list_all(client, route("environments", name, "sets"), inherited=inherited, revision=revision)
    print_result({**settings, "sets": sets}, _environment_lines(settings, sets))


@env.command()
@click.argument("name")
@_settings_options
@click.option("--if-missing", is_flag=True, help="If it exists already, leave it as it is and succeed.")
@reviewed_write_options
def create(name: str, if_missing: bool, **options: Any) -> None:
    """Create an environment.

    A list is given with commas, or by repeating its option.

    \b
    Examples:
      varstack env create prod --inherits global,eu --use network=1.4.0
      varstack env create pr-123 --inherits staging --ttl 7d --advisory --if-missing
    """
    settings = _take_settings(options)
    try:
        outcome = connect().write(
            "PUT", route("environments", name), settings, {"If-None-Match": "*"}, **options
        )
    except ProblemError as refusal:
        if refusal.code == "etag_mismatch" and if_missing:
            environment = connect().get(route("environments", name))
            print_result(
                environment | {"changed": False},
                [[f"The environment {name} exists already. Nothing to change."]],
            )
            return
        if refusal.code == "etag_mismatch":
            summary = f"the environment {name} exists already"
            raise CommandError(
                "environment_exists", summary, "Change it with `varstack env update`."
            ) from None
        raise
    show_write(outcome, environment_changes(name, None, outcome))


@env.command()
@click.argument("name", required=False, shell_complete=_COMPLETE)
@environment_option(required=False, text="The environment, in place of NAME.")
@_settings_options
@_list_option("--drop", "MODULES", "Take modules out of those that it uses.")
@reviewed_write_options
def update(name: str | None, environment: str | None, drop: list[str] | None, **options: Any) -> None:
    """Change an environment's settings.

    What isn't given stays. A list that is given replaces the old one, and '' empties it.

    \b
    Example:
      varstack env update prod --use network=1.5.0 --dry-run
    """
    client, name = connect(), _named(name, environment)
    before = client.get(route("environments", name))
    settings = _take_settings(options)
    for module in drop or ():
        if module not in before["uses"] | settings["uses"]:
            raise CommandError("module_not_used", f'{name} doesn\'t use "{module}"')
        settings["uses"][module] = None
    outcome = client.write("PATCH", route("environments", name), settings, **options)
    show_write(outcome, environment_changes(name, before, outcome))


@env.command()
@click.argument("name", shell_complete=_COMPLETE)
@yes_option
@reviewed_write_options
def delete(name: str, yes: bool, **writing: Any) -> None:
    """Delete an environment and its sets. Their history stays.

    \b
    Example:
      varstack env delete pr-123 --yes
    """
    client = connect()
    # What is deleted is what was listed: a set that is made or changed meanwhile refuses it.
    seen = max(
        (item["revision"] for item in client.get(route("audit"), environment=name, limit=1)["items"]),
        default=None,
    )
    sets = list_all(client, route("environments", name, "sets"))
    if not (yes or writing["dry_run"]):
        confirm(f"Delete {name} and its {count_of(len(sets), 'set')}?")
    outcome = client.delete(route("environments", name), based_on=seen, **writing)
    lines = [
        line
        for variable_set in sets
        for line in set_lines(f"{name}/{variable_set['name']}", variable_set, None)
    ]
    show_write(outcome, [change_heading(f"environment {name}", {}, None), *lines])


def _named(name: str | None, environment: str | None) -> str:
    if chosen := name or environment:
        return chosen
    raise click.UsageError("Give the environment's NAME.")


def _take_settings(options: dict[str, Any]) -> Document:
    """The settings that the options give, which are taken out of `options`. An empty word resets one."""

    def given(*names: str) -> Document:
        return {name: value for name in names if (value := options.pop(name)) is not None}

    pins = (word.replace("@", "=").partition("=") for word in options.pop("use") or ())
    supplied = [word.partition("=") for word in options.pop("supplied")]
    if not all(sign for _, sign, _ in supplied):
        raise click.UsageError("--supplied looks like MODULE=GLOBS, as in 'app=image_tag,build_*'.")
    review = given("approvals", "exempt")
    return {
        **({"review": None if review.get("approvals") == 0 else review} if review else {}),
        **given("description", "inherits", "heirs", "advisory", "record_inputs"),
        **{name: value or None for name, value in given("workspace", "expires_at").items()},
        "uses": {module: version if sign else "latest" for module, sign, version in pins},
        "policy": given("errors", "require_explicit"),
        "supplied": {module: globs.split(",") if globs else None for module, _, globs in supplied},
    }


def _pins(environment: EnvironmentView) -> list[str]:
    return [f"{module} {version}" for module, version in sorted(environment["uses"].items())]


def _environment_lines(environment: EnvironmentView, sets: Sequence[SetView]) -> Iterator[Line]:
    yield [
        Styled(environment["name"], "strong"),
        environment["description"] and f": {environment['description']}",
    ]
    lists: Document = {
        "inherits": environment["inherits"],
        "heirs": environment["heirs"],
        "uses": _pins(environment),
        **environment["policy"],
    }
    lists |= {name: environment.get(name, ()) for name in ("retired", "record_inputs")}
    lists |= {f"supplied to {module}": globs for module, globs in environment.get("supplied", {}).items()}
    lists |= {
        name: [format_value(value).strip('"')]
        for name, value in environment.items()
        if name in _SCALARS and value
    }
    if review := environment.get("review"):
        lists |= {"review": [count_of(review["approvals"], "approval")], "exempt": review["exempt"]}
    yield from table(([name, ", ".join(words)] for name, words in lists.items() if words), indent="  ")
    for variable_set in sets:
        yield []
        yield from contents_lines(variable_set)
