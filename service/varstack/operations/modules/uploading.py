"""Uploading module versions."""

from collections.abc import Iterator, Mapping

import msgspec

from varstack.engine.bundle.archive import read_archive
from varstack.engine.bundle.files import Bundle, make_bundle
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.module.loading import load_module
from varstack.model.access.grants import Permission
from varstack.model.audit.events import Action, Event
from varstack.model.changes.draft import Upload
from varstack.model.modules.versions import ModuleVersion
from varstack.model.names import LATEST
from varstack.model.refusals import Code, RefusalError, refusing
from varstack.model.sets.entries import Literal
from varstack.operations.changes.apply import PendingWrite, WriteOptions, perform
from varstack.operations.context import RequestContext
from varstack.operations.sets.sensitivity import mark_for_upload
from varstack.operations.views.modules import (
    VersionView,
    version_view,
)
from varstack.operations.views.writes import Written
from varstack.store.state import catalogue


def upload_files(
    context: RequestContext, module: str, version: str, files: Mapping[str, bytes], options: WriteOptions
) -> Written[VersionView]:
    context.actor.require(Permission.PUBLISH, module=module)
    with refusing(Code.INVALID_MODULE):
        bundle = make_bundle(files, context.limits)
    return _upload(context, module, version, bundle, options)


def upload_archive(
    context: RequestContext,
    module: str,
    version: str,
    archive: bytes,
    folder: str | None,
    options: WriteOptions,
) -> Written[VersionView]:
    context.actor.require(Permission.PUBLISH, module=module)
    with refusing(Code.INVALID_ARCHIVE):
        bundle = read_archive(archive, folder, context.limits)
    return _upload(context, module, version, bundle, options)


def _upload(
    context: RequestContext, name: str, version: str, bundle: Bundle, options: WriteOptions
) -> Written[VersionView]:
    if version == LATEST:
        raise RefusalError(
            Code.INVALID_REQUEST,
            '"latest" is the version uploaded last. Name this one, such as 1.0.0.',
        )
    with refusing(Code.INVALID_MODULE):
        module = load_module(bundle.files, context.limits)

    def plan(write: PendingWrite) -> VersionView:
        existing = write.snapshot.module_version(name, version)
        write.expect(existing.stamp if existing else None)
        if existing and write.snapshot.files(existing) != bundle.files:
            detail = f"{existing} exists with other content, and never changes. Upload a new version."
            raise RefusalError(Code.VERSION_EXISTS, detail)
        upload = Upload(existing or ModuleVersion(name, version, write.draft.stamp), bundle.files, module)
        if not existing:
            write.draft.upload = upload
            mark_for_upload(write, upload)
            after = {"version": version, "variables": len(module.variables), "files": len(bundle.files)}
            write.events.append(Event(Action.MODULE_UPLOAD, module=name, subject=version, after=after))
        notes = [*map(_dropped_note, bundle.dropped), *_stored_ephemerals(write, upload)]
        view = version_view(upload.version, module, bundle.files, context.limits, notes)
        return msgspec.structs.replace(view, dropped=list(bundle.dropped))

    return perform(context, options, plan)


def _dropped_note(path: str) -> Diagnostic:
    detail = (
        "Such files may hold secrets, so they are never kept with a module. Import values into a set instead."
    )
    return Diagnostic(Severity.WARNING, DiagnosticCode.FILE_DROPPED, f"{path} was left out", detail)


def _stored_ephemerals(write: PendingWrite, upload: Upload) -> Iterator[Diagnostic]:
    """A warning for each stored literal that this version will never be served."""
    ephemeral = [name for name, declared in upload.module.variables.items() if declared.ephemeral]
    stored = catalogue.stored_now(write.snapshot, ephemeral)
    write.snapshot.sets({name.environment for name in stored})
    for name in stored:
        holder = write.snapshot.require_set(name.environment, name.set)
        if holder.settings.applies_to(upload.version.module) and isinstance(
            holder.entries[name.variable].content, Literal
        ):
            place = (
                holder
                if write.context.actor.may(Permission.READ, name.environment)
                else "a set outside this token's grants"
            )
            summary = f'"{name.variable}" is ephemeral in this version, but a value is stored in {place}'
            detail = "This version is never served it. Have an admin purge it, and send it with each request."
            yield Diagnostic(
                Severity.WARNING, DiagnosticCode.EPHEMERAL_VALUE_STORED, summary, detail, name.variable
            )
