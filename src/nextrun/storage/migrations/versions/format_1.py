"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    _create("nextrun_revisions", "revision", token=sa.Text)
    _create("nextrun_versions", "revision", file=sa.Text, document=sa.Text, ledger=sa.Text)
    _create("nextrun_leases", "run", owner=sa.Text, until=sa.Double, attempts=sa.Integer)
    _create(
        "nextrun_runs",
        "number",
        data=sa.Text,
        extras=sa.Text,
        status=sa.Text,
        batch=sa.Integer,
        date=sa.Text,
        who=sa.Text,
        revision=sa.Integer,
        history=sa.Text,
        sheet=sa.Integer,
        sheet_name=sa.Text,
        sheet_revision=sa.Integer,
    )
    op.create_index("ix_nextrun_runs_revision", "nextrun_runs", ["revision"])


def _create(table: str, key: str, **columns: type) -> None:
    op.create_table(
        table,
        sa.Column(key, sa.Integer, primary_key=True, autoincrement=False),
        *(sa.Column(name, kind, nullable=False) for name, kind in columns.items()),
    )
