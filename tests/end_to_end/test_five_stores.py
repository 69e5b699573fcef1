"""One pipeline gets a secret from each kind of store, and none of them is kept."""

import json
from contextlib import ExitStack

from tests.support.api import ADMIN_TOKEN
from tests.support.aws import AWS_ENVIRONMENT, Aws
from tests.support.clouds import Azure, Google
from tests.support.programs import require_terraform
from tests.support.running import Job
from tests.support.server import Server
from tests.support.stub_server import self_signed
from tests.support.vault import Vault
from varstack.providers.secrets.kinds import KINDS

PATHS = {"vault": "prod/a", "manager": "prod/a", "ssm": "/prod/a", "azure": "prod-a", "google": "prod-a"}
MODULE = "".join(f'variable "{name}" {{}}\noutput "{name}" {{ value = var.{name} }}\n' for name in PATHS)


def test_terraform_gets_a_secret_from_each_kind_of_store_and_varstack_keeps_none(tmp_path):
    terraform, (tls, ca_file) = require_terraform(), self_signed(tmp_path)
    secrets = {name: f"planted-in-{name}" for name in PATHS}
    settings = {"VARSTACK_DATA_DIR": str(tmp_path / "data"), "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN}
    settings |= AWS_ENVIRONMENT | {"REQUESTS_CA_BUNDLE": ca_file}
    with ExitStack() as stack:
        vault, aws, azure, google = map(stack.enter_context, (Vault(), Aws(), Azure(tls), Google()))
        vault.put("prod/a", key=secrets["vault"])
        aws.secrets.create_secret(Name="prod/a", SecretString=secrets["manager"])
        aws.parameters.put_parameter(Name="/prod/a", Value=secrets["ssm"], Type="SecureString")
        azure.secrets, google.secrets = ({"prod-a": [secrets[name]]} for name in ("azure", "google"))
        stores = [vault.store(), aws.store(), aws.store("aws-ssm"), azure.store(), google.store()]
        assert [store["kind"] for store in stores] == list(KINDS)

        server = stack.enter_context(Server(settings, tmp_path / "log", "--workers", "1"))
        api = server.api
        api.upload("app", MODULE).ok()
        api.environment("prod", uses={"app": "latest"}).ok()
        for (name, path), store in zip(PATHS.items(), stores, strict=True):
            api.put(f"/secret-stores/{name}", store | {"timeout_seconds": 25}).ok()
            reference = {"store": name, "path": path, "key": "key" if name == "vault" else None}
            api.post(
                "/changes", {"sets": {"prod/main": {"variables": {name: {"secret_ref": reference}}}}}
            ).ok()
        (tmp_path / "app").mkdir()
        job = Job(tmp_path / "app", {"VARSTACK_URL": server.url, "VARSTACK_TOKEN": ADMIN_TOKEN})
        job.write({"main.tf": MODULE})

        job(terraform, "apply", "-auto-approve").ok()

        answers = "".join(api.get(path).text for path in ("/audit", "/audit/reads", "/runs", "/applied"))
    outputs = json.loads((tmp_path / "app/terraform.tfstate").read_text())["outputs"]
    assert {name: output["value"] for name, output in outputs.items()} == secrets
    kept = [*(tmp_path / "data").iterdir(), tmp_path / "log"]
    assert b"planted-in-" not in answers.encode() + b"".join(path.read_bytes() for path in kept)
