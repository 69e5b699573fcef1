"""The tables of the read log. A change here needs a migration under `migrations/reads`.

With SQLite they have a file of their own, so that a fetch never waits for a write.
"""

from sqlalchemy import BigInteger, Boolean, Column, Integer, MetaData, Table, Text

from varstack.store.state import tables
from varstack.store.state.tables import Document, Name, index, key, required

metadata = MetaData(naming_convention=tables.metadata.naming_convention)
# The `action` of a kind of report that held tfvars. It is found as either, and shown as `resolve`.
REPORT_WITH_TFVARS = "resolve+tfvars"

reads = Table(
    "reads",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    required("at", BigInteger),
    required("kind"),
    required("actor_id"),
    Column("claims", Document),
    required("request_id"),
    Column("version", Name),
    required("revision", BigInteger),
    required("revealed", Boolean),
    required("valid", Boolean),
    Column("exceptions", Document),
    index("at", "id"),
    index("kind", "at", "id"),
)

# All that reads can be filtered by, once for the many that share it. So a fetch updates only two
# indexes, and any mix of filters is settled here, however many reads there are.
read_kinds = Table(
    "read_kinds",
    metadata,
    key("digest"),
    required("actor"),
    required("action"),
    Column("environment", Name),
    Column("module", Name),
    required("origins"),
)

origins = Table(
    "origins",
    metadata,
    key("digest"),
    key("variable"),
    required("kind"),
    Column("environment", Name),
    Column("set_name", Name),
    # Names, each between two commas.
    Column("beneath", Text),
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
