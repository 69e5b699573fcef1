"""Prometheus metrics. A replica's workers add theirs up by prometheus_client's multiprocess mode."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from flask import Response
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    generate_latest,
    values,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from varstack import __version__
from varstack.api.requests import bearer_context

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0)
# The counts are files that are mapped into memory, so a full disk would kill the worker that writes one.
_IN_MEMORY = "/dev/shm"
_PREFIX = "varstack-metrics-"
# A folder this new may be about to be locked.
_YOUNG_SECONDS = 60


class RouteLabels(NamedTuple):
    method: str
    route: str


class RequestMetrics:
    """Counts of requests, for this process alone unless `share` is called before any is counted."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self._requests = Counter(
            "varstack_http_requests",
            "Requests answered.",
            (*RouteLabels._fields, "status"),
            registry=self.registry,
        )
        self._durations = Histogram(
            "varstack_http_request_duration_seconds",
            "From the end of the headers to the last byte of the answer.",
            RouteLabels._fields,
            buckets=BUCKETS,
            registry=self.registry,
        )
        self._series = cache(self._series_of)

    def share(self) -> "SharedCounts":
        """Share the counts between workers. Call it in the arbiter, before it forks."""
        shared = SharedCounts()
        self.registry = CollectorRegistry()
        MultiProcessCollector(self.registry)  # type: ignore[no-untyped-call]
        return shared

    def count(self, labels: RouteLabels, status: int, seconds: float) -> None:
        requests, durations = self._series(labels, status)
        requests.inc()
        durations.observe(seconds)

    def _series_of(self, labels: RouteLabels, status: int) -> tuple[Counter, Histogram]:
        return self._requests.labels(*labels, status), self._durations.labels(*labels)


class SharedCounts:
    """The folder in which each process keeps its counts."""

    def __init__(self) -> None:
        in_memory = os.access(_IN_MEMORY, os.W_OK)
        self._folder = Path(mkdtemp(prefix=_PREFIX, dir=_IN_MEMORY if in_memory else None))
        # Held for as long as any of the service's processes lives.
        fcntl.flock(os.open(self._folder, os.O_RDONLY), fcntl.LOCK_SH)
        _remove_abandoned(self._folder.parent)
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(self._folder)
        # The library chose its mode when it was imported.
        values.ValueClass = values.get_value_class()  # type: ignore[no-untyped-call]
        self._starts = Counter(
            "varstack_worker_starts", "Workers started, replacements included.", registry=None
        )

    def note_start(self) -> None:
        # Something that tidies temporary folders must not keep a worker from counting.
        self._folder.mkdir(0o700, exist_ok=True)
        self._starts.inc()

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _remove_abandoned(place: Path) -> None:
    """The folders of services that were killed."""
    for folder in place.glob(f"{_PREFIX}*"):
        with suppress(OSError), ExitStack() as stack:
            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY | os.O_DIRECTORY))
            status = os.fstat(descriptor)
            if status.st_uid == os.getuid() and time.time() - status.st_mtime > _YOUNG_SECONDS:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)


class _Scrape(Collector):
    def __init__(self, metrics: RequestMetrics, revision: int) -> None:
        self._metrics = metrics
        self._revision = revision

    def collect(self) -> Iterable[Metric]:
        build = GaugeMetricFamily("varstack_build_info", "The release that is running.", labels=["version"])
        build.add_metric([__version__], 1)
        revision = GaugeMetricFamily("varstack_revision", "The newest revision.", self._revision)
        return [*self._metrics.registry.collect(), revision, build]


def metrics_response(metrics: RequestMetrics) -> Response:
    """The metrics. Any valid token may have them, since no label names anything that is stored."""
    registry = CollectorRegistry()
    registry.register(_Scrape(metrics, bearer_context().head.revision))
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)
