"""A run's data may hold bounds and grades, and an event what was predicted.

The tables stay as they are. The new number keeps out the versions that would misread such values.
"""

revision = "2"
down_revision = "1"


def upgrade() -> None:
    pass
