"""A platform team's week, over HTTP: 40 modules, 9 environments and 300 tfvars files."""

import csv
import io
from types import SimpleNamespace

from tests.support.api import set_path
from tests.support.modules import variable

MODULES = [f"service-{number:02}" for number in range(40)]
REGIONS = {"eu": "eu-west-1", "us": "us-east-1"}
# The six that deploy, each with its parent. With `global`, `eu` and `us` they make nine.
STAGES = {f"{stage}-{region}": region for region in REGIONS for stage in ("dev", "staging", "prod")}
SERVICE = (
    variable("region", "type = string")
    + variable("tags", "type = map(string)", "default = {}")
    + variable("db_password", "type = string", "sensitive = true")
    + variable(
        "replicas",
        "type = number",
        "default = 1",
        "validation {",
        "condition = var.replicas <= 10",
        'error_message = "The quota is 10 replicas."',
        "}",
    )
)
FIRST = MODULES[0]


def test_a_week(server):
    admin = server.api
    people = SimpleNamespace(
        admin=admin,
        platform=admin.holding({"role": "writer"}, {"role": "publisher"}, name="platform"),
        pipeline=admin.holding({"role": "resolver", "environments": ["prod-*", "pr-*"]}, name="deploy"),
        auditor=admin.holding({"role": "reader", "environments": ["prod-eu"]}, name="auditor"),
    )

    move_the_files_in(people)
    head = admin.get("/audit/verify")["head"]
    change_a_value_without_fear(people)
    catch_a_rename_in_a_pull_request(people)
    survive_an_incident(people)
    answer_the_auditor(people, head)


def move_the_files_in(people):
    platform = people.platform
    for module in MODULES:
        platform.upload(module, SERVICE).ok()
    platform.environment("global", heirs=list(REGIONS)).ok()
    for region in REGIONS:
        platform.environment(region, inherits=["global"], heirs=[f"*-{region}"]).ok()
    for stage, region in STAGES.items():
        platform.environment(stage, inherits=[region]).ok()

    files = {f"{stage}/{module}": "replicas = 2\r\n" for stage in STAGES for module in MODULES}
    files |= {f"global/{module}": f'tags = {{ service = "{module}" }}' for module in MODULES}
    files |= {f"{region}/{module}": 'db_password = "first"\n' for region in REGIONS for module in MODULES[:9]}
    files |= {
        f"{name}/base": f'region = "{region}"\ndb_password = "shared"\n' for name, region in REGIONS.items()
    }
    assert len(files) == 300
    scopes = {place: {"modules": [name]} for place in files if (name := place.split("/")[1]) in MODULES}
    platform.post("/changes", {"sets": {place: {**scope, "rank": 1} for place, scope in scopes.items()}}).ok()
    for place, text in files.items():
        platform.post(
            f"{set_path(place)}/import", data=text.encode("utf-8-sig"), filename="values.tfvars"
        ).ok()

    uses = dict.fromkeys(MODULES, "latest")
    policy = {"require_explicit": ["replicas"]}
    stages = {name: {"inherits": [region], "uses": uses, "policy": policy} for name, region in STAGES.items()}
    platform.post("/changes", {"environments": stages}).ok()
    assert [cell["valid"] for cell in platform.items("/status")] == [True] * 240


def change_a_value_without_fear(people):
    platform, staging, prod = people.platform, f"staging-eu/{FIRST}", f"prod-eu/{FIRST}"
    refused = platform.patch_set(staging, {"replicas": {"value": 40}}).refused(422, "would_break")
    assert "The quota is 10 replicas." in refused["detail"]
    assert platform.patch_set(prod, {"replicas": None}).diagnostics("default_used")

    platform.patch_set(staging, {"replicas": {"value": 4}}, message="Load test").ok()
    differences = platform.items("/diff", module=FIRST, **{"from": "staging-eu", "to": "prod-eu"})
    assert [item["variable"] for item in differences] == ["replicas"]
    promotion = {
        "replicas": {"copy_of": {"environment": "staging-eu", "set": FIRST, "variable": "replicas"}},
        "tags": {"value": {"tier": "gold"}, "merge": True},
    }
    assert [
        effect["environment"] for effect in platform.patch_set(prod, promotion, dry_run=True)["impact"]
    ] == ["prod-eu"]
    platform.patch_set(prod, promotion, message="Promote").ok()

    assert people.pipeline.tfvars("prod-eu", FIRST).json == {
        "db_password": "first",
        "region": "eu-west-1",
        "replicas": 4,
        "tags": {"service": FIRST, "tier": "gold"},
    }


def catch_a_rename_in_a_pull_request(people):
    renamed = SERVICE.replace('"replicas"', '"replica_count"').replace("var.replicas", "var.replica_count")

    impact = people.platform.upload(FIRST, renamed, "2.0.0", dry_run=True).ok()["impact"]

    assert {effect["environment"]: effect["diagnostics"][0]["code"] for effect in impact} == dict.fromkeys(
        STAGES, "orphaned_value"
    )
    people.platform.environment("pr-7-eu", inherits=["eu"]).ok()
    assert (
        people.pipeline.tfvars("pr-7-eu", FIRST, {"module_files": {"main.tf": renamed}})["region"]
        == "eu-west-1"
    )
    people.platform.delete("/environments/pr-7-eu").ok()


def survive_an_incident(people):
    platform, pipeline, shared = people.platform, people.pipeline, f"eu/{FIRST}"
    before = pipeline.tfvars("prod-eu", FIRST)
    revision = int(before.headers["Varstack-Revision"])
    platform.patch_set(shared, {"db_password": {"value": "mistyped"}}, message="Rotate").ok()

    assert (
        pipeline.tfvars("prod-eu", FIRST, {"args": [{"var": "replicas=9"}]}).headers["Varstack-Warnings"]
        == "1"
    )
    platform.post(f"{set_path(shared)}/rollback", {"revision": revision}, message="Undo the rotation").ok()

    assert pipeline.tfvars("prod-eu", FIRST).text == before.text
    assert pipeline.tfvars("prod-eu", FIRST, revision=revision + 1)["db_password"] == "mistyped"
    overrides = platform.items("/environments/prod-eu/overrides")
    assert [(found["variable"], found["actor"]) for found in overrides] == [("replicas", "deploy")]


def answer_the_auditor(people, head):
    since = people.auditor.get(set_path(f"prod-eu/{FIRST}"))["at"]
    question = {"environment": "prod-eu", "variable": "db_password", "since": since, "format": "csv"}

    changed = people.auditor.get("/audit", inherited=True, **question).text
    read = people.auditor.get("/audit/reads", **question).text

    changes = [
        (row["actor"], row["environment"], row["message"], row["after"])
        for row in csv.DictReader(io.StringIO(changed))
    ]
    assert changes == [
        ("platform", "eu", message, "(redacted)") for message in ("Undo the rotation", "Rotate")
    ]
    assert [(row["actor"], row["revealed"]) for row in csv.DictReader(io.StringIO(read))] == [
        ("deploy", "true")
    ] * 5
    assert people.auditor.get("/audit/verify", head=head)["ok"]
