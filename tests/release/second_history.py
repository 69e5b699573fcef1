"""What a company might have done with the features that the release 8c56415 added."""

from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.release.answers import Answers
from tests.support.api import ADMIN_TOKEN, Api, set_path
from tests.support.command_line import write_files
from tests.support.console import forms_in
from tests.support.issuer import GITHUB_CLAIMS
from tests.support.repositories import commit
from tests.support.review import propose

HOME = "https://git.example.com/acme/shop"
PASSWORD = "the password that was set by hand"
PROPOSED_PASSWORD = "the password that waits for approval"
REPOSITORY = {
    "varstack.toml": f"""
        managed_by = "{HOME}"
        [modules.web]
        path = "stacks/web"
        supplied = ["image"]
        [environments.staging]
        uses = ["web"]
        [environments.prod]
        uses = ["web"]
        [[values]]
        pattern = "envs/{{environment}}/{{module}}.tfvars"
        [[values]]
        pattern = "envs/{{environment}}/common.tfvars"
        set = "common"
        rank = -1
    """,
    "stacks/web/main.tf": """
        variable "region" { type = string }
        variable "image" { default = "latest" }
        variable "size" { type = number }
        variable "replicas" {
          type    = number
          default = 1
        }
        variable "password" {
          default   = "none"
          sensitive = true
        }
        module "disk" {
          source = "../../modules/disk"
          size   = var.size
        }
        output "bytes" { value = module.disk.bytes }
    """,
    "modules/disk/main.tf": """
        variable "size" {
          validation {
            condition     = var.size <= jsondecode(file("${path.module}/limits.json")).size
            error_message = "Too large."
          }
        }
        output "bytes" { value = var.size * 1024 }
    """,
    "modules/disk/limits.json": '{"size": 50}',
    "envs/staging/common.tfvars": 'region = "eu"\n',
    "envs/staging/web.tfvars": "size = 2\n",
    "envs/prod/common.tfvars": 'region = "us"\n',
    "envs/prod/web.tfvars": "# Enough for a sale.\nsize = 5\n",
}


@dataclass
class Activity:
    """What the later tests need of the history. `cookie` and `login_token` are one person's sign-ins."""

    open_proposal: str
    rejected_proposal: str
    tokens: dict
    webhook_secret: str
    cookie: str
    login_token: str


def live_through(release, server, issuer, receiver, checkout):
    api, client = server.api, {"VARSTACK_URL": server.url, "VARSTACK_TOKEN": ADMIN_TOKEN}
    commit(write_files(checkout, REPOSITORY))
    release.run(client, "sync", "--yes", cwd=checkout)
    api.put_set("prod/main", {"password": PASSWORD, "replicas": 2}).ok()
    release.run(client, "set", "-e", "prod", "replicas=9", "--for", "4h", "--message", "Incident")
    release.run(client, "set", "-e", "staging", "--set", "canary", "image=next", "--for", "4h")
    api.environment(
        "pr-1", inherits=["staging"], uses={"web": "latest"}, expires_at="2999-01-01T00:00:00Z"
    ).ok()

    api.patch("/environments/prod", {"review": {"approvals": 2}}).ok()
    roles = {"author": "writer", "first": "approver", "second": "approver"}
    people = {name: api.holding({"role": role}, name=name) for name, role in roles.items()}
    rejected = propose(people["author"], password="one that was turned down")
    people["first"].post(f"{rejected}/reject", {"message": "No."}).ok()
    waiting = propose(people["author"], password=PROPOSED_PASSWORD)
    people["first"].post(f"{waiting}/approve", {}).ok()

    cookie = _sign_in(api, issuer)
    login_token = _log_in(api, cookie)
    secret = api.put("/webhooks/ci", {"url": receiver.url, "environments": ["staging"]}).ok()["secret"]
    api.put_set("staging/main", {"replicas": 3}).ok()
    tokens = {name: person.token for name, person in people.items()}
    return Activity(waiting, rejected, tokens, secret, cookie, login_token)


