"""The WSGI app."""

from flask import Flask

from varstack.api.app import install_api
from varstack.operations.context import Service


def create_app(service: Service) -> Flask:
    app = Flask("varstack", static_folder=None)
    install_api(app, service)
    return app
