"""Corpora that bring their own senses: `word#offset#pos` lines, and sense-tagged XML."""

import io
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import IO

import numpy as np

from senses.corpus import decoding
from senses.corpus.documents import Document, Failure, UnreadableError, check_length
from senses.corpus.files import printable
from senses.corpus.tagged import read_tagged
from senses.db.connection import connect
from senses.db.statements import statements
from senses.jobs.corpora import Corpus, name_of
from senses.runtime.arrays import offsets_of
from senses.tagging.derived import DerivedTables
from senses.wordnet import offsets

_LONGEST_WORD = 250
_PARTS_TO_JUDGE_BY, _HEAD_OF_A_PART = 100, 1000
_PART = 100_000  # characters of a line that are read beyond a block
_NAMED = 5  # of a line's tokens that have no synset


def imported_corpus(
    derived: DerivedTables,
    path: Path,
    *,
    keys: Path | None,
    edition: str | None,
    encoding: str | None,
) -> Corpus:
    with decoding.opened(path):
        is_xml = decoding.inner_suffix(path) == ".xml"
    items = (
        _from_xml(derived, path, keys) if is_xml else _from_tokens(derived, path, edition, encoding)
    )
    return Corpus(
        items,
        name_of(path).removesuffix(".data"),
        [printable(path.resolve())],
        {},
        path.stat().st_size,
    )


def _is_word(text: str) -> bool:
    return len(text) <= _LONGEST_WORD and any(c.isalnum() and c < "\uffff" for c in text)


def _from_xml(
    derived: DerivedTables, path: Path, keys: Path | None
) -> Iterator[Document | Failure]:
    for text in read_tagged(path, keys):
        known = iter(
            derived.inventory.find([key for mark in text.marks for key in mark.keys]).tolist()
        )
        senses = []
        for mark in text.marks:
            found = [sense for sense in islice(known, len(mark.keys)) if sense >= 0]
            if found and _is_word(text.text[mark.start : mark.end]):
                senses.append((mark.start, mark.end, found[0]))
            else:
                yield Failure(
                    path.name, None, f"{mark.id}: the loaded WordNet has no {' '.join(mark.keys)}"
                )
        yield Document(
            text.name, text.text, file=path.name, senses=np.array(senses, np.int32).tobytes()
        )


def _from_tokens(
    derived: DerivedTables, path: Path, edition: str | None, encoding: str | None
) -> Iterator[Document | Failure]:
    """Read a document a line. Tokens of another form are kept as plain words."""
    resolver = _Resolver(derived, edition)
    with decoding.opened(path) as raw:
        parts = islice(_parts(raw, encoding), _PARTS_TO_JUDGE_BY)
        head = [token for _, tokens, _ in parts for token in tokens[:_HEAD_OF_A_PART]]
        tagged = [resolver[token][1] for token in head if offsets.parse(token)]
        if head and not tagged:
            raise UnreadableError("has no word#offset#pos tokens, and isn't named .xml")
        offsets.check_match(sum(sense >= 0 for sense in tagged), len(tagged), str(path), edition)
        raw.seek(0)
        line = _Line()
        for number, tokens, is_last in _parts(raw, encoding):
            line.add(tokens, resolver)
            check_length(line.length, number)
            if is_last:
                items, line = line.items(path.name, number), _Line()
                yield from items


def _parts(raw: IO[bytes], encoding: str | None) -> Iterator[tuple[int, list[str], bool]]:
    """Yield a line's number, some of its tokens, and whether they are its last.

    A long line comes in parts, as the list of all its tokens would outweigh it many times.
    """
    number, rest, ending = 1, "", ""
    for block in decoding.plain_text(raw, encoding).blocks(_PART):
        whole = rest + (block.removeprefix("\n") if ending == "\r" else block)
        rest, ending = "", block[-1:]
        for line in io.StringIO(whole, newline=""):
            if decoding.MARK in line:
                raise UnreadableError(decoding.UNDECODABLE, number)
            tokens, is_last = line.split(), line[-1] in "\r\n"
            if tokens and not line[-1].isspace():
                rest = tokens.pop()  # the next block may go on with it
                check_length(len(rest), number)
            yield number, tokens, is_last
            number += is_last
    yield number, rest.split(), True


class _Line:
    def __init__(self) -> None:
        self.length = 0
        self._texts: list[str] = []
        self._spans: list[bytes] = []
        self._unmatched: list[str] = []

    def add(self, tokens: list[str], resolver: _Resolver) -> None:
        if not tokens:
            return
        resolved = list(map(resolver.__getitem__, tokens))
        words = list(map(itemgetter(0), resolved))
        senses = np.fromiter(map(itemgetter(1), resolved), np.int32, len(words))
        bounds = self.length + offsets_of(np.fromiter(map(len, words), np.int64, len(words)) + 1)
        spans = np.stack([bounds[:-1], bounds[1:] - 1, senses], axis=1, dtype=np.int32)
        unmatched = (tokens[i] for i in np.flatnonzero(senses < 0) if words[i] != tokens[i])
        self._unmatched += islice(unmatched, _NAMED - len(self._unmatched))
        self._texts.append(" ".join(words))
        self._spans.append(spans[senses >= 0].tobytes())
        self.length = int(bounds[-1])

    def items(self, file: str, number: int) -> list[Document | Failure]:
        items: list[Document | Failure] = []
        if self._unmatched:
            cause = f"no synset for {' '.join(self._unmatched)}; the words are stored without"
            items.append(Failure(file, number, cause))
        if self._texts:
            text, spans = " ".join(self._texts), b"".join(self._spans)
            items.append(Document(f"{file}:{number}", text, None, "", file, number, spans))
        return items


class _Resolver(dict[str, tuple[str, int]]):
    """Maps a token to its word and its sense, or -1."""

    def __init__(self, derived: DerivedTables, edition: str | None) -> None:
        with connect(derived.url) as connection:
            self._synsets = offsets.synsets_by_offset(connection, edition)
        inventory = self._inventory = derived.inventory
        self._senses: dict[str, list[int]] = {}
        for sense in np.argsort(inventory.members, kind="stable").tolist():
            self._senses.setdefault(inventory.synset_name(sense), []).append(sense)
        self._forms = set(derived.rows(statements("annotations")["word_forms"].as_string()))

    def __missing__(self, token: str) -> tuple[str, int]:
        if not (parsed := offsets.parse(token)):
            return token, -1
        word, senses = parsed[0], self._senses.get(self._synsets.get(parsed[1], ""), [-1])
        if not _is_word(word):
            senses = [-1]
        own = (
            s for s in senses if s >= 0 and (word.lower(), self._inventory.lemma(s)) in self._forms
        )
        self[token] = word.replace("_", " "), next(own, senses[0])
        return self[token]
