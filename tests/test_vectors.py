import json
import zipfile

import numpy as np
import pyarrow
import pytest

from senses import Document, InputError, NotFoundError
from senses.papers import word2vec
from senses.runtime import gensim_build
from senses.vectors import files
from tests.support import cli, cli_json, prose, rows, value

gensim_build.provide()
from gensim.models import KeyedVectors, Word2Vec  # noqa: E402

WORDS = ["dog", "animal", "barks", "small", "café"]
VECTORS = np.random.default_rng(0).normal(size=(5, 4)).astype(np.float16).astype(np.float32)


def relation(store, name, column="relation"):
    return value(store, f"SELECT {column} FROM senses.models WHERE name = %s", name)


def vectors_of(store, name, key="word", column="word_relation"):
    found = rows(store, f"SELECT {key}, embedding::text FROM {relation(store, name, column)}")
    return {word: np.array(json.loads(text), np.float32) for word, text in found}


@pytest.fixture
def keyed():
    vectors = KeyedVectors(4)
    vectors.add_vectors(WORDS, VECTORS)
    return vectors


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("v.txt", {}),
        ("v.vec.bz2", {}),
        ("v.bin", {"binary": True}),
        ("v.gz", {"binary": True}),
        ("glove.txt", {"write_header": False}),
    ],
)
def test_formats_keep_words_and_lengths(tiny, tmp_path, keyed, name, options):
    keyed.save_word2vec_format(str(tmp_path / name), **options)
    assert tiny.load_vectors(tmp_path / name, "m").words == 5
    assert np.allclose([vectors_of(tiny, "m")[word] for word in WORDS], VECTORS)
    gloss = vectors_of(tiny, "m", "synset", "relation")["dog.n.01"]  # "an animal that barks"
    assert gloss == pytest.approx(VECTORS[1:3].mean(axis=0), abs=2e-3)
    tiny.export_vectors("m", tmp_path / "out.bin.gz", binary=True)
    again = KeyedVectors.load_word2vec_format(str(tmp_path / "out.bin.gz"), binary=True)
    assert again.index_to_key == WORDS and np.array_equal(again.vectors, VECTORS)


def test_odd_keys_load_whole_and_zero_vectors_do_not(tiny, tmp_path):
    lines = [
        ". . . 1 2",
        "no\u00a0break 1 2",
        "route 66 3 4",
        "dog 1 1",
        "cat 2 2",
        "7 5 6",
        "nothing 0 0",
        "dog 9 9",
    ]
    (tmp_path / "v.txt").write_text("\r\n".join(lines), "utf-16")
    assert tiny.load_vectors(tmp_path / "v.txt", "m").skipped == 2
    assert vectors_of(tiny, "m").keys() == {". . .", "no\u00a0break", "route 66", "dog", "cat", "7"}
    assert 0.999 < tiny.word_similarity("dog", "cat", "cosine", "m") <= 1
    assert tiny.word_similarity("dog", "cat", "tanimoto", "m") == pytest.approx(4 / 6)


def read(path):
    [block] = files.read_vectors(path, None, None, lambda *_: None)
    return dict(zip(block.keys, block.vectors.tolist(), strict=True))


@pytest.mark.parametrize(
    ("content", "key", "warning"),
    [
        (b"2 2\nox   1.0 -2.0\nelk -3.0  4.0\n", "elk", ""),
        (b"2 2\nox 1 -2\nse\xc3 -3 4\n", "se\ufffd", ""),
        (b"ox 1 -2\nros\xe9 -3 4\n", "rosé", ""),
        (b"5 2\nox 1 -2\nelk -3 4\n", "elk", "2 vectors, though its header says 5"),
        (b"1 2\nox \0\0\x80?\0\0\0\xc0\nelk \0\0@\xc0\0\0\x80@\n", "elk", "header says 1"),
    ],
)
def test_files_as_tools_write_them(tmp_path, caplog, content, key, warning):
    (tmp_path / "v").write_bytes(content)
    assert read(tmp_path / "v") == {"ox": [1, -2], key: [-3, 4]}
    assert warning in caplog.text and bool(warning) == bool(caplog.text)


