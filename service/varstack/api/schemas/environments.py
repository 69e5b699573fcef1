"""The body of an environment."""

from typing import Any

from marshmallow import ValidationError, post_load, validates

from varstack.api.schemas import fields
from varstack.api.schemas.common import Echoing
from varstack.api.schemas.fields import Strict
from varstack.engine.codes import POLICY_CODES
from varstack.model.environments.environment import EnvironmentSettings, Policy
from varstack.model.names import MAX_VARIABLE_LENGTH


class PolicyBody(Strict):
    errors = fields.sequence(fields.word(POLICY_CODES), "Warnings that count as errors here.")
    require_explicit = fields.sequence(
        fields.patterned(r"[\w*?-]+", "is not a glob of variable names", MAX_VARIABLE_LENGTH),
        "Globs of variables that may not fall to their default.",
    )

    @post_load
    def _policy(self, data: dict[str, Any], **_: Any) -> Policy:
        return Policy(**data)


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
    ancestors = fields.echoed()

    @validates("inherits")
    def _distinct(self, parents: tuple[str, ...], **_: Any) -> None:
        if len(set(parents)) < len(parents):
            raise ValidationError("names a parent twice")

    @post_load
    def _settings(self, data: dict[str, Any], **_: Any) -> EnvironmentSettings:
        return EnvironmentSettings(**self.own(data))
