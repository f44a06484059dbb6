"""The part of `Store` that loads WordNet, which every other part needs."""

import functools
import logging
from typing import TYPE_CHECKING

from senses.db import schema
from senses.store import arguments
from senses.store.client import Client, StrPath

if TYPE_CHECKING:
    from senses.loading.wordnet import WordNetSummary
    from senses.tagging.derived import DerivedTables, Latest

log = logging.getLogger(__name__)


class Loading(Client):
    def load_wordnet(
        self, edition: str | None = None, *, source: StrPath | None = None, wait: bool = False
    ) -> "WordNetSummary":
        """Create the schema, and load WordNet (3.0 unless told) and the default model, once.

        `source` is a folder of WordNet's files, or a WN-LMF file. The embedded server indexes the
        vectors afterwards, and `wait` waits for that too.

        >>> store.load_wordnet()
        WordNetSummary(edition='3.0', synsets=117659, senses=206941, changed=False)
        """
        from senses.loading.wordnet import load_wordnet

        folder = None if source is None else arguments.path(source, "source")
        return load_wordnet(
            self._database,
            arguments.optional_text(edition, "edition"),
            folder,
            self.progress,
            wait=wait,
        )

    def ensure_wordnet(self) -> None:
        """Load WordNet 3.0 into an empty embedded store. An external one must be loaded on purpose."""
        if not self._is_ready and self._database.embedded and not schema.edition(self._database):
            log.info("The store is empty, so WordNet 3.0 is loaded first.")
            self.load_wordnet()
        self._check()

    @functools.cached_property
    def _latest(self) -> "Latest":
        from senses.tagging.derived import Latest

        self._check()
        return Latest(self._database)

    @property
    def _derived(self) -> "DerivedTables":
        return self._latest.tables()
