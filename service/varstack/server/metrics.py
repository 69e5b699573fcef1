"""Prometheus metrics, counted in memory that all of a replica's workers share.

prometheus_client's own way to share them is through files, which a killed service leaves behind
and which crash a worker when the disk is full.
"""

import mmap
import threading
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from itertools import accumulate
from typing import NamedTuple

from flask import Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from varstack import __version__
from varstack.api.requests import bearer_context

# A lane for each worker, and for each one's successor during a reload. An unused lane takes no memory.
LANES = 256
BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, float("inf"))

# A route's cells in a lane: a count for each bucket, the sum of seconds, and a count for each status.
_SUM = len(BUCKETS)
_STATUS_CELLS = {status.value: _SUM + 1 + position for position, status in enumerate(HTTPStatus)}
_WIDTH = _SUM + 1 + len(_STATUS_CELLS)
# The cells before the lanes.
_LANES_USED, _WORKER_STARTS, _FIRST_LANE = range(3)
_CELL_BYTES = 8


class RouteLabels(NamedTuple):
    method: str
    route: str


class Tally:
    """Made before the fork. Each worker counts in a lane of its own, where its replacement carries on."""

    def __init__(self, routes: Sequence[RouteLabels]) -> None:
        self._offsets = {labels: position * _WIDTH for position, labels in enumerate(routes)}
        self._lane_size = len(routes) * _WIDTH
        memory = mmap.mmap(-1, (_FIRST_LANE + LANES * self._lane_size) * _CELL_BYTES)
        self._cells = memoryview(memory).cast("d")
        self._cells[_LANES_USED] = 1
        self._start = _FIRST_LANE
        self._lock = threading.Lock()

    def open_lane(self, lane: int) -> None:
        """In the arbiter, just before it forks the worker that is to count there."""
        self._start = _FIRST_LANE + lane * self._lane_size
        self._cells[_LANES_USED] = max(self._cells[_LANES_USED], lane + 1)
        self._cells[_WORKER_STARTS] += 1

    def count(self, labels: RouteLabels, status: int, seconds: float) -> None:
        cells, start = self._cells, self._start + self._offsets[labels]
        bucket = bisect_left(BUCKETS, seconds)
        with self._lock:
            cells[start + bucket] += 1
            cells[start + _SUM] += seconds
            cells[start + _STATUS_CELLS[status]] += 1

    def metrics(self) -> list[Metric]:
        requests = CounterMetricFamily(
            "varstack_http_requests", "Requests answered.", labels=(*RouteLabels._fields, "status")
        )
        durations = HistogramMetricFamily(
            "varstack_http_request_duration_seconds",
            "From the end of the headers to the last byte of the answer.",
            labels=RouteLabels._fields,
        )
        for labels, totals in self._totals():
            buckets = zip(map(floatToGoString, BUCKETS), accumulate(totals), strict=False)
            durations.add_metric(labels, list(buckets), totals[_SUM])
            for status, cell in _STATUS_CELLS.items():
                if totals[cell]:
                    requests.add_metric((*labels, str(status)), totals[cell])
        starts = CounterMetricFamily(
            "varstack_worker_starts", "Workers started, replacements included.", self._cells[_WORKER_STARTS]
        )
        return [requests, durations, starts]

    def _totals(self) -> Iterator[tuple[RouteLabels, list[float]]]:
        """The sum of all lanes, for each route that has had a request."""
        lanes = [_FIRST_LANE + lane * self._lane_size for lane in range(int(self._cells[_LANES_USED]))]
        for labels, offset in self._offsets.items():
            rows = (self._cells[lane + offset : lane + offset + _WIDTH].tolist() for lane in lanes)
            totals: list[float] = [sum(column) for column in zip(*rows, strict=True)]
            if any(totals):
                yield labels, totals


class _Scrape(Collector):
    def __init__(self, tally: Tally, revision: int) -> None:
        self._tally = tally
        self._revision = revision

    def collect(self) -> list[Metric]:
        build = GaugeMetricFamily("varstack_build_info", "The release that is running.", labels=["version"])
        build.add_metric([__version__], 1)
        revision = GaugeMetricFamily("varstack_revision", "The newest revision.", self._revision)
        return [*self._tally.metrics(), revision, build]


def metrics_response(tally: Tally) -> Response:
    """Any valid token may have it: no label names anything that is stored."""
    registry = CollectorRegistry()
    registry.register(_Scrape(tally, bearer_context().head.revision))
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)
