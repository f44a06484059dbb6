"""What the last release stored opens whole with today's code."""

import io
import os
import subprocess
import sys
import tarfile
from types import SimpleNamespace

import psycopg
import pytest

from senses import DatabaseError, Document, InputError, Store
from senses.db import schema
from senses.runtime import gensim_build
from tests import tiny_wordnet
from tests.conftest import database, own_server
from tests.support import ROOT, prose, rows, value

RELEASE = "5ccc678"  # 0.1.0
VIEWS = """annotations occurrences documents document_vectors sense_counts jobs failures models
    synset_vectors word_vectors synset_vectors_2 word_vectors_2 synset_vectors_3 sense_vectors_3
    information_contents synsets word_senses word_forms relations"""
CALLS = [
    "SELECT senses.similarity('dog.n.01', 'mouse.n.01', 'lin', ic => 'counted')",
    "SELECT synset, score FROM senses.nearest('dog.n.01', 3, model => 'trained')",
    "SELECT count(*) FROM senses.concordance('dog.n.01', 'files')",
    "SELECT * FROM public.own_view",
]
OWN_VIEW = """CREATE VIEW public.own_view AS SELECT word, lcs FROM senses.annotations,
    senses.explain_similarity(synset, 'dog.n.01') WHERE job = 'python'
    UNION ALL SELECT word, synset FROM senses.concordance('dog.n.01', 'files')"""


@pytest.fixture(scope="module")
def released(server, tmp_path_factory):
    """An embedded store and a backup that the released code made, and all that it reads in them."""
    archive = subprocess.run(
        ["git", "archive", RELEASE, "senses", "migrations"], cwd=ROOT, capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"the released commit {RELEASE} isn't in this checkout")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as code:
        code.extractall(folder / "site", filter="data")
    (folder / "site/migrations").rename(folder / "site/senses/migrations")  # as in its wheel
    tiny_wordnet.write(folder / "wordnet")
    (folder / "vectors.txt").write_text("animal 1 0 2\nriver 0 1 1\nmoney 3 1 0\ntool 1 1 1\n")
    (corpus := folder / "corpus").mkdir()
    (corpus / "long.txt").write_text(prose(150, 0))
    (corpus / "lines.jsonl").write_text('{"id": 1, "text": "A cat.", "n": 2}\n{"broken\n')
    with own_server(server) as own:
        # Interpreted, its kernels are done with these texts long before they would have compiled.
        paths = f"{folder / 'site'}{os.pathsep}{gensim_build.provide().parent}"
        settings = {"PYTHONPATH": paths, "NUMBA_DISABLE_JIT": "1"}
        settings |= {"SENSES_HOME": own.home, "SENSES_CACHE": folder / "cache"}
        program = [sys.executable, "-W", "ignore", ROOT / "tests/released_store.py"]
        subprocess.run(program, cwd=folder, env=os.environ | settings, check=True)
        rows(own.url(), OWN_VIEW)
        with psycopg.connect(own.url()) as connection:  # later releases may add columns
            views = {v: connection.execute(f"TABLE senses.{v}").description for v in VIEWS.split()}
        queries = [
            *(f"SELECT {', '.join(c.name for c in cs)} FROM senses.{v}" for v, cs in views.items()),
            *CALLS,
        ]
        rows(own.url("postgres"), "CREATE DATABASE released TEMPLATE senses")
        before = read(own.url(), queries)
        assert all(before.values())
        yield SimpleNamespace(server=own, folder=folder, before=before)


def read(url, queries):
    with psycopg.connect(url) as connection:
        return {query: sorted(map(repr, connection.execute(query))) for query in queries}


def check_whole(store, url, released):
    """All that was stored is the same, and the store goes on working."""
    assert read(url, released.before) == released.before
    assert store.document_text("files", "long.txt") == prose(150, 0)
    stored = value(url, "SELECT count(*) FROM senses.annotations WHERE job = 'files'")
    assert store.export("files", "jsonl", io.BytesIO()) == stored
    assert store.annotate([Document("new", "A dog.")], "first-sense", job="new").annotations == 1
    assert store.load_vectors(released.folder / "vectors.txt", "more").words == 4
    store.remove_job("files")
    store.remove_model("trained")


def test_an_embedded_store_upgrades_by_itself_and_all_or_nothing(released, monkeypatch):
    monkeypatch.setenv("SENSES_HOME", str(released.server.home))
    url = released.server.url()
    with Store() as store:
        with monkeypatch.context() as patch, pytest.raises(DatabaseError, match="no_such_table"):
            routines = schema._routines()  # the last step of an upgrade
            patch.setattr(schema, "_routines", lambda: f"{routines}\nTABLE no_such_table")
            store.jobs()
        assert value(url, "SELECT version_num FROM senses.alembic_version") == "0001"
        assert read(url, released.before) == released.before
        assert len(store.jobs()) == 5
        assert store.status().schema == "current"
        check_whole(store, url, released)


def test_an_external_store_waits_for_the_command(released):
    with database(released.server, "released") as url, Store(url) as store:
        with pytest.raises(DatabaseError, match="senses db upgrade"):
            store.lookup("dog")
        with pytest.raises(InputError, match="isn't empty"):
            store.restore(released.folder / "backup.zip")
        assert store.status()[-6:] == ("older", "0.1.0", "3.0", 5, 3, True)
        assert value(url, "SELECT version_num FROM senses.alembic_version") == "0001"
        store.upgrade()
        check_whole(store, url, released)


def test_a_backup_restores_as_the_store_upgrades(released, empty_url):
    # Their names may differ, and so may the effort that went into an HNSW index.
    indexes = """SELECT regexp_replace(indexdef, '(?<=INDEX) \\S+|ef_construction=\\S+', '', 'g')
                 FROM pg_indexes WHERE schemaname = 'senses' ORDER BY 1"""
    with database(released.server, "released") as url, Store(url) as upgraded:
        upgraded.upgrade()
        expected = rows(url, indexes)
    with Store(empty_url) as store:
        store.restore(released.folder / "backup.zip")
        assert rows(empty_url, indexes) == expected
        rows(empty_url, OWN_VIEW)
        check_whole(store, empty_url, released)


def test_a_backup_restores_into_empty_tables_of_today(released, empty_url):
    with Store(empty_url) as store:
        store.upgrade()
        rows(empty_url, f"CREATE TABLE senses.mine AS SELECT 7 AS n; {OWN_VIEW}")
        with pytest.raises(InputError, match="own_view"):
            store.restore(released.folder / "backup.zip")
        rows(empty_url, "DROP VIEW public.own_view")
        store.restore(released.folder / "backup.zip")
    rows(empty_url, OWN_VIEW)
    assert read(empty_url, released.before) == released.before
    assert value(empty_url, "SELECT n FROM senses.mine") == 7


@pytest.mark.parametrize("method", ["contextual", "fast"])
def test_weights_in_the_released_format_still_choose_senses(tiny, tmp_path, method):
    blob = f"{RELEASE}:senses/disambiguation/weights/{method}.safetensors"
    shown = subprocess.run(["git", "show", blob], cwd=ROOT, capture_output=True)
    if shown.returncode:
        pytest.skip(f"the released commit {RELEASE} isn't in this checkout")
    (file := tmp_path / "tuned.safetensors").write_bytes(shown.stdout)
    old, new = (
        tiny.tag("The dog ran to the bank of the river.", method, weights=w) for w in (file, None)
    )
    assert [row.synset for row in old] == ["dog.n.01", "run.v.01", "bank.n.01", "river.n.01"]
    assert old != new  # in their confidences
