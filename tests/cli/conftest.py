import pytest

from tests.support.command_line import CommandLine, served

MODULE = """
variable "size" {
  type    = number
  default = 1
  validation {
    condition     = var.size < 100
    error_message = "That is too many."
  }
}
variable "tags" {
  type    = map(string)
  default = {}
}
variable "password" {
  type      = string
  sensitive = true
}
variable "session" {
  type      = string
  ephemeral = true
}
"""


@pytest.fixture
def cli(app):
    """The command line, with the admin's token for an empty service."""
    with served(app) as url:
        yield CommandLine(url)


@pytest.fixture
def company(api):
    """The module `app`, used by `staging` and `prod`, which inherit from `global`."""
    api.upload("app", MODULE).ok()
    api.environment("global").ok()
    api.put_set("global/main", {"size": 2, "tags": {"team": "core"}}).ok()
    for name, size in (("staging", 3), ("prod", 5)):
        api.environment(name, inherits=["global"], uses={"app": "1.0.0"}).ok()
        api.put_set(f"{name}/main", {"size": size, "password": f"{name}-hunter2"}).ok()
    return api
