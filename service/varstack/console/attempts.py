"""Trying a write from a form: as a preview or for real, with a refusal as a result and not an error page."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Any, cast

from flask import Response

from varstack.api.parsing import load
from varstack.api.problems import STATUS
from varstack.api.schemas.common import WriteQuery
from varstack.console.flashes import Flash
from varstack.console.forms import Form
from varstack.console.rendering import page, see_other, url
from varstack.engine.codes import DiagnosticCode
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, Reason, RefusalError
from varstack.operations.views.diagnostics import DiagnosticView, diagnostic_views
from varstack.operations.views.writes import EffectView, Outcome, Written

PREVIEW = Form({"intent": "preview"})
_OPTIONS = WriteQuery()


@dataclass(frozen=True, slots=True)
class WriteAttempt:
    """A form's write: its outcome, its refusal, or neither if not tried. `seen` is the form's revision."""

    outcome: Outcome | None = None
    refusal: RefusalError | None = None
    resource: Any = None
    seen: int | None = None

    @property
    def collided(self) -> bool:
        return self.refusal is not None and self.refusal.reason is Reason.COLLISION

    @property
    def base(self) -> int | None:
        """The revision for the form to keep, while a collision since then may not have been shown yet."""
        return None if self.outcome or self.collided else self.seen

    @property
    def saved(self) -> bool:
        """Whether it was saved, or proposed."""
        return (
            self.outcome is not None
            and bool(self.outcome.changed or self.outcome.id)
            and not self.outcome.dry_run
        )

    @property
    def needs_review(self) -> bool | None:
        """Whether it needs a review, or None if that isn't known yet."""
        if self.refusal and self.refusal.code is Code.REVIEW_REQUIRED:
            return True
        return self.outcome.needs is not None if self.outcome and self.outcome.changed else None

    @property
    def may_force(self) -> bool:
        needs_force = self.refusal is not None and self.refusal.reason is Reason.NEEDS_FORCE
        return (needs_force and not self.may_override) or (self.refusal is not None and self.checked_in_part)

    @property
    def may_override(self) -> bool:
        return self.refusal is not None and self.refusal.code is Code.MANAGED_ELSEWHERE

    @property
    def still_broken(self) -> list[EffectView]:
        return [effect for effect in self.impact if not effect.valid]

    @property
    def status(self) -> HTTPStatus:
        return STATUS[self.refusal.code] if self.refusal else HTTPStatus.OK

    @property
    def would_break(self) -> bool:
        return self.refusal is not None and self.refusal.code is Code.WOULD_BREAK

    @property
    def checked_in_part(self) -> bool:
        return any(diagnostic.code == DiagnosticCode.CHECK_INCOMPLETE for diagnostic in self.diagnostics)

    @property
    def diagnostics(self) -> list[DiagnosticView]:
        if self.refusal:
            diagnostics = self.refusal.members.get("diagnostics") or diagnostic_views(
                self.refusal.diagnostics
            )
            return cast("list[DiagnosticView]", diagnostics)
        return self.outcome.diagnostics if self.outcome else []

    @property
    def impact(self) -> list[EffectView]:
        """The effects, with the broken ones first."""
        effects = self.outcome.impact if self.outcome else self._member("impact", [])
        return sorted(effects, key=lambda effect: effect.valid)

    @property
    def broken_elsewhere(self) -> int:
        return self.outcome.broken_elsewhere if self.outcome else int(self._member("broken_elsewhere", 0))

    def _member(self, name: str, default: object) -> Any:
        return self.refusal.members.get(name, default) if self.refusal else default


def attempt(form: Form | None, write: Callable[[WriteOptions], Written[Any]]) -> WriteAttempt:
    """Preview a form's write, or make it if its `intent` is `save` or `propose`. `write` loads the form."""
    if form is None:
        return WriteAttempt()
    seen = base_revision(form)
    if form["intent"] == "more":
        return WriteAttempt(seen=seen)
    asked = {
        "force": bool(form["force"]),
        "override": bool(form["override"]),
        "emergency": bool(form["emergency"]),
        "based_on": seen,
        "impact": "summary",
    }
    try:
        options = load(_OPTIONS, {**asked, "message": form["message"].strip() or None})["options"]
        written = _write(form["intent"], options, write)
    except RefusalError as refusal:
        return WriteAttempt(refusal=refusal, seen=seen)
    return WriteAttempt(written.outcome, resource=written.resource, seen=seen)


def _write(intent: str, options: WriteOptions, write: Callable[[WriteOptions], Written[Any]]) -> Written[Any]:
    """Propose never saves at once, though it turns out that no review is needed."""
    if intent == "save" or (intent == "propose" and options.emergency):
        return write(options)
    preview = write(replace(options, dry_run=True, emergency=False))
    return (
        write(replace(options, propose=True))
        if intent == "propose" and preview.outcome.needs is not None
        else preview
    )


def base_revision(form: Form) -> int | None:
    """The newest revision when the form's page was made."""
    revision: int | None = load(_OPTIONS, {"based_on": form["base"] or None})["options"].based_on
    return revision


def creating(options: WriteOptions) -> WriteOptions:
    return replace(options, if_match=None, only_if_new=True, based_on=None)


def collision(detail: str) -> RefusalError:
    return RefusalError(Code.ETAG_MISMATCH, detail, reason=Reason.COLLISION)


def onward(tried: WriteAttempt, page_name: str, notice: Flash = Flash.SAVED, /, **names: object) -> Response:
    """After a write that was saved: on to a page, unless there is something to read first."""
    outcome = tried.outcome
    assert outcome, "it was saved"
    if outcome.id:
        return see_other(url("proposal", id=outcome.id, **Flash.PROPOSED.parameters(outcome.id)))
    if tried.still_broken or (tried.diagnostics and notice is not Flash.REVOKED):
        return page(
            "saved", attempt=tried, said=notice.value.format(outcome.revision), onward=url(page_name, **names)
        )
    return see_other(url(page_name, **names, **notice.parameters(outcome.revision)))
