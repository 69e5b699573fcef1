"""Sending a sync: first as a dry run, and then for good."""

import gzip
from dataclasses import dataclass

from varstack.cli.client.service import Client, route
from varstack.cli.failures import ProblemError
from varstack.cli.output.progress import progress
from varstack.cli.output.statuses import diagnostics_of
from varstack.cli.repository.git import Commit
from varstack.cli.repository.syncing.planning import SyncPlan
from varstack.model import exact_json
from varstack.model.exact_json import Document


@dataclass(frozen=True, slots=True)
class Trial:
    """`outcome` is the dry run's answer. With `is_refused`, it brings errors that only a force would save."""

    outcome: Document
    diagnostics: list[Document]
    is_refused: bool


class Exchange:
    """What is saved is the very body that was tried."""

    def __init__(self, client: Client, plan: SyncPlan, head: Commit | None, message: str) -> None:
        self._client, self._plan, self._message = client, plan, message
        record = {"number": plan.last["number"] + 1 if plan.last else 1, "environments": plan.kept}
        record |= {"commit": head.id, "committed_at": head.time} if head else {}
        text = exact_json.dumps({"sync": record, "changes": plan.changes()})
        self._body = gzip.compress(text.encode(), compresslevel=6)

    def try_out(self, force: bool) -> Trial:
        """A first sync may bring errors to a module that wasn't used before. A later one may bring none."""
        with progress("Checking the sync"):
            try:
                outcome, is_refused = self._send(dry_run=True, force=force), False
            except ProblemError as refusal:
                if refusal.code != "would_break":
                    raise
                outcome, is_refused = self._send(dry_run=True, force=True), True
        found = [*outcome["diagnostics"], *diagnostics_of(outcome["impact"])]
        own = {name for name, settings in self._plan.environments.items() if not settings.get("advisory")}
        has_errors = any(each["severity"] == "error" and each.get("environment") in own for each in found)
        is_refused |= bool(has_errors and self._plan.last and not force)
        return Trial(outcome, [each for each in found if each["severity"] != "info"], is_refused)

    def save(self, **options: bool) -> Document:
        with progress("Syncing"):
            return self._send(**options)

    def _send(self, **options: bool) -> Document:
        plan, headers = self._plan, {"Content-Type": "application/gzip"}
        query = {"managed_by": plan.managed_by, "based_on": plan.revision, "message": self._message}
        return self._client.write(
            "POST", route("syncs"), self._body, headers, impact="whole", **query, **options
        )
