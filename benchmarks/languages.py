"""Interlingual ids, other languages' words and reading WN-LMF, beside NLTK and `wn`."""

import gzip
import random
import shutil
from functools import partial

from wn import lmf

from benchmarks.interfaces import through_each
from benchmarks.measuring import SHARED, rate, report, seconds
from senses.wordnet import omw
from senses.wordnet.lmf_reading import read_lmf

LANG = "ita_bench"
WORDS = 5000


def other_languages(bench):
    store, nltk, file = bench.store, bench.nltk, omw.tab_file("ita")
    ours = seconds(partial(store.load_language, LANG, source=file))
    try:
        with file.open(encoding="utf-8") as lines:
            theirs = seconds(partial(nltk.custom_lemmas, lines, "ita"))
        report(
            "Loading Italian",
            f"{ours:.1f} s, once",
            f"NLTK {theirs:.1f} s, in each process",
            theirs / ours,
        )
        queries(bench, partial(nltk.synsets, lang="ita"))
    finally:
        store.remove_language(LANG)
    open_english_wordnet(bench)


def queries(bench, peer):
    store, job = bench.store, bench.jobs[0]
    for row in [
        ("`lookup` of an Italian word, beside NLTK", f"lookup('cane', lang => '{LANG}')", partial(store.lookup, "cane", lang=LANG), f"lookup cane --lang {LANG}",
         lambda: [(s.name(), s.definition()) for s in peer("cane")]),
        ("`word_similarity` of two, beside NLTK's best wup", f"word_similarity('cane', 'gatto', lang => '{LANG}')", partial(store.word_similarity, "cane", "gatto", lang=LANG), f"similarity cane gatto --lang {LANG}",
         lambda: max(a.wup_similarity(b) for a in peer("cane") for b in peer("gatto"))),
        ("`find_documents` of one, 33 M words", f"find_documents('cane', '{job}', lang => '{LANG}')", partial(store.find_documents, "cane", job, lang=LANG), f"find cane --lang {LANG} --job {job}"),
        ("`synset_name` of an interlingual id", "synset_name('i46360')", partial(store.synset_name, "i46360"), None),
    ]:  # fmt: skip
        through_each(bench, *row)
    query = (
        "SELECT DISTINCT lemma FROM senses.foreign_words WHERE lang = %s AND pos = 'n' ORDER BY 1"
    )
    words = random.Random(0).sample([word for (word,) in bench.sql(query, LANG)], 2 * WORDS)
    pairs = list(zip(words[:WORDS], words[WORDS:], strict=True))

    def best_wup(a, b):
        return max((x.wup_similarity(y) for x in peer(a, "n") for y in peer(b, "n")), default=None)

    theirs = WORDS / seconds(lambda: [best_wup(*pair) for pair in pairs])
    rate(
        "`word_similarities` of Italian nouns, wup",
        WORDS,
        partial(store.word_similarities, pairs, "wup", lang=LANG),
        theirs,
    )


def open_english_wordnet(bench):
    packed, plain = SHARED / "wordnets/english-wordnet-2024.xml.gz", bench.scratch / "oewn.xml"
    with gzip.open(packed) as source, plain.open("wb") as target:
        shutil.copyfileobj(source, target)
    theirs = seconds(partial(lmf.load, plain, progress_handler=None))
    ours = seconds(partial(read_lmf, packed, None))
    report(
        "Reading Open English WordNet 2024 into records",
        f"{ours:.1f} s",
        f"`wn.lmf.load` alone {theirs:.1f} s",
        theirs / ours,
    )
