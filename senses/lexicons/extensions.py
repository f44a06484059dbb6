"""Reading a WN-LMF extension, or a small English lexicon in that format, as a draft."""

import logging
import re
from pathlib import Path
from typing import Any

from senses.errors import InputError
from senses.lexicons.drafts import Draft, Link, Reference, refusal, word_class
from senses.wordnet import lmf_files, lmf_relations, lmf_senses

log = logging.getLogger(__name__)


def read_extension(path: Path) -> Draft:
    """Where a file holds extensions, its other lexicons only say what those refer to."""
    lexicons: list[Any] = lmf_files.read_lexicons(path)
    added = [lexicon for lexicon in lexicons if "extends" in lexicon] or lexicons
    reader = _Reader(path, [lexicon for lexicon in lexicons if lexicon not in added])
    for lexicon in added:
        if not re.fullmatch("eng?(-.*)?", lexicon["language"], re.IGNORECASE):
            raise InputError(
                f"{path} is in the language {lexicon['language']!r}, and a lexicon is English. "
                "See `senses load-language`."
            )
    for step in (reader.add_synsets, reader.add_words, reader.add_links):
        for lexicon in added:
            step(lexicon)
    if reader.skipped:
        log.warning(
            "Left out %d examples, definitions or relations of senses that %s doesn't define.",
            *(reader.skipped, path),
        )
    return reader.draft


class _Reader:
    def __init__(self, path: Path, bases: list[Any]) -> None:
        self.draft, self.skipped, self._path = Draft(), 0, path
        self._synsets: dict[str, int] = {}
        self._lemmas: dict[str, Any] = {}  # by entry
        self._senses: dict[str, tuple[Reference, str]] = {}  # each one's synset and word
        for base in bases:
            self.draft.aliases |= {y["id"]: y["ili"] for y in base.get("synsets", []) if y["ili"]}
            for entry in base.get("entries", []):
                self._lemmas[entry["id"]] = lemma = entry["lemma"]
                for sense in entry.get("senses", []):
                    self._senses[sense["id"]] = sense["synset"], lemma["writtenForm"]

    def _where(self, element: Any) -> str:
        return f"{self._path}, at {element['id'][:100]}"

    def _synset(self, id: str) -> Reference:
        return self._synsets.get(id, id)

    def add_synsets(self, lexicon: Any) -> None:
        for synset in lexicon.get("synsets", []):
            where, definitions = self._where(synset), _texts(synset, "definitions")
            examples = _texts(synset, "examples")
            if synset.get("external"):
                self.skipped += len(definitions) + len(examples)
            elif not definitions:
                raise refusal(where, "it has no definition")
            elif synset["id"] in self._synsets:
                raise refusal(where, "two synsets have this id")
            else:
                pos = word_class(where, synset.get("partOfSpeech", ""))
                self._synsets[synset["id"]] = self.draft.add_synset(
                    where, pos, "; ".join(definitions), examples, synset.get("lexfile")
                )

    def add_words(self, lexicon: Any) -> None:
        """A synset's words come in the order of its `members`, whose first names it."""
        order = {
            member: place
            for synset in lexicon.get("synsets", [])
            for place, member in enumerate(synset.get("members", []))
        }
        pairs = [(e, sense) for e in lexicon.get("entries", []) for sense in e.get("senses", [])]
        pairs.sort(key=lambda pair: order.get(pair[1]["id"], order.get(pair[0]["id"], 0)))
        for entry, sense in pairs:
            if sense.get("external"):
                self.skipped += len(sense.get("examples", []))
                continue
            where, synset = self._where(sense), self._synset(sense["synset"])
            lemma = (
                self._external_lemma(entry, lexicon) if entry.get("external") else entry["lemma"]
            )
            word, pos = lemma["writtenForm"], word_class(where, lemma["partOfSpeech"])
            forms = [
                form["writtenForm"] for form in entry.get("forms", []) if "writtenForm" in form
            ]
            self.draft.rows.append(len(self.draft.words))
            self.draft.add_word(where, word, pos, synset, forms)
            self._senses[sense["id"]] = synset, word
            if isinstance(synset, int):
                self.draft.synsets[synset].pos = self.draft.synsets[synset].pos or pos
                self.draft.add_examples(where, synset, _texts(sense, "examples"))
            else:
                self.skipped += len(sense.get("examples", []))

    def _external_lemma(self, entry: Any, lexicon: Any) -> Any:
        """The store keeps no entries' ids, but wordnets spell them from the word: oewn-cookie-n."""
        from wn.compat.sensekey import unescape

        if entry["id"] in self._lemmas:
            return self._lemmas[entry["id"]]
        prefix = re.escape(lexicon["extends"]["id"])
        if not (match := re.fullmatch(rf"{prefix}-(.+)-([nvasr])(?:-\d+)?", entry["id"])):
            raise refusal(self._where(entry), "its id doesn't show its word; use a LexicalEntry")
        return {"writtenForm": unescape(match[1]), "partOfSpeech": match[2]}

    def add_links(self, lexicon: Any) -> None:
        owners = [(y, (self._synset(y["id"]), None)) for y in lexicon.get("synsets", [])]
        senses = [
            sense for entry in lexicon.get("entries", []) for sense in entry.get("senses", [])
        ]
        for owner, source in [*owners, *((sense, self._sense(sense["id"])) for sense in senses)]:
            for relation in owner.get("relations", []):
                target = self._sense(relation["target"])
                if not target and source and not source[1]:
                    target = self._synset(relation["target"]), None
                if not source or not target:
                    self.skipped += 1
                    continue
                kind = lmf_relations.kind_of(relation, "", "", "")
                link = Link(self._where(owner), source[0], kind, target[0], source[1], target[1])
                self.draft.links.append(link)

    def _sense(self, id: str) -> tuple[Reference, str | None] | None:
        sense: Any = {"id": id}
        if id not in self._senses and (key := lmf_senses.declared_key(sense)):
            return key, key.rpartition("%")[0]
        return self._senses.get(id)


def _texts(element: Any, kind: str) -> list[str]:
    return [child["text"] for child in element.get(kind, []) if child["text"]]
