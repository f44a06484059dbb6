"""A job as CoNLL-U, with the senses in the MISC column."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from senses.arrays import Array
from senses.disambiguation.lexicon import CLASSES
from senses.disambiguation.tokens import SENTENCE, tokenise
from senses.jobs.reading import StoredDocuments
from senses.resources import Resources

_UPOS = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}


def sentences(block: StoredDocuments, resources: Resources) -> Iterator[str]:
    """Yield sentences. A phrase is one token, which CoNLL-U allows to hold spaces."""
    lexicon = resources.lexicon
    for document, (name, text) in enumerate(zip(block.names, block.texts, strict=True)):
        name = " ".join(name.split())
        part = slice(*block.bounds[document : document + 2])
        columns = (
            block.starts[part],
            block.ends[part],
            block.senses[part],
            block.confidences[part],
        )
        annotated = {
            start: rest for start, *rest in zip(*(c.tolist() for c in columns), strict=True)
        }
        header = f"# newdoc id = {name}\n"
        for number, group in groupby(
            _spans(text, annotated, resources.index.characters), lambda span: span[0]
        ):
            spans, lines = [span[1:] for span in group], []
            for place, (start, end) in enumerate(spans, 1):
                lemma, upos, notes = "_", "_", []
                if start in annotated:
                    _, sense, confidence = annotated[start]
                    lemma, upos = lexicon.lemma(sense), _UPOS[CLASSES[lexicon.classes[sense]]]
                    notes = [
                        f"Synset={lexicon.synset_name(sense)}",
                        f"SenseKey={lexicon.key(sense)}",
                    ]
                    notes += [f"Confidence={confidence:g}"] if confidence == confidence else []
                if place < len(spans) and spans[place][0] == end:
                    notes.append("SpaceAfter=No")
                form = " ".join(text[start:end].split())
                lines.append(
                    f"{place}\t{form}\t{lemma}\t{upos}\t_\t_\t_\t_\t_\t{'|'.join(notes) or '_'}\n"
                )
            sentence = " ".join(text[spans[0][0] : spans[-1][1]].split())
            yield f"{header}# sent_id = {name.replace(' ', '_')}-{number}\n# text = {sentence}\n{''.join(lines)}\n"
            header = ""


def _spans(
    text: str, annotated: dict[int, list[Any]], characters: Array
) -> Iterator[tuple[int, int, int]]:
    """Yield the sentence, start and end of every annotation, other word and punctuation mark."""
    tokens = tokenise([text], characters)
    words = dict(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
    # Quotes and brackets that touch a sentence's first word belong to that sentence.
    openings = tokens.starts[tokens.gaps == SENTENCE][1:].tolist()
    sentence = end = 0
    for chunk in re.finditer(r"\S+", text):
        while sentence < len(openings) and openings[sentence] < chunk.end():
            sentence += 1
        start = max(chunk.start(), end)
        while start < chunk.end():
            end = annotated[start][0] if start in annotated else words.get(start, start + 1)
            end = next((inner for inner in range(start + 1, end) if inner in annotated), end)
            yield sentence, start, end
            start = end
