"""The WSGI app."""

from typing import Any

from flask import Flask

from varstack.api.app import install_api
from varstack.console.app import install_console
from varstack.operations.context import Service
from varstack.server.request_logging import install_observer


class _App(Flask):
    def log_exception(self, exc_info: Any) -> None:
        """Log an error without the request's path, which Flask's own line has."""
        self.logger.error("an error could not be answered", exc_info=exc_info)


def create_app(service: Service) -> Flask:
    app = _App("varstack", static_folder=None)
    install_api(app, service)
    install_console(app)
    install_observer(app)
    return app
