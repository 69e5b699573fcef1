"""What a repository's files hold, as `POST /syncs` and `check --all` load it. It imports no Flask."""

from base64 import b64decode
from dataclasses import replace
from typing import Any

from marshmallow import ValidationError, post_load, pre_load
from marshmallow.fields import Field

from varstack.api.schemas import fields
from varstack.api.schemas.changes import MOST_CHANGES, MOST_MODULES, ModuleFiles, set_places, split_places
from varstack.api.schemas.environments import EnvironmentBody, variable_glob
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.rules import rules_text
from varstack.api.schemas.sets import EntryBody, SetSettingsBody
from varstack.model.changes.set_write import SetWrite
from varstack.model.lints.settings import LINT_CODES, LintSettings, Silence
from varstack.model.refusals import Code, RefusalError
from varstack.model.repositories.checkout import Checkout, CheckoutFile, CheckoutUse
from varstack.model.repositories.files import RepositoryFiles
from varstack.model.rules.parsing import MOST_RULES

_ENTRY_FIELDS = ("value", "hcl", "raw", "expr", "sensitive", "comment", "merge", "file")


def code_digest(description: str | None = None) -> Field[Any]:
    return fields.patterned("[0-9a-f]{64}", "is not a SHA-256 digest in hex", 64, description)


def commit_id(description: str) -> Field[Any]:
    return fields.patterned("[0-9a-f]{40,64}", "is not a git commit's id", 64, description, allow_none=True)


class FileEntryBody(EntryBody):
    class Meta:
        fields = _ENTRY_FIELDS

    file = fields.line(fields.LONGEST_TEXT, "The file that holds it, from varstack.toml.", required=True)

    @pre_load
    def _has_value(self, data: Any, **_: Any) -> Any:
        if isinstance(data, dict) and not data.keys() & {"value", "hcl", "raw", "expr"}:
            raise ValidationError("has no value. Give one of value, hcl, raw and expr.")
        return data


class FileSetBody(SetSettingsBody):
    class Meta:
        exclude = ("managed_by",)

    variables = fields.mapping(fields.variable(), fields.nested(FileEntryBody), "All its entries, by name.")

    @post_load
    def _change(self, data: dict[str, Any], **_: Any) -> SetWrite:
        return self.change(data, whole=False)


class FileEnvironmentBody(EnvironmentBody):
    uses = fields.mapping(
        fields.name(),
        fields.version(allow_none=True),
        "Its modules. Null is the version that is synced, or for one that is pushed from elsewhere its pin.",
        validate=fields.at_most(MOST_MODULES),
    )

    @post_load
    def _change(self, data: dict[str, Any], **_: Any) -> Any:
        return self.own(data)


def lint_code(**options: Any) -> Field[Any]:
    return fields.word(tuple(code.value for code in LINT_CODES), **options)


class SilenceBody(Strict):
    code = lint_code(required=True)
    path = fields.line(fields.LONGEST_TEXT, "A variable, or a part of its value.", required=True)
    file = fields.line(fields.LONGEST_TEXT, "The file of values that has the comment.")
    module = fields.name("The module, if the comment is at the variable's declaration.")

    @post_load
    def _silence(self, data: dict[str, Any], **_: Any) -> Silence:
        return Silence(**data)


class LintBody(Strict):
    ignore = fields.sequence(lint_code(), "The lints that are turned off.")
    silenced = fields.sequence(
        fields.nested(SilenceBody), "The `varstack:ignore` comments.", most=MOST_CHANGES
    )

    @post_load
    def _settings(self, data: dict[str, Any], **_: Any) -> LintSettings:
        return LintSettings(tuple(data.get("ignore", ())), tuple(data.get("silenced", ())))


