"""Which version each of a repository's modules is synced as, and whose module it is."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from varstack.engine.bundle.comparison import same_content
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.bundle.files import Bundle
from varstack.engine.bundle.installed import INSTALLED
from varstack.engine.bundle.view import BundleView
from varstack.model.changes.change_set import ModuleWrite
from varstack.model.exact_json import dumps
from varstack.model.modules.versions import ModuleVersion
from varstack.model.names import LATEST
from varstack.model.repositories.context import SyncContext, Takeover
from varstack.model.repositories.records import Repositories
from varstack.model.state import State

_SYNCED = "sync-"
_DIGITS = 12


def version_name(view: BundleView) -> str:
    """A name for the content. What `init` installed doesn't count, so every checkout of a commit agrees."""
    own = {
        name: hashlib.sha256(data).hexdigest()
        for name, data in sorted(view.items())
        if not name.startswith(INSTALLED)
    }
    return _SYNCED + hashlib.sha256(dumps([view.dialect, own]).encode()).hexdigest()[:_DIGITS]


def module_keeper(state: State, repositories: Repositories, module: str) -> str | None:
    """The repository that syncs the module. For a record of 0.1.0, the version's name tells."""
    if keeper := repositories.syncing(module):
        return keeper
    pinning = next((name for name, record in repositories.records.items() if record.syncs(module)), None)
    latest = state.module_version(module, LATEST) if pinning else None
    return pinning if latest and latest.version.startswith(_SYNCED) else None


def plan_modules(sync: SyncContext) -> tuple[dict[str, str | None], dict[str, ModuleWrite]]:
    """Each module's version after the sync, and the uploads that this takes."""
    versions: dict[str, str | None] = dict.fromkeys(sync.files.modules)
    synced = (sync.last and sync.last.modules) or {}
    versions |= {name: synced.get(name) for _, name in sync.files.unread}
    uploads = {}
    for name, given in sync.files.modules.items():
        if given is None:
            continue
        view = Bundle(
            given.files, path=given.path, dialect=Dialect(given.dialect or Dialect.TERRAFORM)
        ).view()
        same = next((stored for stored in _reusable(sync, name) if _holds(sync, stored, view)), None)
        _note_takeover(sync, name, is_unchanged=same is not None)
        if same:
            versions[name] = same.version
        else:
            uploads[name] = replace(given, version=_unused_name(sync.state, name, version_name(view)))
            versions[name] = uploads[name].version
    return versions, uploads


def _reusable(sync: SyncContext, module: str) -> Iterator[ModuleVersion]:
    """Any older version is uploaded again, so that after a revert it is the latest once more."""
    last = (sync.last.modules or {}).get(module) if sync.last else None
    return filter(None, (sync.state.module_version(module, name) for name in (last, LATEST) if name))


def _holds(sync: SyncContext, stored: ModuleVersion, given: BundleView) -> bool:
    """Whether the stored version has all of these files. It may have more, such as installed children."""
    view = sync.state.bundle(stored).view()
    return view.dialect is given.dialect and given.keys() <= view.keys() and same_content(view, given)


def _unused_name(state: State, module: str, name: str) -> str:
    names = (name if number == 1 else f"{name}.{number}" for number in count(1))
    return next(candidate for candidate in names if not state.module_version(module, candidate))


def _note_takeover(sync: SyncContext, module: str, is_unchanged: bool) -> None:
    last, latest = sync.last, sync.state.module_version(module, LATEST)
    if latest is None or (last and (last.modules or {}).get(module)):
        return
    was_used = last is not None and last.modules is None and module in last.module_names
    keeper = module_keeper(sync.state, sync.others, module)
    if keeper and not (was_used and is_unchanged and not sync.others.syncing(module)):
        sync.takeovers.append(Takeover(f"the module {module}", keeper))
        sync.taken_modules[module] = keeper
    elif not (keeper or was_used or is_unchanged or latest.version.startswith(_SYNCED)):
        sync.takeovers.append(Takeover(f"the module {module}", None))
