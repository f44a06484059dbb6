import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from senses import InputError
from senses.runtime.arrays import unit
from senses.tagging.derived import DerivedTables
from tests.support import rows, value


def test_a_plain_order_by_uses_hnsw(store):
    vector = value(
        store, "SELECT embedding::text FROM senses.synset_vectors WHERE synset = 'dog.n.01'"
    )
    plan = rows(
        store,
        f"EXPLAIN SELECT synset FROM senses.synset_vectors ORDER BY embedding <=> '{vector}' LIMIT 5",
    )
    assert "Index Scan using synset_vector_1_embedding_idx" in str(plan)


@pytest.fixture(scope="module")
def vectors(store, server):
    """Every synset's name, and its unit vector."""
    derived = DerivedTables(server.url())
    return derived.inventory.synset_names.astype(str), unit(derived.synset_vectors())


def check_recall(answers, names, cosines):
    """The index is built at random, so a few answers may be poor."""
    shares = []
    for found, scores in zip(answers, cosines, strict=True):
        assert [row.score for row in found] == sorted((row.score for row in found), reverse=True)
        exact = names[np.argpartition(-scores, len(found))[: len(found)]]
        shares.append(np.isin([row.synset for row in found], exact).mean())
    assert np.mean(shares) >= 0.98
    assert sum(share < 0.5 for share in shares) <= 4


@pytest.mark.parametrize(
    ("k", "under", "step"),
    [
        (10, None, 50),
        (100, None, 500),
        (10, "abstraction.n.06", 500),
        (10, "artifact.n.01", 500),
        (1001, None, 20_000),
    ],
)
def test_the_index_finds_what_an_exact_scan_does(store, vectors, k, under, step):
    names, matrix = vectors
    cosines = matrix[::step] @ matrix.T
    np.fill_diagonal(cosines[:, ::step], -1)
    if under:
        cosines[:, ~np.isin(names, [row.synset for row in store.descendants(under)])] = -1
    answers = [store.nearest(str(name), k, under=under) for name in names[::step]]
    assert {len(found) for found in answers} == {k}
    check_recall(answers, names, cosines)


def test_so_it_does_for_a_vector_that_is_not_stored(store, vectors):
    names, matrix = vectors
    texts = rows(store, "SELECT definition FROM senses.synset WHERE id % 300 = 0")
    queries = store.embed([text for (text,) in texts])
    check_recall([store.nearest(query, 10) for query in queries], names, queries @ matrix.T)


@pytest.mark.parametrize(
    ("under", "k", "expected"),
    [
        (None, 2000, 2000),
        (None, 500, 500),
        ("artifact.n.01", 10, 10),
        ("cheese.n.01", 10, 10),
        ("big_cat.n.01", 500, 19),
    ],
)
def test_k_rows_whatever_the_filter_and_the_callers_settings(store, under, k, expected):
    with store.connection() as connection, connection.transaction():
        connection.execute(
            "SELECT '[1]'::vector; SET LOCAL hnsw.ef_search = 1; SET LOCAL enable_indexscan = off"
        )
        found = connection.execute(
            "SELECT * FROM senses.nearest('dog.n.01', %s, %s)", [k, under]
        ).fetchall()
        assert connection.execute("SHOW hnsw.ef_search").fetchone() == ("1",)
    names, scores = zip(*found, strict=True)
    assert len(set(names)) == expected and "dog.n.01" not in names
    assert list(scores) == sorted(scores, reverse=True)
    assert not under or set(names) <= {row.synset for row in store.descendants(under)}


def test_by_part_of_speech_from_a_vector_and_reranked(store):
    assert {row.synset.split(".")[-2] for row in store.nearest("dog.n.01", 30, pos="a")} == {
        "a",
        "s",
    }
    vector = json.loads(
        value(store, "SELECT embedding::text FROM senses.synset_vectors WHERE synset = 'dog.n.01'")
    )
    assert store.nearest(vector, 1)[0][:2] == ("dog.n.01", pytest.approx(1))
    reranked = store.nearest("dog.n.01", 5, rerank="hybrid")
    assert [row.score for row in reranked] == sorted(
        (store.similarity("dog.n.01", row.synset) for row in reranked), reverse=True
    )


@pytest.mark.parametrize(
    ("query", "k", "cause"),
    [([0] * 384, 1, "zero vector"), ([1, 2], 1, "384 dimensions"), ("dog.n.01", -1, "0 or more")],
)
def test_bad_queries_are_explained(tiny, query, k, cause):
    with pytest.raises(InputError, match=cause):
        tiny.nearest(query, k)


def test_an_index_is_built_where_shared_memory_is_refused(tiny, tmp_path):
    """The trigger fails as a parallel build does in a small /dev/shm."""
    rows(
        tiny,
        """CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
               IF current_query() ~ 'hnsw' AND current_setting('max_parallel_maintenance_workers') <> '0' THEN
                   RAISE disk_full;
               END IF;
           END $$;
           CREATE EVENT TRIGGER refuse ON ddl_command_start EXECUTE FUNCTION refuse()""",
    )
    (tmp_path / "pets.txt").write_text("3 2\ndog 1 0\nanimal 1 0.1\nmoney 0 1\n")
    tiny.load_vectors(tmp_path / "pets.txt", "pets")
    query = "SELECT count(*) FROM pg_indexes WHERE indexdef ~ 'hnsw' AND tablename !~ '_1$'"
    assert value(tiny, query) == 3


def test_analogies_and_free_text(store):
    assert store.analogy("king", "man", "woman")[0].synset.startswith("queen.n")
    assert "umbrella.n.01" in [
        row.synset for row in store.search("a handheld canopy that keeps the rain off", pos="n")
    ]


@pytest.mark.parametrize(
    ("query", "word", "synset"),
    [("the bank of a river", "bank", "bank.n.01"), ("money in the bank", "bank", "depository_financial_institution.n.01"),
     ("mouse, keyboard and monitor", "mouse", "mouse.n.04"), ("the best ice creams", "ice creams", "ice_cream.n.01")],
)  # fmt: skip
def test_a_querys_words_disambiguate_each_other(store, query, word, synset):
    senses = [row for row in store.query_senses(query) if row.word == word]
    assert senses[0].synset == synset
    assert sum(row.score for row in senses) == pytest.approx(1)


def test_one_store_serves_many_threads(store):
    def work(_):
        return (
            store.lcs("dog.n.01", "cat.n.01"),
            store.nearest("dog.n.01", 3),
            store.tag("The bank lent money."),
        )

    with ThreadPoolExecutor(16) as threads:
        results = list(threads.map(work, range(64)))
    assert results == [work(0)] * 64
