"""Sending secrets in by every way there is, in good requests and in failing ones."""

import json
import secrets
from base64 import b64encode
from collections import defaultdict

from tests.support import runs
from tests.support.api import Api
from tests.support.archives import tar_gz
from tests.support.clock import eventually
from varstack.engine.limits import MB

MODULE = """
variable "session" {
  type      = string
  ephemeral = true
  default   = null
  validation {
    condition     = var.session == null || !endswith(coalesce(var.session, "-"), "!")
    error_message = "Not ${coalesce(var.session, "-")}."
  }
}
variable "password" {
  type      = string
  sensitive = true
  default   = "none"
  validation {
    condition     = !endswith(var.password, "!")
    error_message = "Not ${nonsensitive(length(var.password))} letters like ${var.password}."
  }
}
variable "ports" {
  type      = map(object({ port = number }))
  sensitive = true
  default   = {}
}
variable "flagged" {
  type    = string
  default = "none"
}
variable "plain" {
  default = "none"
}
locals {
  computed = [upper(var.password), base64encode(var.flagged), sha256(var.password), md5(var.flagged)]
  keyed    = { (var.flagged) = keys(var.ports) }
}
check "quoting" {
  assert {
    condition     = var.flagged == "none"
    error_message = "It is ${var.flagged}."
  }
}
"""
FAILING_LOCALS = """
variable "password" {}
locals {
  number = tonumber(var.password)
  member = { a = 1 }[var.password]
  parsed = jsondecode(var.password)
  read   = file(var.password)
  twice  = { for copy in [1, 2] : var.password => copy }
  lifted = tonumber(nonsensitive(var.password))
}
"""
SET = "/environments/prod/sets/main"
TFVARS = "/environments/prod/modules/app/tfvars"


def new_secret():
    """It can stand wherever a name can."""
    return "s" + secrets.token_hex(12)


class Planter:
    """`stored` secrets may be in encrypted rows, and `passing` ones nowhere. Each is named for its way in.

    All that `api` and its tokens are answered is noted in `answers`, and may hold neither kind.
    `entitled` asks as the admin, for answers that may.
    """

    def __init__(self, entitled):
        self.stored, self.passing = defaultdict(new_secret), defaultdict(new_secret)
        self.answers = []
        self.entitled = entitled
        self.api = Api(self._send)

    def _send(self, method, path, headers, data):
        answer = self.entitled.send(method, path, headers, data)
        place = f"answer {len(self.answers)}, {answer.status} to {method} {path[:80]}"
        self.answers.append((place, f"{dict(answer.headers)}\n{answer.text}".encode()))
        return answer


def plant_modules(planter):
    api, dropped = planter.api, planter.passing["dropped file"]
    extras = dict.fromkeys(
        ("terraform.tfvars", ".env", "terraform.tfstate", ".git/config", ".terraform/x"), f'a = "{dropped}"'
    )
    default = f'variable "key" {{\n  sensitive = true\n  default = "{planter.stored["default"]}"\n}}\n'
    files = {"main.tf": MODULE, "key.tf": default, **extras}
    api.put("/modules/app/versions/1", {"files": files}).ok()
    beside = {f"app/{path}": text for path, text in files.items()} | {"other/notes.txt": dropped}
    api.put("/modules/app/versions/2", data=tar_gz(beside), path="app").ok()
    api.upload("failing", FAILING_LOCALS).ok()
    assert api.put("/modules/app/versions/3", data=tar_gz(files | {"../x": dropped})).status == 422
    assert api.put("/modules/app/versions/3", data=tar_gz(files)[:-40]).status == 422
    assert api.upload("app", f'variable "a" {{ default = "{dropped}" {dropped} }}', "3").status == 422
    api.environment("global").ok()
    api.environment("prod", inherits=["global"], uses={"app": "latest", "failing": "latest"}).ok()


