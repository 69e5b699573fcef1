"""Questions to the service that several commands ask."""

from itertools import islice

from varstack.cli.client.service import Client, route
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.output.terminal import Styled, note
from varstack.model.exact_json import Document

LARGEST_PAGE = 1000


def set_route(environment: str, name: str, *rest: str) -> str:
    return route("environments", environment, "sets", name, *rest)


def find_set(client: Client, environment: str, name: str) -> Document | None:
    """The set, redacted, or None if the environment has none of that name."""
    try:
        return client.get(set_route(environment, name))
    except ProblemError as refusal:
        if refusal.code == "set_not_found":
            return None
        raise


def all_of(client: Client, path: str, **query: object) -> list[Document]:
    return list(client.items(path, **query, limit=LARGEST_PAGE))


def own_sets(client: Client, environment: str) -> dict[str, Document]:
    """The environment's own sets, redacted, by `environment/set`."""
    return {
        f"{environment}/{own['name']}": own
        for own in all_of(client, route("environments", environment, "sets"))
    }


def search_audit(
    client: Client, path: str, limit: int, environment: str | None, **filters: object
) -> list[Document]:
    """A mistyped name must not pass for an environment with no past, so it raises ProblemError."""
    items = _newest(client, path, limit, environment=environment, **filters)
    # A deleted environment still has its history.
    if (
        not items
        and environment
        and not client.get(route("audit"), environment=environment, limit=1)["items"]
    ):
        client.get(route("environments", environment))
    return items


def _newest(client: Client, path: str, limit: int, **query: object) -> list[Document]:
    """The first `limit` items, or all for 0. If there are more, a note says so."""
    if not limit:
        return all_of(client, path, **query)
    items = list(islice(client.items(path, **query, limit=min(limit + 1, LARGEST_PAGE)), limit + 1))
    if len(items) > limit:
        note(Styled(f"Showing the newest {limit:,}. --limit 0 shows all.", "faint"))
    return items[:limit]


def used_modules(client: Client, environment: str, revision: str | None = None) -> list[str]:
    """For a command that was given no module. Raises CommandError if the environment names none."""
    if uses := client.get(route("environments", environment), revision=revision)["uses"]:
        return sorted(uses)
    raise CommandError(
        "missing_module", f"{environment} doesn't say which modules it uses", "Name one with -m."
    )
