"""What a fetch or a report may ask."""

from collections.abc import Mapping
from typing import Any

from marshmallow import ValidationError, post_load, validates_schema

from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.repositories import CheckoutBody
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.resolution.inputs import EphemeralMode, Inputs, Var, VarFile
from varstack.model.refusals import Code, RefusalError
from varstack.model.resolution.request import ResolveRequest
from varstack.model.resolution.tfvars import TfvarsFormat

_INPUTS = ("env_vars", "files", "args", "values")
MOST_ARGS = 10_000
_LONGEST_WORKSPACE = 255


class ArgBody(Strict):
    var = fields.string("A `-var`: `name=value`.")
    var_file = fields.string("A `-var-file`: a name in `files`.")

    @post_load
    def _argument(self, data: dict[str, str], **_: Any) -> Var | VarFile:
        if len(data) != 1:
            raise ValidationError("must have one of var and var_file")
        return Var(data["var"]) if "var" in data else VarFile(data["var_file"])


class _Setting(Strict):
    workspace = fields.patterned(
        r"[^\x00-\x1f]+",
        "must be a name on one line",
        _LONGEST_WORKSPACE,
        "`terraform.workspace`. By default the environment's `workspace`, else it is unknown.",
    )
    children = fields.word(("follow", "skip"), "Whether child modules' rules are checked, as by default.")
    validations = fields.word(
        ("check", "skip"),
        "Whether the root's variables' rules are checked, as by default. `-target` needs skip.",
    )
    dialect = fields.choice(Dialect, "The program that will read the module. By default the version's.")


class InputsBody(_Setting):
    may_be_absent = True

    env_vars = fields.mapping(
        None, fields.string(), "The pipeline's `TF_VAR_` variables. Other names are ignored."
    )
    files = fields.mapping(
        None,
        fields.string(),
        "Tfvars files by name: those that Terraform loads itself, and those that `args` names.",
    )
    args = fields.sequence(
        fields.nested(ArgBody), "`-var` and `-var-file` arguments, in order.", most=MOST_ARGS
    )
    values = fields.mapping(None, None, "Values by name. They beat all but enforced sets.")
    module_files = fields.mapping(
        None, fields.string(), "A module's files by name, in place of an uploaded version."
    )
    module_path = fields.text("The root's folder among `module_files`, if they hold folders above it.")


class _Choices(_Setting):
    version = fields.version("By default the environment's pin, else `latest`.")
    at = fields.time("Answer as of this time.")
    defaults = fields.word(
        ("omit", "include"), "Whether the tfvars has the variables that are on their default."
    )
    ephemeral = fields.choice(
        EphemeralMode, "Whether ephemeral variables are left out, included, or all that is returned."
    )
    format = fields.choice(TfvarsFormat, "The syntax of the tfvars.")

    @validates_schema
    def _one_moment(self, data: dict[str, Any], **_: Any) -> None:
        if "revision" in data and "at" in data:
            raise ValidationError("has both revision and at. Give only one.")


class TfvarsQuery(_Choices):
    revision = fields.integer("Answer as of this revision.", strict=False)


class ResolveBody(_Choices, InputsBody):
    may_be_absent = False

    environment = fields.name("With none, no set applies.", allow_none=True)
    module = fields.name("Needed unless there are `module_files` and no environment.")
    revision = fields.integer("Answer as of this revision.")
    reveal = fields.boolean("Show sensitive values, read referenced secrets, and add `tfvars`.")
    preview = fields.boolean("If false, judge the variables alone, as the tfvars routes do.")
    checkout = fields.nested(CheckoutBody, "The files of values in the caller's checkout of a repository.")

    @validates_schema
    def _names_a_module(self, data: dict[str, Any], **_: Any) -> None:
        if "module" not in data and ("module_files" not in data or data.get("environment")):
            raise ValidationError(
                "is required. Only module_files with no environment need no module name.", "module"
            )
        if "checkout" in data and not data.get("environment"):
            raise ValidationError("is required with a checkout.", "environment")


def resolve_request_of(given: Mapping[str, Any]) -> ResolveRequest:
    """The request, from a route's names, its parameters and its body, all in one mapping."""
    files = given.get("module_files")
    if files is not None and "version" in given:
        raise RefusalError(
            Code.INVALID_REQUEST, "module_files stand in for a version. Give only one of the two."
        )
    if files is None and "module_path" in given:
        raise RefusalError(
            Code.INVALID_REQUEST, "module_path names a folder of module_files, which are missing."
        )
    return ResolveRequest(
        given.get("environment"),
        given.get("module"),
        given.get("version"),
        given.get("revision"),
        given.get("at"),
        given.get("ephemeral", EphemeralMode.OMIT),
        given.get("defaults") == "include",
        given.get("format", TfvarsFormat.JSON),
        Inputs(**{name: given[name] for name in _INPUTS if name in given}),
        None if files is None else {name: text.encode() for name, text in files.items()},
        given.get("module_path", ""),
        given.get("dialect"),
        given.get("workspace"),
        given.get("children") != "skip",
        given.get("checkout"),
        validations=given.get("validations") != "skip",
    )
