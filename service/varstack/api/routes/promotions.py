"""Routes for promoting values to another environment, and for renaming a variable."""

from typing import Any

from marshmallow import ValidationError, post_load

from varstack.api.routing import Routes
from varstack.api.schemas import fields
from varstack.api.schemas.common import WriteQuery
from varstack.api.schemas.fields import Strict
from varstack.model.changes.options import WriteOptions
from varstack.operations.changes.bulk import Changed
from varstack.operations.context import RequestContext
from varstack.operations.promotion import promoting
from varstack.operations.promotion.planning import Promotion
from varstack.operations.promotion.promoting import Promoted
from varstack.operations.resolution.comparison import EnvironmentAt
from varstack.operations.sets import renaming
from varstack.operations.sets.renaming import Rename
from varstack.operations.views.writes import Written

routes = Routes("moving", "Promoting values, and renaming them.")

_PROMOTION = {"from": "staging@41", "to": "prod", "module": "network", "variables": ["size"]}
_RENAME = {"module": "network", "from": "size", "to": "gateways", "version": "2.0.0"}
_MOST_NAMES = 10_000


class PromotionBody(Strict):
    source = fields.environment_at(data_key="from", required=True)
    target = fields.name(data_key="to", required=True)
    module = fields.name(required=True)
    variables = fields.sequence(fields.variable(), "The variables to promote.", 1, _MOST_NAMES)
    all = fields.boolean("All but secrets, temporary values and entries that have `promote: false`.")
    excepted = fields.sequence(
        fields.variable(), "With `all`: more to leave.", most=_MOST_NAMES, data_key="except"
    )

    @post_load
    def _promotion(self, data: dict[str, Any], **_: Any) -> Promotion:
        if data.pop("all", False) == ("variables" in data):
            raise ValidationError('must have either variables or "all": true')
        if data.get("excepted") and "variables" in data:
            raise ValidationError('needs "all": true', "except")
        return Promotion(*EnvironmentAt.parse(data.pop("source")), **data)


class RenameBody(Strict):
    module = fields.name(required=True)
    old = fields.variable(data_key="from", required=True)
    new = fields.variable(data_key="to", required=True)
    version = fields.version("Move the pins of all that use the module to this version too.")

    @post_load
    def _rename(self, data: dict[str, Any], **_: Any) -> Rename:
        return Rename(**data)


@routes.add(
    "POST", "/promotions", Written[Promoted], query=WriteQuery, body=PromotionBody, example=_PROMOTION
)
def promote(context: RequestContext, wanted: Promotion, options: WriteOptions) -> Written[Promoted]:
    """Give a module, in one environment, its final values of another

    Inherited, merged and default values count too. No other module's values change. Where the values
    cannot be made equal, it is refused (`not_promotable`) with the reason for each.
    """
    return promoting.promote(context, wanted, options)


@routes.add("POST", "/renames", Written[Changed], query=WriteQuery, body=RenameBody, example=_RENAME)
def rename(context: RequestContext, wanted: Rename, options: WriteOptions) -> Written[Changed]:
    """Rename a variable in every set that applies to a module

    Where another used module still declares the old name, it stays beside the new one.
    """
    return renaming.rename(context, wanted, options)
