import pytest

from tests.support.programs import require, require_terraform
from tests.support.running import Job
from tests.support.vault import Vault


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def job(cli, tmp_path):
    """An empty working folder, with a temporary folder of its own."""
    for name in ("work", "tmp"):
        (tmp_path / name).mkdir()
    return Job(tmp_path / "work", cli.settings | {"TMPDIR": str(tmp_path / "tmp")})


@pytest.fixture
def stand_in(job):
    return job.program("terraform")


@pytest.fixture(params=["terraform", "tofu"])
def engine(request):
    return require_terraform() if request.param == "terraform" else require("tofu")


@pytest.fixture
def adopt(api, job):
    """Puts a module in the working folder and in `prod`, as `app`, with stored and enforced values."""

    def adopt_module(text, stored=None, enforced=None):
        job.write({"main.tf": text})
        api.upload("app", text).ok()
        api.environment("prod", uses={"app": "latest"}).ok()
        api.put_set("prod/main", stored).ok()
        api.put_set("prod/rules", enforced, tier="enforced").ok()

    return adopt_module


@pytest.fixture(scope="package")
def vault():
    with Vault() as running:
        yield running
