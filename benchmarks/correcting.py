"""Correcting a large job, and what `tune --job` gains from 200 corrections."""

import csv
import random
from collections import Counter

from benchmarks.measuring import PREFIX, measure, report, seconds
from senses import Document
from senses.tuning import semcor

CORRECTIONS = 200


def both(bench):
    speed(bench, bench.jobs[0])
    learning(bench)


def speed(bench, job):
    store = bench.store
    uses = store.concordance("bank.n.01", job, k=CORRECTIONS + 22, seed=1)
    uses = [(use.document, use.start_char) for use in uses if use.word.lower().startswith("bank")]
    made = []

    def one():
        made.append(store.correct(job, *uses.pop(), "bank.n.02").id)

    def timed(what, action, repeats=1):
        report(what, f"{seconds(action, repeats) * 1000:,.0f} ms")

    timed("The first correction, from Python (aim 200 ms)", one)
    timed("A later one", one, 10)
    timed("Undoing one", lambda: store.undo(job, made.pop()), 10)
    command = measure("correct", job, *uses.pop(), "bank.n.02")
    report("`senses correct`", f"{command.seconds * 1000:,.0f} ms")
    with (file := bench.scratch / "corrections.csv").open("w", newline="") as output:
        table = [("document", "start_char", "synset"), *((*use, "bank.n.02") for use in uses[1:])]
        csv.writer(output).writerows(table)
    timed(f"{len(uses) - 1} corrections from a file", lambda: store.import_corrections(job, file))
    timed("The review list", lambda: store.review(job), 3)
    taken = seconds(lambda: made.append(store.pin(job, "bank", "bank.n.02")))
    report(f"Pinning a word of {made[-1].uses:,} uses", f"{taken:.1f} s")
    timed("A correction in a job that has a pin", one)
    store.undo(job, [row.id for row in store.corrections(job)])


def learning(bench):
    """A reader mends errors in the first halves of the SemCor documents that tuning holds out.

    The second halves are scored, from raw text. The settings were chosen the other way round.
    """
    store, job, weights = bench.store, f"{PREFIX}semcor", bench.scratch / "corrected.safetensors"
    synsets = dict(bench.sql("SELECT sense_key, synset FROM senses.word_senses"))
    texts = semcor.split(1)[1]
    gold = {
        (text.name, mark.start, mark.end): [synsets[key] for key in mark.keys if key in synsets]
        for text in texts
        for mark in text.marks
        if not synsets.keys().isdisjoint(mark.keys)
    }
    cuts = {text.name: text.text.index("\n\n", len(text.text) // 2) for text in texts}
    store.annotate([Document(t.name, t.text[: cuts[t.name]]) for t in texts], job=job)
    errors = [
        (name, row.start_char, right[0])
        for name in cuts
        for row in store.annotations(job, name)
        if (right := gold.get((name, row.start_char, row.end_char)))
        and row.synset not in right
        and right[0] in {sense.synset for sense in store.lookup(row.word)}
    ]

    def answers(**options):
        tagged = store.tag_many([text.text[cuts[text.name] :] for text in texts], **options)
        return {
            (name, cut + row.start_char, cut + row.end_char): row
            for (name, cut), rows in zip(cuts.items(), tagged, strict=True)
            for row in rows
        }

    made = store.correct_many(job, random.Random(0).sample(errors, CORRECTIONS))
    report("`tune --job`", f"{seconds(lambda: store.tune(weights, job=job)):.1f} s")
    before, after = answers(), answers(weights=weights)
    keys = {sense.sense_key for row in made for sense in store.lookup(row.word)}
    counts = Counter()
    for place, right in gold.items():
        if place[1] >= cuts[place[0]]:
            rows = before.get(place), after.get(place)
            is_corrected = any(row and row.sense_key in keys for row in rows)
            for group in ("corrected words" if is_corrected else "other words", "all words"):
                counts[group] += 1
                for turn, row in enumerate(rows):
                    counts[group, turn] += bool(row and row.synset in right)
    for group in ("corrected words", "other words", "all words"):
        shipped, tuned = (100 * counts[group, turn] / counts[group] for turn in range(2))
        what = (
            f"Right on held-out text after {CORRECTIONS} corrections: {group} ({counts[group]:,})"
        )
        report(what, f"{tuned:.1f}%", f"shipped weights {shipped:.1f}%", tuned / shipped)
