"""The pairs that a repository still has, but that could not be read for this sync. They stay as they are."""

from collections.abc import Mapping
from dataclasses import replace

import msgspec

from varstack.model.lints.settings import LintSettings, Silence
from varstack.model.names import with_prefix
from varstack.model.repositories.files import RepositoryFiles
from varstack.model.repositories.records import SUPPLIED, USES, SyncRecord
from varstack.model.repositories.units import unit_set
from varstack.model.state import StoredState


def with_unread_pairs(files: RepositoryFiles, last: SyncRecord | None, state: StoredState) -> RepositoryFiles:
    """The files, under their own names, with what the last sync left for each pair that is `unread`.

    Only the pairs that it had stay in `unread`. A module with no other pair comes without files.
    """
    if not (last and files.unread):
        return replace(files, unread=())
    stored = state.environments({environment for environment, _ in files.unread} & files.environments.keys())
    environments, modules, code = dict(files.environments), dict(files.modules), dict(files.code)
    unread = []
    for environment, module in sorted(set(files.unread)):
        name = with_prefix(files.prefix, module)
        if not (environment in stored and last.syncs(name) and name in last.kept(environment, USES)):
            continue
        unread.append((environment, module))
        if not modules.setdefault(module, None) and name in last.code:
            code[module] = last.code[name]
        settings, given = stored[environment].settings, dict(environments[environment])
        if name in settings.uses:
            given[USES] = {**given.get(USES, {}), module: settings.uses[name]}
        if name in settings.supplied and name in last.kept(environment, SUPPLIED):
            given[SUPPLIED] = {module: settings.supplied[name], **(given.get(SUPPLIED) or {})}
        environments[environment] = given
    files = replace(files, environments=environments, modules=modules, code=code, unread=tuple(unread))
    local_names = {with_prefix(files.prefix, module): module for module in modules}
    return replace(
        files, after=_order(files, last, local_names), lint=_lint_settings(files, last, local_names, state)
    )


def _order(files: RepositoryFiles, last: SyncRecord, local_names: Mapping[str, str]) -> dict[str, list[str]]:
    """An unread pair goes on waiting for what it did."""
    order = {place: list(earlier) for place, earlier in files.after.items()}
    for environment, module in files.unread:
        places = last.after.get(f"{environment}/{with_prefix(files.prefix, module)}", ())
        if earlier := [
            f"{owner}/{local_names[name]}"
            for owner, _, name in (place.partition("/") for place in places)
            if name in local_names
        ]:
            order[f"{environment}/{module}"] = earlier
    return order


def _lint_settings(
    files: RepositoryFiles, last: SyncRecord, local_names: Mapping[str, str], state: StoredState
) -> LintSettings:
    """The comments at an unread module's declarations, and at an unread unit's values, go on counting."""
    values = {
        (entry.file, variable)
        for environment, module in files.unread
        if (kept := state.variable_set(environment, with_prefix(files.prefix, unit_set(module))))
        for variable, entry in kept.entries.items()
    }
    silenced: list[Silence] = [*files.lint.silenced]
    for silence in last.lint.silenced:
        if (module := local_names.get(silence.module or "")) and not files.modules[module]:
            silenced.append(msgspec.structs.replace(silence, module=module))
        elif silence.file and (silence.file, silence.path) in values:
            silenced.append(silence)
    return LintSettings(files.lint.ignore, tuple(dict.fromkeys(silenced)))
