"""The tables of today's format. A change here needs a new FORMAT and a script in migrations/versions."""

from sqlalchemy import Column, Double, Integer, MetaData, PrimaryKeyConstraint, String, Table, Text

FORMAT = 3
OLDEST_READ = 1  # from this format on, a database is read as it is, and migrated by the first write

metadata = MetaData()

# Alembic's own version table, declared here so that a new database needs no Alembic.
format_table = Table(
    "nextrun_format",
    metadata,
    Column("version_num", String(32), nullable=False),
    PrimaryKeyConstraint("version_num", name="nextrun_format_pkc"),
)

# One row for each write. The random token tells a commit of unknown outcome from someone else's,
# and a database from an older copy that was put in its place.
revisions = Table(
    "nextrun_revisions",
    metadata,
    Column("revision", Integer, primary_key=True, autoincrement=False),
    Column("token", Text, nullable=False),
)

versions = Table(
    "nextrun_versions",
    metadata,
    Column("revision", Integer, primary_key=True, autoincrement=False),
    Column("file", Text, nullable=False),
    Column("document", Text, nullable=False),
    Column("ledger", Text, nullable=False),
)

# The columns are those of StoredRun, in its order.
runs = Table(
    "nextrun_runs",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("data", Text, nullable=False),
    Column("extras", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("batch", Integer, nullable=False),
    Column("date", Text, nullable=False),
    Column("who", Text, nullable=False),
    Column("revision", Integer, nullable=False, index=True),
    Column("history", Text, nullable=False),
    Column("sheet", Integer, nullable=False),
    Column("sheet_name", Text, nullable=False),
    Column("sheet_revision", Integer, nullable=False),
)

# Apart from the runs, so that renewing a lease does not make anyone's snapshot stale.
leases = Table(
    "nextrun_leases",
    metadata,
    Column("run", Integer, primary_key=True, autoincrement=False),
    Column("owner", Text, nullable=False),
    Column("until", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
)
