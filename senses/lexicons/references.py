"""Finding what a draft's names and words refer to, and each new synset's part of speech."""

import re
from collections import defaultdict
from collections.abc import Iterable
from textwrap import shorten
from typing import NamedTuple

from senses.db.connection import Connection
from senses.db.statements import statements
from senses.lexicons.drafts import Draft, Reference, refusal
from senses.wordnet.reading import word_class
from senses.wordnet.taxonomy import HYPERNYMS

_SQL = statements("lexicons")
_NAME = re.compile(r"(.+)\.([nvar])\.\d+")
_SHOWN = 6


class Known(NamedTuple):
    """A synset of the store."""

    id: int
    name: str
    pos: str
    lexname: str
    definition: str


def spelled(connection: Connection, words: Iterable[str]) -> dict[str, str]:
    """Spell words as the store's index does."""
    return dict(connection.execute(_SQL["spelled"], [list(set(words))]).fetchall())


class References:
    """A word means the new synset that it names; failing that, its one sense in the store."""

    def __init__(self, connection: Connection, draft: Draft) -> None:
        self._connection, self._draft = connection, draft
        ends = (end for link in draft.links for end in (link.source, link.target))
        names = {r for r in (*ends, *(word.synset for word in draft.words)) if isinstance(r, str)}
        words = (text for word in draft.words for text in (word.spelling, *word.forms))
        lemmas = (w for link in draft.links for w in (link.source_lemma, link.target_lemma) if w)
        self.spelled = spelled(connection, [*names, *words, *lemmas])
        self.new_names: dict[str, int] = {}
        """The names that the new synsets get, by which rows may refer to them."""
        self._new: dict[str, dict[int, None]] = defaultdict(dict)
        for word in draft.words:
            if isinstance(word.synset, int):
                self._new[self.spelled[word.spelling]][word.synset] = None
        self._named: dict[str, Known] = {}
        self._senses: dict[str, list[Known]] = defaultdict(list)
        aliases = [draft.aliases.get(name) for name in names]
        for name, is_name, *row in connection.execute(_SQL["meanings"], [list(names), aliases]):
            if is_name:
                self._named[name] = Known(*row)
            else:
                self._senses[name].append(Known(*row))

    def find(
        self, where: str, name: Reference, pos: str, but: Reference | None = None
    ) -> int | Known:
        """Return the place of a new synset, or one of the store's. A word can't mean `but`."""
        if isinstance(name, int):
            return name
        if name in self._named:
            return self._named[name]
        if (word := self.spelled[name]) in self.new_names:
            return self.new_names[word]
        synsets = self._draft.synsets
        new = [i for i in self._new.get(word, ()) if not pos or synsets[i].pos in (pos, "")]
        stored = [y for y in self._senses.get(name, ()) if pos in ("", word_class(y.pos))]
        found: list[int] | list[Known] = [i for i in new if i != but] or stored or new
        if len(found) == 1:
            return found[0]
        if found is stored and stored:
            listed = "; ".join(
                f"{y.name} ({shorten(y.definition, 70, placeholder='...')})"
                for y in stored[:_SHOWN]
            )
            raise refusal(where, f"{name!r} has {len(stored)} senses. Name one of them: {listed}")
        if found:
            raise refusal(
                where, f"{len(found)} new senses are called {name!r}. Add those first, to name one"
            )
        [(likely,)] = self._connection.execute(_SQL["likely"], [name])
        hint = f". Did you mean {likely}? `senses lookup` lists a word's senses" if likely else ""
        raise refusal(where, f"there is no synset {name[:100]!r}{hint}")

    def settle_classes(self) -> None:
        """Give each new synset that has no part of speech that of its first hypernym."""
        synsets = self._draft.synsets
        above = {k.source: k for k in reversed(self._draft.links) if k.kind in HYPERNYMS}
        for start in range(len(synsets)):
            path, place, pos = dict[int, None](), start, synsets[start].pos
            while not pos:
                if place in path or place not in above:
                    cause = "its hypernyms form a cycle" if place in path else "it has no pos"
                    raise refusal(synsets[place].where, cause)
                path[place], link = None, above[place]
                if isinstance(link.target, str) and (name := _NAME.fullmatch(link.target)):
                    pos = name[2]
                elif isinstance(found := self.find(link.where, link.target, "", place), Known):
                    pos = word_class(found.pos)
                else:
                    place, pos = found, synsets[found].pos
            for place in path:
                synsets[place].pos = pos
