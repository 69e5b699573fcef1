"""Putting the console on a Flask app that has the API."""

from http import HTTPStatus

from flask import Blueprint, Flask

from varstack.console import assets, errors
from varstack.console.pages import (
    audit,
    compare,
    entries,
    environment_editor,
    environments,
    home,
    issuers,
    modules,
    promotion,
    proposals,
    reference,
    renaming,
    rules,
    runs,
    search,
    secret_stores,
    set_editor,
    sets,
    signing_in,
    temporary,
    tokens,
    undoing,
    values,
    webhooks,
)
from varstack.console.rendering import BLUEPRINT

_SECTIONS = (
    signing_in,
    home,
    environments,
    environment_editor,
    values,
    sets,
    set_editor,
    compare,
    promotion,
    modules,
    audit,
    tokens,
    secret_stores,
    issuers,
    webhooks,
    proposals,
    entries,
    undoing,
    renaming,
    runs,
    rules,
    temporary,
    search,
    reference,
)


def install_console(app: Flask) -> None:
    blueprint = Blueprint(BLUEPRINT, __name__)
    blueprint.add_url_rule("/static/<name>", view_func=assets.asset)
    for section in _SECTIONS:
        section.pages.register(blueprint)
    blueprint.register_error_handler(Exception, errors.error_page)
    app.register_blueprint(blueprint)
    # A request that matches no route belongs to no blueprint.
    for status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
        app.register_error_handler(status, errors.unrouted)
