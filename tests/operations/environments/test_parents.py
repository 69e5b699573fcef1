import pytest


def test_adding_a_parent_needs_the_resolver_role_on_it_or_being_its_heir(api):
    api.environment("staging", heirs=["pr-*"]).ok()
    writer = api.as_role("writer")
    narrow = api.holding({"role": "writer"}, {"role": "resolver", "modules": ["app"]})

    writer.environment("pr-7", inherits=["staging"]).ok()
    writer.environment("mine", inherits=["staging"]).refused(403, "forbidden")
    narrow.environment("mine", inherits=["staging"]).refused(403, "forbidden")
    api.holding({"role": "writer"}, {"role": "resolver", "environments": ["staging"]}).environment(
        "mine", inherits=["staging"]
    ).ok()
    writer.environment("mine", inherits=["staging"], description="a parent that it has needs nothing").ok()


@pytest.fixture
def owner(api):
    """May write and resolve `prod` and `mine`. `prod` inherits an enforced set."""
    environments = {
        "global": {"heirs": ["*"]},
        "neutral": {"heirs": ["*"]},
        "mine": {},
        "prod": {"inherits": ["global"]},
    }
    rules = {"tier": "enforced", "variables": {"encrypt": {"value": True}}}
    api.post("/changes", {"environments": environments, "sets": {"global/rules": rules}}).ok()
    return api.holding(*({"role": role, "environments": ["prod", "mine"]} for role in ("writer", "resolver")))


@pytest.mark.parametrize("inherits", [[], ["mine", "global"]])
def test_only_an_admin_removes_or_outranks_an_enforced_set(api, owner, inherits):
    owner.put("/environments/prod", {"inherits": inherits}, force=True).refused(403, "forbidden")
    api.environment("prod", inherits=inherits).ok()


@pytest.mark.parametrize("inherits", [["global", "mine"], ["neutral", "global"]])
def test_a_parent_that_cannot_outrank_may_be_added(owner, inherits):
    owner.environment("prod", inherits=inherits).ok()


def test_deleting_and_making_again_does_not_shed_an_enforced_set(owner):
    owner.delete("/environments/prod").ok()

    owner.environment("prod").refused(403, "forbidden")
    owner.environment("prod", inherits=["global"]).ok()