def test_a_zip_may_hold_one_model(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "v.zip", "w") as archive:
        archive.writestr("README.txt", "Vectors")
        archive.writestr("v.2d.txt", "ox 1 2\n")
    assert read(path) == {"ox": [1, 2]}
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("v.3d.txt", "ox 1 2 3\n")
    with pytest.raises(InputError, match=r"v\.2d\.txt, v\.3d\.txt; unpack"):
        read(path)


def test_keys_of_other_projects(tiny, tmp_path):
    def load(name, *keys):
        (tmp_path / "v").write_text("".join(f"{key} {i} 1\n" for i, key in enumerate(keys)))
        summary = tiny.load_vectors(tmp_path / "v", name)
        synsets = vectors_of(tiny, name, "synset", "relation")
        return summary, {synset: vector[0] for synset, vector in synsets.items()}

    summary, synsets = load("concepts", "/c/de/tier", "/c/en/animal", "/c/fr/animal")
    assert (summary.words, summary.skipped, synsets["dog.n.01"]) == (1, 2, 1)
    load("tagged", "move_VERB", "New::York_PROPN", "move_NOUN")
    assert vectors_of(tiny, "tagged").keys() == {"move", "New_York", "move_NOUN"}
    summary, synsets = load("keys", "animal%1:05:00::", "beast%1:05:00::", "elf%1:18:00::")
    assert (summary.word_senses, summary.unmatched, synsets) == (2, 1, {"animal.n.01": 0.5})
    offset = value(tiny, "SELECT wordnet_offset FROM senses.synsets WHERE name = 'cat.n.01'")
    summary, synsets = load("names", "bank.n.02", "shore.n.01", f"{offset:08}-n")
    assert (summary.kind, summary.skipped) == ("synsets", 0)
    assert synsets == {"bank.n.02": 0, "bank.n.01": 1, "cat.n.01": 2}
    assert tiny.export_vectors("names", tmp_path / "out") == 3
    assert read(tmp_path / "out") == {name: [x, 1] for name, x in synsets.items()}


def test_pickles_are_opened_only_when_asked(tiny, tmp_path, keyed):
    keyed.save(str(tmp_path / "v.kv"))
    with pytest.raises(InputError, match="--format gensim"):
        tiny.load_vectors(tmp_path / "v.kv", "m")
    assert tiny.load_vectors(tmp_path / "v.kv", "m", format="gensim").words == 5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"Q1 1 2\nQ2 3 4\n", "No vector.*'Q1', 'Q2'"),
        (b"elf%1:18:00:: 1 2\n", "No vector"),
        (b"dog 1 2\nna\xefve 1 2\ncaf\xc3\xa9 1 2\n", "line 2.*--encoding"),
        (b"%PDF-1.7", "is PDF"),
        (b"a 1 2\nb 1 2\nc 1\n", "line 3"),
        (b"a 1 2\nb 1 2\nc 1 x\n", "line 3"),
        (b"a 1 nan\n", "NaN"),
        (b"a 1 1e9\n", "65,504"),
        (b"2 2\na \0\0\x80?\0\0\x80?\nb \0\0", "cut short"),
        (b"", "no vectors"),
        (b"just some prose\n", "isn't a word followed by numbers"),
    ],
)
def test_a_bad_file_leaves_no_model(tiny, tmp_path, content, cause):
    (tmp_path / "v").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        tiny.load_vectors(tmp_path / "v", "m")
    assert (
        value(tiny, "SELECT count(*) FROM pg_tables WHERE tablename ~ '^word_vector_'")
        == len(tiny.models())
        == 1
    )


@pytest.mark.parametrize("dimensions", [1000, 3072])
def test_wide_vectors_are_indexed(tiny, tmp_path, dimensions):
    wide = KeyedVectors(dimensions)
    wide.add_vectors(WORDS, np.random.default_rng(0).normal(size=(5, dimensions)))
    wide.save_word2vec_format(str(tmp_path / "v.bin"), binary=True)
    tiny.load_vectors(tmp_path / "v.bin", "m")
    with tiny.connection() as connection, connection.transaction():
        connection.execute("SET LOCAL enable_seqscan = off")
        query = (
            f"EXPLAIN SELECT synset FROM {relation(tiny, 'm')} ORDER BY embedding <=> %s LIMIT 1"
        )
        assert "embedding_idx" in str(connection.execute(query, [str([1] * dimensions)]).fetchall())
    assert len(tiny.nearest("dog.n.01", 2, model="m")) == 2


