"""The recorded values of runs' inputs: encrypting, reading and purging them.

Each value has its own key, derived from the installation's secret. A rotation rewraps that secret, so a run
needs no head lock to know which key to use.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache, partial

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from sqlalchemy import delete, or_, select

from varstack.model.runs.run import Run
from varstack.model.sets.entries import StoredName
from varstack.store.database.connections import AnyRow
from varstack.store.state.history import ancestors_ever
from varstack.store.state.tables import declarations, parents, run_inputs, sensitive_names
from varstack.store.state.transaction import Transaction
from varstack.store.store import Store

# Each key encrypts exactly one message.
_NONCE = bytes(12)


def input_rows(store: Store, run: Run, values: Mapping[str, str]) -> list[dict[str, object]]:
    """The rows for these values, without any whose name is a secret."""
    secrets = _secret_names(store, run.environment, run.module, frozenset(values)) if values else set()
    return [
        {
            "run": run.id,
            "variable": name,
            "environment": run.environment,
            "ciphertext": _cipher(store, run.id, name).encrypt(_NONCE, text.encode(), None),
        }
        for name, text in values.items()
        if name not in secrets
    ]


def read_inputs(store: Store, runs: Collection[Run]) -> Mapping[str, Mapping[str, str]]:
    """The recorded values by run and name, as JSON. One that has become a secret since is left out."""
    by_id = {run.id: run for run in runs if run.values.inputs}
    rows = store.database.rows(select(run_inputs).where(run_inputs.c.run.in_(by_id))) if by_id else ()
    secret_names, names = cache(partial(_secret_names, store)), frozenset(row.variable for row in rows)
    values: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for row in rows:
        if row.variable not in secret_names(row.environment, by_id[row.run].module, names):
            values[row.run][row.variable] = decrypt_input(store, row)
    return values


def decrypt_input(store: Store, row: AnyRow) -> str:
    return _cipher(store, row.run, row.variable).decrypt(_NONCE, row.ciphertext, None).decode()


def purge_inputs(transaction: Transaction, name: StoredName) -> None:
    """Delete that variable's recorded values, in its environment and in all that ever descended from it."""
    children = select(parents.c.child).where(parents.c.parent == name.environment)
    reached = children.cte("reached", recursive=True)
    step = select(parents.c.child).join(reached, parents.c.parent == reached.c.child)
    environments = {name.environment, *transaction.connection.scalars(select(reached.union(step).c.child))}
    transaction.connection.execute(
        delete(run_inputs).where(
            run_inputs.c.variable == name.variable, run_inputs.c.environment.in_(environments)
        )
    )


def _secret_names(store: Store, environment: str, module: str, names: frozenset[str]) -> set[str]:
    """Those that any version of the module conceals, or that a set of the environment's lineage does."""
    declared = select(declarations.c.variable).where(
        declarations.c.variable.in_(names),
        declarations.c.module == module,
        or_(declarations.c.sensitive, declarations.c.ephemeral),
    )
    marked = select(sensitive_names.c.variable).where(
        sensitive_names.c.environment.in_([environment, *ancestors_ever(store, environment)]),
        sensitive_names.c.variable.in_(names),
    )
    return {row.variable for row in store.database.rows(declared.union(marked))}


def _cipher(store: Store, run_id: str, variable: str) -> AESGCM:
    return AESGCM(bytes.fromhex(store.signer.sign("run input", f"{run_id}/{variable}".encode())))
