"""The manual's settings for nginx and Prometheus, given to the real programs."""

import json
import re

import pytest
import urllib3

from tests.support.api import Api
from tests.support.daemons import daemon, nginx
from tests.support.operating import eventually, stock
from tests.support.programs import ROOT, free_port, require
from tests.support.server import Server

MANUAL = ROOT / "docs/operating.md"


@pytest.fixture
def database():
    return "sqlite"


def snippet(language, replacements):
    text = re.search(rf"```{language}\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    return text


def test_behind_nginx_large_bodies_pass_without_touching_its_disk(environ, tmp_path):
    with Server(environ | {"VARSTACK_TRUSTED_PROXIES": "127.0.0.1"}, tmp_path / "log") as server:
        location = snippet("nginx", {"http://127.0.0.1:8080": server.url})
        with nginx(location) as (url, folder):
            api = Api.of_url(url)
            values = {f"v{number}": "x" * 900_000 for number in range(4)}
            api.upload("big", "".join(f'variable "{name}" {{}}\n' for name in values)).ok()
            api.environment("prod").ok()
            api.put_set("prod/main", values).ok()

            assert api.tfvars("prod", "big", headers={"X-Forwarded-For": "192.0.2.7"}).json == values
            assert "temporary file" not in (folder / "log").read_text()

        # What a client says of itself is not believed unless it is a trusted proxy, as loopback is here.
        requests = [json.loads(line) for line in server.log.read_text().splitlines() if "/tfvars" in line]
        assert [(each["client"], each["scheme"]) for each in requests] == [("192.0.2.7", "http")]


def test_prometheus_scrapes_with_a_token_that_can_see_nothing_else(server):
    stock(server.api)
    token, port = server.api.as_role("resolver", environments=["none"], modules=["none"]).token, free_port()
    targets = {'"varstack-1:8080", "varstack-2:8080"': f'"{server.url.removeprefix("http://")}"'}
    settings = snippet("yaml", targets | {"/etc/prometheus/varstack-token": "{folder}/token"})
    files = {"config.yml": f"global: {{scrape_interval: 1s}}\n{settings}", "token": f"{token}\n"}
    command = [require("prometheus"), "--config.file=config.yml", "--storage.tsdb.path=data"]

    def values(query):
        with urllib3.PoolManager(retries=False) as pool:
            reply = pool.request("GET", f"http://127.0.0.1:{port}/api/v1/query", fields={"query": query})
        return (
            [float(each["value"][1]) for each in reply.json()["data"]["result"]]
            if reply.status == 200
            else []
        )

    with daemon([*command, f"--web.listen-address=127.0.0.1:{port}"], port, files):
        eventually(lambda: values('up{job="varstack"}') == [1])

        assert values("varstack_revision") == [server.api.head_revision()]
        assert (
            values("histogram_quantile(0.5, sum by (le) (varstack_http_request_duration_seconds_bucket))")[0]
            > 0
        )
        for name in re.findall(r"^\| `(varstack_\w+)`", MANUAL.read_text(), re.MULTILINE):
            assert values(f'{{__name__=~"{name}(_count)?"}}'), name
