"""From files to committed and indexed rows."""

import bz2
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

from gensim.corpora.wikicorpus import filter_wiki

from benchmarks.measuring import PREFIX, SENSES, SHARED, measure, report, run, seconds
from senses.corpus.markup import from_wikitext
from senses.corpus.wikipedia import read_dump
from senses.runtime import workers
from senses.tagging.annotator import Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.wsd.windows import windows


def bare_pass(bench, files):
    """Lower-case, split with a regex, and look each word up: the least that any annotator does."""
    known, find = (
        dict(bench.sql("SELECT form, 1 FROM senses.word_form")),
        re.compile(r"\w+").findall,
    )

    def read():
        for file in files:
            with file.open() as lines:
                for line in lines:
                    list(map(known.get, find(line.lower())))

    return seconds(read)


def annotate(bench, corpus, name, *options):
    bench.sql("CHECKPOINT")
    return measure("annotate", "--corpus", corpus, "--job", PREFIX + name, *options)


def speed(measured):
    rate = measured.result["words"] / measured.seconds
    return f"{measured.seconds:.1f} s, {rate:,.0f} words/s, {measured.megabytes:.0f} MB"


def wikipedia(bench):
    whole, tenth = bench.wikipedia
    google = ["--model", bench.google]
    methods = {"fast": [], "first-sense": [], "mssa": google, "mssa-d": google}
    for method, options in methods.items():
        annotate(bench, "examples", f"warm-{method}", "--method", method, *options)
    for method, corpus in [("fast", tenth), *((method, whole) for method in methods)]:
        bare = bare_pass(bench, sorted(corpus.iterdir()))
        name = method + "-tenth" * (corpus == tenth)
        measured = annotate(bench, corpus, name, "--method", method, *methods[method])
        report(
            f"`{name}` (ratio: our time to the peer's)",
            speed(measured),
            f"bare pass {bare:.1f} s",
            measured.seconds / bare,
        )
    ((id, shelf, annotations),) = bench.sql(
        "SELECT id, shelf, annotations FROM senses.job WHERE name = %s", f"{PREFIX}fast"
    )
    ((size,),) = bench.sql(f"""
        SELECT pg_total_relation_size('senses.passage_{shelf}') + pg_total_relation_size('senses.document_{shelf}')
             + (SELECT count(*) * 70 FROM senses.sense_count WHERE job = {id})""")
    ((text,),) = bench.sql(f"SELECT sum(octet_length(text)) FROM senses.passage_{shelf}")
    report(
        "Stored, indexes included, text aside",
        f"{(size - text) / annotations:.1f} bytes an annotation; {size / 1e6:.0f} MB in all",
    )
    report(
        "Bare binary COPY of that job's passages, and their GIN index", "", bare_copy(bench, shelf)
    )
    in_python = seconds(lambda: bench.store.annotate(tenth, "fast", job=f"{PREFIX}python"))
    report("`Store.annotate`, `fast`, a tenth", f"{in_python:.1f} s")
    again = annotate(bench, whole, "fast", "--method", "fast")
    report("The same command again, with nothing to do", f"{again.seconds:.1f} s")
    report(
        "Removing a job of that size",
        f"{seconds(lambda: bench.store.remove_job(f'{PREFIX}mssa')):.2f} s",
    )


def bare_copy(bench, shelf):
    with bench.store.connection() as connection, connection.transaction(force_rollback=True):
        with connection.cursor().copy(
            f"COPY senses.passage_{shelf} TO STDOUT (FORMAT binary)"
        ) as source:
            payload = b"".join(source)
        connection.execute(
            "CREATE TABLE bare (LIKE senses.passage); SET LOCAL maintenance_work_mem = '256MB'"
        )

        def write():
            with connection.cursor().copy("COPY bare FROM STDIN (FORMAT binary)") as target:
                target.write(payload)

        copying, indexing = (
            seconds(write),
            seconds(lambda: connection.execute("CREATE INDEX ON bare USING gin (synsets)")),
        )
    return f"{copying:.1f} s and {indexing:.1f} s"


