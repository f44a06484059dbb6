from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses import Store
from senses.db import hnsw
from senses.wordnet import sources
from tests.conftest import database
from tests.support import SHARED, needs_shared, rows

WORDS = ["bank", "banks", "mouse", "mice", "dog", "river", "computer", "run", "money"]


@pytest.fixture(scope="module")
def oracle(server, tiny_template, tmp_path_factory):
    """A store with a model of words and one of senses, and each model's synset vectors."""
    chance, folder = np.random.default_rng(1), tmp_path_factory.mktemp("vectors")
    with database(server, tiny_template) as url, Store(url) as store:
        synsets = rows(store, "SELECT name, wordnet_offset, pos, definition FROM senses.synsets")
        vocabulary = [
            "animal",
            "river",
            "money",
            "tool",
            "land",
            "firm",
            "cats",
            "computer",
            "water",
            "fast",
        ]
        words = {
            word: chance.normal(size=5).astype(np.float16).astype(float) for word in vocabulary
        }
        glosses = {
            name: sum((words[w] for w in gloss.split() if w in words), np.zeros(5))
            for name, _, _, gloss in synsets
        }
        senses = {
            name: chance.normal(size=5).astype(np.float16).astype(float)
            for name, *_ in synsets
            if name not in ("bank.n.01", "run.v.01")
        }
        tokens = {
            f"x#{offset}#{pos}": senses[name] for name, offset, pos, _ in synsets if name in senses
        }
        for name, vectors in [("words", words), ("senses", tokens)]:
            (folder / name).write_text(
                "".join(f"{key} {' '.join(map(str, v))}\n" for key, v in vectors.items())
            )
            store.load_vectors(folder / name, name)
        yield store, {"words": glosses, "senses": senses}


def cosine(vectors, a, b):
    u, v = vectors.get(a, np.zeros(5)), vectors.get(b, np.zeros(5))
    return u @ v / (np.linalg.norm(u) * np.linalg.norm(v) or 1)


def candidates(store, words, vectors):
    lists = [[sense.synset for sense in store.lookup(word)] for word in words]
    return [[name for name in names if name in vectors] or names[:1] for names in lists]


@given(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=8),
    st.sampled_from(["words", "senses"]),
    st.integers(1, 3),
)
def test_mssa_is_algorithms_1_and_2(oracle, words, model, window):
    store, vectors = oracle[0], oracle[1][model]
    lists, expected = candidates(store, words, vectors), []
    for i, names in enumerate(lists):
        others = [name for j, near in enumerate(lists) if 0 < abs(i - j) <= window for name in near]
        expected.append(
            max(
                names,
                key=lambda a, others=others: round(
                    max((cosine(vectors, a, b) for b in others), default=0), 5
                ),
            )
        )
    assert [
        row.synset for row in store.tag(" the ".join(words), "mssa", model=model, window=window)
    ] == expected


@given(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=8), st.sampled_from(["words", "senses"])
)
def test_mssa_d_finds_a_shortest_path(oracle, words, model):
    store, vectors = oracle[0], oracle[1][model]

    def cost(path):
        return sum(1 - cosine(vectors, a, b) for a, b in pairwise(path))

    path = [row.synset for row in store.tag(", ".join(words), "mssa-d", model=model)]
    assert len(path) == len(words)
    assert cost(path) == pytest.approx(
        min(map(cost, product(*candidates(store, words, vectors)))), abs=1e-4
    )


def test_the_papers_cleaning(tiny, tmp_path):
    (tmp_path / "stops").write_text("# mine\r\nDog\r\nriver, money\r\n", "utf-16")
    text = "The DOG's computer mouse, 2dog3cat, house_dog and river."
    assert [row.word for row in tiny.tag(text, "mssa", stopwords=tmp_path / "stops")] == [
        "computer",
        "mouse",
        "dog",
        "cat",
    ]


@pytest.fixture(scope="module")
def google_sample(store):
    """MSSA asks for no neighbours, and indexing them would take most of a minute."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hnsw, "build", lambda *arguments: None)
        store.load_vectors(sources.package("word2vec_sample") / "pruned.word2vec.txt", "google")
    return "google"


@needs_shared
@pytest.mark.parametrize("method", ["mssa", "mssa-d"])
@pytest.mark.parametrize("article", ["anarchism", "coma", "john-newton"])
def test_agreement_with_the_authors_program(store, nltk_wordnet, google_sample, method, article):
    folder = SHARED / "mssa-reference"
    theirs = [
        line.split("\t") for line in (folder / f"{article}.{method}.tsv").read_text().splitlines()
    ]
    ours = store.tag(
        (folder / f"{article}.txt").read_text(),
        method,
        model=google_sample,
        stopwords=folder / "stopwords.list",
    )
    assert [row.word.lower() for row in ours] == [row[0] for row in theirs]
    agreed = [
        row.synset == store.synset_name(f"{offset}-{pos}")
        for row, (_, _, offset, pos) in zip(ours, theirs, strict=True)
    ]
    # The authors' program read NLTK's definitions, some of which hold examples and their authors.
    mended = [
        any(
            s.definition != nltk_wordnet.synset(s.synset).definition()
            for s in store.lookup(row.word)
        )
        for row in ours
    ]
    comparable = np.convolve(mended, np.ones(3), "same") == 0
    assert np.mean(agreed, where=comparable) >= 0.995 and np.mean(agreed) >= 0.99
