"""The figures of docs/accuracy.md."""

from benchmarks.measuring import SHARED, report
from benchmarks.misreadings import brands, misreadings

SETS = "mc28.txt rg65.txt wordsim353.csv men.txt men-test.txt simlex999.txt mturk771.csv mturk287.txt rare-words.txt scws.txt"


def both(bench):
    store, file = bench.store, SHARED / "wsd/ALL.data.xml"
    for method in ("accurate", "contextual", "fast", "first-sense", "mssa", "mssa-d"):
        options = {"model": bench.google} if "mssa" in method else {}
        given, raw = (store.evaluate_wsd(file, method, raw=raw, **options) for raw in (False, True))
        parts = (
            given.by_set
            | given.by_pos
            | {"not first": given.not_first_sense, "rare": given.rare_senses}
        )
        report(
            f"`{method}`",
            f"F1 {given.f1}, raw {raw.f1}; calibration error {given.calibration_error}, raw {raw.calibration_error}; raw coverage {raw.sure_coverage}",
            ", ".join(f"{name} {f1:.1f}" for name, f1 in parts.items()),
        )
    for method in ("accurate", "contextual", "fast"):
        # Tuning reads the first document and every other one after it.
        for label, part in [("unseen half", slice(1, None, 2)), ("all", slice(None))]:
            report(f"`{method}` on web text, {label}", misreadings(store, method, part))
        report(f"`{method}`, marked words that get a sense", brands(store, method))
    for score in store.evaluate_similarity(
        [SHARED / "similarity" / name for name in SETS.split()], measures=["hybrid", "strict"]
    ):
        report(
            f"`{score.measure}`, {score.dataset}",
            f"Spearman {score.spearman:.3f}, {score.covered} of {score.pairs}",
        )
    for score in store.evaluate_similarity(
        [SHARED / "similarity/simlex999.txt"], measures=["hybrid", "strict"], pos="n"
    ):
        report(f"`{score.measure}`, SimLex's nouns", f"Spearman {score.spearman:.3f}")
