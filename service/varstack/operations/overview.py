"""Looking across environments: differences, status, and one variable's whereabouts."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from varstack.engine.resolution.inputs import NO_INPUTS, Options
from varstack.model.events import Filters
from varstack.model.grants import Permission
from varstack.model.judging import same_answer
from varstack.model.names import LATEST
from varstack.operations.audit import Search, list_reads
from varstack.operations.context import Call
from varstack.operations.environments import readable_environments
from varstack.operations.paging import Paging, Word
from varstack.operations.preparing import Question, prepare
from varstack.operations.statuses import Statuses
from varstack.operations.views.base import Page
from varstack.operations.views.modules import declaration_view
from varstack.operations.views.overview import (
    Comparison,
    DeclaredIn,
    Difference,
    LastRead,
    SetIn,
    Status,
    VariableName,
    Whereabouts,
)
from varstack.operations.views.sets import entry_view
from varstack.operations.views.values import Discloser
from varstack.operations.withheld import answer
from varstack.store import catalogue


class Side(NamedTuple):
    """An environment, now or at a revision."""

    environment: str
    revision: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Side":
        """From `name` or `name@revision`, which has been validated."""
        environment, _, revision = text.partition("@")
        return cls(environment, int(revision) if revision else None)


def compare(call: Call, module: str, sides: Sequence[Side]) -> list[Comparison]:
    """Every variable that the module declares on any side, by name, redacted."""
    for side in sides:
        call.actor.require(Permission.REPORT, side.environment, module)
    resolved = []
    for side in sides:
        prepared = prepare(
            call, Question(side.environment, module, revision=side.revision), Options(limits=call.limits)
        )
        resolved.append(answer(call, prepared, NO_INPUTS, read_secrets=False).verdict.resolution.variables)
    sourced = Discloser(call.limits).sourced
    rows = {name: [variables.get(name) for variables in resolved] for name in sorted(set().union(*resolved))}
    return [
        Comparison(
            name,
            [sourced(variable) for variable in row],
            not all(same_answer(row[0], other) for other in row),
        )
        for name, row in rows.items()
    ]


def diff(call: Call, module: str, before: Side, after: Side, paging: Paging) -> Page[Difference]:
    rows = compare(call, module, [before, after])
    start = paging.after(Word, "")
    differing = (row for row in rows if row.differs and row.variable > start)
    return paging.page(differing, lambda row: row.variable, lambda row: Difference(row.variable, *row.sides))


def status(
    call: Call, paging: Paging, environment: str | None = None, module: str | None = None
) -> Page[Status]:
    """Each used module of each readable environment, or of those named. A costly page ends early."""
    call.actor.require(Permission.READ, environment)
    users = [call.snapshot.require_environment(environment)] if environment else readable_environments(call)
    start = paging.after(tuple[Word, Word], ("", ""))
    cells = ((user, used) for user in users for used in sorted(user.settings.uses) if module in (None, used))
    wanted = list(islice((cell for cell in cells if (cell[0].name, cell[1]) > start), paging.needed))
    call.snapshot.preload([user for user, _ in wanted])
    statuses = Statuses(call)
    return paging.page(
        wanted, lambda cell: (cell[0].name, cell[1]), lambda cell: statuses.of(*cell), statuses.is_spent
    )


def list_variables(call: Call, paging: Paging) -> Page[VariableName]:
    names = catalogue.variable_names(call.snapshot, [found.name for found in readable_environments(call)])
    start = paging.after(Word, "")
    return paging.page((name for name in names if name > start), str, VariableName)


def whereabouts(call: Call, name: str) -> Whereabouts:
    call.actor.require(Permission.READ)
    reads = list_reads(call, Search(Filters(variable=name)), Paging(limit=1)).items
    last_read = next((LastRead(read.at, read.actor, read.environment, read.module) for read in reads), None)
    return Whereabouts(name, _declared_in(call, name), _set_in(call, name), last_read)


def _declared_in(call: Call, name: str) -> list[DeclaredIn]:
    snapshot = call.snapshot
    places = []
    for module, last in sorted(
        {found.module: found.version for found in catalogue.declaring(snapshot, [name])}.items()
    ):
        version = snapshot.require_module_version(module, last)
        declaration = declaration_view(snapshot.module(version).variables[name], call.limits)
        places.append(
            DeclaredIn(module, last, version == snapshot.module_version(module, LATEST), declaration)
        )
    return places


def _set_in(call: Call, name: str) -> list[SetIn]:
    owners = {found.environment for found in catalogue.stored_now(call.snapshot, [name])}
    readable = sorted(owner for owner in owners if call.actor.may(Permission.READ, owner))
    return [
        SetIn(owner, found.name, entry_view(found.entries[name], name in found.sensitive))
        for owner, owned in call.snapshot.sets(readable).items()
        for found in owned
        if name in found.entries
    ]
