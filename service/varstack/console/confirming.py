"""A page that shows what one write would do, and then does it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flask import Response

from varstack.console.attempts import PREVIEW, attempt, expecting, onward
from varstack.console.editing.revisions import base_revision
from varstack.console.forms import Form
from varstack.console.rendering import page
from varstack.operations.changes.options import WriteOptions
from varstack.operations.views.writes import Written


@dataclass(frozen=True, slots=True)
class Confirmation:
    """`revision` is the resource's last change, or None if it doesn't exist. `after` names the next page."""

    template: str
    revision: int | None
    write: Callable[[WriteOptions], Written[Any]]
    after: str
    names: dict[str, str]

    def answer(self, form: Form | None, **shown: object) -> Response:
        """It is refused if the resource changed since the page that the form came from."""

        def guarded(options: WriteOptions) -> Written[Any]:
            return self.write(expecting(options, base_revision(form) if form else self.revision))

        tried = attempt(form or PREVIEW, guarded)
        if tried.saved:
            return onward(tried, self.after, **self.names)
        status = tried.status if form else 200
        return page(self.template, status, attempt=tried, form=form or Form(), base=self.revision, **shown)