def shapes(bench):
    """Corpora that nothing was tuned on, all into a store that holds the Wikipedia job already."""
    text, scratch = bench.text(bench.wikipedia[0]), bench.scratch
    assert bench.jobs
    usual = annotate(bench, bench.wikipedia[0], "second", "--method", "fast")
    report("Wikipedia as a second job (ratio: time a word, to this row's)", speed(usual))
    lines = (match[0].replace("\n", " ") for match in re.finditer(r"(?s).{120}\S*", text))
    (scratch / "lines.txt").write_text("\n".join(islice(lines, 1_000_000)))
    (scratch / "huge.txt").write_text(text[:100_000_000])
    for number in range(50_000):
        (folder := scratch / "small" / str(number // 1000)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(text[number * 2000 : (number + 1) * 2000])
    dump = bz2.decompress((SHARED / "wikipedia/enwiki-dump-sample.xml.bz2").read_bytes()).decode()
    head, pages = dump.removesuffix("\n").removesuffix("</mediawiki>").split("<page>", 1)
    # A stream a copy, as in Wikipedia's multistream dumps. In fewer, starting up is half the time.
    copies = [f"<page>{pages}".replace("<title>", f"<title>{i} ") for i in range(24)]
    streams = workers.thread_map(
        lambda xml: bz2.compress(xml.encode()), [head, *copies, "</mediawiki>"]
    )
    (scratch / "dump.xml.bz2").write_bytes(b"".join(streams))
    for label, corpus, options in [
        ("A million one-line documents", scratch / "lines.txt", ["--format", "lines"]),
        ("50,000 small files", scratch / "small", []),
        ("One 100 MB file", scratch / "huge.txt", []),
        ("The articles as bz2", SHARED / "wikipedia/articles", []),
        ("A bz2 MediaWiki dump, with its markup", scratch / "dump.xml.bz2", []),
    ]:
        measured = annotate(bench, corpus, "shape", "--method", "fast", *options)
        report(
            label,
            speed(measured),
            "",
            measured.seconds / measured.result["words"] / (usual.seconds / usual.result["words"]),
        )
        bench.store.remove_job(f"{PREFIX}shape")
    pages = [document.text for document in read_dump([dump], "dump")]
    ours, peer = (
        seconds(lambda strip=strip: list(map(strip, pages)), 3)
        for strip in (from_wikitext, filter_wiki)
    )
    report(
        "Stripping the dump's markup, one core",
        f"{ours:.2f} s",
        f"gensim {peer:.2f} s",
        peer / ours,
    )


def bare_encoder(bench, method, text):
    """Return the words a second of a method's encoder alone, given its windows ready cut."""
    annotator = Annotator(DerivedTables(run(SENSES, "db", "url").strip()), Recipe(method))
    found, running = annotator.find([text]), annotator.contextual()
    cut = list(windows(found, running.encoder.pieces, running.reading.window))
    with ThreadPoolExecutor(workers.cores()) as threads:
        reading = partial(threads.map, lambda window: len(running.encoder.states(window.pieces)))
        return len(found.tokens.starts) / seconds(lambda: list(reading(cut)))


def contextual(bench):
    from nltk.wsd import lesk

    text = bench.text(bench.wikipedia[1])[:4_000_000]
    book = bench.scratch / "book.txt"
    for method, size in [("contextual", 4_000_000), ("accurate", 1_000_000)]:
        book.write_text(text[:size])
        bench.store.tag("A warm start.", method)
        bare_rate = bare_encoder(bench, method, text[: size // 4])
        measured = annotate(bench, book, method, "--method", method)
        report(
            f"`{method}`, files to rows",
            speed(measured),
            f"bare encoder {bare_rate:,.0f} words/s",
            measured.result["words"] / measured.seconds / bare_rate,
        )
    sentences = re.split(r"(?<=\.) ", text[:100_000])
    words = sum(len(sentence.split()) for sentence in sentences)

    def with_lesk():
        for tokens in map(str.split, sentences):
            for token in tokens:
                lesk(tokens, token, synsets=bench.nltk.synsets(token))

    with_lesk()
    peer = words / seconds(with_lesk)
    for method in ("contextual", "fast", "mssa"):
        bench.store.tag_many(sentences, method)  # as warm as NLTK is
        ours = words / seconds(lambda method=method: bench.store.tag_many(sentences, method))
        report(
            f"`tag_many`, {method}",
            f"{ours:,.0f} words/s",
            f"NLTK's Lesk {peer:,.0f} words/s",
            ours / peer,
        )
        ours = words / seconds(
            lambda method=method: [bench.store.tag(s, method) for s in sentences]
        )
        report(
            f"`tag`, {method}, a call a sentence",
            f"{ours:,.0f} words/s",
            f"NLTK's Lesk {peer:,.0f} words/s",
            ours / peer,
        )
