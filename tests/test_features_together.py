"""Lexicons, corrections, search and following, where they meet."""

import json
import os
import subprocess

import psycopg
import pytest

from senses import Document, InputError
from senses.corrections import storage
from senses.following import rounds
from tests.support import SENSES, contents, rows, value, wait_until

LAPTOP = {"lemma": "laptop", "definition": "a computer that folds", "hypernym": "computer.n.01"}
TICKETS = """CREATE TABLE public.t (id integer PRIMARY KEY, body text);
             INSERT INTO t VALUES (1, 'The mouse ran.'), (2, 'A dog saw a laptop.'), (3, NULL)"""


def senses_of(store, job="j"):
    query = "SELECT document, word, synset, origin FROM senses.annotations WHERE job = %s"
    return {(document, word): tuple(rest) for document, word, *rest in rows(store, query, job)}


def test_a_followed_job_keeps_all_that_it_was_given_through_truncation(tiny, monkeypatch):
    def catch_up():
        return tiny.follow("t", "j", "first-sense", once=True)

    monkeypatch.setattr(rounds, "_WORTH_EMPTYING", 1)
    rows(tiny, TICKETS)
    catch_up()
    tiny.index("j")
    tiny.correct("j", "1", 4, "mouse.n.02")
    tiny.pin("j", "dog", None)
    tiny.add_lexicon([LAPTOP], "mine")
    rows(tiny, "UPDATE t SET body = 'Look. ' || body WHERE id = 1")
    catch_up()
    before, found = contents(tiny, "j"), senses_of(tiny)
    assert found["1", "mouse"] == ("mouse.n.02", "correction")
    assert found["2", "laptop"] == ("laptop.n.01", "method")
    assert ("2", "dog") not in found

    job = value(tiny, "SELECT id FROM senses.job WHERE name = 'j'")
    rows(tiny, "CREATE TABLE public.kept AS TABLE t; TRUNCATE t")
    assert catch_up().pruned == 2
    assert value(tiny, "SELECT count(*) FROM senses.job WHERE id = %s", job) == 0
    assert not (tiny.failures("j") or tiny.sense_counts("j") or tiny.search_documents("mouse", "j"))
    assert [row.state for row in tiny.corrections("j")] == ["lost", "applied"]

    rows(tiny, "INSERT INTO t TABLE kept")
    catch_up()
    assert contents(tiny, "j") == before
    assert [row.document for row in tiny.search_documents("laptop", "j")] == ["2", "1"]
    rows(tiny, "TRUNCATE t; INSERT INTO t TABLE kept")
    assert catch_up().documents == 0  # a table that is refilled at once isn't annotated again


def test_a_job_with_no_corpus_meets_new_words_and_a_pin_keeps_their_lexicon(tiny, tiny_url):
    tiny.add_documents("j", [Document("a", "A laptop."), Document("b", "A dog.")], "first-sense")
    with pytest.raises(InputError, match="Give either a corpus"):
        tiny.annotate(job="j")
    tiny.add_lexicon([LAPTOP], "mine")
    assert [tiny.annotate(job="j").replaced for _ in range(2)] == [1, 0]
    assert senses_of(tiny)["a", "laptop"] == ("laptop.n.01", "method")

    tiny.delete_documents("j", "a")
    pin = tiny.pin("j", "laptop", "laptop.n.01")
    with pytest.raises(InputError, match="pins use the senses, undo those"):
        tiny.remove_lexicon("mine")
    tiny.undo("j", pin.id)
    with psycopg.connect(tiny_url) as correcting:
        storage.locked(correcting, "j")
        with pytest.raises(InputError, match="being corrected"):
            tiny.remove_lexicon("mine")
    tiny.remove_lexicon("mine")


def test_a_follower_takes_tuned_weights_and_succeeds_when_stopped(tiny, tiny_url, tmp_path):
    def wait_for(documents):
        def is_in_step():
            assert follower.poll() is None
            return [(job.pending, job.documents) for job in tiny.jobs() if job.follows] == [
                (0, documents)
            ]

        wait_until(is_in_step, 60)

    rows(tiny, TICKETS)
    tuned = tmp_path / "tuned.safetensors"
    command = [*SENSES, "follow", "t", "--json"]
    environment = os.environ | {"SENSES_DATABASE_URL": tiny_url}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as follower:
        try:
            wait_for(2)
            tiny.correct("t", "1", 4, "mouse.n.02")
            tiny.tune(tuned, job="t")
            tiny.annotate(job="t", reannotate=True, weights=tuned)
            tuned.unlink()
            rows(tiny, "UPDATE t SET body = 'A mouse.' WHERE id = 3")
            wait_for(3)
        finally:
            follower.terminate()
        assert json.load(follower.stdout)["added"] == 3
    assert follower.returncode == 0
