import subprocess
import sys

import pytest
from sqlalchemy import inspect

from senses import DatabaseError, Store
from senses.db import views
from tests.support import ROOT, cli, rows, value


def test_alembic_builds_the_declared_tables_from_the_checkout(empty_url, monkeypatch):
    monkeypatch.setenv("SENSES_DATABASE_URL", empty_url)
    for command in (["upgrade", "head"], ["check"]):
        subprocess.run([sys.executable, "-m", "alembic", *command], cwd=ROOT, check=True)
    assert value(empty_url, "SELECT count(*) FROM senses.annotations") == 0


def test_the_sqlalchemy_views_match_the_database(tiny):
    engine = tiny.engine()
    inspector = inspect(engine)
    public = {name for name in inspector.get_view_names("senses") if name[0] != "_"}
    assert public == {table.name for table in views.metadata.sorted_tables}
    for table in views.metadata.sorted_tables:
        assert table.columns.keys() == [
            column["name"] for column in inspector.get_columns(table.name, "senses")
        ]
    engine.dispose()


def test_functions_are_read_only_parallel_safe_and_described(tiny):
    functions = """SELECT proname FROM pg_proc WHERE pronamespace = 'senses'::regnamespace AND (provolatile = 'v'
                   OR proparallel <> 's' OR (proname !~ '^_' AND obj_description(oid, 'pg_proc') IS NULL))"""
    relations = """SELECT relname FROM pg_class WHERE relnamespace = 'senses'::regnamespace AND relkind = 'v'
                   AND relname !~ '^_' AND obj_description(oid, 'pg_class') IS NULL"""
    assert rows(tiny, functions) + rows(tiny, relations) == []


def test_an_upgrade_keeps_users_views(tiny_url):
    rows(tiny_url, "CREATE VIEW mine AS SELECT senses.lcs(name, 'dog.n.01') FROM senses.synsets")
    rows(
        tiny_url,
        "DROP FUNCTION senses._family; CREATE FUNCTION senses._family(integer, boolean) RETURNS text RETURN ''",
    )
    rows(tiny_url, "UPDATE senses.release SET routines = 'older'")
    assert "senses db upgrade" in cli("lookup", "dog", url=tiny_url, status=1).stderr
    cli("db", "upgrade", url=tiny_url)
    cli("lookup", "dog", url=tiny_url)
    assert value(tiny_url, "SELECT count(*) FROM mine") == 24


@pytest.mark.parametrize(
    "change", ["alembic_version SET version_num = '9999'", "release SET version = '99.0.0'"]
)
def test_a_newer_store_is_left_untouched(tiny_url, change):
    rows(tiny_url, f"UPDATE senses.{change}; UPDATE senses.release SET routines = 'newer'")
    with Store(tiny_url) as store:
        for action in (store.upgrade, store.load_wordnet, store.jobs):
            with pytest.raises(DatabaseError, match="Upgrade senses"):
                action()
    assert value(tiny_url, "SELECT routines FROM senses.release") == "newer"
