"""What an auditor may ask."""

from dataclasses import fields as dataclass_fields
from dataclasses import replace
from typing import Any

from marshmallow import ValidationError, validates_schema

from varstack.api.schemas import fields
from varstack.api.schemas.common import PageQuery
from varstack.api.schemas.fields import Strict
from varstack.model.audit.events import Action, AuditFilters
from varstack.model.audit.reads import ReadAction
from varstack.operations.audit.search import AuditSearch


class _SearchQuery(PageQuery):
    actor = fields.text("A token's name.")
    environment = fields.name()
    inherited = fields.flag("Add the ancestors that `environment` has or had.")
    set = fields.name()
    module = fields.name("For writes: its uploads, its pins, and the sets that apply to it.")
    variable = fields.variable("Each item then shows only this variable.")
    since = fields.time("From this time on.")
    until = fields.time("Before this time.")
    format = fields.word(
        ("json", "csv", "ndjson"), "`csv` and `ndjson` stream every item.", load_default="json"
    )

    @validates_schema
    def _relatives_of_whom(self, data: dict[str, Any], **_: Any) -> None:
        for flag in ("inherited", "descendants"):
            if data.get(flag) and "environment" not in data:
                raise ValidationError("needs an environment", flag)


class WritesQuery(_SearchQuery):
    action = fields.word(tuple(action.value for action in Action))


class ReadsQuery(_SearchQuery):
    action = fields.word(
        tuple(action.value for action in ReadAction), "`tfvars` finds the reports that held tfvars too."
    )
    descendants = fields.flag("Add the reads that got a value of `environment` through another.")
    revealed = fields.flag("Only those that showed a secret.")


class VerifyQuery(Strict):
    head = fields.patterned(
        "[0-9a-f]{64}",
        "must be the head that an earlier check gave",
        64,
        "An earlier head, to look for in the chain.",
    )


def search_of(query: dict[str, Any]) -> AuditSearch:
    filters = AuditFilters(
        **{filter_field.name: query.get(filter_field.name) for filter_field in dataclass_fields(AuditFilters)}
    )
    return AuditSearch(
        replace(filters, revealed=filters.revealed or None),
        query.get("environment"),
        query["inherited"],
        copies=True,
        descendants=query.get("descendants", False),
    )
