"""A second server on loopback: a password, no superuser, and pgvector in a schema of its own."""

import itertools
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from senses import DatabaseError, Document, InputError, Store
from tests.conftest import own_server
from tests.support import cli, cli_json, contents, free_port, prose, rows, value, wait_until

PASSWORD = "pa55-w0rd"
_numbers = itertools.count()


@pytest.fixture(scope="module")
def second(server):
    with own_server(server) as other:
        other.listen("127.0.0.1", port := free_port())
        for role in ("owner", "reader"):
            rows(other.url(), f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
        yield other, port


def new_database(second, *, extension=True, options=""):
    server, port = second
    name = f"external_{next(_numbers)}"
    rows(server.url(), f"CREATE DATABASE {name} OWNER owner {options}")
    if extension:
        rows(
            server.url(name),
            'CREATE SCHEMA "Ext"; GRANT USAGE ON SCHEMA "Ext" TO PUBLIC; CREATE EXTENSION vector SCHEMA "Ext"',
        )
    return f"postgresql://owner:{PASSWORD}@127.0.0.1:{port}/{name}"


@pytest.fixture(scope="module")
def external(second, tiny_source):
    url = new_database(second)
    assert "load-wordnet" in cli("annotate", "--corpus", __file__, url=url, status=1).stderr
    assert not value(url, "SELECT count(*) FROM pg_namespace WHERE nspname = 'senses'")
    cli("load-wordnet", "--source", tiny_source, "--database-url", url)
    cli("--database-url", url, "db", "grant-reader", "reader")
    with Store(url) as store:  # made after the grant, which must cover them too
        store.annotate([Document(f"d{i}", prose(30, i)) for i in range(5)], "fast", job="later")
        store.train("later", "trained", min_count=1, dimensions=8, epochs=1)
        store.load_information_content("own", job="later")
    return url


QUERIES = [
    "SELECT senses.lcs('dog.n.01', 'cat.n.01')",
    "SELECT senses.similarity('dog.n.01', 'cat.n.01')",
    "SELECT senses.similarity('dog.n.01', 'cat.n.01', 'tanimoto', 'trained')",
    "SELECT senses.similarity('dog.n.01', 'cat.n.01', 'lin', ic => 'own')",
    *(
        f"SELECT senses.word_similarity('dog', 'mice', '{measure}', '{model}', 'a cat', 'a computer')"
        for measure in ("hybrid", "strict", "avgsim", "globalsim", "maxsimc", "senseembed")
        for model in ("default", "trained")
    ),
    "SELECT count(*) FROM senses.nearest('dog.n.01', 3, model => 'trained')",
    "SELECT count(*) FROM senses.nearest('dog.n.01', 2, 'animal.n.01', rerank => 'hybrid')",
    "SELECT count(*) FROM senses.nearest_words('dog')",
    "SELECT count(*) FROM senses.analogy('dog', 'cat', 'mouse')",
    "SELECT count(*) FROM senses.query_senses('river bank')",
    "SELECT count(*) FROM senses.explain_similarity('dog.n.01', 'cat.n.01')",
    "SELECT count(*) FROM senses.concordance('dog.n.01')",
    "SELECT count(*) FROM senses.find_documents('animal.n.01')",
    "SELECT count(*) FROM senses.find_passages('animal.n.01')",
    "SELECT count(*) FROM senses.similar_documents('later', 'd1')",
    "SELECT count(*) FROM senses.compare('later', 'later', 'ancestor')",
    *(
        f"SELECT count(*) FROM senses.{view}"
        for view in ("annotations", "occurrences", "jobs", "synset_vectors_2")
    ),
]


@pytest.mark.parametrize("parallel", ["off", "on"])
def test_a_reader_runs_every_query_whatever_the_search_path(external, parallel):
    with psycopg.connect(external.replace("owner:", "reader:"), autocommit=True) as connection:
        connection.execute(f"SET search_path = ''; SET debug_parallel_query = {parallel}")
        connection.execute("SET default_transaction_read_only = on")
        for query in QUERIES:
            assert connection.execute(query).fetchone()[0], query


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM senses.job",
        "UPDATE senses.synsets SET name = ''",
        "TRUNCATE senses.passage_1",
        "CREATE TABLE senses.t ()",
    ],
)
def test_a_reader_changes_nothing(external, statement):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        rows(external.replace("owner:", "reader:"), statement)


def test_a_database_in_the_locale_c_with_strict_settings(second, tiny_source, tmp_path):
    url = new_database(second, options="TEMPLATE template0 LOCALE_PROVIDER libc LOCALE 'C'")
    name = url.rpartition("/")[2]
    rows(url, f"ALTER DATABASE {name} SET default_transaction_isolation = 'repeatable read'")
    for limit in ("statement", "transaction", "idle_in_transaction_session", "idle_session"):
        rows(url, f"ALTER DATABASE {name} SET {limit}_timeout = '3s'")

    def slow():
        for i in range(2):
            yield Document(str(i), "A dog.")
            time.sleep(1.7)

    with Store(url) as store:
        store.load_wordnet(source=tiny_source)
        assert store.annotate(slow(), "first-sense", job="j", workers=1).annotations == 2
        assert store.lookup("TÉRRIERS")[0].lemma == "terrier"
        assert [row.word for row in store.query_senses("a térrier")] == ["térrier"]


