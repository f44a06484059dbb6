"""The statements that Python sends, as named blocks of the .sql files in this folder.

A block starts with a line `-- name: create_job`, and runs to the next such line.
"""

import functools
import re
from pathlib import Path

from psycopg import sql

_NAME = re.compile(r"^-- name: (\w+)\n", re.MULTILINE)


@functools.cache
def statements(topic: str) -> dict[str, sql.SQL]:
    """Read `topic`.sql. `%s` stands for a value, and `{table}` for a name that `format` fills in."""
    _, *blocks = _NAME.split(Path(__file__).with_name(f"{topic}.sql").read_text("utf-8"))
    texts = (sql.SQL(text.strip().removesuffix(";")) for text in blocks[1::2])
    return dict(zip(blocks[::2], texts, strict=True))
