"""What follows gradient descent: fitting a method for text that is unlike SemCor."""

from collections.abc import Sequence

from senses.corpus.tagged import TaggedText
from senses.runtime import workers
from senses.runtime.progress import Progress
from senses.tagging.annotator import Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.tuning import calibration, names
from senses.tuning.examples import line_up
from senses.wsd.weights import Weights

# WordNet's counts and ranks come from SemCor, so tuning trusts them more than other text warrants.
# At these shares of the prior, held-out SemCor scores as before and SemEval-07 better. `fast` has
# too little context to gain, and `contextual` gets some of the prior back through `fast`.
_TRUST = {"accurate": 0.7, "contextual": 0.5, "fast": 1}


def finished(
    derived: DerivedTables,
    weights: Weights,
    held_out: Sequence[TaggedText],
    treebank: Sequence[TaggedText],
    share: float,
    progress: Progress,
) -> Weights:
    """Weaken the prior, calibrate, and learn names. `share` says how much text to read for those."""
    arrays, settings = weights.arrays(), weights.settings
    method = settings["method"]

    def annotator() -> Annotator:
        recipe = Recipe(method, own_weights=Weights.of(arrays, **settings))
        return Annotator(derived, recipe, workers.cores())

    withheld = (1 - _TRUST[method]) * arrays["prior"]
    arrays["prior"] -= withheld
    progress("Calibrating", 0, None)
    trial = annotator()
    examples = line_up(held_out, trial.inventory, derived.index, counted=True, nested=trial.nested)
    arrays |= calibration.calibrated(trial, examples, arrays)
    progress("Learning names", 0, None)
    arrays |= names.refitted(annotator(), arrays, withheld, treebank, share)
    return Weights.of(arrays, **settings)