def plant_entries(planter):
    api, stored = planter.api, planter.stored
    api.put_set("global/main", {"password": stored["inherited"], "flagged": "none"}).ok()
    for form, spell in (("value", str), ("raw", str), ("hcl", json.dumps)):
        secret = spell(stored[form])
        api.put_set(
            "prod/main", entries={"password": {form: secret}, "flagged": {form: secret, "sensitive": True}}
        ).ok()
        assert planter.entitled.tfvars("prod", "app")["flagged"] == stored[form]
    api.patch_set(
        "prod/main", {"ports": {"value": {stored["key"]: {"port": 1, stored["key"]: 2}}, "merge": True}}
    ).ok()
    for filename, text in (
        ("a.tfvars", 'password = "%s"'),
        ("a.tfvars.json", '{"password": "%s"}'),
        (".env", "TF_VAR_password=%s"),
    ):
        api.post(f"{SET}/import", data=text % stored[filename], filename=filename).ok()
    api.post(
        f"{SET}/import", data=f"OTHER={planter.passing['skipped line']}\nTF_VAR_plain=a", filename=".env"
    ).ok()
    copy = {"copy_of": {"environment": "prod", "set": "main", "variable": "password"}}
    changes = {"variables": {"twin": copy, "password": {"value": stored["changes"]}}}
    revision = api.post("/changes", {"sets": {"prod/second": changes}}).ok()["revision"]
    commented = {"password": {"value": stored["changes"], "comment": stored["changes"], "file": "a.tfvars"}}
    synced = {
        "environments": {"prod": {}},
        "sets": {"prod/second": {"modules": ["*"], "variables": commented}},
    }
    api.post("/syncs", {"repository": synced}, managed_by="infra", adopt=True).ok()
    file = {"path": "a.tfvars", "set": "prod/second", "settings": {"modules": ["*"], "rank": 9}}
    file["base64"] = b64encode(f'password = "{planter.passing["checkout"]}"'.encode()).decode()
    checkout = {"managed_by": "infra", "environments": {"prod": {}}, "files": [file]}
    api.resolve("prod", "app", checkout=checkout).refused(409, "checkout_differs")
    api.resolve("prod", "app", checkout=checkout | {"use": "local"}).ok()
    api.patch_set(
        "prod/second", {"password": {"value": stored["forced"] + "!"}}, force=True, override=True
    ).ok()
    api.post("/environments/prod/sets/second/rollback", {"revision": revision}, force=True).ok()
    api.delete("/environments/prod/sets/second", force=True).ok()
    overriding = {"values": {"password": planter.passing["override"]}}
    assert api.resolve("prod", "app", **overriding).ok().diagnostics("stored_value_overridden")
    planter.entitled.tfvars("prod", "app", overriding).ok()
    api.put_set("prod/old", entries={"gone": {"value": planter.passing["purged"], "sensitive": True}}).ok()
    api.post("/environments/prod/sets/old/purge", {"variables": ["gone"]}).ok()


