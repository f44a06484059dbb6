"""Time and memory of whole commands, at one size and at ten times that."""

import os
import random
import re

from benchmarks.measuring import PREFIX, measure, report
from senses import Document


def tenfold(bench):
    text, scratch, chance = bench.text(bench.wikipedia[0]), bench.scratch, random.Random(0)
    words = [
        word for (word,) in bench.sql("SELECT word FROM senses.word_vectors WHERE rank < 20000")
    ]

    def file(name, content):
        (scratch / name).write_text(content)
        return scratch / name

    def annotate(corpus, name, n, *options):
        return ["annotate", "--corpus", corpus, "--job", f"{PREFIX}{name}-{n}", *options]

    def articles(n):
        return bench.wikipedia[n == 1]

    def lines(n):
        return "\n".join(
            text[i * 120 : (i + 1) * 120].replace("\n", " ") for i in range(100_000 * n)
        )

    def exported(n):
        bench.store.export(f"{PREFIX}file-{n}", "mssa", scratch / "tokens.txt")
        return scratch / "tokens.txt"

    def pairs(n):
        return "".join(f"{chance.choice(words)}\t{chance.choice(words)}\n" for _ in range(5000 * n))

    fast = ["--method", "fast"]
    commands = {
        "`fast`, 3 M words of articles": lambda n: annotate(articles(n), "articles", n, *fast),
        "`mssa`, the same": lambda n: annotate(articles(n), "mssa", n, "--method", "mssa"),
        "`fast`, one file of 10 MB": lambda n: annotate(file("one.txt", text[: 10_000_000 * n]), "file", n, *fast),
        "`fast`, 100,000 lines": lambda n: annotate(file("lines.txt", lines(n)), "lines", n, *fast, "--format", "lines"),
        "`fast`, 1 MB with no white space": lambda n: annotate(file("dense.txt", "-".join(text[: 1_000_000 * n].split())), "dense", n, *fast),
        "`contextual`, 400 KB": lambda n: annotate(file("book.txt", text[: 400_000 * n]), "book", n),
        "`export` of the articles, as jsonl": lambda n: ["export", f"{PREFIX}articles-{n}", "--format", "jsonl", "-o", os.devnull],
        "`export` of the one file, as jsonl": lambda n: ["export", f"{PREFIX}file-{n}", "--format", "jsonl", "-o", os.devnull],
        "`import` of that file's tokens": lambda n: ["import", exported(n), "--job", f"{PREFIX}import-{n}"],
        "`show --html` of the 400 KB": lambda n: ["show", f"{PREFIX}book-{n}", "book.txt", "-o", os.devnull],
        "`train` on the articles, one epoch": lambda n: ["train", f"{PREFIX}articles-{n}", "--name", f"{PREFIX}grown-{n}", "--epochs", 1],
        "`similarity --pairs`, 5,000 of words": lambda n: ["similarity", "--pairs", file("pairs.txt", pairs(n))],
    }  # fmt: skip
    bench.store.tag("A warm start.", "mssa")
    _compare(commands)


def tenfold_on_jobs(bench):
    """The commands that search, study, correct, follow and extend."""
    text, store, table = bench.text(bench.wikipedia[0]), bench.store, "public.bench_grown"

    def job(n):
        return bench.jobs[n == 1]

    def short_job(n):
        parts = [Document(str(i), text[i * 4000 : (i + 1) * 4000]) for i in range(100 * n)]
        store.annotate(parts, "fast", job=(name := f"{PREFIX}indexed-{n}"))
        return name

    def rows(n):
        bodies = [text[i * 120 : (i + 1) * 120] for i in range(20_000 * n)]
        bench.sql(f"CREATE TABLE {table}_{n} (id serial PRIMARY KEY, body text)")
        bench.sql(f"INSERT INTO {table}_{n} (body) SELECT unnest(%s::text[])", bodies)
        return f"{table}_{n}"

    def dated(n):
        names = bench.sql("SELECT name FROM senses.documents WHERE job = %s", job(n))
        store.set_metadata(job(n), {name: {"year": i % 50} for i, (name,) in enumerate(names)})
        return job(n)

    def lexicon(n):
        words, file = re.findall(r"[a-z]+", text[:1_000_000]), bench.scratch / "grown.csv"
        definitions = (" ".join(words[i * 10 : (i + 1) * 10]) for i in range(500 * n))
        lines = [f"zorb{n}x{i},{one},tool.n.01" for i, one in enumerate(definitions)]
        file.write_text("\n".join(["lemma,definition,hypernym", *lines]))
        return file

    commands = {
        "`index`, 400 KB": lambda n: ["index", short_job(n)],
        "`follow --once`, 20,000 rows by `fast`": lambda n: ["follow", rows(n), "--job", f"{PREFIX}rows-{n}", "--method", "fast", "--once"],
        "`collocates` of water.n.01, 3 M words": lambda n: ["collocates", "water.n.01", "--job", job(n)],
        "`trend` of all below person.n.01, the same": lambda n: ["trend", "person.n.01", "--job", dated(n), "--by", "year"],
        "`pin` of one word, the same": lambda n: ["pin", job(n), "bank", "bank.n.01"],
        "`jobs --unknown`, the same": lambda n: ["jobs", job(n), "--unknown"],
        "`lexicon add`, 500 senses": lambda n: ["lexicon", "add", lexicon(n), "--name", f"{PREFIX}grown-{n}"],
    }  # fmt: skip
    try:
        _compare(commands)
    finally:
        bench.sql(f"DROP TABLE IF EXISTS {table}_1, {table}_10")
        for name in bench.jobs:
            store.undo(name, [made.id for made in store.corrections(name)])
        for added in store.lexicons():
            if added.name.startswith(PREFIX):
                store.remove_lexicon(added.name)


def _compare(commands):
    for what, command in commands.items():
        small, large = (measure(*command(n), as_json=False) for n in (1, 10))
        report(
            f"{what}; then ten times that (ratio: of the times)",
            "; ".join(f"{run.seconds:.1f} s, {run.megabytes:,.0f} MB" for run in (small, large)),
            "",
            large.seconds / small.seconds,
        )
