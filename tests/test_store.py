"""`Store` as programs use it: in forks and copies, and with whatever arguments come to hand."""

import multiprocessing
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from sqlalchemy import text

from senses import InputError, Store
from senses.db.connection import connect
from senses.runtime.workers import process_pool
from tests.conftest import database
from tests.support import rows, value, wait_until

WORDS = ["dog", "cat", "mouse", "river"]
BACKENDS = """SELECT pid, state_change FROM pg_stat_activity
              WHERE datname = current_database() AND application_name = 'senses'"""


@pytest.fixture(scope="module")
def shared(server, tiny_template):
    """One tiny store for the tests that change nothing."""
    with database(server, tiny_template) as url, Store(url) as store:
        yield store


def answers(store, engine, word):
    with engine.connect() as connection:
        echoes = {
            connection.scalar(text("SELECT CAST(:w AS text)"), {"w": word}) for _ in range(40)
        }
    lemmas = {store.lookup(word)[0].lemma for _ in range(40)}
    return echoes, lemmas, store.tag(f"The {word} ran."), store.embed([word]).tolist()


def test_forks_and_their_parent_each_get_their_own_answers(shared):
    engine = shared.engine()
    expected = [answers(shared, engine, word) for word in WORDS]
    backend = value(shared, "SELECT pg_backend_pid()")

    def child(word, right):
        assert answers(shared, engine, word) == right
        shared.close()

    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=child, args=case) for case in zip(WORDS, expected, strict=True)]
    for process in children:
        process.start()
    assert answers(shared, engine, WORDS[0]) == expected[0]
    for process in children:
        process.join(60)
        process.kill()
    assert [process.exitcode for process in children] == [0] * 4
    assert backend in dict(rows(shared, BACKENDS))  # no child has closed it
    engine.dispose()


def test_a_pools_worker_may_start_workers_of_its_own():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(in_a_worker).get(60) == 7


def in_a_worker():
    with process_pool(1) as workers:
        return workers.submit(abs, -7).result()


def test_a_used_store_pickles_and_its_copies_leave_no_connections(tiny_url):
    with Store(tiny_url, progress=lambda *_: None) as store:
        tagged, pickled = store.tag("A dog."), pickle.dumps(store)
    assert pickle.loads(pickled).tag("A dog.") == tagged
    assert pickle.loads(pickled).lcs("dog.n.01", "mouse.n.01") == "animal.n.01"
    wait_until(lambda: not rows(tiny_url, BACKENDS), 10)


def test_a_program_that_never_closes_its_store_ends_quietly_and_lightly(tiny_url):
    code = f"""import sys, senses; store = senses.Store({tiny_url!r})
print(store.word_similarity("dog", "dog", "path"), {{"numpy", "sqlalchemy", "pgvector"}} & set(sys.modules))"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("1.0 set()\n", "")


def test_borrowing_touches_one_connection_and_outlives_the_loss_of_all(tiny, tiny_url):
    with ExitStack() as stack:
        for _ in range(4):
            stack.enter_context(tiny.connection())
    before = set(rows(tiny_url, BACKENDS))
    value(tiny, "SELECT 1")
    assert len(set(rows(tiny_url, BACKENDS)) - before) == 1
    for use in (lambda: value(tiny, "SELECT 1"), lambda: tiny.depth("animal.n.01")):
        rows(tiny_url, f"SELECT pg_terminate_backend(pid, 5000) FROM ({BACKENDS}) ours")
        with ThreadPoolExecutor(3) as threads:
            assert [task.result() for task in [threads.submit(use) for _ in range(3)]] == [1] * 3


def test_own_connections_outlast_an_idle_session_timeout(empty_url):
    name = value(empty_url, "SELECT current_database()")
    rows(empty_url, f"ALTER DATABASE {name} SET idle_session_timeout = '200ms'")
    with connect(empty_url) as connection:
        time.sleep(0.4)
        assert connection.execute("SELECT 1").fetchall() == [(1,)]


def test_numpys_values_and_any_iterable_stand_for_plain_ones(shared):
    two, dog = np.int64(2), np.str_("dog.n.01")
    assert shared.nearest(dog, two) == shared.nearest("dog.n.01", 2)
    assert len(shared.nearest("dog.n.01", 10**12)) == 23
    assert len(shared.nearest_words("dog", two) + shared.analogy("dog", "cat", "river", two)) == 4
    vector = shared.embed(word for word in ["a small dog that digs"])[0]
    assert shared.nearest(vector, two) == shared.search("a small dog that digs", two)
    assert shared.sense_embed("dog", m=two, delta=np.float32(1)) == shared.sense_embed(
        "dog", m=2, delta=1
    )
    pairs = np.array([["dog.n.01", "mouse.n.01"]])
    assert shared.lcs_many(pairs) == ["animal.n.01"]
    assert shared.word_similarities(pairs, "path", m=two) == shared.similarities(pairs, "path")
    assert shared.embed([]).shape == (0, 384)
    assert shared.word_similarities([]) == shared.lcs_many([]) == []


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda store: store.embed("a dog"), "`texts`"),
        (lambda store: store.embed(["a dog", None]), r"`texts\[1\]`"),
        (lambda store: store.search(None), "`text`"),
        (lambda store: store.lookup(7), "`word`"),
        (lambda store: store.synset_name(None), "`synset`"),
        (lambda store: store.lcs_many(("ab", "cd")), r"`pairs\[0\]`"),
        (lambda store: store.similarities([("a", "b", "c")]), "a pair"),
        (lambda store: store.hypernym_lines("dog.n.01"), "`synsets`"),
        (lambda store: store.word_similarities([("dog", float("nan"))]), "`b`"),
        (lambda store: store.word_similarity("dog", "cat", detla=1), "`detla`"),
        (lambda store: store.nearest("dog.n.01", 2.5), "`k`"),
        (lambda store: store.nearest(np.zeros((2, 384))), "one row"),
        (lambda store: store.nearest([1e9] * 384), "65,504"),
        (lambda store: store.nearest([float("nan")] * 384), "NaN"),
        (lambda store: store.train("j", "m", dimension=8), "`dimension`"),
        (lambda store: store.evaluate_similarity(measures="path"), "`measures`"),
        (lambda store: store.backup(None), "`file`"),
        (lambda store: store.query_senses("dog " * 25_000), "10,000"),
        (lambda store: store.word_similarity("dog", "cat", context_b="cat " * 2501), "10,000"),
        (lambda store: value(store, "SELECT senses.query_senses(repeat('dog ', 2501))"), "10,000"),
    ],
)
def test_a_wrong_argument_is_named(shared, call, named):
    with pytest.raises(InputError, match=named):
        call(shared)
