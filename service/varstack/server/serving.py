"""Starting the service under gunicorn."""

import logging
import shlex
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication

from varstack.engine.syntax.parser import load_grammar
from varstack.model.refusals import RefusalError
from varstack.operations.context import Service
from varstack.operations.tokens import ensure_first_admin
from varstack.server import example
from varstack.server.app import create_app
from varstack.settings import Settings
from varstack.store.opening import open_store

log = logging.getLogger(__name__)

THREADS = 8
GRACE_SECONDS = 30
EXPIRY_INTERVAL_SECONDS = 3600


class _Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, app: Flask, options: dict[str, Any]) -> None:
        self._app = app
        self._options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self._app


def serve(settings: Settings, bind: str, workers: int, with_example: bool) -> None:
    """Migrate, and serve until a signal stops it. Raises SetupError if it can't start."""
    load_grammar()
    service = Service(open_store(settings))

    def ready(arbiter: Any) -> None:
        # Only now is the port ours. A token made earlier would be lost, unseen, if the start failed.
        _greet(service, settings, str(arbiter.LISTENERS[0]), with_example)
        service.store.close()

    options = {
        "bind": bind,
        "workers": workers,
        "worker_class": "gthread",
        "threads": THREADS,
        "graceful_timeout": GRACE_SECONDS,
        "control_socket_disable": True,
        "proc_name": "varstack",
        "when_ready": ready,
        "post_worker_init": lambda _worker: _expire_reads_regularly(service, settings.read_log_days),
    }
    _Gunicorn(create_app(service), options).run()


def _greet(service: Service, settings: Settings, url: str, with_example: bool) -> None:
    lines = [f"varstack is at {url}"]
    if admin_token := ensure_first_admin(service, settings.admin_token):
        lines += [
            "",
            "The admin token is shown only this once. Keep it:",
            "",
            f"  export VARSTACK_URL={url} VARSTACK_TOKEN={admin_token}",
        ]
    if with_example and example.load_example(service):
        address = f"{url}/v1/environments/prod/modules/{example.MODULE}/tfvars"
        header = f"Authorization: Bearer {example.example_token(service)}"
        lines += [
            "",
            "Fetch the example's tfvars:",
            "",
            "  " + shlex.join(["curl", "-sS", "--fail-with-body", "-H", header, address]),
        ]
    elif with_example:
        lines += ["", "The example was not loaded, because the database is not empty."]
    print("", *lines, "", sep="\n", file=sys.stdout, flush=True)


def _expire_reads_regularly(service: Service, days: int) -> None:
    def expire() -> None:
        while True:
            try:
                service.store.read_log.expire(datetime.now(UTC) - timedelta(days=days))
            except RefusalError:
                log.warning("old reads could not be deleted; trying again later")
            time.sleep(EXPIRY_INTERVAL_SECONDS)

    if days:
        threading.Thread(target=expire, name="read-log-expiry", daemon=True).start()
