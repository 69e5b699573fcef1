"""Uploading module versions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import msgspec

from varstack.engine.bundle.archive import read_archive
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.bundle.files import Bundle, make_bundle
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.limits import Limits
from varstack.model.access.grants import Permission
from varstack.model.changes.change_set import ChangeSet, ModuleWrite
from varstack.model.changes.draft import Upload
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, refusing
from varstack.model.sets.entries import Literal
from varstack.operations.changes.apply import WriteTarget, apply
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.context import RequestContext
from varstack.operations.views.modules import (
    VersionView,
    version_view,
)
from varstack.operations.views.writes import Written
from varstack.store.state import catalogue
from varstack.store.state.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Packing:
    """What an upload says of its files. With no `dialect`, a version that exists keeps its own."""

    path: str = ""
    dialect: Dialect | None = None


_PLAIN = Packing()


def upload_files(
    context: RequestContext,
    module: str,
    version: str,
    files: Mapping[str, bytes],
    options: WriteOptions,
    packing: Packing = _PLAIN,
) -> Written[VersionView]:
    context.actor.require(Permission.PUBLISH, module=module)
    return _upload(context, module, version, _bundle_of(files, packing, context.limits), packing, options)


def upload_archive(
    context: RequestContext,
    module: str,
    version: str,
    archive: bytes,
    options: WriteOptions,
    packing: Packing = _PLAIN,
) -> Written[VersionView]:
    context.actor.require(Permission.PUBLISH, module=module)
    with refusing(Code.INVALID_ARCHIVE):
        bundle = read_archive(archive, packing.path, context.limits, packing.dialect or Dialect.TERRAFORM)
    return _upload(context, module, version, bundle, packing, options)


def _bundle_of(files: Mapping[str, bytes], packing: Packing, limits: Limits) -> Bundle:
    with refusing(Code.INVALID_MODULE):
        return make_bundle(files, limits, packing.path, packing.dialect or Dialect.TERRAFORM)


def _upload(
    context: RequestContext, name: str, version: str, bundle: Bundle, packing: Packing, options: WriteOptions
) -> Written[VersionView]:
    def revision(snapshot: Snapshot) -> int | None:
        existing = snapshot.module_version(name, version)
        return existing.stamp.revision if existing else None

    def view(write: PendingWrite) -> VersionView:
        stored = write.draft.require_module_version(name, version)
        kept = bundle if name in write.draft.uploads else write.snapshot.bundle(stored)
        upload = Upload(stored, kept.files, write.draft.module(stored))
        notes = [*map(_dropped_note, bundle.dropped), *_stored_ephemerals(write, upload)]
        described = version_view(
            stored, upload.module, kept.view(), context.limits, [*notes, *_not_added(kept, bundle)]
        )
        return msgspec.structs.replace(described, dropped=list(bundle.dropped))

    changes = ChangeSet(modules={name: ModuleWrite(version, bundle.files, bundle.path, packing.dialect)})
    return apply(context, changes, options, WriteTarget(revision, view))


def _dropped_note(path: str) -> Diagnostic:
    detail = (
        "Such files may hold secrets, so they are never kept with a module. Import values into a set instead."
    )
    return Diagnostic(Severity.WARNING, DiagnosticCode.FILE_DROPPED, f"{path} was left out", detail)


def _not_added(kept: Bundle, given: Bundle) -> Iterator[Diagnostic]:
    if more := given.view().keys() - kept.view().keys():
        summary = f"this version was first uploaded without {min(more)}" + (
            f" and {len(more) - 1:,} more" if len(more) > 1 else ""
        )
        detail = "A version never changes. To have the rules that read them checked, upload a new one."
        yield Diagnostic(Severity.INFO, DiagnosticCode.FILES_NOT_ADDED, summary, detail)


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
            detail = (
                "This version never gets that value. Have an admin purge it, and send it with each request."
            )
            yield Diagnostic(
                Severity.WARNING, DiagnosticCode.EPHEMERAL_VALUE_STORED, summary, detail, name.variable
            )
