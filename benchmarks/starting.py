"""Loading WordNet, and whole commands on one sentence."""

import os
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import SENSES, report, run, seconds
from senses.runtime import folders
from senses.wordnet import sources

EXAMPLES = Path(__file__).parents[1] / "examples"
SENTENCE = "He sat on the bank of the river and watched the cranes."


def load_wordnet(bench):
    """A newcomer's wait: the downloads are there, but no tables, kernels or compiled encoder."""
    sources.edition_folder("3.0")
    with tempfile.TemporaryDirectory() as home:
        Path(home).chmod(0o755)
        Path(home, "cache").mkdir()
        for name in ("nltk", "conda"):
            if (folders.cache() / name).exists():
                Path(home, "cache", name).symlink_to(folders.cache() / name)
        environment = os.environ | {
            "SENSES_HOME": home,
            "SENSES_CACHE": f"{home}/cache",
            "SENSES_DATABASE_URL": "",
            "NUMBA_CACHE_DIR": f"{home}/kernels",
        }
        senses = partial(run, SENSES, env=environment)
        senses("db", "start")
        try:
            loading = seconds(lambda: senses("load-wordnet"))
            annotating = seconds(lambda: senses("annotate", "--corpus", EXAMPLES))
            indexing = seconds(lambda: senses("load-wordnet", "--wait"))
        finally:
            senses("db", "stop")
    report("`load-wordnet`, downloads aside", f"{loading:.0f} s")
    report("The first `annotate`", f"{annotating:.1f} s")
    report("Both", f"{loading + annotating:.0f} s")
    report("After that, until the server has indexed the vectors", f"{indexing:.0f} s")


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
