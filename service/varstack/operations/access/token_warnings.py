"""What an admin should know before a token is made or revoked."""

from collections.abc import Iterator
from datetime import UTC, datetime

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.suggestions import did_you_mean
from varstack.model.access.grants import Actor, Permission
from varstack.model.names import matches
from varstack.store.access.tokens import tokens_after, tokens_named
from varstack.store.state.catalogue import latest_versions
from varstack.store.state.snapshot import Snapshot


def warnings_of_new(snapshot: Snapshot, token: Actor) -> Iterator[Diagnostic]:
    if any(map(_works, tokens_named(snapshot, token.name))):
        detail = (
            "The audit trail and a review take them for one person. That is right if this one replaces it."
        )
        yield Diagnostic(
            Severity.WARNING, DiagnosticCode.NAME_IN_USE, f'another token is named "{token.name}"', detail
        )
    scopes = {
        "environment": {glob for grant in token.grants for glob in grant.environment_scope} - {"*"},
        "module": {glob for grant in token.grants for glob in grant.module_scope} - {"*"},
    }
    names = {
        "environment": [environment.name for environment in snapshot.all_environments()]
        if scopes["environment"]
        else [],
        "module": [version.module for version in latest_versions(snapshot)] if scopes["module"] else [],
    }
    for kind, globs in scopes.items():
        for glob in sorted(globs):
            if not any(matches([glob], name) for name in names[kind]):
                detail = did_you_mean(glob, names[kind]) or "It gives nothing until one is made."
                yield Diagnostic(
                    Severity.WARNING, DiagnosticCode.EMPTY_SCOPE, f'no {kind} matches "{glob}"', detail
                )


def warnings_of_revoked(snapshot: Snapshot, token: Actor) -> Iterator[Diagnostic]:
    if token.may(Permission.ADMINISTER):
        held = (actor for actor, _ in tokens_after(snapshot, 0, None))
        if [actor.id for actor in held if _works(actor) and actor.may(Permission.ADMINISTER)] == [token.id]:
            detail = "Unless an issuer's rule makes admins, only the server's operator can make another."
            yield Diagnostic(
                Severity.WARNING, DiagnosticCode.LAST_ADMIN, "this is the last admin token", detail
            )


def _works(token: Actor) -> bool:
    return token.expires_at is None or token.expires_at > datetime.now(UTC)
