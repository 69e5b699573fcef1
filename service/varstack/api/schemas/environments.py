"""The body of an environment."""

from typing import Any

from marshmallow import ValidationError, post_load, validates
from marshmallow.fields import Field

from varstack.api.schemas import fields
from varstack.api.schemas.fields import Echoing, Strict
from varstack.engine.codes import POLICY_CODES
from varstack.model.changes.environment_write import EnvironmentWrite
from varstack.model.names import MAX_NAME_LENGTH, MAX_VARIABLE_LENGTH

MOST_APPROVALS = 10
_MOST_SUPPLIED = 1000


def variable_glob() -> Field[Any]:
    return fields.patterned(r"[\w*?-]+", "is not a glob of variable names", MAX_VARIABLE_LENGTH)


class PolicyBody(Strict):
    errors = fields.sequence(fields.word(POLICY_CODES), "Warnings that count as errors here.")
    require_explicit = fields.sequence(
        variable_glob(), "Globs of variables that may not fall to their default."
    )


class ReviewBody(Strict):
    approvals = fields.integer("How many people must approve; by default 1.", 1, MOST_APPROVALS)
    exempt = fields.sequence(
        fields.line(MAX_NAME_LENGTH), "Globs of actors whose writes need no review.", most=100
    )


class EnvironmentBody(Echoing):
    description = fields.text()
    inherits = fields.sequence(fields.name(), "Its parents. A later one beats an earlier one.", most=100)
    heirs = fields.sequence(
        fields.glob(), "Globs of environments that may inherit from this one without a resolver grant on it."
    )
    uses = fields.mapping(
        fields.name(), fields.version(), "The modules that it may fetch, each with a version or `latest`."
    )
    policy = fields.nested(PolicyBody)
    workspace = fields.patterned(
        r"[\w.~$&+:=@-]+",
        "is not a name that Terraform allows a workspace",
        MAX_VARIABLE_LENGTH,
        "`terraform.workspace`, where a request names none.",
        allow_none=True,
    )
    supplied = fields.mapping(
        fields.glob(),
        fields.sequence(variable_glob(), allow_none=True),
        "By glob of modules, globs of the variables that the pipeline gives, here and in descendants.",
        validate=fields.at_most(_MOST_SUPPLIED),
        allow_none=True,
    )
    expires_at = fields.time("When it is deleted, with its sets.", allow_none=True)
    advisory = fields.boolean(
        "Its errors are reported, and never refuse a write to its ancestors.", allow_none=True
    )
    review = fields.nested(
        ReviewBody, "For an admin to set: writes that touch it need approval.", allow_none=True
    )
    retired = fields.sequence(
        fields.glob(),
        "Globs of the modules that it doesn't serve though `uses` is empty. A sync sets it.",
        allow_none=True,
    )
    record_inputs = fields.sequence(
        variable_glob(),
        "Globs of the variables whose values a run's record keeps when the pipeline gives them.",
        allow_none=True,
    )
    ancestors = fields.echoed()

    @validates("inherits")
    def _distinct(self, parents: tuple[str, ...], **_: Any) -> None:
        if len(set(parents)) < len(parents):
            raise ValidationError("names a parent twice")

    @post_load
    def _change(self, data: dict[str, Any], **_: Any) -> EnvironmentWrite:
        return EnvironmentWrite(self.own(data), whole=True)


class EnvironmentPatch(EnvironmentBody):
    uses = fields.mapping(
        fields.name(), fields.version(allow_none=True), "Modules to add or to pin anew. Null drops one."
    )

    @post_load
    def _change(self, data: dict[str, Any], **_: Any) -> EnvironmentWrite:
        return EnvironmentWrite(self.own(data))


class EnvironmentChange(EnvironmentPatch):
    replace = fields.boolean("If false, change only what is given, as a PATCH does.")
    if_match = fields.integer("The revision that the environment must be at, or 0 if it must be new.")

    @post_load
    def _change(self, data: dict[str, Any], **_: Any) -> EnvironmentWrite:
        whole, expected = data.pop("replace", True), data.pop("if_match", None)
        return EnvironmentWrite(self.own(data), whole, expected)
