"""A store that is in use: many clients at once, and exports."""

import os
import re
import subprocess
from functools import partial

from benchmarks.measuring import PREFIX, SENSES, rate, report, run, seconds
from senses.db.embedded import EmbeddedServer
from senses.runtime import folders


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
    for job, size in zip(bench.jobs, ("33 M words", "3 M words"), strict=True):
        ((count,),) = bench.sql("SELECT annotations FROM senses.jobs WHERE name = %s", job)
        view = f"COPY (SELECT * FROM senses.annotations WHERE job = '{job}') TO STDOUT (FORMAT csv)"
        peer = count / seconds(partial(run, SENSES, "db", "psql", "-o", os.devnull, "-c", view))
        for format in ("csv", "parquet", "jsonl", "mssa", "conllu"):
            export = partial(run, SENSES, "export", job, "--format", format, "-o", os.devnull)
            rate(f"`export`, {format}, {size}", count, export, peer, "psql's COPY of the view")
