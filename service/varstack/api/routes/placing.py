"""Routes for values whose set the service chooses."""

from typing import Any

from marshmallow import post_load

from varstack.api.routing import Routes
from varstack.api.schemas import fields
from varstack.api.schemas.common import WriteQuery
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.sets import EntryBody
from varstack.model.changes.options import WriteOptions
from varstack.operations.changes.bulk import Changed
from varstack.operations.context import RequestContext
from varstack.operations.sets import placing
from varstack.operations.sets.placing import PlacementView, ValuesWrite
from varstack.operations.views.writes import Written

routes = Routes("placing", "Writing values without naming a set.")

_MOST_VALUES = 1000
_VALUES = {"module": "network", "variables": {"size": {"value": 4}}}


class PlacementQuery(Strict):
    variable = fields.variable(required=True)
    module = fields.name("The module that the value is for. It is needed where modules disagree.")
    temporary = fields.flag("Ask about a value that has an end.")


class ValuesBody(Strict):
    variables = fields.mapping(
        fields.variable(),
        fields.nested(EntryBody, allow_none=True),
        "Entries to change, as in a set's PATCH; null removes one.",
        required=True,
        validate=fields.at_most(_MOST_VALUES),
    )
    module = fields.name("The module that they are for. An entry with an end holds for it alone.")
    set = fields.name("The set to write to, which is made if need be. `temporary` means every temporary set.")

    @post_load
    def _write(self, data: dict[str, Any], **_: Any) -> ValuesWrite:
        return ValuesWrite(**data)


@routes.add("GET", "/environments/<environment>/placement", PlacementView, query=PlacementQuery)
def get_placement(
    context: RequestContext, environment: str, variable: str, temporary: bool, module: str | None = None
) -> PlacementView:
    """Tell which set a value would go to

    That is the environment's own lasting set in which the name wins, or else `main`. It is refused if modules
    disagree (`ambiguous_placement`), or if the value would lose there (`no_effect`).
    """
    return placing.get_placement(context, environment, variable, module, temporary)


@routes.add(
    "PATCH",
    "/environments/<environment>/values",
    Written[Changed],
    query=WriteQuery,
    body=ValuesBody,
    example=_VALUES,
)
def patch_values(
    context: RequestContext, wanted: ValuesWrite, environment: str, options: WriteOptions
) -> Written[Changed]:
    """Store or remove values, each in the set where it belongs

    The sets are chosen as the placement route tells, in the same revision as the write. An entry with
    `expires_at` goes to a temporary set.
    """
    return placing.write_values(context, environment, wanted, options)
