"""Misreadings of web text: against the English Web Treebank's parts of speech, and of brands."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.measuring import SHARED
from senses.tuning import treebank

CLASSES = {"NOUN": "n", "VERB": "v", "AUX": "v", "ADJ": "a", "ADV": "r"}


TREEBANK = SHARED / "web/en_ewt-ud-dev.conllu"


def misreadings(store, method, part=slice(None), **options):
    """Return percentages of the annotations that are misread, by kind, and of the words missed."""
    texts, tokens = zip(*list(treebank.documents(TREEBANK))[part], strict=True)
    with store.connection() as connection:
        spellings = dict(
            connection.execute("SELECT sense_key, spelling FROM senses.word_senses").fetchall()
        )
        forms = {form for (form,) in connection.execute("SELECT form FROM senses.word_forms")}
    counts = Counter()
    for text, own, rows in zip(
        texts, tokens, store.tag_many(texts, method, **options), strict=True
    ):
        for start, end, word in own:
            upos, xpos = word["upos"], word["xpos"]
            touching = [row for row in rows if row.start_char < end and start < row.end_char]
            if upos in ("NOUN", "VERB", "ADJ") and text[start:end].lower() in forms:
                counts["known"] += 1
                counts["missed"] += not touching
            for row in touching:
                if start <= row.start_char and row.end_char <= end:
                    counts["annotations"] += 1
                    counts["addresses"] += xpos == "ADD" or upos == "SYM"
                    counts["names"] += (
                        upos == "PROPN" and xpos != "ADD" and spellings[row.sense_key].islower()
                    )
                    counts["word class"] += CLASSES.get(upos, row.pos) not in (
                        row.pos,
                        row.pos.replace("s", "a"),
                    )
    shares = {
        kind: 100 * counts[kind] / counts["annotations"]
        for kind in ("names", "addresses", "word class")
    }
    shares |= {"misread": sum(shares.values()), "missed": 100 * counts["missed"] / counts["known"]}
    return {kind: round(share, 2) for kind, share in shares.items()}


def brands(store, method, **options):
    """Say how many of the marked names, and of the marked nouns, get a sense."""
    lines = Path(__file__).with_name("brands.tsv").read_text("utf-8").splitlines()
    kinds, marked = zip(*(line.split("\t") for line in lines if line[0] != "#"), strict=True)
    tagged = store.tag_many([re.sub(r"[][]", "", text) for text in marked], method, **options)
    got = defaultdict(list)
    for kind, text, rows in zip(kinds, marked, tagged, strict=True):
        got[kind] += [w in {row.word for row in rows} for w in re.findall(r"\[(\w+)]", text)]
    return ", ".join(f"{kind} {sum(words)} of {len(words)}" for kind, words in got.items())
