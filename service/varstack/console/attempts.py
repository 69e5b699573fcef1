"""Trying a write from a form: as a preview or for real, with a refusal as a result and not an error page.

Every form goes through `attempt`. It saves only what a preview on the screen showed, and after a collision
it shows what the others changed.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import Any, cast

from flask import Response

from varstack.api.parsing import load
from varstack.api.problems import STATUS
from varstack.api.schemas.common import WriteQuery
from varstack.console.collisions import their_changes
from varstack.console.flashes import Flash
from varstack.console.forms import Form
from varstack.console.rendering import page, see_other, url
from varstack.engine.codes import DiagnosticCode
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, Reason, RefusalError
from varstack.operations.views.audit import AuditItem
from varstack.operations.views.diagnostics import DiagnosticView, diagnostic_views
from varstack.operations.views.writes import EffectView, Outcome, Preview, Written

Write = Callable[[WriteOptions], Written[Any]]
PREVIEW = Form({"intent": "preview"})
_OPTIONS = WriteQuery()


@dataclass(frozen=True, slots=True)
class WriteAttempt:
    """A form's write: its outcome, its refusal, or neither if not tried. `seen` is the form's revision.

    After a collision or an outdated preview it has both: the outcome is a new preview, and `theirs` is what
    others changed. A refusal that `force` would lift has the `preview` of the forced write.
    """

    outcome: Outcome | None = None
    refusal: RefusalError | None = None
    resource: Any = None
    seen: int | None = None
    preview: Preview | None = None
    theirs: list[AuditItem] = field(default_factory=list)

    @property
    def collided(self) -> bool:
        return self.refusal is not None and self.refusal.reason is Reason.COLLISION

    @property
    def outdated(self) -> bool:
        return self.refusal is not None and self.refusal.reason is Reason.PREVIEW_OUTDATED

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


def attempt(form: Form | None, write: Write) -> WriteAttempt:
    """Preview a form's write, or make it if its `intent` is `save` or `propose`. `write` loads the form."""
    if form is None:
        return WriteAttempt()
    seen = form.base
    if form["intent"] == "more":
        return WriteAttempt(seen=seen)
    asked = {flag: bool(form[flag]) for flag in ("force", "override", "emergency")}
    try:
        options = load(_OPTIONS, {**asked, "impact": "summary", "message": form["message"].strip() or None})
    except RefusalError as refusal:
        return WriteAttempt(refusal=refusal, seen=seen)
    previewed = form["previewed"] or (form["previewed_forced"] if form["force"] else "")
    options = replace(options["options"], based_on=seen, previewed=previewed)
    try:
        written = _write(form["intent"], options, write)
    except RefusalError as refusal:
        return _explained(WriteAttempt(refusal=refusal, seen=seen), options, write)
    return WriteAttempt(written.outcome, None, written.resource, seen, written.preview)


def _write(intent: str, options: WriteOptions, write: Write) -> Written[Any]:
    """Propose never saves at once, though it turns out that no review is needed."""
    if intent == "save" or (intent == "propose" and options.emergency):
        return write(options)
    preview = write(replace(options, dry_run=True, emergency=False))
    return (
        write(replace(options, propose=True))
        if intent == "propose" and preview.outcome.needs is not None
        else preview
    )


def _explained(refused: WriteAttempt, options: WriteOptions, write: Write) -> WriteAttempt:
    """The refused attempt, with a preview of what the next press would save."""
    if refused.collided and refused.refusal:
        refused = replace(refused, theirs=their_changes(refused.refusal, refused.seen))
    if not (refused.collided or refused.outdated or refused.would_break):
        return refused
    force = options.force or refused.would_break
    try:
        written = write(replace(options, dry_run=True, emergency=False, based_on=None, force=force))
    except RefusalError:
        return refused
    outcome = None if refused.would_break else written.outcome
    return replace(refused, outcome=outcome, resource=written.resource, preview=written.preview)


def creating(options: WriteOptions) -> WriteOptions:
    return replace(options, if_match=None, only_if_new=True, based_on=None)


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
