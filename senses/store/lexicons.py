"""The part of `Store` that keeps users' own words and senses."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from senses.errors import InputError
from senses.lexicons.records import Addition, Lexicon, OwnSense, UnknownWord
from senses.store import arguments
from senses.store.client import StrPath
from senses.store.loading import Loading


class Lexicons(Loading):
    def add_lexicon(
        self,
        source: StrPath | Iterable[Mapping[str, Any]],
        name: str | None = None,
        *,
        encoding: str | None = None,
    ) -> Addition:
        """Add rows, a table's file or a WN-LMF extension to a lexicon, which may be new.

        A row has a `lemma`, a `definition` and a `hypernym`, and may have a `pos`, `examples` and
        irregular `forms`; or it has a `lemma` and a `synset`. All rows are added, or none.
        A file's lexicon is called after it unless named; "computing" is the one that is shipped.

        >>> row = {"lemma": "zorb", "definition": "a ball to roll in", "hypernym": "ball.n.01"}
        >>> store.add_lexicon([row], "sports").names
        ['zorb.n.01']
        >>> store.remove_lexicon("sports")
        """
        from senses.lexicons import adding, drafts, files

        name = arguments.optional_text(name, "name")
        if isinstance(source, str | os.PathLike):
            path = files.located(arguments.path(source, "source"))
            name = path.name.partition(".")[0] if name is None else name
            draft = files.read_file(path, arguments.optional_text(encoding, "encoding"))
        elif name is None:
            raise InputError("Name the lexicon that the rows are to go into.")
        else:
            draft = drafts.from_rows(_numbered(source))
        self.ensure_wordnet()
        return adding.add(self._database.url(), draft, name, self.progress)

    def lexicons(self) -> list[Lexicon]:
        """List the lexicons, oldest first."""
        return self._rows(Lexicon, "SELECT * FROM senses.lexicons()")

    def lexicon_senses(self, name: str | None = None) -> list[OwnSense]:
        """List the senses of one lexicon, or of all."""
        name = arguments.optional_text(name, "name")
        return self._rows(OwnSense, "SELECT * FROM senses.lexicon_senses(%s)", name)

    def remove_lexicon(self, name: str) -> None:
        """Remove a lexicon, unless a job uses its senses or another lexicon builds on them."""
        from senses.lexicons import removing

        self._check()
        removing.remove(self._database.url(), arguments.text(name, "name"))

    def unknown_words(self, job: str, k: int = 50) -> list[UnknownWord]:
        """List a job's commonest words that neither WordNet nor a lexicon has."""
        from senses.lexicons import unknown

        job, k = arguments.text(job, "job"), arguments.count(k, "k")
        return unknown.unknown_words(self._derived, job, k, self.progress)


def _numbered(source: Any) -> Iterable[tuple[str, Mapping[str, Any]]]:
    if hasattr(source, "to_dict"):  # a data frame, which would yield its headings
        source = source.to_dict("records")
    for number, row in enumerate(arguments.listed(source, "source"), 1):
        row = row._asdict() if hasattr(row, "_asdict") else row
        if not isinstance(row, Mapping):
            raise InputError(f"Row {number} must be a dictionary, not {type(row).__name__}.")
        yield f"Row {number}", row
