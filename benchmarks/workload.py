"""The module that is measured, and the values stored for it."""

from dataclasses import dataclass

from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.module.loading import load_module
from varstack.engine.values.json import encode_json
from varstack.engine.values.types import STRING
from varstack.model import exact_json

VARIABLES = 240
STORED = 40
MODULE = "network"
TFVARS = f"/v1/environments/prod/modules/{MODULE}/tfvars"

# Each kind's type, default, stored value, and a condition on NAME that both meet.
_KINDS = (
    ("string", '"plain"', "eu-west-1", 'can(regex("^[a-z0-9-]+$", var.NAME))'),
    ("number", "1", 12, "var.NAME >= 0 && var.NAME <= 100"),
    ("bool", "false", True, "var.NAME != null"),
    (
        "list(string)",
        "[]",
        ["10.0.1.0/24", "10.0.2.0/24", "10.0.3.0/24"],
        "alltrue([for c in var.NAME : can(cidrhost(c, 0))])",
    ),
    ("map(string)", "{}", {"team": "platform", "tier": "gold", "owner": "network"}, "length(var.NAME) <= 50"),
    (
        'list(object({ port = number, protocol = optional(string, "tcp") }))',
        "[{ port = 443 }]",
        [{"port": 80}, {"port": 53, "protocol": "udp"}],
        'alltrue([for r in var.NAME : contains(["tcp", "udp"], r.protocol)])',
    ),
)


@dataclass(frozen=True)
class Workload:
    """`varied` is the string variable that requests set with `-var`."""

    files: dict[str, str]
    values: dict[str, object]
    varied: str

    def load(self, api):
        """Half of the values go in `global`, and half in `prod`, which inherits it."""
        api.put(f"/modules/{MODULE}/versions/1.0.0", {"files": self.files}).ok()
        names = list(self.values)
        environments = {"global": {}, "prod": {"inherits": ["global"], "uses": {MODULE: "latest"}}}
        sets = {
            f"{owner}/main": {"variables": {name: {"value": self.values[name]} for name in names[half::2]}}
            for half, owner in enumerate(environments)
        }
        api.post("/changes", {"environments": environments, "sets": sets}).ok()


def generated(variables=VARIABLES, rules=0):
    """The first variables have the stored values and the rules. The very first is the varied one."""
    blocks, values = [], {}
    for number in range(variables):
        name = f"setting_{number}"
        type_, default, value, condition = _KINDS[number % len(_KINDS)]
        lines = [
            f'description = "What setting {number} of the network is for."',
            f"type = {type_}",
            f"default = {default}",
        ]
        if number == len(_KINDS):
            lines.append("sensitive = true")
        if number < rules:
            lines += [
                "validation {",
                f"condition = {condition.replace('NAME', name)}",
                'error_message = "Not so."',
                "}",
            ]
        blocks.append(f'variable "{name}" {{\n' + "".join(f"  {line}\n" for line in lines) + "}\n")
        if number < variables * STORED // VARIABLES:
            values[name] = value
    return Workload({"variables.tf": "\n".join(blocks)}, values, "setting_0")


def from_folder(folder):
    """A real module's `variables*.tf`, which plans with no provider. Forty defaults are stored as values."""
    files = {path.name: path.read_text(encoding="utf-8") for path in folder.glob("variables*.tf")}
    declared = load_module({name: text.encode() for name, text in files.items()}, DEFAULT_LIMITS).variables
    if required := [name for name, found in declared.items() if found.required]:
        raise SystemExit(f"There are no values to store for the required variables {', '.join(required)}.")
    given = [found for found in declared.values() if not (found.default.is_null or found.ephemeral)]
    values = {found.name: exact_json.loads(encode_json(found.default)) for found in given[:STORED]}
    return Workload(
        files,
        values,
        next(name for name, found in declared.items() if found.type is STRING and not found.validations),
    )
