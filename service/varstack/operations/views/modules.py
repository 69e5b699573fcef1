"""Views of module versions and their declarations."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import UNSET, Raw, UnsetType

from varstack.engine.diagnostics import Diagnostic, Range
from varstack.engine.limits import Limits
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.module import Module
from varstack.model.modules.defaults import attribute_defaults
from varstack.model.modules.versions import ModuleVersion
from varstack.operations.views.base import View
from varstack.operations.views.diagnostics import DiagnosticView, diagnostic_views
from varstack.operations.views.values import Redactor, Shown


class ValidationView(View, frozen=True):
    """A `validation` block, as its source text."""

    condition: str
    error_message: str


class DeclarationView(View, frozen=True, kw_only=True):
    """A `variable` block. A sensitive or ephemeral one has `redacted` in place of its `default`.

    `attribute_defaults` are those of the type's `optional()` attributes, by path.
    """

    type: str
    required: bool
    default: Raw | UnsetType = UNSET
    redacted: bool = False
    description: str | None
    sensitive: bool
    nullable: bool
    ephemeral: bool
    const: bool
    deprecated: str | None
    validations: list[ValidationView]
    range: Range
    attribute_defaults: dict[str, Shown] | None = None


class CallView(View, frozen=True):
    """A `module` block. `folder` is the child's, unless it was not read. Then `note` says why."""

    address: str
    name: str
    depth: int
    folder: str | None
    note: str | None = None


class VersionSummary(View, frozen=True):
    """A module version, and its upload."""

    module: str
    version: str
    revision: int
    actor: str
    at: datetime


class VersionView(VersionSummary, frozen=True):
    """`files` are by path from the root's folder. `path` names it, if anything above it was kept.

    `changed_secret_defaults` names the variables whose redacted defaults differ from the previous version's.

    `dropped` is in an upload's answer: files that may hold secrets, and were not kept.
    """

    path: str
    dialect: str
    files: list[str]
    variables: dict[str, DeclarationView]
    diagnostics: list[DiagnosticView]
    dropped: list[str] | UnsetType = UNSET
    changed_secret_defaults: list[str] | None = None
    calls: list[CallView] | None = None


class ModuleView(View, frozen=True):
    """A module, and the upload of its latest version. `managed_by` is the repository that syncs it."""

    name: str
    latest: str
    revision: int
    actor: str
    at: datetime
    managed_by: str | None = None


def module_view(latest: ModuleVersion, managed_by: str | None) -> ModuleView:
    return ModuleView(
        latest.module, latest.version, latest.stamp.revision, latest.stamp.actor, latest.stamp.at, managed_by
    )


def version_summary(version: ModuleVersion) -> VersionSummary:
    return VersionSummary(
        version.module, version.version, version.stamp.revision, version.stamp.actor, version.stamp.at
    )


def version_view(
    version: ModuleVersion,
    module: Module,
    files: Iterable[str],
    limits: Limits,
    notes: Iterable[Diagnostic] = (),
) -> VersionView:
    return VersionView(
        version.module,
        version.version,
        version.stamp.revision,
        version.stamp.actor,
        version.stamp.at,
        path=version.path,
        dialect=module.dialect,
        files=sorted(files),
        variables={name: declaration_view(declared, limits) for name, declared in module.variables.items()},
        diagnostics=diagnostic_views([*notes, *module.diagnostics]),
        calls=_calls(module) or None,
    )


def _calls(module: Module) -> list[CallView]:
    """Each before its own children. No source is shown, since a remote one may hold a password."""
    calls = [
        CallView(child.address(), child.path[-1], len(child.path), child.location)
        for child in module.graph.children.values()
    ]
    for note in module.graph.notes:
        path = (note.address or "").split(".")[1::2]
        calls.append(CallView(note.address or "", path[-1], len(path), None, note.detail))
    return sorted(calls, key=lambda call: call.address.split("."))


def declaration_view(declared: Declaration, limits: Limits) -> DeclarationView:
    redactor = Redactor(limits)
    default = {} if declared.default is None else redactor.fields(declared.default, declared.concealed)
    return DeclarationView(
        type=str(declared.type),
        required=declared.required,
        default=default.get("value", UNSET),
        redacted=default.get("redacted", False),
        description=declared.description,
        sensitive=declared.sensitive,
        nullable=declared.nullable,
        ephemeral=declared.ephemeral,
        const=declared.const,
        deprecated=declared.deprecated,
        validations=[
            ValidationView(rule.condition_text, rule.error_message_text) for rule in declared.validations
        ],
        range=declared.range,
        attribute_defaults={
            path: Shown(**redactor.fields(value, declared.concealed))
            for path, value in attribute_defaults(declared).items()
        }
        or None,
    )
