"""Moving all data to the newest encryption key, while the service runs."""

from dataclasses import dataclass

from varstack.model.audit.events import Action, Event
from varstack.operations.context import RequestContext
from varstack.settings import Settings, SetupError
from varstack.store.crypto.key_file import add_new_key, generated_keys_file
from varstack.store.crypto.rotation import KeyUse, key_uses, rewrap_all
from varstack.store.opening import setting_up
from varstack.store.state.transaction import locked
from varstack.store.store import Store


@dataclass(frozen=True, slots=True)
class Rotation:
    """What a rotation did. `revision` is None if writes used the newest key already."""

    revision: int | None
    rewrapped: int
    keys: list[KeyUse]


def rotate_keys(context: RequestContext, settings: Settings) -> Rotation:
    """Rotate to the newest key. Run again after an interruption, it finishes the same rotation."""
    _provide_new_key(context.store, settings)
    revision = _use_newest_key(context)
    return Rotation(revision, rewrap_all(context.store), key_uses(context.store))


def _provide_new_key(store: Store, settings: Settings) -> None:
    if path := generated_keys_file(settings):
        with setting_up(settings):
            store.keyring.refresh()
            _, *older = key_uses(store)
            if not any(key.needed for key in older):
                add_new_key(path)
                store.keyring.refresh()
    elif len(store.keyring.ids) == 1:
        raise SetupError(
            "There is only one key, so there is nothing to rotate to. Make a new one with "
            "`openssl rand -base64 32`, put it before the old one in VARSTACK_KEYS or the keys file "
            "of every replica, and run this again."
        )


def _use_newest_key(context: RequestContext) -> int | None:
    newest = context.store.keyring.newest_id
    with locked(context.store, context.author) as transaction:
        previous = transaction.key_id
        if previous == newest:
            return None
        transaction.key_id = newest
        transaction.commit(
            [Event(Action.KEYS_ROTATE, subject=newest, before={"key_id": previous}, after={"key_id": newest})]
        )
    return transaction.stamp.revision
