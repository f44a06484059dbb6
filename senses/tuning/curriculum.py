"""What an encoder is shown, and in which order."""

from collections.abc import Iterable, Sequence

import numpy as np

from senses.corpus.tagged import TaggedText
from senses.tagging.derived import DerivedTables
from senses.tuning import semcor, variation
from senses.tuning.contextual import Batch, ContextualNetwork
from senses.tuning.examples import GLOSSES, TEXT, WORDNET_EXAMPLES, Examples, line_up

_DICTIONARY_UNTIL = 0.8  # of the steps; the last ones are on running text alone


class Curriculum:
    """Gives each batch a time from 0 to 1, at random within the stretch that its text is meant for."""

    def __init__(self, network: ContextualNetwork, derived: DerivedTables) -> None:
        self._network, self._derived = network, derived
        self._random = np.random.default_rng(0)
        self._timed: list[tuple[float, Batch]] = []

    def steps(self) -> list[Batch]:
        return [batch for _, batch in sorted(self._timed, key=lambda pair: pair[0])]

    def add(self, examples: Examples, length: int, start: float = 0, end: float = 1) -> None:
        for batch in self._network.batches(examples, length, self._random):
            self._timed.append((self._random.uniform(start, end), batch))

    def add_semcor(self, texts: Sequence[TaggedText], lengths: Sequence[int]) -> None:
        """Add an epoch for each length of window, each retyped afresh, and short runs throughout."""
        retype = variation.Retyper(self._derived.inventory, self._random)
        for epoch, length in enumerate(lengths):
            examples = self._line_up(map(retype, texts), TEXT, counted=True)
            self.add(examples, length, epoch / len(lengths), (epoch + 1) / len(lengths))
        self.add(self._line_up(variation.fragments(texts, self._random), TEXT), lengths[0], 0.3)

    def add_treebank(self, texts: Sequence[TaggedText], lengths: Sequence[int]) -> None:
        """Add an epoch for each length of window. A treebank is small, so it comes late."""
        for length in lengths if texts else ():
            self.add(self._line_up(texts, TEXT), length, 0.4)

    def add_dictionary(
        self, glosses: Sequence[TaggedText], length: int, *, epochs: int, share: float
    ) -> None:
        """Add a share of WordNet's examples for some epochs, and tagged glosses for one."""
        every = round(1 / share)
        texts = list(semcor.wordnet_examples(self._derived))[::every]
        examples, stretch = self._line_up(texts, WORDNET_EXAMPLES), _DICTIONARY_UNTIL / epochs
        for epoch in range(epochs):
            self.add(examples, length, epoch * stretch, (epoch + 1) * stretch)
        if glosses:
            self.add(self._line_up(glosses[::every], GLOSSES), length, 0, _DICTIONARY_UNTIL)

    def _line_up(
        self, texts: Iterable[TaggedText], source: int, *, counted: bool = False
    ) -> Examples:
        inventory, index = self._derived.inventory, self._derived.index
        return line_up(list(texts), inventory, index, counted=counted, nested=True, source=source)
