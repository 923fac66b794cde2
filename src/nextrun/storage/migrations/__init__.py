"""Brings an older database up to today's format. Imported only when one is met, as Alembic loads slowly.

Each script in versions/ is named by the format that it produces, and imports nothing from nextrun:
it must keep working when the code around it has changed.
"""

import threading
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection

SCRIPTS = Path(__file__).parent

_one_at_a_time = threading.Lock()  # Alembic keeps the connection that it is migrating in a global


def upgrade(connection: Connection) -> None:
    """Run the scripts that are due, inside the caller's transaction."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    with _one_at_a_time:
        command.upgrade(config, "head")
