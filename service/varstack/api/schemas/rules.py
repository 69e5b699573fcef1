"""The text of rules, as a body has it."""

from typing import Any

from marshmallow.fields import Field

from varstack.api.schemas import fields
from varstack.api.schemas.fields import Echoing
from varstack.model.rules.parsing import MOST_CHARACTERS


def rules_text(description: str | None = None, **options: Any) -> Field[Any]:
    return fields.patterned(
        r"[^\x00]*", "may not hold a NUL character", MOST_CHARACTERS, description, **options
    )


class RuleTextBody(Echoing):
    text = rules_text("One `rule` block, whose label is the name in the path.", required=True)
    managed_by = fields.echoed()
    kind = fields.echoed()
    severity = fields.echoed()
    environments = fields.echoed()
    modules = fields.echoed()
    range = fields.echoed()
    pairs = fields.echoed()
