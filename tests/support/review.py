"""A company whose production needs a second person."""

from types import SimpleNamespace

from tests.support.modules import APP

PINNED = {"inherits": ["global"], "uses": {"app": "1.0.0"}}


def under_review(api, **review):
    """`prod` and `staging` inherit from `global`, and only `prod` has review. Gives the people."""
    api.upload("app", APP).ok()
    environments = {"global": {}, "staging": PINNED, "prod": PINNED}
    sets = {
        "global/main": {"variables": {"region": {"value": "eu"}}},
        "staging/main": {"variables": {"size": {"value": 5}}},
        "prod/main": {"variables": {"size": {"value": 3}, "password": {"value": "first-secret"}}},
    }
    stocked = api.post("/changes", {"environments": environments, "sets": sets}).ok()["revision"]
    api.patch("/environments/prod", {"review": review}).ok()
    return SimpleNamespace(
        admin=api,
        stocked=stocked,
        author=api.holding({"role": "writer"}, name="author"),
        approver=api.holding({"role": "approver", "environments": ["prod"]}, name="approver"),
        second=api.holding({"role": "approver"}, name="second"),
    )


def proposed(answer):
    """The proposal's path."""
    assert (answer.status, answer.json.get("state")) == (202, "open"), answer.text
    return f"/proposals/{answer['id']}"


def propose(api, place="prod/main", options=None, **values):
    entries = {name: {"value": value} for name, value in values.items()}
    return proposed(
        api.post("/changes", {"sets": {place: {"variables": entries}}}, propose=True, **options or {})
    )


def at_once(api, place="prod/main", **values):
    """An admin's emergency write."""
    entries = {name: {"value": value} for name, value in values.items()}
    return api.post("/changes", {"sets": {place: {"variables": entries}}}, emergency=True, message="now").ok()


def served(api, name="size"):
    return api.tfvars("prod", "app").ok().json.get(name)
