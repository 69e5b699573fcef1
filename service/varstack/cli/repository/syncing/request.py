"""Sending a repository's files to the service: first as a dry run, and then for good."""

import gzip
from typing import NamedTuple

from varstack.cli.api_types import LastSync, SyncedOutcome
from varstack.cli.client.service import Client, route
from varstack.cli.failures import ProblemError
from varstack.cli.output.progress import progress
from varstack.cli.repository import git
from varstack.cli.repository.code import code_digests
from varstack.cli.repository.repository import Repository
from varstack.cli.repository.value_files import find_value_files
from varstack.model import exact_json
from varstack.model.exact_json import Document

SHORT = 12


class DryRun(NamedTuple):
    """A dry run's answer, and the refusal that only a force would pass, if there is one."""

    outcome: SyncedOutcome
    refusal: ProblemError | None


class SyncClient:
    """One sync's body and query. The body that was tried is the one that is saved."""

    def __init__(self, client: Client, repository: Repository, message: str | None, **flags: bool) -> None:
        self._client, self._top = client, repository.config.top
        self._managed_by, self._head = repository.config.address(), git.head(self._top)
        answer = client.get(route("syncs"), managed_by=self._managed_by)
        self._synced = _commit_of(answer)
        message = message or f"Sync {self._managed_by}{f' at {self._head.id[:SHORT]}' if self._head else ''}"
        self._query = {
            "managed_by": self._managed_by,
            "based_on": answer["revision"],
            "message": message,
            **flags,
        }
        document: Document = repository.document() | {"commit": self._head and self._head.id}
        document["modules"] |= {name: root.upload() for name, root in repository.modules.items()}
        config = repository.config
        of_units = {
            module: code for (_, module), pair in repository.units.items() if (code := pair.read.module.code)
        }
        document["code"] = code_digests(config, repository.modules, find_value_files(config).files, of_units)
        text = exact_json.dumps(
            {"repository": document, "follows": self._synced if self._follows() else None}
        )
        self._body = gzip.compress(text.encode(), compresslevel=6)

    def try_out(self, force: bool) -> DryRun:
        with progress("Checking the sync"):
            try:
                return DryRun(self._send(dry_run=True, force=force), None)
            except ProblemError as refusal:
                if refusal.problem.get("reason") != "needs_force":
                    raise
                return DryRun(self._send(dry_run=True, force=True), refusal)

    def save(self, **options: bool) -> SyncedOutcome:
        with progress("Syncing"):
            return self._send(**options)

    def is_overtaken(self) -> bool:
        """Whether another commit was synced meanwhile. Then git can tell which of the two is the newer."""
        last = _commit_of(self._client.get(route("syncs"), managed_by=self._managed_by))
        return self._head is not None and last not in (None, self._synced, self._head.id)

    def why_behind(self) -> tuple[str, str]:
        """What git knows of a commit that doesn't follow the one synced last, and what to do."""
        head, synced = self._head, self._synced or ""
        told = f"the last sync was of commit {synced[:SHORT]}"
        advice = "Sync from the newest commit. To go back, or after history was rewritten, add --allow-older."
        if head is None:
            return f"{told}, and git finds no commit here", advice
        if git.is_ancestor(self._top, head.id, synced):
            return f"{told}, which is newer than {head.id[:SHORT]}", advice
        if git.is_shallow(self._top):
            summary = f"{told}, and this shallow clone can't tell whether {head.id[:SHORT]} follows it"
            return summary, "Fetch the history, as with `git fetch --unshallow` or `fetch-depth: 0`."
        return f"{told}, which is not in the history of {head.id[:SHORT]}", advice

    def _follows(self) -> bool:
        head, synced = self._head, self._synced
        return bool(
            head and synced and (synced in head.parents or git.is_ancestor(self._top, synced, head.id))
        )

    def _send(self, **options: bool) -> SyncedOutcome:
        headers = {"Content-Type": "application/gzip"}
        return self._client.write(
            "POST", route("syncs"), self._body, headers, impact="whole", **self._query, **options
        )


def _commit_of(answer: LastSync) -> str | None:
    return answer["last"].get("commit") if answer["last"] else None
