import os
import signal
import subprocess

import psycopg
import pytest

from senses import DatabaseError, Store
from senses.db.embedded import EmbeddedServer
from tests.support import SENSES, cli, free_port, needs_root, rows, value, wait_until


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


def test_it_survives_kill_9_and_a_stale_pid_file(scratch):
    server = EmbeddedServer(scratch / "home")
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


def test_tcp_is_opt_in_and_needs_a_password(scratch, tiny_source, monkeypatch):
    monkeypatch.setenv("SENSES_HOME", str(scratch / "home"))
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
    assert "s3cret" not in granted.stderr + (scratch / "home/data/server.log").read_text()
    assert cli("db", "psql", "-Atc", "SHOW listen_addresses").stdout == "127.0.0.1\n"
    cli("db", "stop")
    assert cli("db", "psql", "-Atc", "SHOW listen_addresses").stdout == "\n"
