"""The body of a token, and its grants."""

from typing import Any

from marshmallow import ValidationError, post_load

from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.model.access.grants import ROLES, Grant, Role
from varstack.model.names import EVERYTHING, MAX_NAME_LENGTH


class GrantBody(Strict):
    role = fields.choice(Role, required=True)
    environments = fields.sequence(fields.glob(), "Globs; by default all.", least=1)
    modules = fields.sequence(fields.glob(), "Globs; by default all.", least=1)

    @post_load
    def _grant(self, data: dict[str, Any], **_: Any) -> Grant:
        grant = Grant(**data)
        powers = ROLES[grant.role]
        # Taking a scope that has no effect would give more than was meant.
        for scope, applies in (("environments", powers.by_environment), ("modules", powers.by_module)):
            if not applies and getattr(grant, scope) != EVERYTHING:
                raise ValidationError(
                    f"cannot narrow the {grant.role} role, which isn't scoped by {scope}. Leave it out.",
                    scope,
                )
        return grant


class TokenBody(Strict):
    name = fields.line(MAX_NAME_LENGTH, "What the audit trail calls its holder.", required=True)
    grants = fields.sequence(fields.nested(GrantBody), least=1, most=100, required=True)
    expires_at = fields.time("By default it never expires.", allow_none=True, load_default=None)
