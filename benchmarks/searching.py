"""Search: its relevance beside BM25 and the encoder, and its speed beside full-text search."""

import json
import os
import random
import re
import statistics
import threading
import time
from collections import Counter
from pathlib import Path

from benchmarks.measuring import PREFIX, SENSES, SHARED, report, run, seconds
from senses import Document
from senses.encoders import encoder
from senses.runtime.workers import cores, thread_map

WORDS = int(os.environ.get("SENSES_BENCH_SEARCH_WORDS", 300_000))
"""How much of Wikipedia is indexed. All 33 M words take two cores some 25 minutes.

A search has a fixed cost of some milliseconds, so full-text search is the quicker on a small job.
"""
QUESTIONS = [
    "who invented the printing press",
    "causes of the first world war",
    "how do vaccines protect against disease",
    "largest river in south america",
    "history of musical instruments in ancient china",
    "effects of climate change on agriculture",
    "what is a black hole and how does it form",
    "programming languages for scientific computing",
    "french revolution and the execution of the king",
    "why did the roman empire fall",
    "symptoms and treatment of heart disease",
    "novels about life in victorian england",
    "rules of association football",
    "election of the president of the united states",
    "volcanic eruptions on islands",
    "how are prime numbers used in cryptography",
    "trade routes between europe and asia",
    "animals that live in the desert",
    "architecture of medieval churches",
    "first people to land on the moon",
]
# Model-written, without looking at WordNet: a category, and words that name its members.
CATEGORIES = dict(
    line.split("\t") for line in Path(__file__).with_name("categories.tsv").read_text().splitlines()
)

# The same passages, each with its stored tsvector. A query matches any of its words.
_FULL_TEXT_TABLE = """
CREATE TABLE {table} AS
SELECT document, start_char, to_tsvector('english', senses._stretch(i.job, document, start_char, end_char)) AS words
FROM senses.search_index i JOIN senses.search_passage p ON p.index = i.id WHERE i.job = senses._job_id('{job}');
CREATE INDEX ON {table} USING gin (words);
ANALYZE {table}"""
_FULL_TEXT = "SELECT document, start_char FROM {table} WHERE words @@ %(q)s::tsquery ORDER BY ts_rank(words, %(q)s::tsquery) DESC LIMIT 10"
_ANY_WORD = "SELECT replace(plainto_tsquery('english', %s)::text, '&', '|')"


def speed(bench):
    store, job, table = bench.store, f"{PREFIX}search", "public.bench_full_text"
    store.annotate(_articles(bench, WORDS), "fast", job=job)
    store.embed(["The encoder is compiled once."])
    summary = store.index(job)
    passages = "SELECT senses._stretch(i.job, document, start_char, end_char) FROM senses.search_index i JOIN senses.search_passage p ON p.index = i.id WHERE i.job = senses._job_id(%s) LIMIT 1500"
    texts = [text for (text,) in bench.sql(passages, job)]
    [(size,)] = bench.sql("SELECT sum(length(text)) FROM senses.documents WHERE job = %s", job)
    shares = [texts[i : i + 50] for i in range(0, len(texts), 50)]
    share = sum(map(len, texts)) / size
    bare = summary.words * share / seconds(lambda: list(thread_map(encoder.embed, shares)))
    ours = summary.words / summary.seconds
    report(f"Indexing {summary.words:,} words on {cores()} cores", f"{ours:,.0f} words/s", f"the bare encoder {bare:,.0f}", ours / bare)  # fmt: skip
    try:
        bench.sql(_FULL_TEXT_TABLE.format(table=table, job=job))
        query_times(store, job, table)
    finally:
        bench.sql(f"DROP TABLE IF EXISTS {table}")
    command = seconds(lambda: run(SENSES, "search", QUESTIONS[0], "--job", job), 3)
    report("`senses search --job`", f"{command:.2f} s")
    _following(bench)


def _following(bench):
    """Time a new row of a followed table, from its commit until a search finds it."""
    store, job, stop = bench.store, f"{PREFIX}search-tickets", threading.Event()
    bench.sql("CREATE TABLE public.bench_tickets (id serial PRIMARY KEY, body text)")
    follower = threading.Thread(target=store.follow, args=["bench_tickets", job], kwargs={"stop": stop})  # fmt: skip

    def add(number):
        body = f"Parcel ref{number} came late, and the lobster in it was warm."
        bench.sql("INSERT INTO public.bench_tickets (body) VALUES (%s)", body)
        while not any(row.words for row in store.search_documents(f"ref{number}", job, 1)):
            time.sleep(0.02)

    try:
        store.follow("bench_tickets", job, text_field="body", once=True)
        store.index(job)
        follower.start()
        add(0)
        times = [seconds(lambda number=number: add(number)) for number in range(1, 11)]
        report("From a row's commit to its being found", f"{statistics.median(times):.2f} s, at most {max(times):.2f} s")  # fmt: skip
    finally:
        stop.set()
        if follower.is_alive():
            follower.join()
        store.unfollow(job)
        bench.sql("DROP TABLE public.bench_tickets")


