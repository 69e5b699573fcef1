"""The links on an error page, so that no page is a dead end."""

from flask import request

from varstack.console.formatting import moment
from varstack.console.rendering import url, url_here
from varstack.engine.suggestions import nearest
from varstack.model.access.grants import Permission
from varstack.model.audit.events import AuditFilters
from varstack.model.refusals import Code, RefusalError
from varstack.operations.audit.search import AuditSearch, list_writes
from varstack.operations.context import RequestContext
from varstack.operations.environments.reading import readable_environments
from varstack.operations.paging import Paging

_MISSING = (Code.ENVIRONMENT_NOT_FOUND, Code.SET_NOT_FOUND, Code.MODULE_NOT_FOUND, Code.NOT_FOUND)


def error_links(context: RequestContext | None, refusal: RefusalError) -> tuple[str | None, dict[str, str]]:
    """What became of the thing, if that is known, and addresses by their labels."""
    links, names = {}, request.view_args or {}
    if context is None or refusal.code in (Code.UNAVAILABLE, Code.INTERNAL_ERROR):
        return None, {"Try again": url_here()} if request.method == "GET" else {}
    if "revision" in request.args and request.endpoint != "console.undo":
        links["Show it as it is now"] = url_here(revision=None, version=None, at=None)
    elif request.args and refusal.code is not Code.FORBIDDEN:
        links["Start this page afresh"] = url_here(**dict.fromkeys(request.args))
    if refusal.code is Code.INVALID_REQUEST or not context.actor.may(Permission.READ):
        return None, links
    fate = None
    if (environment := names.get("environment")) and context.actor.may(Permission.READ, environment):
        fate = _of_environment(context, environment, names.get("set"), links)
    if refusal.code in _MISSING and (name := names.get("set") or names.get("module") or environment):
        links[f"Search for {name}"] = url("search", q=name)
    return fate, links


def _of_environment(
    context: RequestContext, name: str, set_name: str | None, links: dict[str, str]
) -> str | None:
    if context.snapshot.environment(name):
        if set_name:
            links["The set's history"] = url("set_changes", environment=name, set=set_name)
        links[name] = url("environment", environment=name)
        return None
    if last := list_writes(context, AuditSearch(AuditFilters(), name), Paging(limit=1)).items:
        links["Its history"] = url("writes", environment=name)
        return f"It was deleted by {last[0].actor} in revision {last[0].revision}, at {moment(last[0].at)}."
    if near := nearest(name, (environment.name for environment in readable_environments(context))):
        links[near] = url("environment", environment=near)
    return None
