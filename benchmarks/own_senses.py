"""Lexicons: how well a new sense is told from a word's others, and how long adding takes."""

import random
import re
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.measuring import PREFIX, SHARED, measure, report, seconds
from senses.corpus.tagged import read_tagged
from senses.evaluation import wsd
from senses.tagging.annotator import Annotator, Recipe
from senses.tagging.derived import DerivedTables

LEXICON = f"{PREFIX}lexicon"
METHODS = ("contextual", "fast")
ALL = SHARED / "wsd/ALL.data.xml"
_COLUMNS = ("lemma", "pos", "definition", "hypernym", "examples")
_DESCRIBED = """
SELECT definition, examples, ARRAY(SELECT hypernym FROM senses.hypernyms WHERE synset = name),
       (SELECT max(senses.similarity(name, synset, 'cosine')) FROM senses.lookup(%s, %s) WHERE synset <> name)
FROM senses.synsets WHERE name = senses.synset_name(%s) AND depth > 0"""


@contextmanager
def added(store, source):
    store.add_lexicon(source, LEXICON)
    try:
        yield
    finally:
        store.remove_lexicon(LEXICON)


def share(right):
    return f"{100 * np.mean(right):.1f}%"


def report_both(what, own, others):
    both = 50 * (np.mean(own) + np.mean(others))
    sides = f"new {share(own)} of {len(own)}, WordNet's {share(others)} of {len(others)}"
    report(what, f"{both:.1f}% ({sides})")


def written_sentences(bench):
    """The shipped lexicon, on raw sentences that a model wrote and labelled."""
    lines = Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines()
    words, labels, marked = zip(*(x.split("\t") for x in lines if x[0] != "#"), strict=True)
    texts = [re.sub(r"[][]", "", text) for text in marked]
    is_own = np.array(labels) == "own"
    held_out = np.isin(words, list(dict.fromkeys(words))[1::2])
    with added(bench.store, "computing"):
        own = {sense.synset for sense in bench.store.lexicon_senses(LEXICON)}
        for method in METHODS:
            tagged = zip(marked, bench.store.tag_many(texts, method), strict=True)
            right = is_own == [
                any(row.synset in own and row.start_char == text.index("[") for row in rows)
                for text, rows in tagged
            ]
            what = f"`{method}`, written sentences of the words that nothing was chosen on"
            report_both(what, right[held_out & is_own], right[held_out & ~is_own])


def hidden_senses(bench):
    """Hide a sense of each word that ALL uses in two lexicographer files, and add it as a row.

    The weights were tuned with those senses in place, which flatters the result.
    """
    texts = [text for text in read_tagged(ALL, None, sentence_break="\n\n") if text.marks]
    marks = [mark for text in texts for mark in text.marks]
    rows = _hidden_rows(bench, marks)
    hidden = [row["key"] for row in rows.values()]
    marked_rows = [rows.get((mark.lemma, mark.word_class)) for mark in marks]
    is_hidden = np.array(
        [
            bool(row) and row["key"] in mark.keys
            for row, mark in zip(marked_rows, marks, strict=True)
        ]
    )
    likeness = np.array([row["likeness"] if row else np.inf for row in marked_rows])
    quartile = np.quantile([row["likeness"] for row in rows.values()], 0.25)
    groups = {
        f"{len(rows)} senses": likeness < np.inf,
        "the quarter least like their words' other senses": likeness <= quartile,
    }

    def report_groups(what, is_chosen):
        for name, among in groups.items():
            sides = is_chosen[among & is_hidden], ~is_chosen[among & ~is_hidden]
            report_both(f"{what}: {name}", *sides)

    before = {method: _answers(bench, texts, method, ()) for method in METHODS}
    for method, keys in before.items():
        report_groups(f"`{method}`, as WordNet has them", np.isin(keys, hidden))
    others = np.flatnonzero(likeness == np.inf)
    for method, examples in [("contextual", "with"), ("contextual", "without"), ("fast", "with")]:
        bare = {"examples": []} if examples == "without" else {}
        typed = [{name: row[name] for name in _COLUMNS} | bare for row in rows.values()]
        with added(bench.store, typed):
            own = bench.sql("SELECT sense_key FROM senses.sense WHERE lexicon IS NOT NULL")
            keys = _answers(bench, texts, method, hidden)
        report_groups(f"`{method}`, hidden and added back {examples} examples", np.isin(keys, own))
        now, then = (share([a[i] in marks[i].keys for i in others]) for a in (keys, before[method]))
        report("The other words of ALL", now, f"before: {then}")


