"""Alembic's entry point."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="nextrun_format")
context.run_migrations()
