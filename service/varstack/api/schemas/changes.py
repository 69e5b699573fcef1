"""The body of a change to many things at once."""

from typing import Any

from marshmallow import ValidationError, post_load

from varstack.api.schemas import fields
from varstack.api.schemas.effort import current_limits
from varstack.api.schemas.environments import EnvironmentChange
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.sets import SetChange
from varstack.engine.bundle.dialects import Dialect
from varstack.model.changes.change_set import ChangeSet, ModuleWrite
from varstack.model.names import MAX_NAME_LENGTH, NAME_PATTERN
from varstack.operations.modules.uploading import Packing, module_write

_MOST_CHANGES = 10_000
_MOST_MODULES = 1000


class ModuleChange(Strict):
    version = fields.version(required=True)
    files = fields.mapping(None, fields.string(), "The module's files by name.", required=True)
    path = fields.text("The root's folder among the files.")
    dialect = fields.choice(Dialect, "The program that reads it. By default terraform.")

    @post_load
    def _change(self, data: dict[str, Any], **_: Any) -> ModuleWrite:
        files = {name: text.encode() for name, text in data["files"].items()}
        return module_write(
            data["version"], files, Packing(data.get("path", ""), data.get("dialect")), current_limits()
        )


class ChangesBody(Strict):
    sets = fields.mapping(
        fields.patterned(
            f"{NAME_PATTERN}/{NAME_PATTERN}",
            'must be an environment and a set, such as "prod/main"',
            2 * MAX_NAME_LENGTH + 1,
        ),
        fields.nested(SetChange, allow_none=True),
        "Patches by `environment/set`. A set is made if need be, and null deletes one.",
        validate=fields.at_most(_MOST_CHANGES),
    )
    environments = fields.mapping(
        fields.name(),
        fields.nested(EnvironmentChange),
        "Environments to put, by name.",
        validate=fields.at_most(_MOST_CHANGES),
    )
    modules = fields.mapping(
        fields.name(),
        fields.nested(ModuleChange),
        "Versions to upload, by module. With any, a new error refuses the write even if a version brings it.",
        validate=fields.at_most(_MOST_MODULES),
    )

    @post_load
    def _changes(self, data: dict[str, Any], **_: Any) -> ChangeSet:
        sets = {tuple(place.split("/")): change for place, change in data.get("sets", {}).items()}
        if any(len(name) > MAX_NAME_LENGTH for place in sets for name in place):
            raise ValidationError(f"has a name longer than {MAX_NAME_LENGTH} characters", "sets")
        modules = data.get("modules", {})
        return ChangeSet(modules, data.get("environments", {}), sets, judged_together=bool(modules))
