"""Rules written in a few words, and a small company to hold to them."""

MODULE = """
variable "replicas" { default = 3 }
variable "most" { default = 10 }
variable "bucket" { default = null }
variable "cidr" { default = null }
variable "note" { default = "" }
variable "password" {
  default   = ""
  sensitive = true
}
variable "session" {
  default   = "none"
  ephemeral = true
}
"""


def rule(name, *arguments, message="Not so."):
    return (
        f'rule "{name}" {{\n'
        + "".join(f"  {line}\n" for line in arguments)
        + f'  error_message = "{message}"\n}}\n'
    )


def put_rule(api, *arguments, name="r", message="Not so.", **query):
    return api.put(f"/rules/{name}", {"text": rule(name, *arguments, message=message)}, **query)


def store(api, environment, options=None, **values):
    entries = {name: {"value": value} for name, value in values.items()}
    return api.post("/changes", {"sets": {f"{environment}/main": {"variables": entries}}}, **options or {})


def company(api):
    """`dev` and `prod` inherit from `global`, and use `app` and `dns`, which has none of app's variables."""
    api.upload("app", MODULE).ok()
    api.upload("dns", 'variable "zone" { default = "" }\noutput "id" { value = 1 }').ok()
    used = {"inherits": ["global"], "uses": {"app": "1.0.0", "dns": "1.0.0"}}
    api.post("/changes", {"environments": {"global": {}, "dev": used, "prod": used}}).ok()
    store(api, "dev", replicas=1, bucket="acme-dev", cidr="10.1.0.0/16").ok()
    store(api, "prod", replicas=3, bucket="acme-prod", cidr="10.2.0.0/16", password="hunter2").ok()
    return api


def places(answer, code="rule_failed"):
    return sorted((item["environment"], item["module"], item["rule"]) for item in answer.diagnostics(code))
