"""Telling a writer that no module declares the name just written."""

from varstack.model.drafting.write import DraftWrite
from varstack.model.resolution.never_declared import never_declared, undeclared_in


def warn_of_never_declared(write: DraftWrite) -> None:
    """Call it when all of the write is drafted. A set that applies to no module yet gets no warning."""
    draft = write.draft
    written = {
        after: [each for each in after.assignments if after.entries[each.name].stamp == draft.stamp]
        for after in draft.changed_sets.values()
        if after
    }
    draft.modules_declaring({each.name for assignments in written.values() for each in assignments})
    declared: dict[str, set[str]] | None = None
    for after, assignments in written.items():
        if not undeclared_in(draft, after, [each.name for each in assignments]):
            continue
        if declared is None:
            declared = write.catalogue.latest_variables()
            declared |= {name: set(upload.module.variables) for name, upload in draft.uploads.items()}
        if modules := [module for module in declared if after.settings.applies_to(module)]:
            names = sorted({name for module in modules for name in declared[module]})
            write.warnings += never_declared(draft, [after], assignments, names)
