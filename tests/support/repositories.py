"""A small repository with a varstack.toml, and git to give it a history."""

import os
import subprocess

HOME = "https://git.example.com/acme/shop"
SHOP = {
    "varstack.toml": f"""managed_by = "{HOME}"

[modules.web]
path = "stacks/web"
supplied = ["image_*"]

[modules.dns]
path = "stacks/dns"

[environments.staging]
uses = ["web"]

[environments.prod]
uses = ["web", "dns"]

[[values]]
pattern = "envs/{{environment}}/{{module}}.tfvars"

[[values]]
pattern = "envs/{{environment}}/common.tfvars"
set = "common"
rank = -1
""",
    "stacks/web/main.tf": """variable "region" { type = string }
variable "image_tag" { type = string }
variable "size" {
  type    = number
  default = 1
  validation {
    condition     = var.size < 100
    error_message = "That is too many."
  }
}
variable "subnets" {
  type    = list(object({ name = string, port = number }))
  default = []
}
variable "password" {
  default   = ""
  sensitive = true
}
variable "session" {
  default   = ""
  ephemeral = true
}
""",
    "stacks/dns/main.tf": 'variable "region" {}\nvariable "zone" {}\n',
    "envs/staging/common.tfvars": 'region = "eu"\n',
    "envs/staging/web.tfvars": "size = 2\n",
    "envs/prod/common.tfvars": 'region = "us"\n',
    "envs/prod/dns.tfvars": 'zone = "example.com"\n',
    "envs/prod/web.tfvars": """# Enough for a sale.
size = 5
subnets = [
  { name = "a", port = 80 },
  {
    name = "b"
    port = 81
  },
]
# It was hunter1.
password = "hunter2" # varstack:ignore secret_in_file
""",
}


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def git(folder, *words, time=1_800_000_000):
    who = {"NAME": "Test", "EMAIL": "test@example.com", "DATE": f"{time} +0000"}
    environ = {f"GIT_{role}_{part}": text for role in ("AUTHOR", "COMMITTER") for part, text in who.items()}
    environ |= {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
    ran = subprocess.run(["git", *map(str, words)], cwd=folder, env=environ, capture_output=True, check=True)
    return ran.stdout.decode().strip()


def commit(folder, time=1_800_000_000):
    """Of all that is there. Gives its id."""
    if not (folder / ".git").exists():
        git(folder, "init", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", "A change", time=time)
    return git(folder, "rev-parse", "HEAD")
