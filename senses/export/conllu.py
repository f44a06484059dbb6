"""A job as CoNLL-U, with the senses in the MISC column."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import pyarrow
from pyarrow import compute

from senses.annotations.layout import ORIGINS
from senses.annotations.reading import StoredDocuments
from senses.export.extras import Extras, as_text, lexnames
from senses.export.strings import joined, mapped, sense_table
from senses.runtime.arrays import Array, kernel
from senses.tagging.derived import DerivedTables
from senses.wsd.tokens import SENTENCE, tokenise

_UPOS = {"n": "NOUN", "v": "VERB", "a": "ADJ", "s": "ADJ", "r": "ADV"}
_NO_SYNTAX = "\t_" * 5 + "\t"
_SPACES = np.array([chr(code).isspace() for code in range(0x3002)])  # U+3000 is the last space
# Marks stay with the sign before them, as `=` and U+0338 are one character in NFC.
_COMBINES = np.array([unicodedata.category(chr(code))[0] == "M" for code in range(0x12000)])
_UNFIT_FOR_AN_ID = re.compile(r"[\s\x00-\x1f\x7f-\x9f%/]")  # UD reserves the slash


class _Words(NamedTuple):
    """The fields of `Tokens` that `_spans` reads."""

    codes: Array
    char_bounds: Array
    bounds: Array
    starts: Array
    ends: Array
    gaps: Array


def sentences(derived: DerivedTables, extras: Extras) -> Callable[[StoredDocuments], Any]:
    """Give an Arrow array of sentences. A phrase is one token, which may hold spaces."""
    senses = sense_table(derived.inventory)
    columns = joined(
        *("\t", senses["lemma"], "\t", mapped(senses["pos"], _UPOS.__getitem__), _NO_SYNTAX),
        *("Synset=", senses["synset"], "|SenseKey=", senses["sense_key"]),
        *(("|Lexname=", lexnames(derived)) if extras.lexname else ()),
    )
    # A token with no sense takes one of two more rows, by whether a space follows it.
    plain = pyarrow.array([f"\t_\t_{_NO_SYNTAX}{misc}" for misc in ("_", "SpaceAfter=No")])
    columns = pyarrow.concat_arrays([columns, plain.cast(columns.type)])
    characters = derived.index.characters
    return lambda block: _sentences(block, columns, characters, extras)


def _sentences(block: StoredDocuments, columns: Any, characters: Array, extras: Extras) -> Any:
    tokens = tokenise(block.texts, characters)
    words = _Words._make(getattr(tokens, field) for field in _Words._fields)
    starts, ends, annotations, documents, numbers = _spans(words, *block.spans())
    opens = (np.diff(numbers, prepend=-1) != 0) | (np.diff(documents, prepend=-1) != 0)
    firsts = np.flatnonzero(opens)
    bounds = np.append(firsts, len(starts))
    spaced = np.append(opens[1:] | (starts[1:] > ends[:-1]), True)[: len(starts)]
    sensed = annotations >= 0
    forms = mapped(block.cut(starts, ends), _form)
    origins = pyarrow.array(["", *(f"|Origin={origin}" for origin in ORIGINS[1:])])
    lines = joined(
        np.arange(len(starts)) - np.repeat(firsts, np.diff(bounds)) + 1,
        "\t",
        forms,
        columns.take(
            np.where(sensed, np.append(block.senses, 0)[annotations], len(columns) - 1 - spaced)
        ),
        mapped(np.append(block.confidences, np.nan), _confidence).take(
            annotations % (len(block.senses) + 1)
        ),
        origins.take(np.append(block.origins, 0)[annotations]),
        compute.if_else(sensed & ~spaced, "|SpaceAfter=No\n", "\n"),
    )
    text = joined(forms, compute.if_else(spaced & ~np.roll(opens, -1), " ", ""))
    names = [_identifier(name) for name in block.names]
    fields = extras.fields(block) if extras.metadata else [{}] * len(names)
    headers = pyarrow.array(list(map(_header, names, fields, strict=False))).take(documents[firsts])
    is_new = np.diff(documents[firsts], prepend=0 if block.first_char else -1) != 0
    return joined(
        compute.if_else(is_new, headers, ""),
        "# sent_id = ",
        pyarrow.array(names).take(documents[firsts]),
        *("-", numbers[firsts] + block.first_sentence, "\n# text = ", _grouped(text, bounds)),
        *("\n", _grouped(lines, bounds), "\n"),
    )


def _header(name: str, fields: dict[str, Any]) -> str:
    """Open a document. Its metadata is written as the treebank GUM writes it."""
    lines = (
        f"# meta::{_identifier(field).replace('=', '%3D')} = {_form(as_text(value))}\n"
        for field, value in fields.items()
        if value is not None
    )
    return f"# newdoc id = {name}\n{''.join(lines)}"


def _form(text: str) -> str:
    """Put a token on one line, in NFC. An imported annotation may cover nothing but spaces."""
    return unicodedata.normalize("NFC", " ".join(text.split())) or "_"


def _identifier(name: str) -> str:
    """Percent-encode what an id can't hold, so that different names stay different."""
    escaped = _UNFIT_FOR_AN_ID.sub(lambda unfit: quote(unfit[0], safe=""), name)
    # Normalising would give two names one id.
    return escaped if unicodedata.is_normalized("NFC", escaped) else quote(name, safe="")


def _confidence(confidence: float) -> str:
    return "" if np.isnan(confidence) else f"|Confidence={confidence:g}"


def _grouped(strings: Any, bounds: Array) -> Any:
    nothing = pyarrow.scalar("", strings.type)
    return compute.binary_join(pyarrow.LargeListArray.from_arrays(bounds, strings), nothing)


@kernel
def _spans(words: _Words, annotated_starts: Array, annotated_ends: Array) -> Array:
    """Cut text into annotations, other words and marks.

    Returns (5, spans): start, end, annotation or -1, document, and sentence.
    """
    codes, bounds, starts = words.codes, words.bounds, words.starts
    spans = np.empty((len(codes), 5), np.int64)  # pages that are never written cost nothing
    n = annotation = 0
    for document in range(len(bounds) - 1):
        at, limit = words.char_bounds[document], words.char_bounds[document + 1]
        word, counted, last_word = bounds[document], bounds[document] + 1, bounds[document + 1]
        sentence, run_end = 0, at
        while at < limit:
            following = limit
            if annotation < len(annotated_starts):
                following = annotated_starts[annotation]
            if _SPACES[min(codes[at], len(_SPACES) - 1)] and at != following:
                at += 1
                continue
            # Quotes and brackets that touch a sentence's first word belong to that sentence.
            run_end = max(run_end, at)
            while run_end < limit and not _SPACES[min(codes[run_end], len(_SPACES) - 1)]:
                run_end += 1
            while counted < last_word and starts[counted] < run_end:
                sentence += words.gaps[counted] == SENTENCE
                counted += 1
            while word < last_word and starts[word] < at:
                word += 1
            if at == following:
                end, own = annotated_ends[annotation], annotation
                annotation += 1
            else:
                is_word = word < last_word and starts[word] == at
                end, own = min(words.ends[word] if is_word else at + 1, following), -1
                while (
                    end < min(following, limit) and _COMBINES[min(codes[end], len(_COMBINES) - 1)]
                ):
                    end += 1
            spans[n, 0], spans[n, 1], spans[n, 2] = at, end, own
            spans[n, 3], spans[n, 4] = document, sentence
            n, at = n + 1, end
    return spans[:n].T.copy()
