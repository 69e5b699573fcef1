"""Routes for the outputs that a module publishes."""

from typing import Any

from marshmallow import ValidationError, post_load

from varstack.api.bodies import parse_json, read_body
from varstack.api.parsing import load
from varstack.api.routing import Routes
from varstack.api.schemas import fields
from varstack.api.schemas.common import RevisionQuery, WriteQuery
from varstack.api.schemas.fields import Strict
from varstack.model.changes.options import WriteOptions
from varstack.model.outputs.outputs import NoValue, OutputsPurge
from varstack.operations.context import RequestContext
from varstack.operations.runs import outputs
from varstack.operations.views.outputs import OutputsView
from varstack.operations.views.writes import Written

routes = Routes("outputs", "What a module publishes for others to read.")
_PATH = "/environments/<environment>/modules/<module>/outputs"
_TERRAFORM_OUTPUT = {
    "application/json": {
        "schema": {
            "type": "object",
            "description": "What `terraform output -json` prints.",
            "additionalProperties": {
                "type": "object",
                "additionalProperties": False,
                "properties": {
                    "value": {
                        "description": "A sensitive output may leave it out, and is then not published."
                    },
                    "type": {"description": 'As Terraform writes it, such as `["list", "string"]`.'},
                    "sensitive": {"type": "boolean"},
                    "unknown": {
                        "type": "boolean",
                        "description": "In a dry run: the plan doesn't know it yet.",
                    },
                    "deprecated": {"description": "It is ignored."},
                },
            },
        },
        "example": {"vpc_id": {"sensitive": False, "type": "string", "value": "vpc-0a1b"}},
    }
}


class OutputBody(Strict):
    value = fields.anything("Any JSON.")
    type = fields.anything("As Terraform writes it.")
    sensitive = fields.boolean(load_default=False)
    is_unknown = fields.boolean(data_key="unknown", attribute="unknown", load_default=False)
    deprecated = fields.echoed()

    @post_load
    def _output(self, data: dict[str, Any], **_: Any) -> outputs.GivenOutput:
        if not ("value" in data or data["sensitive"] or data["unknown"]):
            raise ValidationError("has no value. Send what `terraform output -json` prints.")
        value = NoValue.UNKNOWN if data["unknown"] else data.get("value", NoValue.NOT_SENT)
        return outputs.GivenOutput(value, data.get("type"), data["sensitive"])


class OutputsBody(Strict):
    outputs = fields.mapping(fields.variable(), fields.nested(OutputBody), "By name.", required=True)


class WithdrawQuery(WriteQuery):
    run = fields.name("The apply or destroy that left them so.", load_default=None)


class PublishQuery(WithdrawQuery):
    succeeded = fields.flag("The `run` has succeeded, so a declared output that is missing is null.")


class OutputsPurgeBody(Strict):
    outputs = fields.sequence(
        fields.variable(), "The outputs whose every version is destroyed.", least=1, required=True
    )
    keep_current = fields.boolean(
        "Destroy only the earlier versions, so that fetches go on.", load_default=False
    )


_OUTPUTS = OutputsBody()


@routes.add("GET", _PATH, OutputsView, query=RevisionQuery)
def get_outputs(
    context: RequestContext, environment: str, module: str, revision: int | None = None
) -> OutputsView:
    """Show what a module has published in an environment, redacted"""
    return outputs.get_outputs(context, environment, module, revision)


@routes.add("PUT", _PATH, Written[OutputsView], query=PublishQuery, raw_body=_TERRAFORM_OUTPUT)
def publish_outputs(
    context: RequestContext,
    environment: str,
    module: str,
    run: str | None,
    succeeded: bool,
    options: WriteOptions,
) -> Written[OutputsView]:
    """Publish a module's outputs

    A change is a revision. It needs no review, and a reader that it breaks is only a warning
    (`breaks_consumer`). It is refused if outputs were published since the `run` began (`outputs_outdated`).
    """
    limits = context.limits
    body = {"outputs": parse_json(read_body(limits, "request_bytes"), limits)}
    given = load(_OUTPUTS, body)["outputs"]
    return outputs.publish_outputs(context, (environment, module), given, run, succeeded, options)


@routes.add("DELETE", _PATH, Written[OutputsView], query=WithdrawQuery)
def withdraw_outputs(
    context: RequestContext, environment: str, module: str, run: str | None, options: WriteOptions
) -> Written[OutputsView]:
    """Withdraw a module's outputs, as after a destroy"""
    return outputs.withdraw_outputs(context, (environment, module), run, options)


@routes.add(
    "POST",
    f"{_PATH}/purge",
    Written[OutputsView],
    query=WriteQuery,
    body=OutputsPurgeBody,
    example={"outputs": ["vpc_id"], "keep_current": True},
)
def purge_outputs(
    context: RequestContext, body: dict[str, Any], environment: str, module: str, options: WriteOptions
) -> Written[OutputsView]:
    """Destroy the values that some outputs have had

    It can't be undone. Without `keep_current`, their readers wait until they are published again.
    """
    purge = OutputsPurge(environment, module, tuple(body["outputs"]), body["keep_current"])
    return outputs.purge_outputs(context, purge, options)
