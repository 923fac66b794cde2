"""An event may hold the record of a confirmation.

The tables stay as they are. The new number keeps out the versions that cannot read such an event.
"""

revision = "3"
down_revision = "2"


def upgrade() -> None:
    pass
