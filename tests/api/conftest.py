import pytest

from tests.support.modules import APP


@pytest.fixture
def team(api):
    """The API, with the module `app`, and `staging` and `prod` inheriting a region from `global`."""
    api.upload("app", APP).ok()
    used = {"inherits": ["global"], "uses": {"app": "latest"}}
    environments = {"global": {}, "staging": used, "prod": used}
    sets = {
        "global/main": {"variables": {"region": {"value": "eu"}}},
        "prod/main": {"variables": {"size": {"value": 3}}},
    }
    api.post("/changes", {"environments": environments, "sets": sets}).ok()
    return api