def test_a_removal_waits_for_a_backup(tiny, tiny_url, empty_url, tmp_path, caplog):
    tiny.annotate([Document("d", "A dog.")], "first-sense", job="j")
    with ThreadPoolExecutor(1) as thread:

        def remove_meanwhile(stage, done, total):
            if done == 0:
                removal = thread.submit(tiny.remove_job, "j")
                wait_until(lambda: removal.done() or "Waiting" in caplog.text)

        with Store(tiny_url, progress=remove_meanwhile) as store:
            store.backup(tmp_path / "store.zip")
    assert tiny.jobs() == []
    with Store(empty_url) as restored:
        restored.restore(tmp_path / "store.zip")
        assert restored.document_text("j", "d") == "A dog."


def test_a_missing_role_is_for_an_administrator(external):
    result = cli(
        "db", "grant-reader", "new", url=external, status=1, env={"SENSES_READER_PASSWORD": "hush"}
    )
    assert 'CREATE ROLE "new" LOGIN' in result.stderr and "hush" not in result.stderr


def test_a_missing_extension_is_for_an_administrator(second, tiny_source):
    with (
        Store(new_database(second, extension=False)) as store,
        pytest.raises(DatabaseError, match="administrator"),
    ):
        store.load_wordnet(source=tiny_source)


@pytest.mark.parametrize(
    "secret", ["wrong-guess", "with@sign", "with/slash", "with%percent", "two words#?"]
)
def test_passwords_stay_out_of_errors(external, secret):
    result = cli("lookup", "dog", url=external.replace(PASSWORD, secret), status=1)
    assert not any(part in result.stderr for part in ("guess", "sign", "slash", "with%", "words"))


def test_url_and_psql_keep_the_password_to_themselves(external):
    assert cli("db", "url", url=external).stdout.strip() == external.replace(f":{PASSWORD}", "")
    assert cli("db", "psql", "-Atc", "SELECT current_user", url=external).stdout == "owner\n"
    status = cli("db", "status", url=external.replace("owner:", "reader:")).stdout
    assert "external, running" in status and "up to date" in status and PASSWORD not in status


def test_vectors_travel_when_pgvector_is_off_the_search_path(external):
    with Store(external) as store:
        assert store.search("a small dog that digs", 1)[0].synset == "terrier.n.01"
        puppy, stream = store.word_similarities([("dog", "puppy"), ("dog", "brook")])
        assert puppy > stream


def test_a_backup_carries_a_store_both_ways(external, second, empty_url, tmp_path):
    cli("db", "backup", tmp_path / "out.zip", url=external)
    assert (tmp_path / "out.zip").stat().st_mode & 0o077 == 0
    cli("db", "restore", tmp_path / "out.zip", url=empty_url)
    back = new_database(second)
    with Store(empty_url) as middle, Store(back) as last:
        middle.backup(tmp_path / "back.zip")
        last.restore(tmp_path / "back.zip")
        assert contents(last, "later") == contents(external, "later")
        assert [value(last, query) for query in QUERIES] == [
            value(external, query) for query in QUERIES
        ]
        assert last.annotate([Document("new", "A dog.")], "fast", job="newer").annotations == 1
        assert last.train("later", "second", min_count=1, dimensions=8, epochs=1).synsets
        with pytest.raises(InputError, match="isn't empty"):
            last.restore(tmp_path / "back.zip")


def test_a_backup_keeps_a_redone_job_and_leaves_a_removed_one(tiny, empty_url, tmp_path):
    for job in ("removed", "redone"):
        tiny.annotate([Document("d", prose(5, 0))], "first-sense", job=job)
    tiny.annotate(job="redone", method="fast", reannotate=True)
    tiny.remove_job("removed")
    tiny.backup(tmp_path / "store.zip")
    with Store(empty_url) as restored:
        restored.restore(tmp_path / "store.zip")
        assert restored.jobs() == tiny.jobs()
        assert contents(restored, "redone") == contents(tiny, "redone")


def test_a_damaged_backup_restores_nothing(tiny, empty_url, tmp_path):
    tiny.backup(file := tmp_path / "store.zip")
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    cli("db", "restore", file, url=empty_url, status=1)
    assert value(empty_url, "SELECT to_regnamespace('senses')") is None


def test_a_pooler_in_transaction_mode(external, second, scratch):
    server, port = second
    program = shutil.which("pgbouncer", path="/usr/sbin:/usr/bin")
    if not program:
        pytest.skip("PgBouncer isn't installed")
    rows(external, "ALTER ROLE owner SET idle_session_timeout = '1h'")
    pooler = free_port()
    (scratch / "users").write_text(f'"owner" "{PASSWORD}"\n')
    (scratch / "ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {pooler}\n"
        f"unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = {scratch}/users\n"
        "pool_mode = transaction\nserver_round_robin = 1\n"
    )
    with subprocess.Popen(
        [program, scratch / "ini"], stderr=subprocess.PIPE, text=True, **server._process_options()
    ) as process:
        try:
            wait_until(
                lambda: "process up" in process.stderr.readline() or process.poll() is not None
            )
            url = external.replace(f":{port}/", f":{pooler}/")
            with Store(url) as store:
                store.annotate([Document("d", prose(30, 1))], "fast", job="pooled")
                assert {store.similarity("dog.n.01", "cat.n.01", "path") for _ in range(30)} == {
                    1 / 3
                }
                assert value(store, "SHOW idle_session_timeout") == "1h"  # nothing was left set
                store.remove_job("pooled")
            assert cli_json("nearest", "dog.n.01", "-k", 2, url=url)
            assert value(external, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == 0
        finally:
            process.kill()