def test_another_editions_offsets_go_through_sense_keys(store, tmp_path):
    keys = [
        "dog#02086723#n",
        "dogs#2086723#n",
        "cat#02124272#n",
        "bank#09236472#n",
        "car#02961779#n",
        "elf#00000001#n",
    ]
    (tmp_path / "v.txt").write_text("".join(f"{key} {i + 1} 1\n" for i, key in enumerate(keys)))
    with pytest.raises(InputError, match="--edition"):
        store.load_vectors(tmp_path / "v.txt", "authors")
    summary = store.load_vectors(tmp_path / "v.txt", "authors", edition="3.1")
    assert (summary.word_senses, summary.unmatched_examples) == (5, ["elf#00000001#n"])
    synsets = vectors_of(store, "authors", "synset", "relation")
    assert (
        synsets.keys() == {"dog.n.01", "cat.n.01", "bank.n.01", "car.n.01"}
        and synsets["dog.n.01"][0] == 1.5
    )
    store.remove_model("authors")


def test_models_are_listed_and_removed(tiny, tiny_url, tmp_path):
    (tmp_path / "v.txt").write_text("animal 1 2\n")
    cli("load-vectors", tmp_path / "v.txt", "--name", 'it\'s "mine"', url=tiny_url)
    assert [(m["name"], m["origin"]) for m in cli_json("models", url=tiny_url)][1] == (
        'it\'s "mine"',
        "v.txt",
    )
    with pytest.raises(InputError, match="There is a model"):
        tiny.load_vectors(tmp_path / "v.txt", "default")
    with pytest.raises(InputError, match="can't be removed"):
        tiny.remove_model("default")
    cli("models", "--remove", 'it\'s "mine"', url=tiny_url)
    assert value(tiny, "SELECT count(*) FROM pg_class WHERE relname ~ '_vectors?_2'") == 0
    with pytest.raises(NotFoundError):
        tiny.nearest("dog.n.01", model='it\'s "mine"')


def test_training_gives_tokens_and_their_weighted_means(tiny):
    text = (
        prose(4000, 0) + " The beast moved the lender." * 300 + " The dogs moved." * 40
    )  # past gensim's 10,000 tokens
    tiny.annotate([Document("d", text)], "first-sense", job="j")
    summary = tiny.train("j", "m", dimensions=10)
    settings = tiny.models()[1].settings
    assert (settings["window"], settings["min_count"], settings["skip_gram"], summary.kind) == (
        15,
        10,
        False,
        "senses",
    )
    tokens, counts = (
        vectors_of(tiny, "m", column="sense_relation"),
        dict(rows(tiny, f"SELECT word, count FROM {relation(tiny, 'm', 'sense_relation')}")),
    )
    assert np.linalg.norm(tokens["beast"]) > 0.5  # an untrained vector's length is under 0.2
    mean = np.average(
        [tokens["dog"], tokens["dogs"]], axis=0, weights=[counts["dog"], counts["dogs"]]
    )
    assert vectors_of(tiny, "m", "synset", "relation")["dog.n.01"] == pytest.approx(mean, abs=0.01)
    assert summary.relation == relation(tiny, "m")
    with pytest.raises(InputError, match="not of words"):
        tiny.nearest_words("dog", model="m")
    tiny.train("j", "w", dimensions=10, words=True)
    assert {"mouse", "chase"} <= vectors_of(tiny, "w").keys() and not {"the", "mice"} & vectors_of(
        tiny, "w"
    ).keys()
    with pytest.raises(InputError, match="--min-count"):
        tiny.train("j", "none", min_count=10**6)


@pytest.mark.parametrize("length", [7, 4000, 60_000])
def test_gensim_trains_on_every_token(tmp_path, length):
    tokens = [f"w{i % 997}" for i in range(60_000)]
    documents = pyarrow.array([tokens[i : i + length] for i in range(0, len(tokens), length)])
    counts, fillers = word2vec.write_corpus([documents], tmp_path / "corpus")
    model = Word2Vec(vector_size=4, sample=0, workers=1)
    model.build_vocab_from_freq(counts)
    total = counts.total() + fillers
    assert model.train(corpus_file=str(tmp_path / "corpus"), total_words=total, epochs=1) == (
        60_000,
        total,
    )


