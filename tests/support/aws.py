"""moto's server on loopback, as AWS. Nothing here can find real credentials, or reach another host."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import boto3
import urllib3

from tests.support.programs import free_port

REGION = "eu-west-1"
KEYS = {"access_key_id": "AKIAEXAMPLE", "secret_access_key": "secret-key-of-the-tests"}
START_SECONDS = 90
# For a service that may use its own credentials.
AWS_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "AKIASERVICE",
    "AWS_SECRET_ACCESS_KEY": "own-key-of-the-tests",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


def aws_store(url, kind="aws-secrets-manager", **settings):
    """The body of a secret store that lets `prod` refer to `prod/`."""
    allow = [{"environments": ["prod"], "paths": ["prod/"]}]
    return {"kind": kind, "region": REGION, "endpoint_url": url, "auth": KEYS, "allow": allow, **settings}


class Aws:
    """`secrets` and `parameters` are boto3's clients."""

    def __init__(self):
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"

    def __enter__(self):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(self._port)],
            env={"PATH": os.environ["PATH"], **AWS_ENVIRONMENT},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(urllib3.exceptions.HTTPError), urllib3.PoolManager(retries=False) as pool:
                pool.request("GET", f"{self.url}/moto-api/")
                session = boto3.Session(*KEYS.values(), region_name=REGION)
                self.secrets = session.client("secretsmanager", endpoint_url=self.url)
                self.parameters = session.client("ssm", endpoint_url=self.url)
                return self
            time.sleep(0.1)
        self.__exit__()
        raise AssertionError("moto did not start")

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def store(self, kind="aws-secrets-manager", **settings):
        return aws_store(self.url, kind, **settings)
