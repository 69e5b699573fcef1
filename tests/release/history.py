"""What a company might have done with the first release, through its API."""

from decimal import Decimal

from tests.support.api import Api, set_path
from tests.support.archives import tar_gz

APP_1 = """
variable "size" {
  type = number
  validation {
    condition     = var.size < 100
    error_message = "Too large."
  }
}
variable "ratio" {
  type    = number
  default = 0.5
}
variable "region" { default = "nowhere" }
variable "legacy" { default = null }
variable "tags" {
  type    = map(string)
  default = {}
}
variable "zones" {
  type    = list(string)
  default = []
}
variable "password" {
  sensitive = true
  default   = "none"
}
variable "session" {
  type      = string
  ephemeral = true
  default   = null
}
locals { label = "${var.region}-${var.size}" }
output "label" { value = local.label }
"""
APP_2 = APP_1.replace('variable "legacy" { default = null }', 'variable "api_key" { default = "unset" }')
NETWORK = {
    "stacks/network/main.tf": """
        variable "region" { type = string }
        variable "subnets" {
          type    = list(object({ cidr = string, public = optional(bool, false) }))
          default = []
          validation {
            condition     = length(var.subnets) <= jsondecode(file("${path.module}/limits.json")).subnets
            error_message = "Too many."
          }
        }
        module "peering" {
          source = "../../modules/peering"
          region = var.region
        }
    """,
    "stacks/network/limits.json": '{"subnets": 3}',
    "modules/peering/main.tf": 'variable "region" {}',
}
ENVIRONMENTS = ("global", "eu", "staging", "prod", "vaulted", "pr-1")
SETS = (
    "global/main",
    "global/defaults",
    "global/rules",
    "eu/main",
    "staging/main",
    "staging/old",
    "prod/main",
    "prod/network",
    "prod/private",
    "vaulted/main",
    "pr-1/main",
)
PASSWORD = "the password of prod, ünïcödé"
PURGED = "a password that leaked"
IN_VAULT = "the key that Vault holds"


def upload_modules(api):
    api.upload("app", APP_1, "1.0.0", message="The first").ok()
    api.upload("app", APP_2, "2.0.0").ok()
    api.put("/modules/network/versions/1", data=tar_gz(NETWORK), path="stacks/network").ok()


def add_secret_store(api, vault):
    api.put(
        "/secret-stores/vault", vault.store(allow=[{"environments": ["vaulted"], "paths": ["prod"]}])
    ).ok()


def live_through(api, issuer, vault):
    """Gives the tokens that were made, by name."""
    upload_modules(api)
    _make_environments(api)
    _store_values(api)
    _change_values(api)
    _refer_to_vault(api, vault)
    tokens = _let_others_in(api, issuer)
    _read(api, tokens)
    return tokens


def _make_environments(api):
    api.environment("global", description="Everyone's", heirs=["pr-*"]).ok()
    api.environment("eu", inherits=["global"]).ok()
    api.environment("staging", inherits=["global"], uses={"app": "latest"}).ok()
    policy = {"errors": ["ambiguous_sets"], "require_explicit": ["region"]}
    uses = {"app": "1.0.0", "network": "latest"}
    api.environment("prod", inherits=["global", "eu"], uses=uses, policy=policy).ok()


def _store_values(api):
    api.put_set("global/defaults", {"size": 1, "region": "us-east-1"}, tier="fallback").ok()
    api.put_set("global/main", {"tags": {"company": "acme", "team": "none"}}, description="Shared").ok()
    api.put_set("global/rules", {"ratio": Decimal("0.100000000000000000000000001")}, tier="enforced").ok()
    api.put_set("eu/main", entries={"region": {"value": "eu-west-1", "description": "=Ireland"}}).ok()
    entries = {
        "size": {"raw": "5"},
        "zones": {"hcl": '["a", "b"]'},
        "tags": {"value": {"team": "web"}, "merge": True},
        "password": {"value": PASSWORD},
        "legacy": {"value": {"nested": [1, None, True]}},
    }
    api.put_set("prod/main", entries=entries).ok()
    api.put_set("prod/private", {"size": 7, "ratio": 2}, rank=5, inheritable=False, modules=["a*"]).ok()
    api.put_set("prod/network", modules=["network"]).ok()
    for place, filename, text in (
        ("prod/network", "network.tfvars", 'subnets = [{ cidr = "10.0.0.0/24" }]'),
        ("staging/main", "staging.tfvars.json", '{"size": 2, "zones": ["c"]}'),
        ("staging/main", ".env", "TF_VAR_region=eu-north-1"),
    ):
        api.post(f"{set_path(place)}/import", data=text, filename=filename).ok()


def _change_values(api):
    def copy(name):
        return {"copy_of": {"environment": "prod", "set": "main", "variable": name}}

    api.patch_set("staging/main", {"password": copy("password"), "tags": copy("tags")}).ok()
    good = api.patch_set("staging/main", {"size": {"value": 3}, "zones": None}, message="Grow").ok()
    api.patch_set("staging/main", {"size": {"value": 300}}, force=True).ok()
    api.post(f"{set_path('staging/main')}/rollback", {"revision": good["revision"]}).ok()
    together = {
        "environments": {"pr-1": {"inherits": ["global"], "uses": {"app": "2.0.0"}}},
        "sets": {"pr-1/main": {"variables": {"size": {"value": 9}}}, "eu/main": {"rank": 1}},
    }
    api.post("/changes", together, message="A preview").ok()
    api.put_set("staging/old", entries={"api_key": {"value": PURGED, "sensitive": True}}).ok()
    api.post(f"{set_path('staging/old')}/purge", {"variables": ["api_key"]}).ok()
    api.delete(set_path("staging/old")).ok()
    api.delete("/environments/pr-1").ok()


def _refer_to_vault(api, vault):
    vault.put("prod/app", key=IN_VAULT)
    add_secret_store(api, vault)
    api.environment("vaulted", inherits=["prod"], uses={"app": "2.0.0"}).ok()
    reference = {"secret_ref": {"store": "vault", "path": "prod/app", "key": "key"}}
    api.put_set("vaulted/main", entries={"api_key": reference}).ok()


def _let_others_in(api, issuer):
    grants = {
        "deploy": {"role": "resolver", "environments": ["prod"], "modules": ["app"]},
        "auditor": {"role": "reader", "environments": ["prod", "eu"]},
        "developer": {"role": "writer", "environments": ["staging"]},
        "revoked": {"role": "admin"},
    }
    made = {name: api.post("/tokens", {"name": name, "grants": [one]}).ok() for name, one in grants.items()}
    api.delete(f"/tokens/{made['revoked']['id']}").ok()
    api.put("/issuers/github", issuer.settings()).ok()
    made["job"] = Api(api.send, None).post("/auth/oidc", {"jwt": issuer.jwt()}).ok()
    return {name: answer["token"] for name, answer in made.items()}


def _read(api, tokens):
    Api(api.send, tokens["developer"]).patch_set("staging/main", {"size": {"value": 4}}).ok()
    Api(api.send, tokens["deploy"]).tfvars("prod", "app", {"values": {"size": 8, "session": "s"}}).ok()
    Api(api.send, tokens["job"]).tfvars("vaulted", "app").ok()
    api.get(set_path("prod/main"), reveal=True).ok()
