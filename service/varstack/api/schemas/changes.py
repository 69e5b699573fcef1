"""The body of a change to many things at once."""

from collections.abc import Mapping
from typing import Any

from marshmallow import ValidationError, post_load
from marshmallow.fields import Field

from varstack.api.schemas import fields
from varstack.api.schemas.budget import current_limits
from varstack.api.schemas.environments import EnvironmentChange
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.sets import SetChange
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.bundle.files import make_bundle
from varstack.model.changes.change_set import ChangeSet, ModuleWrite
from varstack.model.names import MAX_NAME_LENGTH, NAME_PATTERN
from varstack.model.refusals import Code, refusing

MOST_CHANGES = 10_000
MOST_MODULES = 1000


def set_places(**options: Any) -> Field[Any]:
    rule = 'must be an environment and a set, such as "prod/main"'
    return fields.patterned(f"{NAME_PATTERN}/{NAME_PATTERN}", rule, 2 * MAX_NAME_LENGTH + 1, **options)


def split_places(sets: Mapping[str, Any]) -> dict[Any, Any]:
    """The same by environment and name."""
    split = {tuple(place.split("/")): change for place, change in sets.items()}
    if any(len(name) > MAX_NAME_LENGTH for place in split for name in place):
        raise ValidationError(f"has a name longer than {MAX_NAME_LENGTH} characters", "sets")
    return split


class ModuleFiles(Strict):
    files = fields.mapping(None, fields.string(), "The module's files by name.", required=True)
    path = fields.text("The root's folder among the files.")
    dialect = fields.choice(Dialect, "The program that reads it. By default terraform.")

    @post_load
    def _change(self, data: dict[str, Any], **_: Any) -> ModuleWrite:
        files, dialect = {name: text.encode() for name, text in data["files"].items()}, data.get("dialect")
        with refusing(Code.INVALID_MODULE):
            bundle = make_bundle(files, current_limits(), data.get("path", ""), dialect or Dialect.TERRAFORM)
        return ModuleWrite(data.get("version", ""), bundle.files, bundle.path, dialect)


class ModuleChange(ModuleFiles):
    version = fields.version(required=True)


class ChangesBody(Strict):
    sets = fields.mapping(
        set_places(),
        fields.nested(SetChange, allow_none=True),
        "Patches by `environment/set`. A set is made if need be, and null deletes one.",
        validate=fields.at_most(MOST_CHANGES),
    )
    environments = fields.mapping(
        fields.name(),
        fields.nested(EnvironmentChange),
        "Environments to put, by name.",
        validate=fields.at_most(MOST_CHANGES),
    )
    modules = fields.mapping(
        fields.name(),
        fields.nested(ModuleChange),
        "Versions to upload, by module. With any, a new error refuses the write even if a version brings it.",
        validate=fields.at_most(MOST_MODULES),
    )

    @post_load
    def _changes(self, data: dict[str, Any], **_: Any) -> ChangeSet:
        sets = split_places(data.get("sets", {}))
        modules = data.get("modules", {})
        return ChangeSet(modules, data.get("environments", {}), sets, judged_together=bool(modules))