class RepositoryBody(Strict):
    prefix = fields.name("What goes, with a dot, before the name of each module and set.", allow_none=True)
    commit = commit_id("The commit that the files are from.")
    modules = fields.mapping(
        fields.name(),
        fields.nested(ModuleFiles, allow_none=True),
        "Each module's files, or null for one that is pushed from elsewhere.",
        validate=fields.at_most(MOST_MODULES),
    )
    environments = fields.mapping(
        fields.name(),
        fields.nested(FileEnvironmentBody),
        "Each environment, with the fields that the files give.",
        validate=fields.at_most(MOST_CHANGES),
    )
    sets = fields.mapping(
        set_places(),
        fields.nested(FileSetBody),
        'By `environment/set`. With no `modules`, a set is for the repository\'s own; `["*"]` is for all.',
        validate=fields.at_most(MOST_CHANGES),
    )
    code = fields.mapping(
        fields.name(),
        code_digest(),
        "A digest of each module's files in git. A pair is affected until a run with that digest applies it.",
        validate=fields.at_most(MOST_MODULES),
    )
    rules = fields.mapping(
        fields.line(fields.LONGEST_TEXT),
        rules_text(),
        "The text of each file of rules, by its path.",
        validate=fields.at_most(MOST_RULES),
    )
    after = fields.mapping(
        set_places(),
        fields.sequence(set_places(), most=MOST_MODULES),
        "By `environment/module`, the pairs that are applied before it, as Terragrunt's dependencies say.",
        validate=fields.at_most(MOST_CHANGES),
    )
    unread = fields.sequence(
        set_places(),
        "Each `environment/module` that could not be read. What the last sync stored for it stays as it is.",
        most=MOST_CHANGES,
    )
    lint = fields.nested(LintBody, "What the repository silences, for this sync and for `GET /lint`.")

    @post_load
    def _files(self, data: dict[str, Any], **_: Any) -> RepositoryFiles:
        unread = list(split_places(dict.fromkeys(data.get("unread", ()))))
        return replace(RepositoryFiles(**data), sets=split_places(data.get("sets", {})), unread=unread)


class SyncBody(Strict):
    may_be_compressed = True

    repository = fields.nested(RepositoryBody, "All that the files hold.", required=True)
    follows = commit_id("The commit that was synced last, if it is in the history of this one.")

    @pre_load
    def _refuse_planned_by_client(self, data: Any, **_: Any) -> Any:
        if isinstance(data, dict) and "changes" in data:
            detail = (
                "This sync was planned by the client, as varstack 0.1.0 did, and could change other "
                "repositories' values. Upgrade the varstack command to 0.2.0 or later. Nothing was saved."
            )
            raise RefusalError(Code.CLIENT_OUTDATED, detail)
        return data


class CheckoutSettingsBody(FileSetBody):
    class Meta:
        fields = ("description", "tier", "rank", "modules", "inheritable")


def _decoded(text: str, field: str) -> bytes:
    try:
        return b64decode(text, validate=True)
    except ValueError:
        raise ValidationError("is not base64", field) from None


class CheckoutFileBody(Strict):
    path = fields.line(fields.LONGEST_TEXT, "From varstack.toml. Its ending tells its format.", required=True)
    set = set_places(required=True)
    base64 = fields.string("Its bytes.", required=True)
    settings = fields.nested(CheckoutSettingsBody, "Those of its set.")
    sensitive = fields.sequence(variable_glob(), "Globs of its secrets' names.", most=MOST_CHANGES)
    merge = fields.sequence(variable_glob(), "Globs of the names that merge.", most=MOST_CHANGES)
    untracked = fields.boolean("Terraform loads it automatically, and git doesn't have it.")

    @post_load
    def _file(self, data: dict[str, Any], **_: Any) -> CheckoutFile:
        content = _decoded(data.pop("base64"), "base64")
        environment, _slash, name = data.pop("set").partition("/")
        settings = data.pop("settings", SetWrite()).settings
        return CheckoutFile(place=(environment, name), data=content, settings=settings, **data)


class CheckoutBody(Strict):
    managed_by = fields.address("The repository's address.", required=True)
    use = fields.choice(
        CheckoutUse,
        "With `compare`, the default, values that differ from the last sync's are refused. With `local` they "
        "stand in for those. With `synced` they give way to them.",
    )
    prefix = fields.name(allow_none=True)
    modules = fields.sequence(fields.name(), "The modules that varstack.toml declares.", most=MOST_MODULES)
    environments = fields.mapping(
        fields.name(),
        fields.nested(FileEnvironmentBody),
        "As for a sync. Only `inherits`, `uses` and `workspace` count.",
        validate=fields.at_most(MOST_CHANGES),
    )
    unit = fields.boolean("The pair is a Terragrunt unit, whose own values are among the request's inputs.")
    files = fields.sequence(fields.nested(CheckoutFileBody), "The files that may give the pair a value.")
    rules = fields.mapping(
        fields.line(fields.LONGEST_TEXT),
        fields.string(),
        "Each file of rules in base64, by its path. With `local` they stand in for the synced ones.",
        validate=fields.at_most(MOST_RULES),
    )

    @post_load
    def _checkout(self, data: dict[str, Any], **_: Any) -> Checkout:
        if "rules" in data:
            data["rules"] = {path: _decoded(text, "rules") for path, text in data["rules"].items()}
        return Checkout(**data)
