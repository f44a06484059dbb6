import os
import shutil
import signal
import subprocess

import psycopg
import pytest

from senses import DatabaseError, Store
from senses.db import hnsw
from senses.db.embedded import EmbeddedServer
from senses.loading import default_model
from tests.conftest import own_server
from tests.support import SENSES, cli, free_port, needs_root, rows, value, wait_until


@pytest.fixture
def own(server, monkeypatch):
    with own_server(server) as other:
        monkeypatch.setenv("SENSES_HOME", str(other.home))
        yield other


def postmaster(server):
    return int((server.data / "postmaster.pid").read_text().split()[0])


def test_four_commands_start_one_server_in_an_awkward_home(scratch):
    home = scratch / "a home with spaces" / ("long" * 30)
    environment = os.environ | {"SENSES_HOME": str(home)}
    commands = [
        subprocess.Popen([*SENSES, "db", "url"], env=environment, stdout=subprocess.PIPE, text=True)
        for _ in range(4)
    ]
    urls = {command.communicate()[0].strip() for command in commands}
    assert [command.returncode for command in commands] == [0] * 4
    (url,) = urls
    settings = "SELECT current_setting(name) FROM unnest('{fsync,server_encoding,listen_addresses}'::text[]) name"
    assert rows(url, settings) == [("on",), ("UTF8",), ("",)]


def test_it_survives_kill_9_and_a_stale_pid_file(own):
    server = own
    rows(server.ensure_running(), "CREATE TABLE kept AS SELECT 7 AS n")
    with psycopg.connect(server.url()):  # a backend that outlives its postmaster
        os.kill(postmaster(server), signal.SIGKILL)
        wait_until(lambda: not server._postmaster())
        assert value(server.ensure_running(), "SELECT n FROM kept") == 7
    stale = (server.data / "postmaster.pid").read_text().split("\n", 1)[1]
    assert server.stop()
    assert not server.stop()
    (server.data / "postmaster.pid").write_text(
        f"{os.getpid()}\n{stale}"
    )  # a live process, and not PostgreSQL
    assert value(server.ensure_running(), "SELECT n FROM kept") == 7


@needs_root
@pytest.mark.skipif(not shutil.which("setpriv"), reason="setpriv isn't installed")
def test_root_without_ptrace_knows_its_server_behind_a_symlink(own):
    own.ensure_running()
    first = postmaster(own)
    (link := own.home.with_name("link")).symlink_to(own.home)
    code = f"""from pathlib import Path; from senses.db.embedded import EmbeddedServer
server = EmbeddedServer(Path({str(link)!r})); assert len(server._processes()) > 1
server.listen("127.0.0.1", {free_port()})"""
    docker = ["setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace"]
    subprocess.run([*docker, SENSES[0], "-c", code], check=True)
    assert postmaster(own) != first
    assert value(own.url(), "SHOW listen_addresses") == "127.0.0.1"


def test_libpqs_environment_has_no_effect(own, monkeypatch):
    hostile = {
        "PGCHANNELBINDING": "require",
        "PGCLIENTENCODING": "LATIN1",
        "PGOPTIONS": "-c default_transaction_read_only=on",
        "PGTARGETSESSIONATTRS": "standby",
        "PGREQUIREAUTH": "scram-sha-256",
        "PGREQUIREPEER": "nobody",
        "PGSSLMODE": "verify-full",
        "PGSSLCERTMODE": "require",
        "PGDATESTYLE": "German",
        "PGCONNECT_TIMEOUT": "soon",
        "PGPASSWORD": "another-servers",
    }
    for name, setting in hostile.items():
        monkeypatch.setenv(name, setting)
    with Store() as store:
        assert store.status()[:2] == ("embedded", False) and not own.data.exists()
        store.upgrade()
        status = store.status()
        assert (status.running, status.schema, status.wordnet) == (True, "current", None)
        assert store._database.fetch("SELECT now()", ())[0][0].year > 2000
    source = value(own.url(), "SELECT prosrc FROM pg_proc WHERE proname = '_content_words'")
    assert "À-Ö" in source and "another-servers" not in own.url()
    monkeypatch.setenv("PGTZ", "Nowhere/Land")  # it can't be overridden, and is named at once
    with pytest.raises(DatabaseError, match="Nowhere/Land"):
        own.ensure_running()


