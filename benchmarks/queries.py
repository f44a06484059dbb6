"""Queries through SQL, Python and the CLI."""

import os
import random
import re
import subprocess

import nltk
import numpy as np
from gensim.models import KeyedVectors
from nltk.corpus.reader.wordnet import WordNetICCorpusReader

from benchmarks.measuring import PREFIX, SENSES, measure, report, run, seconds
from senses import folders
from senses.db.embedded import EmbeddedServer
from senses.resources import Resources
from senses.wordnet import sources

PAIRS = 100_000


def rate(what, count, action, peer=None, peer_name="NLTK"):
    ours = count / seconds(action)
    report(
        what, f"{ours:,.0f}/s", f"{peer_name} {peer:,.0f}/s" if peer else "", peer and ours / peer
    )


def nltk_rates(bench, pairs):
    nltk.data.path.append(folder := str(sources.package("wordnet_ic")))
    ic, synset = WordNetICCorpusReader(folder, r".*\.dat").ic("ic-brown.dat"), bench.nltk.synset
    calls = {measure: (f"{measure}_similarity",) for measure in ("wup", "path", "lch")}
    calls |= {
        "resnik": ("res_similarity", ic),
        "lin": ("lin_similarity", ic),
        "jcn": ("jcn_similarity", ic),
    }
    rates = {}
    for name, (method, *extra) in (calls | {"lcs": ("lowest_common_hypernyms",)}).items():

        def score(method=method, extra=extra):
            return [getattr(synset(a), method)(synset(b), *extra) for a, b in pairs]

        score()
        rates[name] = len(pairs) / seconds(score)
    return rates


