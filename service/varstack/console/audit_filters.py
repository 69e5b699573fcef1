"""Taking the audit's filters as people type them, and saying why they find nothing."""

from collections.abc import Iterator, Mapping
from typing import Any

from varstack.engine.suggestions import did_you_mean
from varstack.operations.context import RequestContext
from varstack.operations.search import all_names


def retyped(asked: Mapping[str, str]) -> dict[str, str]:
    """The fields to change, where one has `environment/set`, as pages show a set."""
    for field in ("set", "environment"):
        environment, slash, name = asked.get(field, "").strip().partition("/")
        if slash and "/" not in name:
            return {"environment": environment, "set": name}
    return {}


def why_empty(context: RequestContext, query: Mapping[str, Any]) -> list[str]:
    return list(_reasons(context, query))


def _reasons(context: RequestContext, query: Mapping[str, Any]) -> Iterator[str]:
    if query.get("since") and query.get("until") and query["since"] >= query["until"]:
        yield "“From” is not earlier than “Before”, so no time lies between. A date alone is its midnight."
    known = all_names(context)
    names = {
        "environment": known.environments,
        "set": [place.partition("/")[2] for place in known.sets],
        "module": known.modules,
        "variable": known.variables,
    }
    for kind, existing in names.items():
        if (name := query.get(kind)) and name not in existing:
            yield f'No {kind} is named "{name}" now. {did_you_mean(name, existing)}'.strip()
    if query.get("actor"):
        yield "An actor is matched by its whole name, in its own case, such as okta:name@example.com."
    if query.get("environment") and not query["inherited"]:
        yield "What the environment inherits is under its ancestors, which the box above adds."
