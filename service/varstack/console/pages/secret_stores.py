"""The stores that a `secret_ref` may point into."""

from functools import partial
from typing import Any

from flask import Response

from varstack.api.parsing import load
from varstack.api.routing import PathNames
from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.secret_stores import SecretStoreBody
from varstack.console.attempts import attempt, creating, onward
from varstack.console.confirming import Confirmation
from varstack.console.flashes import Flash
from varstack.console.forms import Form, whole_number, words
from varstack.console.rendering import page
from varstack.console.routing import WHOLE, Pages
from varstack.model.access.grants import Permission
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, RefusalError
from varstack.model.secrets.stores import StoreKind
from varstack.operations.context import RequestContext
from varstack.operations.secrets.stores import put_secret_store, secret_stores
from varstack.operations.views.secret_stores import SecretStoreView
from varstack.operations.views.writes import Written
from varstack.providers.secrets.kinds import KINDS, SETTINGS, credential_name

pages = Pages()


class KindQuery(Strict):
    kind = fields.word(tuple(KINDS), load_default=next(iter(KINDS)))


@pages.view("/secret-stores")
def secret_store_list(context: RequestContext) -> Response:
    return page("secret_stores", found=secret_stores.page(context, WHOLE).items, kinds=KINDS)


@pages.form("/new-secret-store", KindQuery)
def new_secret_store(context: RequestContext, form: Form | None, kind: str) -> Response:
    context.actor.require(Permission.ADMINISTER)
    return _editor(context, form, KINDS[kind], None)


@pages.form("/secret-stores/<name>/edit")
def edit_secret_store(context: RequestContext, form: Form | None, name: str) -> Response:
    current = secret_stores.get(context, name)
    return _editor(context, form, KINDS[current.kind], current)


@pages.form("/secret-stores/<name>/delete")
def delete_secret_store(context: RequestContext, form: Form | None, name: str) -> Response:
    secret_stores.get(context, name)
    write = partial(secret_stores.delete, context, name)
    confirmation = Confirmation("secret_store_delete", write, "secret_store_list", {}, Flash.DELETED)
    return confirmation.answer(form, name=name)


def _editor(
    context: RequestContext, form: Form | None, kind: StoreKind, current: SecretStoreView | None
) -> Response:
    typed = form or _form_of(current)
    name = current.name if current else typed["name"].strip()

    def write(options: WriteOptions) -> Written[SecretStoreView]:
        load(PathNames(), {"name": name})
        settings = load(SecretStoreBody(), _body(typed, kind, current))
        return put_secret_store(context, name, settings, options if current else creating(options))

    tried = attempt(form, write)
    if tried.saved:
        return onward(tried, "secret_store_list")
    return page(
        "secret_store_editor",
        tried.status,
        attempt=tried,
        form=typed,
        kind=kind,
        current=current,
        kinds=KINDS,
        input_name=credential_name,
    )


def _form_of(current: SecretStoreView | None) -> Form:
    if current is None:
        return Form()
    texts = {field: getattr(current, field) or "" for field in SETTINGS}
    rules = (f"{' '.join(rule.environments)} = {' '.join(rule.paths)}" for rule in current.allow)
    return Form(texts | {"timeout_seconds": str(current.timeout_seconds), "allow": "\n".join(rules)})


def _body(form: Form, kind: StoreKind, current: SecretStoreView | None) -> dict[str, Any]:
    """An empty field is reset. With no credentials typed, the stored ones stay."""
    shown = _form_of(current)
    own = [setting.name for setting in kind.settings]
    body: dict[str, Any] = {"kind": kind.name} | {
        field: form[field] if form[field] == shown[field] else form[field].strip()
        for field in own
        if form[field].strip()
    }
    if form["timeout_seconds"].strip():
        body["timeout_seconds"] = whole_number(form["timeout_seconds"])
    auth = {
        setting.name: text
        for method in kind.auth_methods
        for setting in method.settings
        if (text := form[credential_name(method, setting)].strip())
    }
    if auth and form["own_credentials"]:
        raise RefusalError(Code.INVALID_REQUEST, "Either tick the service's own credentials, or type others.")
    body["auth"] = auth if auth or form["own_credentials"] or not current else {"redacted": True}
    # A path may hold a space, which a line can't spell.
    if current and form["allow"] == shown["allow"]:
        kept = [{"environments": [*rule.environments], "paths": [*rule.paths]} for rule in current.allow]
        return body | {"allow": kept}
    return body | {"allow": [_allowance(line) for line in form["allow"].split("\n") if line.strip()]}


def _allowance(line: str) -> dict[str, list[str]]:
    environments, _, paths = map(words, line.partition("="))
    if not (environments and paths):
        detail = 'Each line of "Who may refer to what" must look like prod = apps/prod.'
        raise RefusalError(Code.INVALID_REQUEST, detail)
    return {"environments": environments, "paths": paths}