def _hidden_rows(bench, marks):
    """Of each word's senses after its commonest, take the first that has a file to itself."""
    uses = defaultdict(Counter)
    for mark in marks:
        if mark.word_class in "nv":
            uses[mark.lemma, mark.word_class].update(mark.keys)
    rows = {}
    for (lemma, pos), keys in uses.items():
        files = Counter(key.split(":")[1] for key in keys)
        apart = [key for key, _ in keys.most_common()[1:] if files[key.split(":")[1]] == 1]
        for row in bench.sql(_DESCRIBED, lemma, pos, apart[0]) if apart else ():
            cells = dict(zip(("definition", "examples", "hypernym", "likeness"), row, strict=True))
            rows[lemma, pos] = {"lemma": lemma, "pos": pos, "key": apart[0], **cells}
    return rows


def _answers(bench, texts, method, hidden):
    """Return the sense key chosen for each mark, with the hidden senses struck from the candidates."""
    annotator = Annotator(DerivedTables(bench.store._database.url()), Recipe.of(method), 2)
    choose, barred = annotator.choose, annotator.inventory.find(hidden)

    def without_hidden(found):
        kept = ~np.isin(found.senses, barred)
        offsets = np.append(0, np.cumsum(kept))[found.offsets]
        columns = {"senses": found.senses[kept], "inflected": found.inflected[kept]}
        return choose(found._replace(offsets=offsets, **columns))

    annotator.choose = without_hidden
    return list(map(annotator.inventory.key, wsd.answers(texts, annotator, raw=False)[0]))


def _invented(bench, count):
    """Make up words, and give them the definitions of nouns, below which they go."""
    chance = random.Random(count)
    query = (
        "SELECT name, definition FROM senses.synsets WHERE pos = 'n' ORDER BY md5(name) LIMIT %s"
    )
    return [
        {
            "lemma": "".join(chance.choices("bdfgklmnprstvz", k=8)),
            "definition": f"a new kind of {definition}",
            "hypernym": name,
        }
        for name, definition in bench.sql(query, count)
    ]


def adding(bench, count=10):
    store, rows = bench.store, _invented(bench, count)
    store.tag("The tables of WordNet are built before the clock starts.")
    report(
        f"Add {count:,} senses, Python",
        f"{seconds(lambda: store.add_lexicon(rows, LEXICON)):.1f} s",
    )
    report("The next `tag`", f"{seconds(lambda: store.tag(rows[0]['lemma'])):.1f} s")
    report("Remove them", f"{seconds(lambda: store.remove_lexicon(LEXICON)):.1f} s")
    if count < 1000:
        file = bench.scratch / "own.tsv"
        file.write_text(
            "".join("\t".join(cells) + "\n" for cells in [rows[0], *map(dict.values, rows)])
        )
        took = measure("lexicon", "add", file, "--name", LEXICON).seconds
        report(
            "The same by the command, and its next `tag`",
            f"{took:.1f} s, {measure('tag', 'a word').seconds:.1f} s",
        )
        store.remove_lexicon(LEXICON)


def all_targets(bench):
    for part in (adding, written_sentences, hidden_senses):
        part(bench)


def fifty_thousand(bench):
    adding(bench, 50_000)
