"""What following a table costs its writers, how soon changes show, and whether queries stay quick."""

import re
import shutil
import statistics
import subprocess
import time
from contextlib import contextmanager
from itertools import islice

from benchmarks.measuring import PREFIX, SENSES, report, run, seconds
from senses import Document
from senses.db.embedded import EmbeddedServer
from senses.runtime import folders

JOB, FRESH = f"{PREFIX}followed", f"{PREFIX}unfollowed"
TABLE, TEXTS = "public.bench_ticket", "public.bench_text"
RATE = 3000  # changes a second
ROW = "\\set id random(1, {rows})\n\\set text random(1, {rows})\n"
TEXT = f"(SELECT body FROM {TEXTS} WHERE id = :text)"
SCRIPTS = {
    "INSERT": f"INSERT INTO {TABLE} (body) VALUES ({TEXT});",
    "UPDATE": f"UPDATE {TABLE} SET body = {TEXT} WHERE id = :id;",
    "DELETE": f"DELETE FROM {TABLE} WHERE id = :id;",
}
QUERIES = {
    "concordance": "senses.concordance('river.n.01', %s)",
    "concordance, below": "senses.concordance('animal.n.01', %s, below => true)",
    "find_documents": "senses.find_documents('animal.n.01', %s)",
    "similar_documents": "senses.similar_documents(%s, '0')",
    "sense_counts": "senses.sense_counts WHERE job = %s ORDER BY count DESC LIMIT 20",
    "occurrences": "senses.occurrences WHERE job = %s AND synset = 'river.n.01'",
    "annotations": "senses.annotations WHERE job = %s AND document = '0'",
}


def trickle(bench, rows=20_000, changes=100_000):
    text = bench.text(bench.wikipedia[1])
    texts = [match[0] for match in islice(re.finditer(r"(?s).{250}\S*", text), rows)]
    bench.sql(f"DROP TABLE IF EXISTS {TABLE}, {TEXTS}")
    bench.sql(f"CREATE TABLE {TEXTS} (body text, id bigint PRIMARY KEY)")
    bench.sql(f"INSERT INTO {TEXTS} SELECT * FROM unnest(%s::text[]) WITH ORDINALITY", texts)
    bench.sql(f"CREATE TABLE {TABLE} (id bigserial PRIMARY KEY, body text, status text)")
    try:
        trigger_cost(bench, rows)
        for method in ("contextual", "fast"):
            bench.store.remove_job(JOB)
            bench.sql(f"TRUNCATE {TABLE} RESTART IDENTITY")
            with follower(bench, method):
                delays(bench, method, texts)
                if method == "fast":
                    wear(bench, rows, changes)
    finally:
        bench.store.remove_job(JOB)
        bench.sql(f"DROP TABLE {TABLE}, {TEXTS}")
    documents = (Document(f"{PREFIX}{number}", text) for number, text in enumerate(texts))
    adding = seconds(lambda: bench.store.add_documents(FRESH, [next(documents)]), 9)
    report("`Store.add_documents`, one document", f"{1000 * adding:.0f} ms")


def pgbench(bench, rows, weights, *options):
    """Start two clients. They don't wait for the disk, which would hide the trigger's cost."""
    scripts = []
    for name, weight in weights.items():
        (file := bench.scratch / f"{name}.sql").write_text(ROW.format(rows=rows) + SCRIPTS[name])
        scripts += ["--file", f"{file}@{weight}"]
    program = shutil.which("pgbench") or EmbeddedServer(folders.home()).program("pgbench")
    command = [program, "--no-vacuum", "--client=2", "--protocol=prepared", *scripts, *options]
    return [
        "env",
        "PGOPTIONS=-c synchronous_commit=off",
        *command,
        run(SENSES, "db", "url").strip(),
    ]


def trigger_cost(bench, rows):
    def costs():
        bench.sql(f"TRUNCATE {TABLE} RESTART IDENTITY")
        fill = f"INSERT INTO {TABLE} (body) SELECT body FROM {TEXTS}"
        yield "one INSERT of many rows", seconds(lambda: bench.sql(fill)) / rows
        for name in ("INSERT", "UPDATE"):
            printed = run(*pgbench(bench, rows, {name: 1}, "--time=2"))
            yield f"`pgbench`, {name}", 2 / float(re.search(r"tps = ([\d.]+)", printed)[1])

    bench.store.follow(TABLE, JOB, "fast", once=True)
    followed = dict(costs())
    bench.store.unfollow(JOB)
    for name, bare in costs():
        ours = followed[name]
        peer = f"no trigger {1e6 * bare:.1f} µs"
        report(f"{name} (ratio: time a row)", f"{1e6 * ours:.1f} µs", peer, ours / bare)


def state(bench):
    found = bench.sql("SELECT state, pending, lag FROM senses.jobs WHERE name = %s", JOB)
    return found[0] if found else None


def until(condition):
    while not condition():
        time.sleep(0.01)


@contextmanager
def follower(bench, method):
    command = [SENSES, "follow", TABLE, "--job", JOB, "--method", method]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(line.startswith("Following") for line in process.stderr)
            yield
        finally:
            process.terminate()


def delays(bench, method, texts):
    def delay(change, text):
        def is_shown():
            query = "SELECT text FROM senses.documents WHERE job = %s AND name = '0'"
            return bench.sql(query, JOB) == ([(text,)] if text else [])

        bench.sql(change, *[text] * bool(text))
        return seconds(lambda: until(is_shown))

    times = []
    for number, removal in enumerate(["DELETE FROM", "TRUNCATE"] * 2):
        times.append(delay(f"INSERT INTO {TABLE} VALUES (0, %s)", texts[number]))
        times.append(delay(f"UPDATE {TABLE} SET body = %s", texts[number + 1]))
        times.append(delay(f"{removal} {TABLE}", None))
    middle, most = statistics.median(times), max(times)
    report(f"From a commit to the job, `{method}`", f"{middle:.2f} s; at most {most:.2f} s")


def wear(bench, rows, changes):
    """Change a job a row at a time, and compare it with one that is made at once."""
    bench.sql(f"INSERT INTO {TABLE} SELECT 0, body FROM {TEXTS} WHERE id = 1")
    weights, lags = {"INSERT": 4, "UPDATE": 5, "DELETE": 1}, []
    bench.sql(f"INSERT INTO {TABLE} (body) SELECT body FROM {TEXTS}")
    until(lambda: not state(bench)[1])
    command = pgbench(bench, rows, weights, f"--transactions={changes // 2}", f"--rate={RATE}")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as writers:
        while writers.poll() is None or state(bench)[1]:
            lags.append(state(bench)[2])
            time.sleep(0.25)
    assert not writers.returncode
    lag = f"{statistics.median(lags):.2f} s; at most {max(lags):.2f} s"
    report(f"The lag under {RATE:,} changes a second, `fast`", lag)
    worn = query_times(bench, JOB)
    bench.store.annotate(query=f"TABLE {TABLE}", method="fast", job=FRESH)
    for name, fresh in query_times(bench, FRESH).items():
        what = f"`{name}` after {changes:,} changes (ratio: time)"
        peer = f"a fresh job {1000 * fresh:.2f} ms"
        report(what, f"{1000 * worn[name]:.2f} ms", peer, worn[name] / fresh)


def query_times(bench, job):
    return {
        name: seconds(lambda query=query: bench.sql(f"SELECT * FROM {query}", job), 15)
        for name, query in QUERIES.items()
    }
