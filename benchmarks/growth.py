"""Time and memory of whole commands, at one size and at ten times that."""

import os
import random

from benchmarks.measuring import PREFIX, measure, report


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
    for what, command in commands.items():
        small, large = (measure(*command(n), as_json=False) for n in (1, 10))
        report(
            f"{what}; then ten times that (ratio: of the times)",
            "; ".join(f"{run.seconds:.1f} s, {run.megabytes:,.0f} MB" for run in (small, large)),
            "",
            large.seconds / small.seconds,
        )