def wordnet(bench):
    store, chance = bench.store, random.Random(0)
    nouns = [name for (name,) in bench.sql("SELECT name FROM senses.synsets WHERE pos = 'n'")]
    pairs = [(chance.choice(nouns), chance.choice(nouns)) for _ in range(PAIRS)]
    peers = nltk_rates(bench, pairs[:5000])
    with store.connection() as connection, connection.transaction(force_rollback=True):
        connection.execute(
            "CREATE TABLE pairs AS SELECT * FROM unnest(%s::text[], %s::text[]) t (a, b)",
            list(map(list, zip(*pairs, strict=True))),
        )
        connection.execute("SELECT count(senses.similarity(a, b)) FROM pairs")
        for name, peer in (peers | {"hybrid": peers["wup"]}).items():
            call = "lcs(a, b)" if name == "lcs" else f"similarity(a, b, '{name}')"
            rate(
                f"SQL `{call}`, a table",
                PAIRS,
                lambda call=call: connection.execute(f"SELECT count(senses.{call}) FROM pairs"),
                peer,
            )
    rate(
        "Python `similarities`, wup", PAIRS, lambda: store.similarities(pairs, "wup"), peers["wup"]
    )
    rate(
        "Python `similarity`, wup, a call a pair",
        3000,
        lambda: [store.similarity(a, b, "wup") for a, b in pairs[:3000]],
        peers["wup"],
    )
    (file := bench.scratch / "pairs.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in pairs))
    rate(
        "CLI `similarity --pairs`, wup",
        PAIRS,
        lambda: measure("similarity", "--pairs", file, "--measure", "wup"),
        peers["wup"],
    )
    common = [
        word
        for (word,) in bench.sql(
            "SELECT word FROM senses.word_vectors WHERE rank BETWEEN 500 AND 10000"
        )
    ]
    words = [(chance.choice(common), chance.choice(common)) for _ in range(3000)]

    def best_wup():
        senses = bench.nltk.synsets
        return [
            max((x.wup_similarity(y) or 0 for x in senses(a) for y in senses(b)), default=0)
            for a, b in words[:300]
        ]

    best_wup()
    peer = 300 / seconds(best_wup)
    for name in ("wup", "hybrid"):
        rate(
            f"Python `word_similarities`, {name}",
            len(words),
            lambda name=name: store.word_similarities(words, name),
            peer,
            "NLTK's best wup",
        )
    rate(
        "Python `word_similarities`, senseembed",
        300,
        lambda: store.word_similarities(words[:300], "senseembed"),
    )
    neighbours(bench, chance.sample(nouns, 1000))


def neighbours(bench, names):
    resources, vectors = Resources(run(SENSES, "db", "url").strip()), KeyedVectors(384)
    vectors.add_vectors(
        [name.decode() for name in resources.lexicon.synset_names], resources.synset_vectors()
    )
    exact = [{name for name, _ in vectors.most_similar(name)} for name in names[:500]]
    peer = 200 / seconds(lambda: [vectors.most_similar(name) for name in names[:200]])
    found = [{row.synset for row in bench.store.nearest(name)} for name in names]
    recall = np.mean([len(ours & theirs) / 10 for ours, theirs in zip(found, exact, strict=False)])
    query = "SELECT * FROM senses.nearest(%s)"
    with bench.store.connection() as connection:
        rate(
            f"SQL `nearest`, recall@10 {recall:.3f}",
            len(names),
            lambda: [connection.execute(query, [name]).fetchall() for name in names],
            peer,
            "gensim",
        )
    rate(
        "Python `nearest`",
        len(names),
        lambda: list(map(bench.store.nearest, names)),
        peer,
        "gensim",
    )
    for under in ("artifact.n.01", "cheese.n.01"):
        rate(
            f"Python `nearest`, under {under}",
            100,
            lambda under=under: [bench.store.nearest(name, under=under) for name in names[:100]],
        )


def corpus(bench):
    whole, tenth = bench.jobs
    queries = {
        **{
            f"`concordance`, {name}": f"SELECT * FROM senses.concordance('{name}', %s)"
            for name in ("be.v.01", "dog.n.01", "violin.n.01", "oboe.n.01")
        },
        "One document's annotations": "SELECT * FROM senses.annotations WHERE job = %s AND document = 'Anarchism'",
        "`occurrences` of dog.n.01": "SELECT * FROM senses.occurrences WHERE job = %s AND synset = 'dog.n.01'",
        "`find_documents`, animal.n.01": "SELECT * FROM senses.find_documents('animal.n.01', %s)",
        "`similar_documents`": "SELECT * FROM senses.similar_documents(%s, 'Anarchism')",
        "`compare`, with the tenth": f"SELECT * FROM senses.compare(%s, '{tenth}') LIMIT 20",
    }
    for label, query in queries.items():
        large, small = (
            seconds(lambda query=query, job=job: bench.sql(query, job), 9) for job in (whole, tenth)
        )
        report(
            f"{label} (ratio: large to small)",
            f"{large * 1000:.1f} ms at 33 M words",
            f"{small * 1000:.1f} ms at 3 M",
            large / small,
        )
    exact = """SELECT b.document FROM senses.document_vectors a, senses.document_vectors b
               WHERE a.job = %s AND a.document = %s AND b.job = a.job AND b.document <> a.document
               ORDER BY senses._cosine(a.embedding, b.embedding) DESC LIMIT 10"""
    names = [
        name
        for (name,) in bench.sql(
            "SELECT name FROM senses.documents WHERE job = %s ORDER BY md5(name) LIMIT 50", whole
        )
    ]
    hits = [
        {row.document for row in bench.store.similar_documents(whole, name)}
        & {n for (n,) in bench.sql(exact, whole, name)}
        for name in names
    ]
    report("`similar_documents`, recall@10", f"{np.mean(list(map(len, hits))) / 10:.3f}")


def clients(bench):
    (script := bench.scratch / "mix.sql").write_text(f"""
        \\set id random(0, 82000)
        SELECT senses.similarity(name, 'dog.n.01'), (SELECT count(*) FROM senses.nearest(name)),
               (SELECT count(*) FROM senses.concordance(name, '{bench.jobs[1]}')) FROM senses.synset WHERE id = :id;
        """)
    command = [
        EmbeddedServer(folders.home()).program("pgbench"),
        "-n",
        "-c8",
        "-T6",
        "-f",
        script,
        run(SENSES, "db", "url").strip(),
    ]

    def pgbench():
        output = run(*command)
        return float(re.search(r"tps = ([\d.]+)", output)[1]), re.search(
            r"failed transactions: (\d+)", output
        )[1]

    idle, _ = pgbench()
    job = [
        SENSES,
        "annotate",
        "--corpus",
        bench.wikipedia[0],
        "--method",
        "fast",
        "--job",
        f"{PREFIX}busy",
    ]
    with subprocess.Popen(job, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        busy, failed = pgbench()
    report(
        "Eight clients, each a similarity, a nearest and a concordance",
        f"{busy:,.0f}/s while a job runs; {failed} failed",
        f"{idle:,.0f}/s alone",
        busy / idle,
    )


def output(bench):
    job = bench.jobs[1]
    ((count,),) = bench.sql("SELECT annotations FROM senses.jobs WHERE name = %s", job)
    view = f"COPY (SELECT * FROM senses.annotations WHERE job = '{job}') TO STDOUT (FORMAT csv)"
    peer = count / seconds(lambda: run(SENSES, "db", "psql", "-o", os.devnull, "-c", view))
    for format in ("csv", "parquet", "jsonl", "mssa", "conllu"):
        command = [SENSES, "export", job, "--format", format, "-o", os.devnull]
        rate(
            f"`export`, {format}",
            count,
            lambda command=command: run(*command),
            peer,
            "psql's COPY of the view",
        )
