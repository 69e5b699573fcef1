"""A page that shows what one write would do, and then does it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flask import Response

from varstack.console.attempts import PREVIEW, attempt, onward
from varstack.console.flashes import Flash
from varstack.console.forms import Form
from varstack.console.rendering import page
from varstack.model.changes.options import WriteOptions
from varstack.operations.views.writes import Written


@dataclass(frozen=True, slots=True)
class Confirmation:
    """A page that confirms one write. `after` names the next page."""

    template: str
    write: Callable[[WriteOptions], Written[Any]]
    after: str
    names: dict[str, str]
    notice: Flash = Flash.SAVED

    def answer(self, form: Form | None, **shown: object) -> Response:
        """Show the page, or write. That is refused if the resource changed since the form was shown."""
        tried = attempt(form or PREVIEW, self.write)
        if tried.saved:
            return onward(tried, self.after, self.notice, **self.names)
        status = tried.status if form else 200
        return page(self.template, status, attempt=tried, form=form or Form(), **shown)