def query_times(store, job, table):
    """Report the mean of each query's median time; the ratio is our time over the peer's."""
    words = next(row.words for row in store.jobs() if row.name == job)
    with store.connection() as connection:

        def sql(query, parameters):
            return connection.execute(query, parameters, prepare=False).fetchall()

        for kind, queries in [("Questions", QUESTIONS), ("Categories", list(CATEGORIES))]:
            vectors = dict(
                zip(queries, map(json.dumps, store.embed(queries).tolist()), strict=True)
            )
            any_word = {query: sql(_ANY_WORD, [query])[0][0] for query in queries}
            ways = {
                "full-text search": lambda q, of=any_word: sql(_FULL_TEXT.format(table=table), {"q": of[q]}),
                "SQL with an embedding": lambda q, of=vectors: sql("SELECT * FROM senses.search_documents(%s, %s, 10, %s)", [q, job, of[q]]),
                "SQL alone": lambda q: sql("SELECT * FROM senses.search_documents(%s, %s)", [q, job]),
                "Python, encoding included": lambda q: store.search_documents(q, job),
            }  # fmt: skip
            times = {name: [] for name in ways}
            for query in queries:
                for name, way in ways.items():
                    times[name].append(seconds(lambda way=way, query=query: way(query), 3))
            peer = statistics.fmean(times.pop("full-text search"))
            for name, each in times.items():
                mean = statistics.fmean(each)
                report(f"{kind} in {words / 1e6:.1f} M words, {name}", f"{mean * 1000:.1f} ms", f"`ts_rank` with GIN {peer * 1000:.1f} ms", mean / peer)  # fmt: skip


def _articles(bench, words):
    for file in sorted(bench.wikipedia[0].iterdir()):
        for id, text in re.findall(r'(?s)<doc id="(\d+)".*?\n(.*?)</doc>', file.read_text()):
            yield Document(id, text)
            if (words := words - len(text.split())) <= 0:
                return


def relevance(bench):
    folders = [SHARED / "search/cranfield", SHARED / "search/cacm", category_collection(bench)]
    for folder in folders:
        rows = bench.store.evaluate_search(folder)
        peers = ", ".join(f"{row.ranking} {row.ndcg_at_10:.3f}" for row in rows[2:])
        for row in rows[:2]:
            report(f"nDCG@10 on {row.dataset}: {row.ranking}", f"{row.ndcg_at_10:.3f}", peers)


def category_collection(bench):
    """Sentences of Wikipedia. One is relevant to a category if it names a member, or the category.

    Twelve that name a member are drawn for each category, and 1,500 others at random.
    """
    sentences = re.findall(r"(?<=\. )[A-Z][^.\n]{60,200}\.(?= )", bench.text(bench.wikipedia[0]))
    random.Random(0).shuffle(sentences)
    members = {form: name for name, words in CATEGORIES.items() for word in words.split() for form in (word, f"{word}s", f"{word}es")}  # fmt: skip
    drawn, chosen = Counter(), sentences[:1500]
    for sentence in sentences[1500:]:
        for name in {members[word] for word in members.keys() & re.findall(r"\w+", sentence)}:
            drawn[name] += 1
            if drawn[name] <= 12 and sentence not in chosen:
                chosen.append(sentence)
    folder = bench.scratch / "categories"
    (folder / "qrels").mkdir(parents=True)
    for file, texts in [("corpus", enumerate(chosen)), ("queries", zip(CATEGORIES, CATEGORIES, strict=True))]:  # fmt: skip
        lines = (json.dumps({"_id": str(id), "text": text}) + "\n" for id, text in texts)
        (folder / f"{file}.jsonl").write_text("".join(lines))
    judged = [
        f"{name}\t{id}\t1\n"
        for name, words in CATEGORIES.items()
        for id, sentence in enumerate(chosen)
        if re.search(rf"\b({name.removesuffix('s')}|{'|'.join(words.split())})(e?s)?\b", sentence)
    ]
    (folder / "qrels/test.tsv").write_text("".join(judged))
    return folder