def _sign_in(api, issuer):
    """Signs a person in to the console through the issuer, and gives the session's cookie."""
    rules = [{"claims": {"groups": "platform"}, "grants": [{"role": "reader"}]}]
    api.put("/issuers/sso", issuer.settings(client_id="console", client_secret="secret", rules=rules)).ok()
    leaving = api.send("GET", "/sign-in/with/sso", {}, None)
    asked = dict(parse_qsl(urlsplit(leaving.headers["Location"]).query))
    claims = {"sub": "1", "aud": "console", "nonce": asked["nonce"], "groups": ["platform"]}
    id_token = issuer.jwt(**dict.fromkeys(GITHUB_CLAIMS) | claims, email="ada@example.com")
    issuer.documents["/token"] = {"id_token": id_token, "access_token": "access"}
    callback = f"/sign-in/callback?{urlencode({'code': 'code', 'state': asked['state']})}"
    arriving = api.send("GET", callback, {"Cookie": _cookies(leaving)}, None)
    assert arriving.status == 303, arriving.text
    return _cookies(arriving)


def _log_in(api, cookie):
    """Does what `varstack login` does, and gives its token."""
    anonymous = Api(api.send, None)
    code = anonymous.post("/auth/device").ok()
    form = forms_in(api.send("GET", "/device", {"Cookie": cookie}, None).text)[-1]
    fields = urlencode(form.fields | {"code": code["user_code"], "intent": "confirm"})
    api.send(
        "POST", "/device", {"Cookie": cookie, "Content-Type": "application/x-www-form-urlencoded"}, fields
    ).ok()
    return anonymous.post("/auth/device/token", {"device_code": code["device_code"]}).ok()["token"]


def _cookies(answer):
    pairs = (header.partition(";")[0] for header in answer.headers.getlist("Set-Cookie"))
    return "; ".join(pair for pair in pairs if not pair.endswith("="))


def stored(api, activity):
    """Asks for all that is stored, apart from the logs."""
    answers = Answers()
    version = api.get("/environments/prod").ok()["uses"]["web"]
    sets = ("prod/main", "prod/web", "prod/common", "prod/temporary", "staging/main", "staging/web")
    sets += ("staging/canary",)
    for path in (
        *("/environments", "/modules", f"/modules/web/versions/{version}", "/status"),
        *("/webhooks", "/webhooks/ci", "/issuers/sso", "/proposals"),
        *(activity.open_proposal, activity.rejected_proposal),
        *(f"/environments/{name}{part}" for name in ("prod", "staging", "pr-1") for part in ("", "/sets")),
        *(set_path(place) + part for place in sets for part in ("", "/history")),
    ):
        answers.ask(api, "GET", path)
    for answer in answers.values():
        _drop_draft_stamps(answer["body"])
    # Its `revision` is the head, which a restore moves.
    answers["/syncs"] = {
        "status": 200,
        "body": api.get("/syncs", managed_by=HOME).ok().json | {"revision": 0},
    }
    return answers


def _drop_draft_stamps(body):
    """A value that is only proposed has no revision or time yet, so the ones that it is shown with vary."""
    for group in (*body.get("changes", ()), *body.get("impact", ())):
        for change in group["changes"]:
            stamped = change["after"].get("source", change["after"])
            del stamped["revision"], stamped["at"]


def values(api, head):
    """Asks for the final values and the reports as of `head`, and for prod's at every revision before."""
    answers = Answers()
    for environment in ("prod", "staging", "pr-1"):
        request = {"environment": environment, "module": "web", "reveal": True, "revision": head}
        answers.ask(api, "POST", "/resolve", request)
        answers.ask(api, "POST", "/resolve", request | {"values": {"size": 51}})
    for revision in range(1, head + 1):
        answers.ask(api, "GET", "/environments/prod/modules/web/tfvars", revision=revision)
    return answers
