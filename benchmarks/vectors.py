"""Loading and training vectors, beside gensim."""

import time

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from benchmarks.measuring import PREFIX, measure, report, seconds
from senses.db.embedded import EmbeddedServer
from senses.papers.word2vec import TrainingOptions
from senses.runtime import folders, workers
from senses.wordnet import sources


def until_indexing(store, action):
    """Return the seconds before indexing starts, and those after."""
    marks, quiet = {}, store.progress
    store.progress = lambda stage, done, total: marks.setdefault(stage, time.perf_counter())
    start = time.perf_counter()
    action()
    store.progress = quiet
    return marks["Indexing vectors"] - start, time.perf_counter() - marks["Indexing vectors"]


def load_and_train(bench):
    store, file = bench.store, sources.package("word2vec_sample") / "pruned.word2vec.txt"
    peer = seconds(lambda: KeyedVectors.load_word2vec_format(str(file)))
    ours, indexing = until_indexing(store, lambda: store.load_vectors(file, f"{PREFIX}loaded"))
    report(
        "`load_vectors`, 43,981 words as text, with gloss averages",
        f"{ours:.1f} s, then {indexing:.0f} s to index",
        f"gensim {peer:.1f} s",
        peer / ours,
    )
    job = bench.jobs[1]
    store.export(job, "mssa", corpus := bench.scratch / "corpus.txt")
    # On long lines gensim would skip tokens, and so do less work.
    documents = [line.split() for line in corpus.read_text().splitlines()]
    corpus.write_text(
        "".join(
            " ".join(tokens[i : i + 500]) + "\n"
            for tokens in documents
            for i in range(0, len(tokens), 500)
        )
    )
    peer = seconds(
        lambda: Word2Vec(
            corpus_file=str(corpus), workers=workers.cores(), **TrainingOptions().for_gensim()
        )
    )
    ours, indexing = until_indexing(store, lambda: store.train(job, f"{PREFIX}trained"))
    report(
        "`train`, 3 M words (ratio: our time to the peer's)",
        f"{ours:.1f} s, then {indexing:.0f} s to index",
        f"gensim {peer:.1f} s",
        ours / peer,
    )


def three_million_words(bench):
    """A file of Google News' size and format: the sample's vectors, repeated with noise."""
    sample = KeyedVectors.load_word2vec_format(
        str(sources.package("word2vec_sample") / "pruned.word2vec.txt")
    )
    file, count, noise = bench.scratch / "news.bin", 3_000_000, np.random.default_rng(0)
    with file.open("wb") as output:
        output.write(f"{count} 300\n".encode())
        for start in range(0, count, len(sample)):
            vectors = sample.vectors + 0.05 * bool(start) * (
                noise.random(sample.vectors.shape, np.float32) - 0.5
            )
            keys = (f"{key}{start or ''} ".encode() for key in sample.index_to_key[: count - start])
            output.writelines(
                key + vector.tobytes() for key, vector in zip(keys, vectors, strict=False)
            )
    peer = seconds(lambda: KeyedVectors.load_word2vec_format(str(file), binary=True))
    ours = measure(
        "load-vectors",
        file,
        "--name",
        f"{PREFIX}news",
        also=EmbeddedServer(folders.home())._processes,
    )
    report(
        "`load-vectors`, 3 M words, indexed",
        f"{ours.seconds:.0f} s; largest process {ours.megabytes:,.0f} MB",
        f"gensim, into memory only, {peer:.0f} s",
    )
