"""Parameters that many routes share."""

from typing import Any

from flask import request
from marshmallow import ValidationError, post_load, validates_schema

from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.model.changes.options import WriteOptions
from varstack.operations.paging import DEFAULT_LIMIT, MAX_LIMIT, Paging


class NoParameters(Strict):
    pass


class PageQuery(Strict):
    """Loads as its other parameters, and `paging`."""

    limit = fields.integer("The most items to give.", 1, MAX_LIMIT, strict=False, load_default=DEFAULT_LIMIT)
    cursor = fields.string("The `next` of the previous page.", load_default=None)

    @post_load
    def _paging(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        paging = Paging(data.pop("limit"), data.pop("cursor"))
        return {**data, "paging": paging}


class LongPageQuery(PageQuery):
    """For lists that are read to learn that nothing is amiss, where a cut would mislead."""

    limit = fields.integer("The most items to give.", 1, MAX_LIMIT, strict=False, load_default=MAX_LIMIT)


class RevisionQuery(Strict):
    revision = fields.integer("As it was at this revision.", strict=False)


class WriteQuery(Strict):
    """Loads as its other parameters, and `options`, which has the request's preconditions too."""

    message = fields.text("Why, for the audit trail.", load_default=None)
    dry_run = fields.flag("Check the write and give its impact, but change nothing.")
    force = fields.flag(
        "Write even if it brings a new error, or beats a value that a repository keeps. One that does both "
        "needs `override` too. The audit trail records it."
    )
    override = fields.flag("Write even if it beats a value that a repository keeps.", default=None)
    based_on = fields.integer(
        "The revision that the author saw. If an entry or setting that the write touches has changed "
        "since, it is refused with 412 and `collisions`. Other changes don't disturb it.",
        strict=False,
        load_default=None,
    )
    impact = fields.word(
        ("whole", "summary"), "`summary` groups equal effects and counts them.", load_default="whole"
    )
    managed_by = fields.address("The repository whose marked sets it may change.", load_default=None)
    propose = fields.flag("If it needs a review, keep it as a proposal, and answer 202.")
    emergency = fields.flag("For an admin, with a `message`: write at once, with no review.")

    @validates_schema
    def _check_emergency(self, data: dict[str, Any], **_: Any) -> None:
        if data["emergency"] and data["propose"]:
            raise ValidationError(
                "can't go with propose: one skips the review that the other asks for", "emergency"
            )
        if data["emergency"] and not (data["message"] or "").strip():
            raise ValidationError("needs a message that says why there is no time for a review", "emergency")

    @post_load
    def _options(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        tags = request.if_match
        # A proxy that compresses an answer weakens its tag, which still names the same revision.
        expected = frozenset(["*"] if tags.star_tag else tags.as_set(include_weak=True))
        options = WriteOptions(
            data.pop("message"),
            data.pop("dry_run"),
            data.pop("force"),
            expected if "If-Match" in request.headers else None,
            request.if_none_match.star_tag,
            data.pop("based_on"),
            managed_by=data.pop("managed_by"),
            summary=data.pop("impact") == "summary",
            propose=data.pop("propose"),
            emergency=data.pop("emergency"),
            override=(override := data.pop("override")),
            force_once=override is None,
        )
        return {**data, "options": options}
