"""Splitting text into the pieces that an encoder reads."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from senses.runtime.arrays import Array


class WordPieces:
    def __init__(self, folder: Path) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._opening, self._closing = self._tokenizer.encode("", padding=None).ids

    def split(self, texts: Sequence[str]) -> list[list[int]]:
        # Special tokens are encoded like any other text, so "[SEP]" in a document is only text.
        options = {"add_special_tokens": False, "encode_special_tokens": True}
        return [
            self._tokenizer.encode(text, padding=None, truncation=None, **options).ids
            for text in texts
        ]

    def marked(self, pieces: Sequence[int] | Array) -> Array:
        marked = np.empty(len(pieces) + 2, np.int64)
        marked[0], marked[1:-1], marked[-1] = self._opening, pieces, self._closing
        return marked
