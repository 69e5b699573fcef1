import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support.operating import eventually, stock
from tests.support.server import Server, workers_of

REQUESTS = "varstack_http_requests_total"


def scrape(api):
    return api.send("GET", "/metrics", {"Authorization": f"Bearer {api.token}"}, None)


def total(api, name, **labels):
    families = text_string_to_metric_families(scrape(api).ok().text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def test_metrics_need_a_token_and_any_will_do(api):
    api.send("GET", "/metrics", {}, None).refused(401, "unauthorized")
    assert total(api.as_role("publisher", modules=["none"]), "varstack_revision") == api.head_revision()


def test_requests_are_counted_by_route_and_status_with_no_name_in_a_label(api):
    stock(api)
    for name in ("prod", "prod", "absent"):
        api.get(f"/environments/{name}")
    api.get("/absent")
    route = {"method": "GET", "route": "/v1/environments/{environment}"}
    assert total(api, REQUESTS, **route, status="200") == 2
    assert total(api, REQUESTS, **route, status="404") == 1
    assert total(api, REQUESTS, route="unmatched") == 1
    assert total(api, "varstack_http_request_duration_seconds_bucket", **route, le="+Inf") == 3
    assert total(api, "varstack_http_request_duration_seconds_sum", **route) > 0
    assert not [name for name in ("prod", "absent", "admin") if name in scrape(api).text]


def test_counts_add_up_across_workers_and_their_replacements(server):
    def ask_and_count(expected):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda _: server.api.get("/whoami").ok(), range(60)))
        # A request is counted just after its answer has left.
        eventually(lambda: total(server.api, REQUESTS, route="/v1/whoami") >= expected)
        assert {total(server.api, REQUESTS, route="/v1/whoami") for _ in range(6)} == {expected}

    eventually(lambda: len(workers_of(server)) == 2)
    ask_and_count(60)
    for worker in workers_of(server):
        os.kill(worker, signal.SIGKILL)
    eventually(lambda: len(workers_of(server)) == 4)
    ask_and_count(120)
    assert total(server.api, "varstack_worker_starts_total") == 4


def folder_of(server):
    mapped = Path(f"/proc/{server.process.pid}/maps").read_text()
    return Path(re.search(r"/\S*/varstack-metrics-\w+", mapped)[0])


def test_the_counts_files_go_with_the_service_or_after_a_kill_at_the_next_start(server):
    server.api.get("/whoami").ok()
    abandoned = folder_of(server)
    server.kill()
    eventually(lambda: not any(Path(f"/proc/{pid}/fd/0").exists() for pid in workers_of(server)))
    os.utime(abandoned, (0, 0))

    folder = folder_of(server.start())

    assert (abandoned.exists(), any(folder.iterdir())) == (False, True)
    assert (server.stop(), folder.exists()) == (0, False)


def test_a_running_services_files_are_not_taken_for_abandoned(server):
    folder = folder_of(server)
    eventually(lambda: len(workers_of(server)) == 2)
    os.utime(folder, (0, 0))

    with Server(server.settings, server.log, "--workers", "1"):
        assert any(folder.iterdir())
