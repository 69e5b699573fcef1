"""Pausing logins that a secret store refuses. By default, Vault locks a role out after five of them."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from varstack.providers.secrets.reader import LoginRefusedError, SecretError
from varstack.store.login_pauses import LoginPause, end_login_pause, login_pause, pause_logins
from varstack.store.state.records import SECRET_STORES
from varstack.store.state.snapshot import Snapshot

# After the first refusal, the second, and each later one. The last lets Vault's count run out.
PAUSES = (timedelta(seconds=30), timedelta(minutes=2), timedelta(minutes=16))


class Logins:
    """One process's logins to one store. Those that come at once wait to see how the first fares."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._accepted_at = 0.0

    def attempt(self, snapshot: Snapshot, store: str, log_in: Callable[[], str], deadline: float) -> str:
        """Log in and give the token. Raises SecretError."""
        began = time.monotonic()
        if not self._turn.acquire(timeout=max(deadline - began, 0)):
            raise SecretError("Vault timed out: it was too slow to answer a login", transient=True)
        try:
            if self._accepted_at < began:
                token = _unless_paused(snapshot, store, log_in)
                self._accepted_at = time.monotonic()
                return token
        finally:
            self._turn.release()
        return _unless_paused(snapshot, store, log_in)


def _unless_paused(snapshot: Snapshot, store: str, log_in: Callable[[], str]) -> str:
    database = snapshot.store.database
    last = login_pause(database, store)
    if last and last.until > datetime.now(UTC) and last.revision >= _revision(snapshot, store):
        raise _paused(last)
    try:
        token = log_in()
    except LoginRefusedError:
        revision, last = _revision(snapshot, store), login_pause(database, store)
        before = last.refusals if last and last.revision == revision else 0
        pause = LoginPause(revision, before + 1, datetime.now(UTC) + PAUSES[min(before, len(PAUSES) - 1)])
        pause_logins(database, store, pause)
        raise _paused(pause) from None
    if last:
        end_login_pause(database, store)
    return token


def _revision(snapshot: Snapshot, store: str) -> int:
    record = SECRET_STORES.get(snapshot, store)
    return record.stamp.revision if record else 0


def _paused(pause: LoginPause) -> SecretError:
    return SecretError(
        "access is forbidden: Vault refused the store's AppRole login. So that it doesn't lock the role out, "
        f"the next is not before {pause.until:%Y-%m-%dT%H:%M:%SZ}, unless the store is saved again"
    )
