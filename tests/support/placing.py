"""Two modules that share some names, and writing to them through the route that chooses the set."""

FAR = "2999-01-01T00:00:00Z"
LATER = "2999-06-01T00:00:00Z"
BATCH = """
variable "size" { default = 1 }
variable "password" { default = "none" }
"""
WEB = """
variable "size" {
  default = 1
  validation {
    condition     = var.size <= var.most
    error_message = "Too large."
  }
}
variable "most" { default = 10 }
variable "password" { default = "none" }
variable "svc" {
  type    = object({ max = number, memory = optional(number, 512), ports = optional(list(number), []) })
  default = { max = 1 }
}
"""


def set_up_shop(api):
    for name, text in (("web", WEB), ("batch", BATCH)):
        api.upload(name, text).ok()
    api.environment("global").ok()
    api.environment("prod", inherits=["global"], uses={"web": "1.0.0", "batch": "1.0.0"}).ok()
    return api


def write(api, variables, query=None, **fields):
    return api.patch("/environments/prod/values", {"variables": variables, **fields}, **(query or {}))


def ending(value, end=FAR):
    return {"value": value, "expires_at": end}


def served(api, variable, module="web", environment="prod"):
    return api.tfvars(environment, module, defaults="include").ok()[variable]


def holders(api, variable):
    return [own["name"] for own in api.items("/environments/prod/sets") if variable in own["variables"]]
