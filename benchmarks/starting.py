"""Loading WordNet, and whole commands on one sentence."""

import os
import tempfile
from pathlib import Path

from benchmarks.measuring import SENSES, report, run, seconds
from senses.runtime import folders

SENTENCE = "He sat on the bank of the river and watched the cranes."


def load_wordnet(bench):
    with tempfile.TemporaryDirectory() as home:
        Path(home).chmod(0o755)
        environment = os.environ | {
            "SENSES_HOME": home,
            "SENSES_CACHE": str(folders.cache()),
            "SENSES_DATABASE_URL": "",
        }
        run(SENSES, "db", "start", env=environment)
        try:
            report(
                "`load-wordnet`, downloads aside",
                f"{seconds(lambda: run(SENSES, 'load-wordnet', env=environment)):.0f} s",
            )
        finally:
            run(SENSES, "db", "stop", env=environment)


def commands(bench):
    def nltk(code):
        return seconds(bench.in_new_nltk(code), 3)

    similarity = nltk("wn.synset('dog.n.01').wup_similarity(wn.synset('cat.n.01'))")
    lesk = nltk(
        f"from nltk.wsd import lesk; words = {SENTENCE!r}.split(); [lesk(words, w) for w in words]"
    )
    for arguments, peer in [
        (["--help"], None),
        (["similarity", "dog", "cat"], similarity),
        (["lookup", "bank"], similarity),
        (["nearest", "dog.n.01"], None),
        (["search", "a small dog"], None),
        (["tag", SENTENCE], lesk),
        (["tag", SENTENCE, "--method", "fast"], lesk),
    ]:
        run(SENSES, *arguments)
        ours = seconds(lambda arguments=arguments: run(SENSES, *arguments), 5)
        label = " ".join("…" if argument == SENTENCE else argument for argument in arguments)
        report(
            f"`senses {label}`",
            f"{ours:.2f} s",
            (peer and f"NLTK {peer:.2f} s") or "",
            peer and peer / ours,
        )
