"""The tables of the read log. A change here needs a migration under `migrations/reads`.

With SQLite they have a file of their own, so that a fetch never waits for a write.
"""

from sqlalchemy import BigInteger, Boolean, Column, Integer, MetaData, Table

from varstack.store import tables
from varstack.store.tables import Document, Name, index, key, required

metadata = MetaData(naming_convention=tables.metadata.naming_convention)

reads = Table(
    "reads",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    required("at", BigInteger),
    required("actor"),
    required("actor_id"),
    Column("claims", Document),
    required("request_id"),
    required("action"),
    Column("environment", Name),
    Column("module", Name),
    Column("version", Name),
    required("revision", BigInteger),
    required("revealed", Boolean),
    required("valid", Boolean),
    required("origins"),
    Column("exceptions", Document),
    index("at", "id"),
    *(index(column, "at", "id") for column in ("actor", "environment", "module", "origins")),
)

origins = Table(
    "origins",
    metadata,
    key("digest"),
    key("variable"),
    required("kind"),
    Column("environment", Name),
    Column("set_name", Name),
    index("variable", "digest"),
    index("set_name", "digest"),
)

overrides = Table(
    "overrides",
    metadata,
    key("environment"),
    key("module"),
    key("variable"),
    key("actor"),
    required("first_at", BigInteger),
    required("last_at", BigInteger),
    required("count", BigInteger),
)
