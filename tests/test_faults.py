"""Real processes, killed at random moments. The same command must end in the same rows."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import psutil
import psycopg
import pytest

from senses import Store
from tests import conftest
from tests.conftest import database
from tests.support import (
    SENSES,
    cli,
    contents,
    free_port,
    needs_root,
    prose,
    rows,
    value,
    wait_until,
)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    file = tmp_path_factory.mktemp("faults") / "corpus.jsonl"
    padding = " so that it was as it had been, and as it would be." * 200
    file.write_text(
        "".join(json.dumps({"id": i, "text": prose(10, i) + padding}) + "\n" for i in range(4000))
    )
    return file


@pytest.fixture(scope="module")
def unbroken(server, tiny_template, corpus):
    with database(server, tiny_template) as url, Store(url) as store:
        store.annotate(corpus, "fast", job="j", workers=1)
        return contents(store, "j")


def arguments(corpus, url=None, *more):
    return [
        "annotate",
        "--corpus",
        corpus,
        "--method",
        "fast",
        "--job",
        "j",
        *(["--database-url", url] if url else []),
        *more,
    ]


def start(*command):
    return subprocess.Popen(
        [*SENSES, *map(str, command)],
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    )


def committed(url):
    return value(url, "SELECT coalesce(sum(documents), 0) FROM senses.jobs")


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def is_worker(process):
    return "LokyProcess" in " ".join(process.cmdline())


FAULTS = {
    "ctrl-c": lambda command, children: os.killpg(command.pid, signal.SIGINT),
    "kill the command": lambda command, children: command.kill(),
    "kill a worker": lambda command, children: next(filter(is_worker, children)).kill(),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_killed_job_resumes_row_for_row(tiny_url, corpus, unbroken, fault):
    chance = random.Random(fault)
    for workers in (2, 3):
        before, command = (
            committed(tiny_url),
            start(*arguments(corpus, tiny_url, "--workers", workers)),
        )
        wait_until(lambda before=before: committed(tiny_url) > before)
        children = psutil.Process(command.pid).children(recursive=True)
        time.sleep(chance.uniform(0, 0.03))
        FAULTS[fault](command, children)
        errors = command.communicate()[1]
        assert "Traceback" not in errors, errors
        wait_until(lambda children=children: all(map(is_gone, children)))
        if workers == 2:
            assert command.returncode and committed(tiny_url) < 4000
            wait_until(lambda: value(tiny_url, "SELECT state FROM senses.jobs") == "interrupted")
            assert (
                value(tiny_url, "SELECT count(*) FROM senses.find_documents('animal.n.01')") == 10
            )
        if committed(tiny_url) > 2500:
            break
    cli(*arguments(corpus, tiny_url))
    assert contents(tiny_url, "j") == unbroken


def test_two_commands_never_duplicate_a_row(tiny_url, corpus, unbroken):
    commands = [start(*arguments(corpus, tiny_url)) for _ in range(2)]
    for command in commands:
        errors = command.communicate()[1]
        assert command.returncode == 0 or "Another command" in errors, errors
    assert contents(tiny_url, "j") == unbroken


@pytest.fixture
def own_server(server, tiny_source, monkeypatch):
    """An embedded store of the tiny WordNet, whose server a test may break."""
    with conftest.own_server(server) as own:
        monkeypatch.setenv("SENSES_HOME", str(own.home))
        with Store() as store:
            store.load_wordnet(source=tiny_source)
        yield own


def test_a_crash_of_postgresql(own_server, corpus, unbroken):
    command = start(*arguments(corpus))
    wait_until(lambda: committed(own_server.url()))
    for process in own_server._processes():
        with suppress(psutil.NoSuchProcess):
            process.kill()
    errors = command.communicate()[1]
    assert command.returncode == 1 and "Traceback" not in errors, errors
    cli(*arguments(corpus))
    assert contents(own_server.url(), "j") == unbroken


@needs_root
def test_a_follower_loses_nothing_to_a_kill_or_to_a_crash_of_postgresql(own_server):
    url, command = own_server.url(), ["follow", "t", "--job", "j", "--method", "first-sense"]
    rows(url, "CREATE TABLE t (id integer PRIMARY KEY, body text)")
    fill = "INSERT INTO t SELECT n, 'The dog chased cat ' || n FROM generate_series(%s::int, %s) n"
    rows(url, fill, 1, 6000)
    killed = start(*command)
    wait_until(lambda: committed(url))
    killed.kill()
    killed.communicate()
    rows(url, "DELETE FROM t WHERE id % 3 = 0")
    follower = start(*command)
    wait_until(lambda: committed(url) == 4000)
    rows(url, fill, 7001, 9000)
    for process in own_server._processes():
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: not own_server._processes())
    rows(own_server.ensure_running(), "UPDATE t SET body = 'A mouse.' WHERE id < 100")
    wait_until(lambda: rows(url, "SELECT state, pending FROM senses.jobs") == [("following", 0)])
    with Store() as store:
        store.unfollow("j")
        errors = follower.communicate()[1]
        assert follower.returncode == 0 and "Following again" in errors, errors
        store.annotate(query="TABLE t", method="first-sense", job="fresh")
    assert contents(url, "j") == contents(url, "fresh")


def test_a_full_disk(own_server, corpus, unbroken):
    own_server.stop()
    disk = own_server.data
    disk.rename(original := disk.with_name("original"))
    disk.mkdir()
    size = sum(file.stat().st_size for file in original.rglob("*")) + 45_000_000
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("a small file system can't be mounted here")
    try:
        subprocess.run(["cp", "-aT", original, disk], check=True)
        cli(*arguments(corpus), status=1)
        subprocess.run(["mount", "-o", "remount,size=1G", disk], check=True)
        assert committed(own_server.ensure_running()) < 4000
        cli(*arguments(corpus))
        assert contents(own_server.url(), "j") == unbroken
    finally:
        own_server.stop()
        subprocess.run(["umount", disk], check=True)


def test_readers_go_on_while_a_job_and_a_model_load(tiny, tiny_url, tmp_path):
    def read(stage, done, total):
        with psycopg.connect(tiny_url, options="-c lock_timeout=2s") as reader:
            seen.append(
                reader.execute(
                    "SELECT count(*) FROM senses.annotations UNION ALL SELECT count(*) FROM senses.models"
                ).fetchall()
            )
            reader.execute("SELECT * FROM senses.nearest('dog.n.01')")

    seen, tiny.progress = [], read
    (tmp_path / "a.txt").write_text("dog 1 2\n")
    with psycopg.connect(tiny_url) as slow:  # a reader's open transaction blocks nothing either
        slow.execute("SELECT count(*) FROM senses.annotations, senses.synset_vectors")
        tiny.annotate(tmp_path, "fast")
        tiny.load_vectors(tmp_path / "a.txt", "m")
    assert seen[-1] == [(1,), (1,)] and len(tiny.models()) == 2


def test_a_dask_cluster_that_loses_a_worker(tiny_url, corpus, unbroken, tmp_path):
    from distributed import Client

    address = f"tcp://127.0.0.1:{(port := free_port())}"
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def dask(*command):
            # A cache of its own: a worker has only the database to go by.
            environment = os.environ | {"SENSES_CACHE": str(tmp_path / f"cache{random.random()}")}
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *command, *quiet],
                env=environment,
                cwd=tmp_path,
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        dask("scheduler", "--port", str(port))
        workers = [dask("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=120)
        command = start(*arguments(corpus, tiny_url, "--scheduler", address))
        wait_until(lambda: committed(tiny_url))
        workers[0].kill()
        errors = command.communicate()[1]
    assert command.returncode == 0, errors
    assert contents(tiny_url, "j") == unbroken
    assert rows(tiny_url, "SELECT count(*) FROM senses.documents") == [(4000,)]
