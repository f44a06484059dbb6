"""Similarity and neighbours in bulk, beside NLTK and gensim."""

import random
from functools import partial

import nltk
import numpy as np
from nltk.corpus.reader.wordnet import WordNetICCorpusReader

from benchmarks.measuring import measure, rate, report, seconds
from senses.wordnet import sources

PAIRS = 100_000
METHODS = {
    **{
        name: f"{name.removesuffix('nik')}_similarity"
        for name in ("wup", "path", "lch", "resnik", "lin", "jcn")
    },
    "lcs": "lowest_common_hypernyms",
}


def nouns(bench):
    return [name for (name,) in bench.sql("SELECT name FROM senses.synsets WHERE pos = 'n'")]


def nltk_scorer(bench, name):
    """Return NLTK's measure, as a function of two of its synsets."""
    extra = []
    if name in ("resnik", "lin", "jcn"):
        nltk.data.path.append(folder := str(sources.package("wordnet_ic")))
        extra = [WordNetICCorpusReader(folder, r".*\.dat").ic("ic-brown.dat")]
    return lambda a, b: getattr(a, METHODS[name])(b, *extra)


def warm_rate(count, action):
    action()
    return count / seconds(action)


def measures(bench):
    store, chance, names = bench.store, random.Random(0), nouns(bench)
    pairs = [(chance.choice(names), chance.choice(names)) for _ in range(PAIRS)]
    (file := bench.scratch / "pairs.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in pairs))
    peers, synset = {}, bench.nltk.synset
    with store.connection() as connection, connection.transaction(force_rollback=True):
        connection.execute(
            "CREATE TABLE pairs AS SELECT * FROM unnest(%s::text[], %s::text[]) t (a, b)",
            list(map(list, zip(*pairs, strict=True))),
        )
        for name in [*METHODS, "hybrid"]:
            some = (
                pairs[:10_000] if name in ("wup", "path", "lch", "hybrid") else pairs
            )  # it is slow
            score = nltk_scorer(bench, "wup" if name == "hybrid" else name)
            peers[name] = warm_rate(
                len(some),
                lambda some=some, score=score: [score(synset(a), synset(b)) for a, b in some],
            )
            call = "lcs(a, b)" if name == "lcs" else f"similarity(a, b, '{name}')"
            query = partial(connection.execute, f"SELECT count(senses.{call}) FROM pairs")
            for workers, cores in [(2, "in parallel"), (0, "one core")]:
                connection.execute(f"SET LOCAL max_parallel_workers_per_gather = {workers}")
                rate(f"SQL `{call}`, a table, {cores}", PAIRS, query, peers[name], repeats=3)
    for name in ("wup", "resnik"):
        rate(
            f"Python `similarities`, {name}",
            PAIRS,
            partial(store.similarities, pairs, name),
            peers[name],
            repeats=3,
        )
        rate(
            f"Python `similarity`, {name}, a call a pair",
            5000,
            lambda name=name: [store.similarity(a, b, name) for a, b in pairs[:5000]],
            peers[name],
            repeats=3,
        )
        ic = "wordnet_ic.ic('ic-brown.dat')" * (name == "resnik")
        script = f"ic = [{ic}]; [wn.synset(a).{METHODS[name]}(wn.synset(b), *ic) for a, b in map(str.split, open({str(file)!r}))]"
        command = partial(measure, "similarity", "--pairs", file, "--measure", name)
        rate(
            f"CLI `similarity --pairs`, {name}",
            PAIRS,
            command,
            PAIRS / seconds(bench.in_new_nltk(script)),
            "a new Python with NLTK",
        )
    with store.connection() as connection:
        rate(
            "A bare round trip, `SELECT 1`",
            5000,
            lambda: [connection.pgconn.exec_(b"SELECT 1") for _ in range(5000)],
            repeats=3,
        )
    words(bench, chance)


def words(bench, chance):
    common = [
        word
        for (word,) in bench.sql(
            "SELECT word FROM senses.word_vectors WHERE rank BETWEEN 500 AND 10000"
        )
    ]
    pairs = [(chance.choice(common), chance.choice(common)) for _ in range(3000)]
    senses = bench.nltk.synsets
    for name, peer_name in [("wup", "wup"), ("hybrid", "wup"), ("lin", "lin")]:
        score = nltk_scorer(bench, peer_name)

        def best(score=score):
            for a, b in pairs[:1000]:
                max(
                    (score(x, y) for pos in "nv" for x in senses(a, pos) for y in senses(b, pos)),
                    default=0,
                )

        ours = partial(bench.store.word_similarities, pairs, name)
        rate(
            f"Python `word_similarities`, {name}",
            len(pairs),
            ours,
            warm_rate(1000, best),
            f"NLTK's best {peer_name}",
            3,
        )
    rate(
        "Python `word_similarities`, senseembed",
        300,
        partial(bench.store.word_similarities, pairs[:300], "senseembed"),
    )


def neighbours(bench):
    store, vectors, names = bench.store, bench.gensim, random.Random(0).sample(nouns(bench), 300)

    def among(under):
        others = [row.synset for row in store.descendants(under)]
        return lambda name: [
            others[i] for i in np.argpartition(vectors.distances(name, others), 11)[:11].tolist()
        ]

    def exact(name, candidates, k):
        others = [other for other in candidates if other != name]
        return {others[i] for i in np.argsort(vectors.distances(name, others))[:k]}

    for k, under in [
        (10, None),
        (100, None),
        (10, "cheese.n.01"),
        (10, "artifact.n.01"),
        (10, "abstraction.n.06"),
    ]:
        find = (
            among(under)
            if under
            else lambda name, k=k: [key for key, _ in vectors.most_similar(name, topn=k)]
        )
        some = names[:100] if under else names
        shares = [
            len(
                exact(name, find(name), k)
                & {row.synset for row in store.nearest(name, k, under=under)}
            )
            / k
            for name in some
        ]
        peer = len(some) / seconds(lambda find=find, some=some: list(map(find, some)))
        what = f"`nearest`, k = {k}{f', under {under}' if under else ''}"
        with store.connection() as connection:
            query = partial(connection.execute, "SELECT * FROM senses.nearest(%s, %s, %s)")
            rate(
                f"SQL {what}",
                len(some),
                lambda k=k, under=under, some=some, query=query: [
                    query([name, k, under]).fetchall() for name in some
                ],
                peer,
                "gensim",
            )
        rate(
            f"Python {what}",
            len(some),
            lambda k=k, under=under, some=some: [
                store.nearest(name, k, under=under) for name in some
            ],
            peer,
            "gensim",
        )
        report(f"Recall of {what}", f"{np.mean(shares):.3f}")
