"""Requests that several commands make."""

from itertools import islice
from typing import TypeVar

from varstack.cli.api_types import Page, Route, SetOutcome, SetView
from varstack.cli.client.service import Client, route
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.output.terminal import Styled, note

LARGEST_PAGE = 1000

T = TypeVar("T")


def set_route(environment: str, name: str) -> Route[SetView, SetOutcome]:
    return route("environments", environment, "sets", name)


def find_set(client: Client, environment: str, name: str) -> SetView | None:
    """The set, redacted, or None if the environment has none of that name."""
    try:
        return client.get(set_route(environment, name))
    except ProblemError as refusal:
        if refusal.code == "set_not_found":
            return None
        raise


def list_all(client: Client, path: Route[Page[T], object], **query: object) -> list[T]:
    return list(client.items(path, **query, limit=LARGEST_PAGE))


def own_sets(client: Client, environment: str) -> dict[str, SetView]:
    """The environment's own sets, redacted, by `environment/set`."""
    return {
        f"{environment}/{own['name']}": own
        for own in list_all(client, route("environments", environment, "sets"))
    }


def search_audit(
    client: Client, path: Route[Page[T], object], limit: int, environment: str | None, **filters: object
) -> list[T]:
    """The newest matching items. An environment that never existed raises ProblemError."""
    items = newest(client, path, limit, environment=environment, **filters)
    # A deleted environment still has its history.
    if (
        not items
        and environment
        and not client.get(route("audit"), environment=environment, limit=1)["items"]
    ):
        client.get(route("environments", environment))
    return items


def newest(client: Client, path: Route[Page[T], object], limit: int, **query: object) -> list[T]:
    """The first `limit` items, or all for 0. If there are more, a note says so."""
    if not limit:
        return list_all(client, path, **query)
    items = list(islice(client.items(path, **query, limit=min(limit + 1, LARGEST_PAGE)), limit + 1))
    if len(items) > limit:
        note(Styled(f"Showing the newest {limit:,}. --limit 0 shows all.", "faint"))
    return items[:limit]


def used_modules(client: Client, environment: str, revision: str | None = None) -> list[str]:
    """The modules that the environment uses. Raises CommandError if it names none."""
    if uses := client.get(route("environments", environment), revision=revision)["uses"]:
        return sorted(uses)
    raise CommandError(
        "missing_module", f"{environment} doesn't say which modules it uses", "Name one with -m."
    )