def plant_refused_writes(planter):
    api, secret = planter.api, planter.passing["refused write"]
    for entry in (
        {"session": {"value": secret}},
        {"password": {"value": secret + "!"}},
        {"password": {"value": [secret]}},
        {"password": {"value": secret, "raw": secret}},
        {"password": {"value": secret * (MB // 20)}},
        {"password": {"value": secret, "merge": secret}},
        {"password": secret},
        {"ports": {"value": {secret: {"port": secret}}}},
        {"ports": {"raw": f"{{ {secret} {secret}"}},
        *(
            {"password": {"hcl": text % secret}}
            for text in ("%s", '"%s', "%s()", '"\\q%s"', '1 + "%s"', "<<%s\n")
        ),
    ):
        assert api.patch_set("prod/main", entry).status == 422, entry
    good = {"password": {"value": secret}}
    api.patch_set("prod/main", good, dry_run=True).ok()
    assert api.patch_set("prod/main", good, headers={"If-Match": '"1"'}).status == 412
    assert api.patch_set("absent/main", good).status == 404
    assert api.patch_set("prod/main", good, headers={"X-Fail": secret}).status == 500
    assert api.post("/changes", {"sets": {"prod/main": {"variables": good}, "absent/main": {}}}).status == 404
    for filename, text in (
        ("a.tfvars", 'session = "%s"'),
        ("a.tfvars", "password = %s"),
        ("a.tfvars", 'password = "a" %s'),
        ("a.tfvars.json", '{"password": %s}'),
        ("a.sh", 'export TF_VAR_password="$(%s)"'),
        (".env", 'TF_VAR_password="%s'),
    ):
        assert api.post(f"{SET}/import", data=text % secret, filename=filename).status == 422, text


def ways_in(name, text):
    """Bodies that give a variable this text."""
    quoted = json.dumps(text)
    return {
        "env_vars": {"env_vars": {f"TF_VAR_{name}": text, "OTHER": text}},
        "files": {"files": {"terraform.tfvars": f"{name} = {quoted}"}},
        "JSON files": {"files": {"a.auto.tfvars.json": f'{{"{name}": {quoted}}}'}},
        "var": {"args": [{"var": f"{name}={text}"}]},
        "var_file": {"args": [{"var_file": "a"}], "files": {"a": f"{name} = {quoted}"}},
        "values": {"values": {name: text}},
    }


def plant_inputs(planter):
    api, entitled = planter.api, planter.entitled
    for way in ways_in("", ""):
        secret = planter.passing[way]
        for name in ("session", "password", "plain"):
            assert (
                entitled.tfvars("prod", "app", ways_in(name, secret)[way], ephemeral="include")[name]
                == secret
            )
        for name in ("session", "password"):
            api.resolve("prod", "app", ephemeral="include", **ways_in(name, secret)[way]).ok()
        for name, text in (("session", secret + "!"), ("password", secret + "!"), ("ports", secret)):
            assert api.tfvars("prod", "app", ways_in(name, text)[way]).status == 422
        assert api.resolve("prod", "app", **ways_in("misspelt", secret)[way]).status in (200, 422)
        assert api.post(TFVARS, ways_in("session", secret)[way], headers={"X-Fail": secret}).status == 500
    secret = planter.passing["module_files"]
    inline = {f"{secret}.tf": f'variable "{secret}" {{ default = "{secret}" }}'}
    assert entitled.tfvars("prod", "app", {"module_files": inline}, defaults="include")[secret] == secret
    entitled.post("/resolve", {"module": secret, "module_files": inline}).ok()
    name = planter.passing["name in a request"]
    entitled.tfvars(
        "prod", "app", {"files": {name: f"plain = 1\n{name} = 1"}, "args": [{"var_file": name}]}
    ).ok()


def plant_refused_inputs(planter):
    api, secret = planter.api, planter.passing["refused input"]
    good = {"values": {"session": secret}}
    for body in (
        {"args": [{"var": secret}]},
        {"args": [secret]},
        {"env_vars": {"TF_VAR_session": [secret]}},
        {"files": {"terraform.tfvars": f"session = {secret}"}},
        {"files": {"terraform.tfvars": f'session = "{secret}\n{secret}'}},
        {"files": {"terraform.tfvars.json": f'{{"session": {secret}}}'}},
        {"values": {"ports": {secret: {"port": secret}}}},
        {"values": {"session": secret * (MB // 20)}},
        {"values": secret},
        {"module_files": {"main.tf": f'"{secret}'}},
        {"unknown": secret, **good},
    ):
        assert api.post(TFVARS, body).status == 422, body
    for data in (
        f'{{"values": {{"session": {secret}}}}}',
        f'{{"values": {{"ports": {{"{secret}": 1, "{secret}": 2}}}}}}',
        f'{{"values": {{"session": "{secret}\\ud800"}}}}',
        secret.encode() + b"\xff",
    ):
        assert api.post(TFVARS, data=data).status == 400
    refusals = [
        api.post(TFVARS, good, headers={"Bad Header": secret}),
        Api(api.send, secret).post(TFVARS, good),
        api.as_role("reader").post(TFVARS, good),
        api.post(f"/{secret}", good),
        api.put(TFVARS, good),
        api.post(TFVARS, data=secret * (MB // 2)),
        api.post(TFVARS, good, a=secret * 1000),
        api.post(TFVARS, good, headers={"Content-Encoding": secret}),
        api.post(TFVARS, good, revision=secret, headers={"X-Request-Id": secret, "User-Agent": secret}),
        api.post(TFVARS, good, headers={"Cookie": secret * 1000}),
    ]
    assert [answer.status for answer in refusals] == [400, 401, 403, 404, 405, 413, 414, 415, 422, 431]


def plant_vault(planter, vault):
    api, secret, token = planter.api, planter.passing["Vault"], planter.stored["Vault's token"]
    vault.ask("POST", "auth/token/create", {"id": token})
    vault.put("prod/db", good=secret, bad=secret + "!", shaped={secret: secret})
    api.put("/secret-stores/main", vault.store(auth={"token": token})).ok()
    assert api.put("/secret-stores/main", vault.store(auth={"token": f"{token} "})).status == 422
    for key, status in (("absent", 424), ("bad", 422), ("shaped", 422), ("good", None)):
        reference = {"secret_ref": {"store": "main", "path": "prod/db", "key": key}}
        api.patch_set("prod/main", {"session": reference}).ok()
        if status:
            assert api.tfvars("prod", "app", ephemeral="only").status == status
    assert planter.entitled.tfvars("prod", "app", ephemeral="only").json == {"session": secret}


def plant_credentials(planter, issuer):
    api, passing = planter.api, planter.passing
    api.put("/issuers/ci", issuer.settings()).ok()
    jwt, refused = (
        issuer.jwt(private=passing["claim"]),
        issuer.jwt(repository="other", private=passing["claim"]),
    )
    passing["JWT"], passing["refused JWT"] = (text.rpartition(".")[2] for text in (jwt, refused))
    passing["login"] = planter.entitled.post("/auth/oidc", {"jwt": jwt}).ok()["token"]
    passing["token"] = planter.entitled.as_role("writer").token
    assert api.post("/auth/oidc", {"jwt": refused}).status == 403
    assert api.post("/auth/oidc", {"jwt": jwt[1:]}).status == 401
    Api(planter.entitled.send, passing["login"]).tfvars("prod", "app").ok()
    Api(api.send, passing["token"]).environment("dev").ok()


def plant_review(planter, receiver):
    """In an environment of its own, so that the others can still be written to."""
    api, stored, passing = planter.api, planter.stored, planter.passing
    hook = {"url": f"{receiver.url}/{stored['webhook URL']}"}
    stored["webhook secret"] = planter.entitled.put("/webhooks/all", hook).ok()["secret"]
    client = {"client_id": "console", "client_secret": stored["client secret"], "rules": []}
    api.put("/issuers/people", {"issuer": receiver.url, **client}).ok()
    api.environment("guarded", uses={"app": "1"}, review={}).ok()
    approver = Api(api.send, planter.entitled.as_role("approver").token)

    def propose(entries, **options):
        return api.post(
            "/changes", {"sets": {"guarded/main": {"variables": entries}}}, propose=True, **options
        )

    ports = {"value": {"a": {"port": 1}}}
    for verb in ("reject", "approve", None):
        opened = propose({"password": {"value": stored[f"proposal, {verb}"]}, "ports": ports})
        path = f"/proposals/{opened['id']}"
        approver.post(f"{path}/{verb}").ok() if verb else approver.get(path).ok()
    patch = {"patch": [{"op": "add", "path": f"/{stored['patch']}", "value": {"port": 2}}]}
    approver.get(f"/proposals/{propose({'ports': patch})['id']}").ok()
    approver.get(
        f"/proposals/{propose({'password': {'value': stored['forced proposal'] + '!'}}, force=True)['id']}"
    ).ok()
    promotion = {"from": "guarded", "to": "prod", "module": "app", "variables": ["password"]}
    api.post("/promotions", promotion, dry_run=True, force=True)
    api.post("/renames", {"module": "app", "from": "password", "to": "plain"}, dry_run=True, force=True)
    assert propose({"session": {"value": passing["ephemeral in a proposal"]}}).status == 422
    assert propose({"lost": {"value": passing["purged from a proposal"], "sensitive": True}}).status == 202
    api.post(
        "/environments/guarded/sets/main/purge", {"variables": ["lost"]}, emergency=True, message="now"
    ).ok()
    code = planter.entitled.post("/auth/device").ok()
    passing["device code"] = code["device_code"]
    eventually(lambda: sum(b"change.applied" in request.body for request in receiver.received) == 3)
    planter.answers += [("a webhook's body", request.body) for request in receiver.received]


def plant_runs(planter):
    """With `record_inputs` asking for everything, and a careless client that sends every value."""
    api, secret = planter.api, planter.passing["run input"]
    api.patch("/environments/prod", {"record_inputs": ["*"]}).ok()
    inputs = {
        name: {"kind": "env", "value": secret} for name in ("session", "password", "flagged", "misspelt")
    }
    revision = api.head_revision()
    plan = runs.record(api, "plan", revision=revision, inputs=inputs)
    for run in (runs.record(api, plan=plan["id"], inputs=inputs), runs.record(api, revision=revision)):
        api.get(f"/runs/{run['id']}").ok()
    local_module = {"files": {"main.tf": f'variable "session" {{ default = "{secret}" }}'}}
    runs.record(api, "plan", revision=revision, local=True, local_module=local_module)
    assert runs.start(api, revision=revision, inputs={"session": secret}).status == 422
    assert runs.start(api, revision=revision + 1, inputs=inputs).status == 404


def plant_expressions(planter):
    """In an environment of its own, whose `app` reads a secret, a sensitive output and an ephemeral input."""
    api, stored, passing = planter.api, planter.stored, planter.passing
    api.upload(
        "vault", 'output "key" {\n  value = 1\n  sensitive = true\n}\noutput "other" { value = 1 }'
    ).ok()
    api.environment("derived", uses={"app": "1", "vault": "latest"}).ok()
    path = "/environments/derived/modules/vault/outputs"

    def store(**options):
        return lambda **texts: api.patch_set(
            "derived/main", {name: {"expr": text} for name, text in texts.items()}, **options
        )

    api.put_set(
        "derived/main", entries={"pin": {"value": stored["read by an expression"], "sensitive": True}}
    ).ok()
    store()(
        plain="[var.pin, upper(var.pin), base64encode(output.vault.key), { (output.vault.other) = 1 }]",
        password=f'"{stored["in an expression"]}${{var.pin}}"',
        session='"${var.flagged}-${var.pin}"',
    ).ok()
    for secret in (passing["purged output"], stored["output"]):
        api.put(path, {"key": {"value": secret}, "other": {"value": secret, "sensitive": True}}).ok()
    api.post(f"{path}/purge", {"outputs": ["key", "other"], "keep_current": True}).ok()
    given = {"values": {"flagged": passing["input to an expression"]}}
    served = planter.entitled.tfvars("derived", "app", given, ephemeral="include").ok()
    assert (stored["output"] in served["plain"][3], served["session"][:25]) == (
        True,
        given["values"]["flagged"],
    )

    for text in ("tonumber(var.pin)", "{ a = 1 }[output.vault.key]", "jsondecode(nonsensitive(var.pin))"):
        assert store()(plain=text).status == 422, text
    secret = passing["refused expression"]
    for text in (
        "%s",
        "%s()",
        "var[%s]",
        '"%s',
        'tonumber("%s${var.pin}")',
        'tonumber("%s")',
        '"%s${var.pin}!"',
    ):
        assert store()(password=text % secret).status == 422, text
    assert store()(session=f'"{secret}"').status == 422
    api.put(path, {"key": {"value": passing["planned output"]}}, dry_run=True).ok()
    for output in ({"value": secret, "type": "number"}, {"value": 1, "type": secret}, secret):
        assert api.put(path, {"key": output}).status == 422
    for reading in (path, "/environments/derived/sets/main", "/status?environment=derived"):
        api.get(reading).ok()
    api.resolve("derived", "app", ephemeral="include").ok()
