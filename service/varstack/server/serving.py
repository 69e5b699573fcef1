"""Starting the service under gunicorn."""

import gc
import sys
from contextlib import closing
from functools import partial
from typing import Any
from wsgiref.types import WSGIApplication

from gunicorn.app.base import BaseApplication

from varstack.engine.syntax.parser import load_grammar
from varstack.operations.context import Service
from varstack.server.app import create_app
from varstack.server.background import job_runner
from varstack.server.balancing import LANES, Loads
from varstack.server.first_start import greet
from varstack.server.listening import listen, url_of
from varstack.server.logs import start_logging
from varstack.server.metrics import RequestMetrics, SharedCounts
from varstack.server.proxies import behind_proxies
from varstack.server.request_logging import METRICS_KEY
from varstack.server.worker import SharedLog, Worker, hold_signals_over_forks
from varstack.settings import Settings
from varstack.store.opening import open_store

THREADS = 8
# A fetch asks for the interpreter a dozen times. Beside work that never pauses, each takes this long.
_SWITCH_SECONDS = 0.001
_LOOPBACK = ("127.0.0.1", "::1")
_OPTIONS = {
    "worker_class": Worker,
    "logger_class": SharedLog,
    "threads": THREADS,
    # With the databases' connections, this stays within the usual limit of 1,024 open files.
    "worker_connections": 800,
    # Longer than the minute for which load balancers commonly reuse an idle connection.
    "keepalive": 75,
    "graceful_timeout": 30,
    # A worker is replaced when it has been unable to accept connections for this long.
    "timeout": 120,
    "limit_request_line": 8190,
    "forwarder_headers": "",
    "sendfile": False,
    "control_socket_disable": True,
    "proc_name": "varstack",
}


class _Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, app: WSGIApplication, options: dict[str, Any]) -> None:
        self._app = app
        self._options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIApplication:
        return self._app


def serve(settings: Settings, bind: str, workers: int, with_example: bool) -> None:
    """Migrate, and serve until a signal stops it. Raises SetupError if it can't start."""
    # The port comes first: a start that can't have it should change nothing.
    with listen(bind) as listener:
        load_grammar()
        service = Service(open_store(settings))
        app = create_app(service)
        with closing(service.store):
            greet(service, settings, url_of(listener), with_example)
        descriptor = listener.detach()
    start_logging(settings.log_level)
    hold_signals_over_forks()
    tune_garbage_collector()
    sys.setswitchinterval(_SWITCH_SECONDS)
    run_workers(
        behind_proxies(app, settings.trusted_proxies),
        app.extensions[METRICS_KEY],
        bind=f"fd://{descriptor}",
        workers=workers,
        forwarded_allow_ips=",".join(map(str, settings.trusted_proxies or _LOOPBACK)),
        post_worker_init=lambda worker: job_runner(service, settings).start(worker.scheduler),
    )


def run_workers(app: WSGIApplication, metrics: RequestMetrics, **options: object) -> None:
    """Run gunicorn, with `options` as its settings."""
    counts = metrics.share()
    hooks = {"pre_fork": partial(_give_lane, counts, Loads()), "on_exit": lambda _arbiter: counts.remove()}
    _Gunicorn(app, {**_OPTIONS, **options, **hooks}).run()


def _give_lane(counts: SharedCounts, loads: Loads, arbiter: Any, worker: Any) -> None:
    taken = {other.lane for other in arbiter.WORKERS.values()}
    worker.lane = min(set(range(LANES)) - taken, default=0)
    worker.loads = loads
    counts.note_start()


# A request's objects mostly die by their counts before this many are alive, so it runs no collection.
_YOUNG_OBJECTS = 50_000


def tune_garbage_collector() -> None:
    """Set the collector for large, lasting caches. Call it just before the fork, so pages stay shared."""
    gc.collect()
    gc.freeze()
    # No thread runs during a collection, so middle ones are kept small, and full ones rare.
    gc.set_threshold(_YOUNG_OBJECTS, 1, 400)
