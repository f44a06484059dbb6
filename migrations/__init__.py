"""Alembic's environment; shipped as `senses.migrations`."""
