"""The tables, as SQLAlchemy declares them. `senses.db.views` has the relations to query."""

import importlib
import pkgutil

from senses.db.tables.base import metadata, release

__all__ = ["metadata", "release"]

for _topic in pkgutil.iter_modules(__path__):  # importing a module declares its tables
    importlib.import_module(f"{__name__}.{_topic.name}")
