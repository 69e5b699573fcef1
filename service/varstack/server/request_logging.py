"""A line in the log and a count in the metrics for every request."""

import logging
import re
from collections.abc import Callable, Iterable
from time import perf_counter
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask
from werkzeug.wsgi import ClosingIterator

from varstack.api.requests import ACTOR_KEY, REQUEST_ID_KEY, RULE_KEY
from varstack.server.logs import write_line
from varstack.server.metrics import RequestMetrics, RouteLabels, metrics_response

log = logging.getLogger(__name__)

METRICS_KEY = "varstack.metrics"
# The path and the method of a request that matched no route are the caller's words, so neither is kept.
UNMATCHED = RouteLabels("other", "unmatched")


def install_observer(app: Flask) -> None:
    """Log and count every request. Call it last: a route that is added later counts as unmatched."""
    app.add_url_rule(
        "/metrics",
        "metrics",
        lambda: metrics_response(app.extensions[METRICS_KEY]),
        provide_automatic_options=False,
    )
    observer = _Observer(app)
    app.extensions[METRICS_KEY] = observer.metrics
    app.wsgi_app = observer  # type: ignore[method-assign]


class _Observer:
    def __init__(self, app: Flask) -> None:
        self._app = app.wsgi_app
        self._labels = {
            (method, rule.rule): RouteLabels(method, re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule))
            for rule in app.url_map.iter_rules()
            for method in rule.methods or ()
        }
        self.metrics = RequestMetrics()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        began = perf_counter()
        labels, status = UNMATCHED, 500

        def start(status_line: str, *others: Any) -> Callable[[bytes], object]:
            nonlocal labels, status
            # Flask takes its request out of the environment before the body is sent.
            if rule := environ.get(RULE_KEY) or environ["werkzeug.request"].url_rule:
                labels = self._labels.get((environ["REQUEST_METHOD"], str(rule)), UNMATCHED)
            status = int(status_line[:3])
            return start_response(status_line, *others)

        def finish() -> None:
            self._record(environ, labels, status, perf_counter() - began)

        return ClosingIterator(self._app(environ, start), finish)

    def _record(self, environ: WSGIEnvironment, labels: RouteLabels, status: int, seconds: float) -> None:
        self.metrics.count(labels, status, seconds)
        level = logging.ERROR if status >= 500 else logging.INFO
        # The line itself goes round `logging`, which would cost several times as much.
        if log.isEnabledFor(level):
            write_line(
                logging.getLevelName(level).lower(),
                "request",
                request_id=environ.get(REQUEST_ID_KEY),
                method=labels.method,
                route=labels.route,
                status=status,
                duration_ms=round(seconds * 1000, 2),
                actor=environ.get(ACTOR_KEY),
                client=environ.get("REMOTE_ADDR"),
                scheme=environ["wsgi.url_scheme"],
            )
