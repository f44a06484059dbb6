"""Collocates, trends and filters on 33 M words, through each interface, beside NLTK and plain SQL."""

import zlib
from functools import partial

from nltk.collocations import BigramCollocationFinder
from nltk.metrics import BigramAssocMeasures

from benchmarks.measuring import SENSES, report, run, seconds

BY_HAND = """SELECT d.metadata ->> 'year', count(*) FROM senses.occurrences o
             JOIN senses.documents d ON d.job = o.job AND d.name = o.document
             WHERE o.job = %s AND o.synset = %s GROUP BY 1"""
SAMPLE = 100  # documents that NLTK is timed on


def collocates_and_trends(bench, job=None):
    store, job = bench.store, job or bench.jobs[0]
    names = [n for (n,) in bench.sql("SELECT name FROM senses.documents WHERE job = %s", job)]
    years = {name: {"year": 1900 + zlib.crc32(name.encode()) % 100} for name in names}
    report(f"A year for each of {len(names):,} documents", _timed(store.set_metadata, job, years))
    counts = "SELECT synset, count FROM senses.sense_counts WHERE job = %s AND synset ~ '[.]n[.]'"
    [(synset, uses)] = bench.sql(f"{counts} ORDER BY abs(count - 10000) LIMIT 1", job)
    by_hand = seconds(partial(bench.sql, BY_HAND, job, synset), 3)
    for name, more, flags, peer_name, peer in [
        ("collocates", 20, [], "NLTK, from a sample", _nltk_seconds(bench, job, names, synset)),
        ("trend", "year", ["--by", "year"], "SQL over the views", by_hand),
    ]:
        for interface, action in {
            "SQL": partial(
                bench.sql, f"SELECT * FROM senses.{name}(%s, %s, %s)", synset, job, more
            ),
            "Python": partial(getattr(store, name), synset, job, more),
            "CLI": partial(run, SENSES, name, synset, "--job", job, *flags),
        }.items():
            ours = seconds(action, 3)
            what = f"{interface} `{name}` of {synset}, {uses:,} uses (aim 1 s)"
            report(what, f"{ours:.2f} s", f"{peer_name} {peer:.2f} s", peer / ours)
    halves = {"metadata_a": {"year": {"to": 1949}}, "metadata_b": {"year": {"from": 1950}}}
    for what, action in {
        "`trend` of all below person.n.01": partial(store.trend, "person.n.01", job, "year"),
        "`sense_shares` of 'work'": partial(store.sense_shares, "work", job, "year"),
        "`compare`, two halves of the job": partial(store.compare, job, k=20, **halves),
        "`concordance`, one year": partial(store.concordance, synset, job, metadata={"year": 1950}),
        "`find_documents('person.n.01')` (aim 0.3 s)": partial(
            store.find_documents, "person.n.01", job
        ),
    }.items():
        report(f"Python {what}", _timed(action, repeats=3))
    store.set_metadata(job, {}, replace=True)


def _timed(action, *arguments, repeats=1):
    return f"{seconds(partial(action, *arguments), repeats):.2f} s"


def _nltk_seconds(bench, job, names, synset):
    """Time NLTK on senses that are in memory already, with a window of a sentence's length."""
    sample = [[row.synset for row in bench.store.annotations(job, n)] for n in names[:SAMPLE]]
    senses = [sense for document in sample for sense in document]

    def find():
        finder = BigramCollocationFinder.from_words(senses, window_size=10)
        finder.apply_ngram_filter(lambda *pair: synset not in pair)
        return finder.nbest(BigramAssocMeasures.likelihood_ratio, 20)

    [(total,)] = bench.sql("SELECT annotations FROM senses.jobs WHERE name = %s", job)
    return seconds(find) * total / len(senses)
