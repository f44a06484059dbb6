"""What an encoder is shown, and in which order."""

from collections.abc import Iterable, Sequence

import numpy as np

from senses.corpus.tagged import TaggedText
from senses.encoders.pieces import WordPieces
from senses.tagging.derived import DerivedTables
from senses.tuning import brands, semcor, variation
from senses.tuning.batches import Batch, Windows, batches
from senses.tuning.examples import DEFINITIONS, GLOSSES, TEXT, WORDNET_EXAMPLES, Examples, line_up

_DICTIONARY_UNTIL = 0.8  # of the steps; the last ones are on running text alone
# A small set comes late, often and in small steps, or it would be forgotten.
_SMALL_FROM, _SMALL_EPOCHS, _SMALL_STEP = 0.4, 6, 2048


class Curriculum:
    """Gives each batch a time from 0 to 1, at random within the stretch that its text is meant for."""

    def __init__(
        self, derived: DerivedTables, splitter: WordPieces, pieces_a_step: int, seed: int
    ) -> None:
        self._derived, self._splitter, self._size = derived, splitter, pieces_a_step
        self._random = np.random.default_rng(seed)
        self._timed: list[tuple[float, Batch]] = []

    def steps(self) -> list[Batch]:
        return [batch for _, batch in sorted(self._timed, key=lambda pair: pair[0])]

    def add(
        self,
        examples: Examples,
        lengths: Sequence[int],
        start: float = 0,
        end: float = 1,
        size: int | None = None,
    ) -> None:
        """Add an epoch for each length of window, one after another."""
        cuts = {length: Windows.of(examples.found, self._splitter, length) for length in {*lengths}}
        times = np.linspace(start, end, len(lengths) + 1)
        for epoch, length in enumerate(lengths):
            for batch in batches(examples, cuts[length], size or self._size, self._random):
                self._timed.append((self._random.uniform(*times[epoch : epoch + 2]), batch))

    def add_semcor(self, texts: Sequence[TaggedText], lengths: Sequence[int]) -> None:
        """Add an epoch for each length of window, each retyped afresh, and short runs throughout."""
        retype = variation.Retyper(self._derived.inventory, self._random)
        for epoch, length in enumerate(lengths):
            examples = self._line_up(map(retype, texts), TEXT, counted=True)
            self.add(examples, [length], epoch / len(lengths), (epoch + 1) / len(lengths))
        self.add(self._line_up(variation.fragments(texts, self._random), TEXT), lengths[:1], 0.3)

    def add_web_text(self, treebank: Sequence[TaggedText], length: int) -> None:
        """Add a treebank, if there is one, and the sentences about brands."""
        filled = [text for _ in range(_SMALL_EPOCHS) for text in brands.sentences(self._random)]
        for texts, epochs in ((treebank, _SMALL_EPOCHS), (filled, 1)):
            if texts:
                self.add(self._line_up(texts, TEXT), [length] * epochs, _SMALL_FROM, 1, _SMALL_STEP)

    def add_dictionary(
        self,
        glosses: Sequence[TaggedText],
        length: int,
        *,
        epochs: int,
        share: float,
        definitions: bool,
    ) -> None:
        """Add a share of WordNet's examples for some epochs, and its other text for one."""
        sources = {WORDNET_EXAMPLES: list(semcor.wordnet_examples(self._derived)), GLOSSES: glosses}
        if definitions:
            sources[DEFINITIONS] = list(semcor.wordnet_definitions(self._derived))
        for source, texts in sources.items():
            if texts:
                examples = self._line_up(texts[:: round(1 / share)], source)
                lengths = [length] * (epochs if source == WORDNET_EXAMPLES else 1)
                self.add(examples, lengths, 0, _DICTIONARY_UNTIL)

    def _line_up(
        self, texts: Iterable[TaggedText], source: int, *, counted: bool = False
    ) -> Examples:
        inventory, index = self._derived.inventory, self._derived.index
        return line_up(list(texts), inventory, index, counted=counted, nested=True, source=source)
