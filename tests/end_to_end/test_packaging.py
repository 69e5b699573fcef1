"""The ways of running varstack outside a checkout."""

import json
import os
import re
import subprocess
import sys
import zipfile

from tests.support.api import ADMIN_TOKEN, KEY
from tests.support.programs import ROOT, free_port, require
from tests.support.server import Server
from tests.support.stub_server import StubServer, page


def test_the_wheel_serves_the_example_with_a_curl_line_that_works(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    # The folder comes before the checkout on the path, and has no top of a repository above it.
    settings = {"PYTHONPATH": str(tmp_path / "site"), "VARSTACK_DATA_DIR": str(tmp_path / "data")}

    with Server(settings, tmp_path / "log", "--example") as server:
        line = re.search(r"^ +(curl .*)$", server.log.read_text(), re.MULTILINE)[1]
        require("curl")
        fetched = subprocess.run(
            line, shell=True, check=True, capture_output=True, env={"PATH": os.environ["PATH"]}
        )
        spec, sign_in = (
            server.api.send("GET", path, {}, None) for path in ("/openapi.yaml", "/static/base.css")
        )

    assert json.loads(fetched.stdout)["tags"] == {
        "managed_by": "terraform",
        "team": "platform",
        "tier": "gold",
    }
    assert (spec.text, sign_in.status) == ((ROOT / "openapi.yaml").read_text(), 200)
    assert (tmp_path / "data").stat().st_mode & 0o777 == 0o700


def compose_config(**environment):
    command = [require("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def test_the_images_data_folder_is_a_volume():
    image = (ROOT / "Dockerfile").read_text()

    assert f"\nVOLUME {re.search(r'VARSTACK_DATA_DIR=(.+)', image)[1]}\n" in image


def test_compose_passes_on_what_dot_env_has_and_checks_health_without_a_proxy(tmp_path):
    (tmp_path / "docker-compose.yml").write_bytes((ROOT / "docker-compose.yml").read_bytes())
    given = {
        "VARSTACK_PUBLIC_URL": "https://varstack.example.com",
        "http_proxy": f"http://127.0.0.1:{free_port()}",
    }
    secrets = {"POSTGRES_PASSWORD": "password", "VARSTACK_KEYS": KEY, "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN}
    (tmp_path / ".env").write_text("".join(f"{name}={text}\n" for name, text in (given | secrets).items()))
    command = [require("docker-compose"), "config", "--format", "json"]

    config = json.loads(subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, check=True).stdout)

    service = config["services"]["varstack"]
    assert given.items() <= service["environment"].items()
    with StubServer(page(200)) as ready:
        check = service["healthcheck"]["test"][-1].replace("http://127.0.0.1:8080", ready.url)
        subprocess.run([sys.executable, "-c", check], env=given, check=True)


def test_compose_has_no_built_in_secret():
    secrets = {"POSTGRES_PASSWORD": "password", "VARSTACK_KEYS": KEY, "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN}

    services = json.loads(compose_config(**secrets).stdout)["services"]

    assert all("healthcheck" in service for service in services.values())
    for name in secrets:
        assert f"{name} is missing" in compose_config(**{**secrets, name: ""}).stderr
