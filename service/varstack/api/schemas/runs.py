"""What a pipeline says of a run, and what an auditor may ask of runs."""

from typing import Any

from marshmallow import ValidationError, post_load, validates_schema

from varstack.api.schemas import fields
from varstack.api.schemas.changes import ModuleFiles
from varstack.api.schemas.common import LongPageQuery, PageQuery
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.repositories import CheckoutBody, code_digest, commit_id
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.bundle.files import Bundle
from varstack.engine.diagnostics import SourceKind
from varstack.model import exact_json
from varstack.model.runs.inputs import RunInput
from varstack.model.runs.run import Command, RunStatus
from varstack.operations.runs.starting import RunRequest

MOST_INPUTS = 5000
_INPUT_KINDS = (SourceKind.ENV, SourceKind.FILE, SourceKind.VAR, SourceKind.VALUES)


class RunInputBody(Strict):
    kind = fields.word(tuple(kind.value for kind in _INPUT_KINDS), "How it was given.", required=True)
    value = fields.anything(
        "Its final value. It is kept only if `record_inputs` names it and it is no secret."
    )

    @post_load
    def _input(self, data: dict[str, Any], **_: Any) -> RunInput:
        return RunInput(
            SourceKind(data["kind"]), exact_json.dumps(data["value"]) if "value" in data else None
        )


class RunBody(Strict):
    environment = fields.name(required=True)
    module = fields.name(required=True)
    command = fields.choice(Command, required=True)
    revision = fields.integer("The `Varstack-Revision` of the fetch. It is needed unless `plan` is given.")
    version = fields.version("By default the environment's pin at that revision.")
    plan = fields.name(
        "To apply a saved plan: the run that made it, or null if that is not known.", allow_none=True
    )
    is_partial = fields.boolean(
        "It has `-target`, `-exclude` or `-refresh-only`.", data_key="partial", attribute="partial"
    )
    destroys = fields.boolean("It has `-destroy`.")
    code = code_digest("The digest of the module's files in git. By default that of the last sync.")
    commit = commit_id("The commit that is checked out. By default the one in the job's claims.")
    inputs = fields.mapping(
        fields.variable(),
        fields.nested(RunInputBody),
        "The variables whose final values the pipeline gave.",
        validate=fields.at_most(MOST_INPUTS),
    )
    local = fields.boolean("The module was sent as `module_files`, so it need not be stored.")
    local_module = fields.nested(ModuleFiles, "If these files are not the stored ones, the run is partial.")
    checkout = fields.nested(CheckoutBody, "If these values are not the stored ones, the run is partial.")

    @validates_schema
    def _names_its_values(self, data: dict[str, Any], **_: Any) -> None:
        if "plan" not in data and "revision" not in data:
            raise ValidationError("is required, unless the run applies a saved plan.", "revision")
        if "plan" in data and data["command"] is not Command.APPLY:
            raise ValidationError('goes only with the command "apply".', "plan")
        for name in ("revision", "version", "partial", "destroys", "code", "local_module", "checkout"):
            if "plan" in data and name in data:
                raise ValidationError("can't go with plan, because a saved plan has fixed it.", name)

    @post_load
    def _request(self, data: dict[str, Any], **_: Any) -> RunRequest:
        if module := data.pop("local_module", None):
            dialect = Dialect(module.dialect or Dialect.TERRAFORM)
            data["bundle"] = Bundle(module.files, path=module.path, dialect=dialect)
        return RunRequest(**data)


class FinishBody(Strict):
    exit_status = fields.integer("Terraform's. For a signal, 128 plus its number.", 0, 255, required=True)
    detailed_exitcode = fields.boolean(
        "The plan had `-detailed-exitcode`, so 0 means no changes and 2 means changes.", load_default=False
    )
    publishes = fields.boolean(
        "The run was to publish its outputs. If it has not, its readers' fetches fail until that is done.",
        load_default=False,
    )


class RunsQuery(PageQuery):
    environment = fields.name()
    module = fields.name()
    command = fields.choice(Command)
    status = fields.choice(RunStatus)
    actor = fields.text("A token's name.")
    since = fields.time("Started from this time on.")
    until = fields.time("Started before this time.")
    format = fields.word(
        ("json", "csv", "ndjson"), "`csv` and `ndjson` stream every item.", load_default="json"
    )


class AppliedQuery(LongPageQuery):
    environment = fields.name("Only this environment.", load_default=None)
    module = fields.name("Only this module.", load_default=None)
    at = fields.time("As of this time.", load_default=None)
