"""A stand-in on loopback for HCP Terraform's API, built from its reference, and its precedence."""

import json
import re
import time
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from tests.support.loopback import LoopbackServer, QuietHandler

TOKEN = "dummy.atlasv1.token"
# The documented order of (priority, owner, scope), highest first. None stands for the workspace's own.
PRECEDENCE = [
    (True, "organizations", "global"),
    (True, "organizations", "project"),
    (True, "organizations", "workspace"),
    (True, "projects", "project"),
    (True, "projects", "workspace"),
    None,
    (False, "projects", "workspace"),
    (False, "projects", "project"),
    (False, "organizations", "workspace"),
    (False, "organizations", "project"),
    (False, "organizations", "global"),
]


def var(key, value, category="terraform", hcl=False, sensitive=False, description=None):
    shown = None if sensitive else value
    return {"key": key, "value": shown, "category": category, "hcl": hcl, "sensitive": sensitive} | {
        "description": description
    }


@dataclass
class Space:
    name: str
    variables: list = field(default_factory=list)
    project: str = "prj-1"


@dataclass
class Varset:
    name: str
    variables: list
    workspaces: tuple = ()
    projects: tuple = ()
    is_global: bool = False
    priority: bool = False
    owner: str = "organizations"


class Hcp(LoopbackServer):
    """The organisation `acme`. `on_request` may give a status and headers to answer with, or "hang up"."""

    def __init__(self, workspaces=(), varsets=(), page_size=100):
        super().__init__(_Handler)
        self.workspaces, self.varsets, self.page_size = list(workspaces), list(varsets), page_size
        self.times, self.throttled, self.on_request = [], 0, lambda path: None
        self.limits_rate = False

    def final_values(self, workspace):
        """Terraform ranks its `TF_VAR_` variables beneath the others, whatever HCP's order."""
        owners = [(PRECEDENCE.index(None), "", workspace.variables)]
        for varset in self.varsets:
            scopes = {
                "global": varset.is_global,
                "project": workspace.project in varset.projects,
                "workspace": workspace.name in varset.workspaces,
            }
            owners += [
                (PRECEDENCE.index((varset.priority, varset.owner, scope)), varset.name, varset.variables)
                for scope in scopes
                if scopes[scope]
            ]
        weakest_first = sorted(owners, key=lambda owner: owner[:2], reverse=True)
        ordered = [variable for *_, variables in weakest_first for variable in variables]
        from_env = {
            v["key"][7:]: v["value"]
            for v in ordered
            if re.match("TF_VAR_", v["key"]) and v["category"] == "env"
        }
        return from_env | {v["key"]: v["value"] for v in ordered if v["category"] == "terraform"}

    def resources(self, path):
        if path == "organizations/acme/workspaces":
            return [
                {"id": f"ws-{space.name}", "attributes": {"name": space.name}}
                | {"relationships": {"project": {"data": {"id": space.project, "type": "projects"}}}}
                for space in self.workspaces
            ]
        if path == "organizations/acme/varsets":
            return [_varset(number, varset) for number, varset in enumerate(self.varsets)]
        if match := re.fullmatch(r"varsets/varset-(\d+)/relationships/vars", path):
            return [{"attributes": variable} for variable in self.varsets[int(match[1])].variables]
        spaces = (space for space in self.workspaces if path == f"workspaces/ws-{space.name}/vars")
        return next(([{"attributes": variable} for variable in space.variables] for space in spaces), None)


def _varset(number, varset):
    related = {
        "parent": {"data": {"id": "acme", "type": varset.owner}},
        "workspaces": {"data": [{"id": f"ws-{name}", "type": "workspaces"} for name in varset.workspaces]},
        "projects": {"data": [{"id": project, "type": "projects"} for project in varset.projects]},
    }
    attributes = {"name": varset.name, "global": varset.is_global, "priority": varset.priority}
    return {"id": f"varset-{number}", "attributes": attributes, "relationships": related}


class _Handler(QuietHandler):
    """It has no other method than GET, so a write would get 501."""

    def do_GET(self):
        hcp, url, now = self.server.owner, urlsplit(self.path), time.monotonic()
        path, query = url.path.removeprefix("/api/v2/"), dict(parse_qsl(url.query))
        hcp.times.append(now)
        if len(hcp.times) > 30 and now - hcp.times[-31] < 1 and hcp.limits_rate:
            hcp.throttled += 1
            return self.reply(429, {}, {"X-RateLimit-Reset": "0.5"})
        if instead := hcp.on_request(path):
            return None if instead == "hang up" else self.reply(instead[0], {}, instead[1])
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.reply(401, {"errors": [{"status": "401"}]})
        if (items := hcp.resources(path)) is None:
            return self.reply(404, {"errors": [{"status": "404"}]})
        if path.startswith("workspaces/"):
            return self.reply(200, {"data": items})
        size, number = min(int(query["page[size]"]), hcp.page_size), int(query["page[number]"])
        following = f"https://elsewhere.invalid{url.path}" if number * size < len(items) else None
        return self.reply(
            200, {"data": items[(number - 1) * size : number * size], "links": {"next": following}}
        )

    def reply(self, status, body, headers=None):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/vnd.api+json", **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
