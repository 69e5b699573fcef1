"""Holding a drafted write to the rules that protect repositories."""

from varstack.model.drafting.write import DraftWrite
from varstack.model.repositories.isolation import refuse_crossing
from varstack.model.repositories.overrides import conflict_with_repositories


def protect_repositories(write: DraftWrite) -> None:
    """A sync may not reach another's modules, and a write by hand may not beat a value that is kept in git.

    Writing over a repository's value and accepting a new error are two consents. A `force` that stands for
    one of them is used up by the first.
    """
    options = write.options
    if write.changes.sync:
        if not options.force:
            refuse_crossing(write, write.changes.sync)
    elif not options.overrides and (refusal := conflict_with_repositories(write)):
        if not (options.force and options.force_once):
            raise refusal
        write.force_is_spent = True
