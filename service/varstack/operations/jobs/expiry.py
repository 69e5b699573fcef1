"""Ending the entries and environments whose time has come, before anything is answered."""

import threading
import time
from collections import defaultdict
from functools import partial

from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.options import WriteOptions
from varstack.model.changes.set_write import SetWrite
from varstack.model.sets.variable_set import TEMPORARY_SET
from varstack.operations.changes.apply import Resource, apply
from varstack.operations.context import Service, operator_context
from varstack.operations.views.writes import Nothing
from varstack.store.database.times import from_micros
from varstack.store.state.catalogue import ending_by
from varstack.store.state.snapshot import Snapshot
from varstack.store.store import Head
from varstack.turns import aside

ACTOR = "expiry"
# The head lock settles it between processes. This spares one process's threads the same work.
_ENDING = threading.Lock()


def current_head(service: Service) -> Head:
    """The head, with nothing in it that is past its time. Each time that has passed gets one revision."""
    head = service.store.head()
    while _is_overdue(head):
        with aside(), _ENDING:
            context = operator_context(service, ACTOR)
            if (due := context.head.next_expiry) and _is_overdue(context.head):
                options = WriteOptions(due=from_micros(due))
                apply(context, partial(_ending, due), options, Resource(lambda _: None, lambda _: Nothing()))
        head = service.store.head()
    return head


def _is_overdue(head: Head) -> bool:
    return head.next_expiry is not None and head.next_expiry <= time.time_ns() // 1000


def _ending(due: int, snapshot: Snapshot) -> ChangeSet:
    """It is empty if another replica has just done it."""
    environments, entries = ending_by(snapshot, due)
    by_set: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for name in entries:
        if name.environment not in environments:
            by_set[name.environment, name.set].append(name.variable)
    sets = {}
    for place, names in by_set.items():
        is_emptied = place[1] == TEMPORARY_SET and len(snapshot.require_set(*place).entries) == len(names)
        sets[place] = None if is_emptied else SetWrite(variables=dict.fromkeys(names))
    return ChangeSet(environments=dict.fromkeys(environments), sets=sets)
