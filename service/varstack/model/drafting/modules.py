"""Putting new module versions into a draft."""

from varstack.engine.bundle.comparison import same_content
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.bundle.files import Bundle
from varstack.engine.module.loading import load_module
from varstack.model.audit.events import Action, Event
from varstack.model.changes.change_set import ModuleWrite
from varstack.model.changes.draft import Upload
from varstack.model.drafting.sensitivity import mark_for_upload
from varstack.model.drafting.write import DraftWrite
from varstack.model.modules.versions import ModuleVersion
from varstack.model.names import LATEST
from varstack.model.refusals import Code, RefusalError, refusing


def draft_uploads(write: DraftWrite) -> None:
    for name, change in write.changes.modules.items():
        try:
            _draft_upload(write, name, change)
        except RefusalError as refusal:
            if refusal.diagnostics and write.changes.judged_together:
                refusal.detail = f"modules.{name}: {refusal.detail}"
                refusal.members = {**refusal.members, "module": name}
            raise
    for upload in write.draft.uploads.values():
        mark_for_upload(write, upload)


def _draft_upload(write: DraftWrite, name: str, change: ModuleWrite) -> None:
    if change.version == LATEST:
        detail = '"latest" is the version uploaded last. Name this one, such as 1.0.0.'
        raise RefusalError(Code.INVALID_REQUEST, detail)
    existing = write.snapshot.module_version(name, change.version)
    dialect = Dialect(change.dialect or (existing and existing.dialect) or Dialect.TERRAFORM)
    given = Bundle(change.files, path=change.path, dialect=dialect).view()
    if existing and same_content(stored := write.snapshot.bundle(existing).view(), given):
        if stored.dialect is dialect:
            return
        detail = (
            f"{existing} exists with the dialect {stored.dialect}, and never changes. Upload a new version."
        )
        raise RefusalError(Code.VERSION_EXISTS, detail)
    if name not in write.loaded:
        with refusing(Code.INVALID_MODULE):
            write.loaded[name] = load_module(change.files, write.limits, path=change.path, dialect=dialect)
    if existing:
        detail = f"{existing} exists with other content, and never changes. Upload a new version."
        raise RefusalError(Code.VERSION_EXISTS, detail)
    version = ModuleVersion(name, change.version, write.draft.stamp, change.path, dialect.value)
    upload = write.draft.uploads[name] = Upload(version, change.files, write.loaded[name])
    after = {"version": change.version, "variables": len(upload.module.variables), "files": len(given)}
    write.events.append(Event(Action.MODULE_UPLOAD, module=name, subject=change.version, after=after))
