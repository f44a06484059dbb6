"""Give each document its source, and its place in it."""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    pass
