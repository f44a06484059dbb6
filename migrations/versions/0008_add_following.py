"""Add the queue of the tables that jobs follow."""

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    pass
