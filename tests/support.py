"""What several test modules need."""

import json
import os
import random
import socket
import subprocess
import sys
import time
from pathlib import Path

import psycopg
import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
SENSES = [sys.executable, "-m", "senses"]
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the data in ../shared is absent")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


def cli(*arguments, url=None, status=0, env=None, **options):
    """Run the command as a process, and check its exit status and that it shows no traceback."""
    environment = os.environ | ({"SENSES_DATABASE_URL": url} if url else {}) | (env or {})
    command = [*SENSES, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)


def rows(source, query, *parameters):
    """Run a query on a Store or at a URL."""
    opened = (
        psycopg.connect(source, autocommit=True) if isinstance(source, str) else source.connection()
    )
    with opened as connection:
        cursor = connection.execute(query, parameters or None)
        return cursor.fetchall() if cursor.description else []


def value(source, query, *parameters):
    return rows(source, query, *parameters)[0][0]


def contents(source, job):
    """Everything that a job stored, in a form that two jobs can be compared in."""
    queries = [
        "SELECT name, md5(text), metadata, words, annotations FROM senses.documents WHERE job = %s ORDER BY 1",
        """SELECT document, count(*), sum(hashtext((sentence, token_index, start_char, end_char, word,
                  sense_key, confidence)::text)) FROM senses.annotations WHERE job = %s GROUP BY 1 ORDER BY 1""",
        "SELECT synset, count FROM senses.sense_counts WHERE job = %s ORDER BY 1",
        "SELECT document, embedding::text FROM senses.document_vectors WHERE job = %s ORDER BY 1",
        "SELECT state, documents, words, annotations FROM senses.jobs WHERE name = %s",
    ]
    return [rows(source, query, job) for query in queries]


def prose(sentences, seed):
    """Text in the tiny WordNet's words."""
    chance = random.Random(seed)
    nouns = ["dog", "terriers", "mice", "computer mouse", "bank", "river", "cat", "money"]
    verbs = ["chased", "ran to", "barked at", "moved", "was wondering at length about"]
    return " ".join(
        f"The {chance.choice(nouns)} {chance.choice(verbs)} that which is the {chance.choice(nouns)}."
        + "\n\n" * (chance.random() < 0.2)
        for _ in range(sentences)
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
