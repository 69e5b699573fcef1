"""Syncing through the API, with repositories written in a few lines."""

SHOP, BANK = "https://git.example.com/acme/shop", "https://git.example.com/acme/bank"
MODULE = """
variable "size" {
  default = 1
  validation {
    condition     = var.size < 100
    error_message = "That is too many."
  }
}
variable "force_destroy" { default = false }
variable "password" {
  default   = ""
  sensitive = true
}
"""


def uses(*modules, **settings):
    return {"uses": dict.fromkeys(modules), **settings}


def values(place, settings=None, **variables):
    """A set as one file gives it, to be spread into `sets`."""
    entries = {name: {"value": value, "file": f"{place}.tfvars"} for name, value in variables.items()}
    return {place: {"variables": entries, **(settings or {})}}


def repository(modules, environments=None, sets=None, **fields):
    """`modules` are names, or texts by name. By default `prod` uses them all."""
    texts = modules if isinstance(modules, dict) else dict.fromkeys(modules, MODULE)
    return {
        "modules": {name: text and {"files": {"main.tf": text}} for name, text in texts.items()},
        "environments": {"prod": uses(*texts)} if environments is None else environments,
        "sets": sets or {},
        **fields,
    }


def sync(api, files, home=SHOP, follows=None, **query):
    return api.post("/syncs", {"repository": files, "follows": follows}, managed_by=home, **query)


def team_token(api, *modules):
    """What a repository's pipeline holds: it writes, uploads and fetches for these modules alone."""
    return api.holding(*({"role": role, "modules": modules} for role in ("writer", "publisher", "resolver")))
