"""Loading and saving published outputs, and the index of what expressions have read."""

from collections.abc import Collection, Mapping

from sqlalchemy import BigInteger, bindparam, delete, exists, null, select, tuple_, union_all, update

from varstack.model.changes.draft import Draft
from varstack.model.outputs.outputs import NoValue, OutputsPurge, Publication, StoredOutput
from varstack.model.sets.expression_reads import ExpressionReads
from varstack.store.database.connections import AnyRow, in_batches
from varstack.store.database.times import to_micros
from varstack.store.state.rows import alive, stamp_of, with_sealed
from varstack.store.state.tables import FOREVER, outputs, publications, read_modules, read_variables, sealed
from varstack.store.state.transaction import Transaction
from varstack.store.store import Store

_REVISION = bindparam("revision", type_=BigInteger)
_OF_PAIR = (outputs.c.environment == bindparam("environment"), outputs.c.module == bindparam("module"))
_LATER = outputs.alias()
_IS_SECRET = exists().where(
    *(_LATER.c[name] == outputs.c[name] for name in ("environment", "module", "name")),
    _LATER.c.revision >= outputs.c.revision,
    _LATER.c.sensitive,
)
_OUTPUTS = (
    with_sealed(outputs)
    .add_columns(_IS_SECRET.label("is_secret"))
    .where(*_OF_PAIR, alive(outputs, _REVISION))
    .order_by(outputs.c.name)
)
_EVER = select(outputs.c.name, outputs.c.sensitive).where(*_OF_PAIR).distinct().order_by(outputs.c.sensitive)
_READS = union_all(
    select(read_modules.c.module, read_modules.c.environment).where(read_modules.c.revision + 0 <= _REVISION),
    select(read_variables.c.variable, null()).where(read_variables.c.revision + 0 <= _REVISION),
)


def load_outputs(store: Store, environment: str, module: str, revision: int) -> dict[str, StoredOutput]:
    rows = store.database.rows(_OUTPUTS, {"environment": environment, "module": module, "revision": revision})
    return {
        row.name: StoredOutput(_content(store, row), bool(row.is_secret), stamp_of(row), row.run)
        for row in rows
    }


def outputs_ever(store: Store, environment: str, module: str) -> dict[str, bool]:
    rows = store.database.rows(_EVER, {"environment": environment, "module": module})
    return {row.name: row.sensitive for row in rows}


def load_expression_reads(store: Store, revision: int) -> ExpressionReads:
    variables, owners = set[str](), dict[str, set[str]]()
    for name, environment in store.database.rows(_READS, {"revision": revision}):
        if environment is None:
            variables.add(name)
        else:
            owners.setdefault(name, set()).add(environment)
    return ExpressionReads(
        frozenset(variables), {module: frozenset(names) for module, names in owners.items()}
    )


def save_expression_reads(transaction: Transaction, draft: Draft) -> None:
    if not any(after and after.expressions for after in draft.changed_sets.values()):
        return
    before, after = draft.base.expression_reads(), draft.expression_reads()
    for variable in sorted(after.variables - before.variables):
        transaction.add(read_variables, variable=variable)
    for module, owners in after.modules.items():
        for environment in sorted(owners - before.readers_of([module])):
            transaction.add(read_modules, module=module, environment=environment)


def save_outputs(
    transaction: Transaction,
    pair: tuple[str, str],
    before: Mapping[str, StoredOutput],
    after: Mapping[str, StoredOutput],
) -> None:
    environment, module = pair
    own = (outputs.c.environment == environment, outputs.c.module == module)
    for batch in in_batches([name for name in before if before[name] is not after.get(name)]):
        transaction.end(outputs, *own, outputs.c.name.in_(batch))
    for name, output in after.items():
        if output is not before.get(name):
            assert output.content is not NoValue.UNKNOWN, "only a dry run has unknown outputs"
            content = output.content if isinstance(output.content, bytes) else b""
            transaction.add(
                outputs,
                environment=environment,
                module=module,
                name=name,
                slot=transaction.seal(content, _place(environment, module, name)),
                sensitive=output.sensitive,
                run=output.run,
            )


def save_publication(transaction: Transaction, publication: Publication) -> bool:
    """Note how recent the pair's outputs are. False if those that are stored are more recent."""
    as_of = to_micros(publication.as_of)
    statement = (
        transaction.store.database.upsert(publications)
        .values(environment=publication.environment, module=publication.module, as_of=as_of)
        .on_conflict_do_update(
            index_elements=list(publications.primary_key),
            set_={"as_of": as_of},
            where=publications.c.as_of <= as_of,
        )
    )
    return transaction.connection.execute(statement.returning(publications.c.as_of)).first() is not None


def end_outputs(transaction: Transaction, environments: Collection[str]) -> None:
    """End the outputs of environments that go, so that one which is made again starts with none."""
    transaction.end(outputs, outputs.c.environment.in_(environments))
    transaction.connection.execute(delete(publications).where(publications.c.environment.in_(environments)))


def destroy_output_keys(transaction: Transaction, purge: OutputsPurge) -> None:
    """Make the ended versions unreadable for good. A purge of the current one has ended that by now."""
    transaction.purges = True
    for batch in in_batches(purge.names):
        slots = select(outputs.c.revision, outputs.c.slot).where(
            outputs.c.environment == purge.environment,
            outputs.c.module == purge.module,
            outputs.c.name.in_(batch),
            outputs.c.until < FOREVER,
        )
        statement = update(sealed).where(tuple_(sealed.c.revision, sealed.c.slot).in_(slots))
        transaction.connection.execute(statement.values(key_id=None, wrapped_key=None))


def _content(store: Store, row: AnyRow) -> bytes | NoValue:
    if row.wrapped_key is None:
        return NoValue.PURGED
    return store.unseal(row, _place(row.environment, row.module, row.name)) or NoValue.NOT_SENT


def _place(environment: str, module: str, name: str) -> str:
    return f"output/{environment}/{module}/{name}"
