"""Running the encoder with ONNX Runtime."""

import functools
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from senses import folders
from senses.arrays import Array, unit
from senses.vectors import bert

Adapter = Callable[[], Mapping[str, Array]]
_LONGEST_TEXT = 256  # pieces; the length that the default encoder was trained to embed


class Encoder:
    def __init__(self, folder: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts are short: cores do more on a text each
        options.log_severity_level = 3
        # Its fusion of Add with LayerNormalization takes four times as long as the two apart.
        self._session = onnxruntime.InferenceSession(
            folder / "model.onnx", options, disabled_optimizers=["SkipLayerNormFusion"]
        )
        self.pieces = WordPieces(folder)

    def states(self, pieces: Array) -> Array:
        """Return the last layer (n, width) for one text's n pieces, its two marks included."""
        return np.asarray(self._session.run(None, {"pieces": pieces[None]})[0][0])

    def embed(self, texts: Sequence[str]) -> Array:
        """Return a unit vector a text."""
        marked = (self.pieces.marked(ids[:_LONGEST_TEXT]) for ids in self.pieces.split(texts))
        return unit(np.array([self.states(pieces).sum(axis=0) for pieces in marked]))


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


def compiled(key: str = "plain", name: str = bert.DEFAULT, adapter: Adapter = dict) -> Path:
    """Quantise an encoder once under `key`, first adding an adapter's `up @ down` to each matrix."""

    def build(folder: Path) -> None:
        checkpoint, changes = bert.Checkpoint.find(name), adapter()
        weights = checkpoint.weights()
        for layer in [part.removesuffix(".up") for part in changes if part.endswith(".up")]:
            weights[f"{layer}.weight"] += changes[f"{layer}.up"] @ changes[f"{layer}.down"]
        (folder / "model.onnx").write_bytes(bert.onnx_model(checkpoint.config(), weights))
        shutil.copyfile(checkpoint.folder / "tokenizer.json", folder / "tokenizer.json")

    return folders.built_once(folders.derived(f"encoder-{key}"), build)


_open = functools.lru_cache(4)(Encoder)


def load(key: str = "plain", name: str = bert.DEFAULT, adapter: Adapter = dict) -> Encoder:
    """Return a shared encoder; by default, that of the default model."""
    return _open(compiled(key, name, adapter))


def embed(texts: Sequence[str]) -> Array:
    return load().embed(texts)
