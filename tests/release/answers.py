"""Asking a service all that it knows, and telling whether a later answer keeps an earlier one."""

from tests.release.history import ENVIRONMENTS, SETS
from tests.support.api import Api, set_path

# Sentences are for people, and may be reworded. The others differ from one request to the next.
_NOT_PROMISED = {"summary", "detail", "title", "request_id", "last_used_at"}
# The changelog names these fields as removed.
_NOT_PROMISED |= {"committed_at"}
_USED = (("prod", "app"), ("prod", "network"), ("staging", "app"), ("vaulted", "app"), ("pr-1", "app"))
_HEADERS = ("ETag", "Varstack-Revision", "Varstack-Module-Version")


class Answers(dict):
    """By request: its status, its body and the headers that programs read."""

    def ask(self, api, method, path, *body, who="admin", **query):
        answer = api.request(method, path, *body, **query)
        assert answer.status < 500, answer.text
        is_json = "json" in answer.headers["Content-Type"]
        self[f"{who}: {method} {path} {query} {body}"] = {
            "status": answer.status,
            "headers": {name: answer.headers[name] for name in _HEADERS if name in answer.headers},
            # The final values are the whole body, and nothing may be added to them.
            "value" if path.endswith("/tfvars") and answer.status == 200 else "body": (
                answer.json if is_json else answer.text
            ),
        }


def state(api):
    """What is stored now. Asking for it is not a read that is logged."""
    found = Answers()
    for path in (
        *("/environments", "/modules", "/status", "/variables", "/issuers", "/secret-stores"),
        *("/issuers/github", "/secret-stores/vault", "/modules/app/versions", "/modules/network/versions/1"),
        *("/modules/app/versions/1.0.0", "/modules/app/versions/2.0.0"),
        *(f"/environments/{name}{part}" for name in ENVIRONMENTS for part in ("", "/sets")),
        *(set_path(place) + part for place in SETS for part in ("", "/history")),
    ):
        found.ask(api, "GET", path)
    found.ask(api, "GET", "/diff", module="app", to="prod", **{"from": "staging"})
    found.ask(api, "GET", "/diff", module="app", to="prod", **{"from": "prod@9"})
    return found


def values(api):
    """The final values, and the reports."""
    found = Answers()
    for environment, module in _USED:
        route = f"/environments/{environment}/modules/{module}/tfvars"
        for query in ({}, {"defaults": "include"}, {"format": "hcl"}, {"version": "1.0.0"}):
            found.ask(api, "GET", route, **query)
        inputs = {"env_vars": {"TF_VAR_session": "s"}, "args": [{"var": "region=here"}]}
        found.ask(api, "POST", route, inputs, ephemeral="include")
        for reveal in (False, True):
            found.ask(
                api, "POST", "/resolve", {"environment": environment, "module": module, "reveal": reveal}
            )
    return found


def past(api, head, step=1):
    """As of `head`, and every `step`th revision before it."""
    found = Answers()
    for revision in range(head, 0, -step):
        for environment, module in _USED:
            found.ask(api, "GET", f"/environments/{environment}/modules/{module}/tfvars", revision=revision)
        for place in ("staging/main", "staging/old"):
            found.ask(api, "GET", set_path(place), revision=revision, reveal=True)
    return found


def rights(api, tokens):
    """What each token may see and do."""
    found = Answers()
    for name, token in tokens.items():
        holder = Api(api.send, token)
        for path in (
            "/whoami",
            "/environments",
            set_path("prod/main"),
            "/environments/prod/modules/app/tfvars",
        ):
            found.ask(holder, "GET", path, who=name)
        change = {"variables": {"size": {"value": 50}}}
        found[f"{name}: a write"] = holder.patch(set_path("staging/main"), change, dry_run=True).status
    return found


def logs(api):
    """The audit, the read log, and what is told from them. Any fetch changes these."""
    found = Answers()
    for log in ("/audit", "/audit/reads"):
        found[log] = api.items(log, limit=100)
        for search in ({"variable": "region"}, {"actor": "deploy"}, {"actor": "developer"}):
            found[f"{log} {search}"] = api.items(log, limit=100, **search)
    for path in ("/audit/verify", "/tokens", "/environments/prod/overrides", "/variables/password"):
        found.ask(api, "GET", path)
    return found


def losses(old, new, place=""):
    """What `new` has lost or changed of `old`. It may have more fields, and more diagnostics but errors."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [
            loss for name in old if name not in _NOT_PROMISED for loss in _field_losses(old, new, name, place)
        ]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [loss for at, item in enumerate(old) for loss in losses(item, new[at], f"{place}[{at}]")]
    return _difference(old, new, place)


def _field_losses(old, new, name, place):
    place = f"{place} / {name}"
    if name not in new:
        return [f"{place} is gone"]
    if name in ("value", "tfvars"):
        return _difference(old[name], new[name], place)
    if name == "diagnostics":
        known = {found["code"] for found in old[name]}
        kept = [found for found in new[name] if found["code"] in known or found["severity"] == "error"]
        return losses(old[name], kept, place)
    return losses(old[name], new[name], place)


def _difference(old, new, place):
    # By their text, since in Python 1 == True.
    return [] if repr(old) == repr(new) else [f"{place} was {old!r:.400}, and is {new!r:.400}"]


def assert_kept(old, new):
    lost = losses(old, new)
    assert not lost, "\n".join([f"{len(lost)} differences", *lost[:10]])
