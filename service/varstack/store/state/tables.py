"""The tables of the stored state. A change here needs a migration under `migrations/state`.

A row is born at its `revision` and never rewritten. Where a later row can replace it, it holds
before `until`. Times are microseconds since the Unix epoch.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
)

FOREVER = 2**62

# Byte order, so that both databases sort and page names alike.
Name = String().with_variant(String(collation="C"), "postgresql")
Document = JSON(none_as_null=True)
metadata = MetaData(naming_convention={"ix": "%(table_name)s_by_%(column_0_N_name)s"})


def key(name: str, kind: Any = Name) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def required(name: str, kind: Any = Name) -> Column[Any]:
    return Column(name, kind, nullable=False)


def index(*columns: str) -> Index:
    return Index(None, *columns)


def _lifetime() -> tuple[Column[Any] | Index, ...]:
    return key("revision", BigInteger), required("until", BigInteger), index("revision"), index("until")


head = Table(
    "head",
    metadata,
    key("id", Integer),
    required("revision", BigInteger),
    required("at", BigInteger),
    required("link", Text),
    # Without it, cutting off the newest revisions and copying an older link here would pass for intact.
    required("signature", Text),
    required("last_purge_revision", BigInteger),
    required("key_id"),
    # When the first entry or environment ends. Every request reads it, so none is answered after that.
    Column("next_expiry", BigInteger),
)

revisions = Table(
    "revisions",
    metadata,
    key("revision", BigInteger),
    required("at", BigInteger),
    required("actor"),
    required("link", Text),
    index("at", "revision"),
)

# Everything encrypted. Other rows point here with their own `revision` and a `slot`.
sealed = Table(
    "sealed",
    metadata,
    key("revision", BigInteger),
    key("slot", Integer),
    Column("key_id", Name),
    Column("wrapped_key", LargeBinary),
    required("ciphertext", LargeBinary),
    index("key_id"),
)

module_versions = Table(
    "module_versions",
    metadata,
    key("module"),
    key("version"),
    required("revision", BigInteger),
    required("slot", Integer),
    Column("path", Text),
    Column("dialect", Name),
    index("module", "revision"),
    index("revision"),
)

declarations = Table(
    "declarations",
    metadata,
    key("variable"),
    key("module"),
    key("version"),
    required("revision", BigInteger),
    required("sensitive", Boolean),
    required("ephemeral", Boolean),
    index("revision"),
)

environments = Table(
    "environments",
    metadata,
    key("name"),
    *_lifetime(),
    required("settings", Document),
    Column("expires_at", BigInteger),
    index("name", "until"),
    index("until", "expires_at"),
)

parents = Table(
    "parents",
    metadata,
    key("child"),
    key("parent"),
    *_lifetime(),
    index("child", "until"),
    index("parent", "until"),
)

# A change to any entry also makes a new row here, so a row stands for the set's whole content.
sets = Table(
    "sets",
    metadata,
    key("environment"),
    key("name"),
    *_lifetime(),
    required("settings", Document),
    index("environment", "until"),
)

entries = Table(
    "entries",
    metadata,
    key("environment"),
    key("set_name"),
    key("variable"),
    *_lifetime(),
    required("slot", Integer),
    required("description", Text),
    required("merge", Boolean),
    Column("copied_from", Name),
    Column("file", Text),
    index("environment", "until"),
    index("variable", "until"),
    Column("expires_at", BigInteger),
    Column("promote", Boolean),
    Column("original", Name),
    Column("renamed_from", Name),
    index("copied_from"),
    index("until", "expires_at"),
)

sensitive_names = Table(
    "sensitive_names",
    metadata,
    key("environment"),
    key("set_name"),
    key("variable"),
    required("revision", BigInteger),
    index("revision"),
)

# What a module has published in an environment. A name is sensitive if any of its rows is.
outputs = Table(
    "outputs",
    metadata,
    key("environment"),
    key("module"),
    key("name"),
    *_lifetime(),
    required("slot", Integer),
    required("sensitive", Boolean),
    Column("run", Name),
    index("environment", "module", "until"),
)

# Each pair's last publication, even one that changed nothing. It takes no revision, and is not in the chain.
publications = Table(
    "publications", metadata, key("environment"), key("module"), required("as_of", BigInteger)
)

# The first time that an expression read a variable, or that one in an environment read a module's outputs.
read_variables = Table(
    "read_variables", metadata, key("variable"), required("revision", BigInteger), index("revision")
)
read_modules = Table(
    "read_modules",
    metadata,
    key("module"),
    key("environment"),
    required("revision", BigInteger),
    index("revision"),
)

tokens = Table(
    "tokens",
    metadata,
    key("id"),
    *_lifetime(),
    required("name"),
    required("hash"),
    required("grants", Document),
    Column("expires_at", BigInteger),
    index("hash"),
)

# Issuers, secret stores and webhooks: an admin's settings, encrypted whole.
records = Table("records", metadata, key("kind"), key("name"), *_lifetime(), required("slot", Integer))

# Short-lived sign-ins. They take no revision, so a busy CI doesn't empty every cache.
sessions = Table(
    "sessions",
    metadata,
    key("hash"),
    required("id"),
    required("name"),
    required("grants", Document),
    Column("claims", Document),
    required("expires_at", BigInteger),
    required("granted_by"),
    Column("sign_in", Document),
    Column("client", Name),
    Column("started_at", BigInteger),
    index("id"),
    index("expires_at"),
    index("granted_by"),
)

# A `varstack login` that waits to be confirmed. `confirmed_by` is the hash of a console's session.
pending_logins = Table(
    "pending_logins",
    metadata,
    key("hash"),
    required("user_code"),
    Column("address", Name),
    required("expires_at", BigInteger),
    Column("confirmed_by", Name),
    required("denied", Boolean),
    index("user_code"),
    index("expires_at"),
)

# A proposal's change is sealed under the revision that opened it, which is its `number`.
proposals = Table(
    "proposals",
    metadata,
    key("number", BigInteger),
    *_lifetime(),
    required("state"),
    required("record", Document),
    index("until", "state", "number"),
)

# The part with no variable is the outline. A purge finds the others by their name or their source's.
proposal_parts = Table(
    "proposal_parts",
    metadata,
    key("revision", BigInteger),
    key("slot", Integer),
    Column("entry", Name),
    Column("copied_from", Name),
    index("entry"),
    index("copied_from"),
)

# Each try of each webhook. It takes no revision.
deliveries = Table(
    "deliveries",
    metadata,
    key("webhook"),
    key("at", BigInteger),
    key("event"),
    required("record", Document),
)

# Each repository's last sync. It takes no revision, and is not in the audit chain.
syncs = Table("syncs", metadata, key("managed_by"), required("record", Document))

# The commit that a sync's revision was made from. It is not in the audit chain.
revision_commits = Table("revision_commits", metadata, key("revision", BigInteger), required("commit_id"))

# A run takes no revision, and is not in the audit chain. Its row changes until it has ended.
# `outcome_at` orders the runs that bear on whether a pair needs an apply, and is null for the others.
# `applied_at` is the end of a whole, successful apply or destroy.
runs = Table(
    "runs",
    metadata,
    key("id"),
    required("environment"),
    required("module"),
    required("command"),
    Column("revision", BigInteger),
    Column("version", Name),
    Column("code", Name),
    Column("fingerprint", Name),
    Column("inputs", Document),
    Column("overrides", Document),
    required("partial", Boolean),
    required("destroys", Boolean),
    Column("plan_id", Name),
    Column("commit_id", Name),
    required("actor"),
    required("actor_id"),
    Column("claims", Document),
    required("request_id"),
    required("started_at", BigInteger),
    required("heartbeat_at", BigInteger),
    Column("ended_at", BigInteger),
    Column("exit_status", Integer),
    Column("has_changes", Boolean),
    Column("owed_outputs", Boolean),
    Column("succeeded", Boolean),
    Column("outcome", Name),
    Column("outcome_at", BigInteger),
    Column("applied_at", BigInteger),
    index("started_at", "id"),
    *(
        index(column, "started_at", "id")
        for column in ("environment", "module", "actor", "command", "succeeded")
    ),
    *(index("environment", "module", column, "id") for column in ("outcome_at", "applied_at")),
)

# Each pair that has a run, so that finding every pair's last run takes one look for each.
run_pairs = Table("run_pairs", metadata, key("environment"), key("module"))

# The recorded value of a run's input, encrypted under a key that is derived from the installation's secret.
run_inputs = Table(
    "run_inputs",
    metadata,
    key("run"),
    key("variable"),
    required("environment"),
    required("ciphertext", LargeBinary),
    index("variable", "environment"),
)

audit = Table(
    "audit",
    metadata,
    key("revision", BigInteger),
    key("position", Integer),
    required("at", BigInteger),
    required("actor"),
    required("actor_id"),
    Column("claims", Document),
    required("request_id"),
    Column("message", Text),
    required("forced", Boolean),
    required("action"),
    Column("environment", Name),
    Column("set_name", Name),
    Column("module", Name),
    Column("subject", Name),
    Column("before", Document),
    Column("after", Document),
    required("inheritable", Boolean),
    Column("proposal", Name),
    Column("approvers", Document),
    Column("emergency", Boolean),
    *(
        index(column, "revision", "position")
        for column in ("actor", "action", "environment", "set_name", "module")
    ),
    *(index("environment", column, "revision", "position") for column in ("actor", "set_name")),
)

# `before` and `after` are the revisions of rows in `entries`.
audit_changes = Table(
    "audit_changes",
    metadata,
    key("revision", BigInteger),
    key("position", Integer),
    key("variable"),
    required("environment"),
    Column("before", BigInteger),
    Column("after", BigInteger),
    index("variable", "revision", "position"),
    index("variable", "environment", "revision", "position"),
)

# Work for the background. It takes no revision. While a job runs, `due_at` is when its lease ends.
jobs = Table(
    "jobs",
    metadata,
    key("id"),
    required("kind"),
    required("queue"),
    required("due_at", BigInteger),
    required("tries", Integer),
    required("payload", Document),
    index("due_at"),
    index("queue", "due_at"),
)

CHAINED = (
    sealed,
    module_versions,
    declarations,
    environments,
    parents,
    sets,
    entries,
    sensitive_names,
    outputs,
    read_variables,
    read_modules,
    tokens,
    records,
    proposals,
    proposal_parts,
    audit,
    audit_changes,
)
