"""Usage: python -m benchmarks [SECTION...]. It uses the store that the environment names."""

import sys
import tempfile
from pathlib import Path

from benchmarks import (
    accuracy,
    analysis,
    annotating,
    correcting,
    following,
    growth,
    interfaces,
    languages,
    own_senses,
    queries,
    searching,
    serving,
    starting,
    vectors,
    web,
)
from benchmarks.measuring import PREFIX, SHARED, Bench
from senses import Store

SECTIONS = {
    "load": starting.load_wordnet,
    "start": starting.commands,
    "wikipedia": annotating.wikipedia,
    "shapes": annotating.shapes,
    "contextual": annotating.contextual,
    "measures": queries.measures,
    "neighbours": queries.neighbours,
    "lexicon": interfaces.lexicon,
    "corpus": interfaces.corpus,
    "clients": serving.clients,
    "output": serving.output,
    "search": searching.speed,
    "relevance": searching.relevance,
    "corrections": correcting.both,
    "following": following.trickle,
    "languages": languages.other_languages,
    "http": web.http,
    "analysis": analysis.collocates_and_trends,
    "own-senses": own_senses.all_targets,
    "many-senses": own_senses.fifty_thousand,
    "growth": growth.tenfold,
    "growth-on-jobs": growth.tenfold_on_jobs,
    "vectors": vectors.load_and_train,
    "google-news": vectors.three_million_words,
    "accuracy": accuracy.both,
}


def clean(store):
    for job in store.jobs():
        if job.name.startswith(PREFIX):
            store.remove_job(job.name)
    for model in store.models():
        if model.name.startswith(PREFIX):
            store.remove_model(model.name)


def main():
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"No section {', '.join(unknown)}. The sections are {', '.join(SECTIONS)}.")
    if not SHARED.is_dir():
        sys.exit(f"The benchmarks read {SHARED}, which is absent.")
    with Store() as store, tempfile.TemporaryDirectory() as scratch:
        store.ensure_wordnet()
        if not store.status().indexed:
            store.load_wordnet(wait=True)
        clean(store)
        bench = Bench(store, Path(scratch))
        try:
            for name in sys.argv[1:] or SECTIONS:
                print(
                    f"\n## {name}\n\n| What | senses | Peer | Ratio |\n|---|---|---|---|",
                    flush=True,
                )
                SECTIONS[name](bench)
        finally:
            clean(store)


main()
