"""Secrets that rules and lints read, in environments and a module of their own."""

from base64 import b64encode

from tests.leaks.planting import ways_in
from tests.support.rules import MODULE, put_rule, rule, store

ONLY_HERE = 'modules = ["ruled"]'
ENVIRONMENTS = ("north", "south", "east", "west")


def plant_rules(planter):
    api, stored = planter.api, planter.stored
    api.upload("ruled", MODULE).ok()
    for name in ENVIRONMENTS:
        api.environment(name, uses={"ruled": "latest"}).ok()
    api.put_set(
        "north/main",
        entries={
            "password": {"value": stored["read by a rule"]},
            "note": {"value": stored["flagged, and read by a rule"], "sensitive": True},
        },
    ).ok()
    _stored_secrets(api)
    _inputs(planter)
    _lints(planter)
    reader = api.as_role("reader")
    for path in ("/rules", "/lint", "/status?environment=north"):
        api.get(path).ok()
        reader.get(path).ok()


def _stored_secrets(api):
    for read in ("var.password", "nonsensitive(var.password)", "upper(var.note)", "base64encode(var.note)"):
        for demand in (
            f'condition = {read} == ""',
            f"condition = tonumber({read}) > 0",
            f"condition = {{}}[{read}]",
            f"condition = {read}",
            f"unique = [{read}, {read}]",
            f"disjoint = [{read}]",
        ):
            assert put_rule(api, ONLY_HERE, demand, message=f"Not ${{{read}}}.").status == 422, demand
    # These stay, so that every later answer and page has their failures.
    message = "Not ${var.password} or ${nonsensitive(var.note)}."
    for name, demand in (("failing", "condition = var.replicas < 0"), ("clashing", "unique = [var.most]")):
        saved = put_rule(api, ONLY_HERE, demand, 'severity = "warning"', name=name, message=message)
        assert "withheld" in saved.ok().text


def _inputs(planter):
    api, secret = planter.api, planter.passing["input to a rule"]
    for name in ("session", "password"):
        condition, message = f'condition = !endswith(var.{name}, "!")', f"Not ${{var.{name}}}."
        put_rule(api, ONLY_HERE, condition, name=name, message=message).ok()
        for body in ways_in(name, secret + "!").values():
            refused = api.tfvars("south", "ruled", body, ephemeral="include")
            assert refused.status == 422
            assert name in {item["rule"] for item in refused.diagnostics("rule_failed")}
        refusal = store(api, "north", **{name: planter.passing["refused by a rule"] + "!"})
        assert refusal.status == 422
    own = rule("own", "condition = var.replicas < 0", message="${nonsensitive(var.password)} ${var.session}")
    checkout = {
        "managed_by": "ruled",
        "use": "local",
        "environments": {"north": {"uses": {"ruled": "latest"}}},
    }
    checkout["rules"] = {"a.hcl": b64encode(own.encode()).decode()}
    answer = api.resolve("north", "ruled", checkout=checkout, values={"session": secret}, ephemeral="include")
    assert "own" in {item["rule"] for item in answer.diagnostics("rule_failed")}


def _lints(planter):
    """Each secret would be quoted by a lint if it were plain, as the plain `cidr` is."""
    api, secret = planter.api, planter.stored["linted"]
    for name, named in zip(ENVIRONMENTS, ("south", *ENVIRONMENTS[1:]), strict=True):
        entry = {"value": f"{secret}.{named}.example.com", "sensitive": True}
        api.put_set(f"{name}/hosts", entries={"bucket": entry}).ok()
    store(api, "north", cidr="10.0.0.0/42").ok()
    token = {"value": f"ghp_{planter.stored['token in a file']}{'a' * 11}", "file": "north.tfvars"}
    synced = {
        "environments": {"west": {}},
        "sets": {"west/files": {"modules": ["ruled"], "variables": {"cidr": token}}},
    }
    for dry_run in (True, False):
        api.post("/syncs", {"repository": synced}, managed_by="linted", adopt=True, dry_run=dry_run).ok()
    [findings] = api.items("/lint", module="ruled")
    assert {"malformed_cidr", "secret_in_file"} <= {item["code"] for item in findings["diagnostics"]}
