"""Listing, making and revoking tokens."""

from datetime import UTC, datetime
from functools import partial
from typing import Any

from flask import Response

from varstack.api.parsing import load
from varstack.api.schemas.common import PageQuery
from varstack.api.schemas.tokens import TokenBody
from varstack.console.attempts import attempt
from varstack.console.confirming import Confirmation
from varstack.console.flashes import Flash
from varstack.console.forms import Form, words
from varstack.console.rendering import page
from varstack.console.routing import Pages
from varstack.model.access.grants import Permission, Role
from varstack.model.changes.options import WriteOptions
from varstack.operations.access import tokens
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.views.tokens import TokenView
from varstack.operations.views.writes import Written

pages = Pages()
_GRANT_ROWS = range(4)


@pages.view("/tokens", PageQuery)
def token_list(context: RequestContext, paging: Paging) -> Response:
    return page("tokens", found=tokens.list_tokens(context, paging), now=datetime.now(UTC))


@pages.form("/new-token")
def new_token(context: RequestContext, form: Form | None) -> Response:
    context.actor.require(Permission.ADMINISTER)
    typed = form or Form()

    def write(options: WriteOptions) -> Written[TokenView]:
        body = load(TokenBody(), _body(typed))
        return tokens.create_token(context, body["name"], body["grants"], body["expires_at"], options)

    tried = attempt(form, write)
    if tried.saved:
        return page("token_made", made=tried.resource, attempt=tried)
    return page("token_editor", tried.status, attempt=tried, form=typed, roles=list(Role), rows=_GRANT_ROWS)


@pages.form("/tokens/<id>/revoke")
def revoke_token(context: RequestContext, form: Form | None, id: str) -> Response:
    token = tokens.get_token(context, id)
    write = partial(tokens.revoke_token, context, id)
    return Confirmation("token_revoke", write, "token_list", {}, Flash.REVOKED).answer(
        form, found=token, own=token.id == context.actor.id
    )


def _body(form: Form) -> dict[str, Any]:
    """A blank scope is left out, and so means all. A row with a scope but no role is refused, not dropped."""
    rows = (
        {
            "role": form[f"role:{row}"],
            "environments": words(form[f"environments:{row}"]),
            "modules": words(form[f"modules:{row}"]),
        }
        for row in _GRANT_ROWS
    )
    grants = [{part: given for part, given in row.items() if given} for row in rows if any(row.values())]
    return {"name": form["name"].strip(), "grants": grants, "expires_at": form["expires_at"] or None}
