"""Jobs on a server that others use: open readers, many jobs, publications and timeouts."""

import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from senses import Document, NotFoundError, Store
from senses.db import schema
from senses.db.connection import Database, connect
from senses.jobs import ledger
from tests.support import contents, prose, rows, value


def annotate(store, job, count=1, **options):
    documents = [Document(f"d{i}", prose(2, f"{job[-1]}{i}")) for i in range(count)]
    return store.annotate(documents, "first-sense", job=job, **options)


def tables(store):
    return value(store, "SELECT count(*) FROM pg_tables WHERE tablename ~ '^(passage|document)_'")


def test_a_growing_job_waits_for_no_reader_and_so_holds_up_none(tiny, tiny_url):
    annotate(tiny, "j")
    indexes = "SELECT indexname FROM pg_indexes WHERE indexname ~ 'by_signs' ORDER BY 1"
    with ThreadPoolExecutor(1) as thread, psycopg.connect(tiny_url) as reader:
        reader.execute("SELECT count(*) FROM senses.annotations")
        thread.submit(annotate, tiny, "j", 400).result(60)
        assert len(rows(tiny, indexes)) == 2
        thread.submit(tiny.annotate, job="j", reannotate=True).result(60)
    annotate(tiny, "j", 400)
    assert rows(tiny, indexes) == [("document_2_by_signs_4",)] and tables(tiny) == 2


def test_a_removal_says_what_it_waits_for_and_a_rerun_finishes_it(tiny, tiny_url, monkeypatch):
    def interrupt(message, who):
        assert "report" in who
        raise KeyboardInterrupt

    for job in ("gone", "kept"):
        annotate(tiny, job)
    monkeypatch.setattr("senses.db.partitions._SILENCE", 0)
    monkeypatch.setattr("senses.db.partitions.log.warning", interrupt)
    with psycopg.connect(tiny_url, application_name="report") as reader:
        reader.execute("SELECT count(*) FROM senses.annotations")
        with pytest.raises(KeyboardInterrupt):
            tiny.remove_job("gone")
        annotate(tiny, "later")
        assert rows(tiny, "SELECT job FROM senses.documents ORDER BY 1") == [("kept",), ("later",)]
    monkeypatch.undo()
    tiny.remove_job("gone")
    assert tables(tiny) == 4 and value(tiny, "SELECT count(*) FROM senses.job") == 2
    with pytest.raises(NotFoundError, match="The latest jobs are later, kept"):
        tiny.remove_job("gone")


def test_many_jobs_take_few_locks(tiny, tiny_url):
    with connect(tiny_url) as connection:
        for number in range(300):
            ledger.create(connection, f"empty{number}", {}, [], is_small=False)
    with psycopg.connect(tiny_url) as reader:
        reader.execute("SELECT count(*) FROM senses.annotations")
        reader.execute("SELECT * FROM senses.find_documents('dog.n.01')")
        locks = "SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()"
        assert reader.execute(locks).fetchone()[0] < 150


def test_jobs_that_share_their_tables_stay_apart(tiny, empty_url, tmp_path, monkeypatch):
    def answers(job):
        searches = [
            tiny.concordance("animal.n.01", job, k=99, below=True),
            tiny.find_passages("river.n.01", job),
            tiny.find_documents("animal.n.01", job),
            tiny.similar_documents(job, "d0"),
            rows(tiny, "SELECT * FROM senses.occurrences WHERE job = %s ORDER BY 2, 5", job),
        ]
        return contents(tiny, job), [[row[1:] for row in found] for found in searches]

    annotate(tiny, "alone1", 30)
    expected = answers("alone1")
    monkeypatch.setattr(ledger, "_SHELVES_FOR_SMALL_JOBS", 1)
    annotate(tiny, "shared2", 40)
    annotate(tiny, "shared1", 35)
    annotate(tiny, "shared1", 30, prune=True)
    assert tables(tiny) == 2 and answers("shared1") == answers("alone1") == expected
    for job in ("alone1", "shared2"):
        tiny.remove_job(job)
    assert answers("shared1") == expected
    assert value(tiny, "SELECT count(*) FROM senses.document") == 30
    tiny.backup(tmp_path / "store.zip")
    with Store(empty_url) as restored:
        restored.restore(tmp_path / "store.zip")
        assert contents(restored, "shared1") == expected[0]
    tiny.remove_job("shared1")
    assert tables(tiny) == 0


def test_a_publication_and_a_timeout_for_idle_sessions(tiny_url):
    def slowly():
        yield Document("d0", "A dog.")
        time.sleep(0.7)
        yield Document("bad", "A cat.", markup="none")

    rows(tiny_url, "CREATE PUBLICATION everything FOR ALL TABLES")
    name = value(tiny_url, "SELECT current_database()")
    rows(tiny_url, f"ALTER DATABASE {name} SET idle_session_timeout = 500")
    with Store(tiny_url) as store:
        assert store.annotate(slowly(), "first-sense", job="j", workers=1).failures == 1
        annotate(store, "j", 2)
        assert annotate(store, "j", prune=True).pruned == 1
        store.annotate(job="j", reannotate=True)
        store.remove_job("j")


def test_the_first_revisions_documents_get_their_sources(empty_url):
    database = Database(empty_url)
    schema.upgrade(database, "0001")
    cases = {
        ("/data/A",): {"x.txt": "/data/A/x.txt", "sub/A": "/data/A/sub/A"},
        ("/data/A", "/more/B", "/c.csv"): {"B/x.txt": "/more/B/x.txt", "c.csv": "/c.csv"},
        ("/data/*/*.md",): {"A/x.md": "/data/A/x.md", "stdin": "-", "": ""},
        ("SELECT * FROM t",): {"query": "SELECT * FROM t"},
    }
    with connect(empty_url) as connection:
        for job, (corpus, addresses) in enumerate([*cases.items()] * 6, 1):
            new = "INSERT INTO senses.job (name, settings, corpus) VALUES (%s, '{}', %s)"
            connection.execute(new, [str(job), list(corpus)])
            for parent in ("document", "passage"):
                connection.execute(
                    f"CREATE TABLE senses.{parent}_{job} PARTITION OF senses.{parent} FOR VALUES IN ({job})"
                )
            for id, file in enumerate(addresses, 1):
                document = "INSERT INTO senses.document VALUES (%s, %s, 0, 0, '', %s, %s, '{}')"
                connection.execute(document, [job, id, f"7#{id}".removesuffix("#1"), file])
                passage = "INSERT INTO senses.passage VALUES (%s, %s, 0, 0, 0, '{}', '{}', %s)"
                connection.execute(passage, [job, id, f"{job} {file}"])
    schema.upgrade(database)
    found = """SELECT file, address, coalesce(key, d.name) FROM senses.document d
               JOIN senses.source s ON (s.job, s.id) = (d.job, d.source) ORDER BY d.job, d.id"""
    expected = [(*pair, "7") for addresses in cases.values() for pair in addresses.items()] * 6
    assert rows(empty_url, found) == expected
    roots = rows(empty_url, "SELECT DISTINCT root FROM senses.source")
    assert {root for (root,) in roots} == {"/data/A/", "/more/B/", "/", "/data/", ""}
    whole = "SELECT count(*) FROM senses.documents WHERE text = job || ' ' || file"
    assert value(empty_url, whole) == len(expected)
    assert value(empty_url, "SELECT count(DISTINCT shelf) FROM senses.passage") == 20