def test_keys_that_export_alike_are_written_once(tiny, tmp_path):
    (tmp_path / "v.txt").write_text("dog 1 1\nnew york 1 2\nnew_york 3 4\ncat 5 6\n")
    tiny.load_vectors(tmp_path / "v.txt", "m")
    assert tiny.export_vectors("m", tmp_path / "out.txt") == 3
    again = KeyedVectors.load_word2vec_format(str(tmp_path / "out.txt"))
    assert (again["new_york"].tolist(), again["cat"].tolist()) == ([1, 2], [5, 6])


def test_the_counts_that_gensim_makes_up_are_no_weights(tiny, tmp_path):
    offset = value(tiny, "SELECT wordnet_offset FROM senses.synsets WHERE name = 'dog.n.01'")
    (tmp_path / "v.txt").write_text(f"2 2\ndog#{offset}#n 1 0\ndogs#{offset}#n 0 1\n")
    KeyedVectors.load_word2vec_format(str(tmp_path / "v.txt")).save(str(tmp_path / "v.kv"))
    tiny.load_vectors(tmp_path / "v.kv", "m", format="gensim")
    assert vectors_of(tiny, "m", "synset", "relation")["dog.n.01"].tolist() == [0.5, 0.5]


def test_tagging_follows_a_model_that_is_replaced(tiny, tmp_path):
    for near, synset in [("land", "bank.n.01"), ("firm", "bank.n.02")]:
        (tmp_path / "v.txt").write_text(f"{near} 1 0\npurrs 1 0\n")
        tiny.load_vectors(tmp_path / "v.txt", "m")
        assert tiny.tag("bank cat", "mssa", model="m")[0].synset == synset
        tiny.remove_model("m")


def test_refining_reports_changes_and_resumes(tiny):
    def stop_in_round_two(stage, done, total):
        if stage == "Training" and len(tiny.jobs()) == 3:
            raise KeyboardInterrupt

    tiny.annotate(
        [Document(str(i), prose(50, i)) for i in range(20)], "mssa-d", job="j", stopwords=["river"]
    )
    quiet, tiny.progress = tiny.progress, stop_in_round_two
    with pytest.raises(KeyboardInterrupt):
        tiny.refine("j", "m", 2, dimensions=10)
    before, tiny.progress = tiny.models(), quiet
    rounds = tiny.refine("j", "m", 2, dimensions=10)
    assert tiny.models()[:3] == before and [step.model for step in rounds] == ["m", "m-1r", "m-2r"]
    changed = """SELECT avg((a.synset <> b.synset)::int)::float8 FROM senses.annotations a
                 JOIN senses.annotations b USING (document, start_char) WHERE a.job = 'j' AND b.job = 'm-1r'"""
    assert rounds[1].changed == pytest.approx(value(tiny, changed))
    assert [
        (job.method, job.settings["model"], job.settings["stop_words"]) for job in tiny.jobs()[1:]
    ] == [("mssa-d", "m", "river"), ("mssa-d", "m-1r", "river")]


def test_reproduce_prints_the_papers_tables(tiny, tiny_url, tmp_path):
    (tmp_path / "corpus.txt").write_text(prose(500, 0))
    (tmp_path / "rg65.txt").write_text(
        "dog;cat;3\ndog;river;0\nbank;money;2\nmouse;cat;2.5\nterrier;dog;3.5\n"
    )
    tables = cli_json(
        "reproduce",
        "--corpus",
        tmp_path / "corpus.txt",
        "--similarity",
        tmp_path / "rg65.txt",
        "--model",
        "default",
        "--large",
        url=tiny_url,
    )
    first = {row["model"]: row for row in tables["Ruas, Grosky and Aizawa: Spearman on RG65"]}
    assert list(first) == [
        "MSSA",
        "MSSA-1R",
        "MSSA-2R",
        "MSSA-T",
        "MSSA-1R-T",
        "MSSA-2R-T",
        "MSSA-D",
        "MSSA-D-T",
        "fast",
        "word2vec",
    ]
    assert first["MSSA-2R"]["paper_globalsim"] == 0.858 and -1 <= first["MSSA-2R"]["globalsim"] <= 1
    assert [
        row["paper_spearman"] for row in tables["Mudigonda and Sharma: Spearman and Pearson"]
    ] == [0.76, 0.863, 0.865]
