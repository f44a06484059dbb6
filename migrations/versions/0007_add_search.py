"""Add the tables that make a job searchable."""

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    pass