def test_data_of_another_major_version_is_left_untouched(scratch):
    (scratch / "data").mkdir()
    (scratch / "data" / "PG_VERSION").write_text("16\n")
    error = cli("db", "start", env={"SENSES_HOME": str(scratch)}, status=1).stderr
    assert "PostgreSQL 16" in error and "senses db backup" in error
    assert os.listdir(scratch / "data") == ["PG_VERSION"]  # noqa: PTH208


@needs_root
def test_no_other_user_can_connect(server):
    command = [server.program("psql"), server.url(), "-c", "SELECT 1"]
    result = subprocess.run(command, user="nobody", capture_output=True, text=True, cwd="/")
    assert result.returncode and "Permission denied" in result.stderr


@needs_root
def test_a_folder_that_blocks_is_named_and_left_alone(scratch):
    (scratch / "private").mkdir(0o700)
    with pytest.raises(DatabaseError, match=f"can't enter {scratch / 'private'}\\."):
        EmbeddedServer(scratch / "private" / "home").ensure_running()
    assert (scratch / "private").stat().st_mode & 0o777 == 0o700


def test_tcp_is_opt_in_and_needs_a_password(own, tiny_source):
    port = free_port()
    with Store() as store:
        store.load_wordnet(source=tiny_source)
        cli("db", "start", "--listen", "--port", port)
        assert store.lcs("dog.n.01", "mouse.n.01") == "animal.n.01"  # the pool outlives the restart
    granted = cli("db", "grant-reader", "reader", env={"SENSES_READER_PASSWORD": "s3cret"})
    address = f"127.0.0.1:{port}/senses"
    assert value(
        f"postgresql://reader:s3cret@{address}", "SELECT senses.lcs('dog.n.01', 'cat.n.01')"
    )
    for user in ("reader", "reader:wrong", "senses", "senses:s3cret"):
        with pytest.raises(psycopg.OperationalError, match="password"):
            psycopg.connect(f"postgresql://{user}@{address}")
    assert "s3cret" not in granted.stderr + (own.data / "server.log").read_text()
    assert cli("db", "psql", "-Atc", "SHOW listen_addresses").stdout == "127.0.0.1\n"
    cli("db", "stop")
    assert cli("db", "psql", "-Atc", "SHOW listen_addresses").stdout == "\n"


def test_vectors_are_indexed_after_the_load_and_after_a_stop(own, tiny_source, monkeypatch):
    monkeypatch.setattr(default_model, "_FEW_SYNSETS", 0)
    with Store() as store:
        with monkeypatch.context() as patch:
            patch.setattr(hnsw, "start_missing", lambda url: None)
            store.load_wordnet(source=tiny_source)
        exact = store.nearest("dog.n.01", 3)
        assert len(exact) == 3 and store.status().indexed is False
        with psycopg.connect(own.url()) as writer:  # it holds the build up until the stop
            writer.execute("LOCK senses.word_vector_1 IN ROW EXCLUSIVE MODE")
            store.load_wordnet()
            wait_until(lambda: value(store, "SELECT count(*) FROM pg_locks WHERE NOT granted"))
            store.load_wordnet()  # it neither waits nor starts another build
            assert store.nearest("dog.n.01", 3) == exact and store.status().indexed is False
            own.stop()
            writer.close()
        own.ensure_running()
        wait_until(lambda: store.status().indexed)
        rows(store, "DROP INDEX senses.word_vector_1_embedding_idx")
        store.load_wordnet(wait=True)
        assert value(store, "SELECT count(*) FROM pg_indexes WHERE indexdef ~ 'hnsw'") == 3


def test_a_users_tables_stay_out_of_our_schema(own):
    url = own.ensure_running()
    rows(url, "CREATE SCHEMA senses; CREATE VIEW senses.documents AS SELECT 1 AS n")
    assert value(url, "SELECT n FROM documents") == 1
    rows(url, "CREATE TABLE documents AS SELECT 7 AS n")
    assert value(url, "SELECT n FROM public.documents") == 7
