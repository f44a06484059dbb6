"""Running the encoder with ONNX Runtime."""

import functools
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from senses.encoders import checkpoints
from senses.encoders.onnx_graph import onnx_model
from senses.encoders.pieces import WordPieces
from senses.runtime import folders
from senses.runtime.arrays import Array, unit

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


def compiled(key: str = "plain", name: str = checkpoints.DEFAULT, adapter: Adapter = dict) -> Path:
    """Quantise an encoder once under `key`, first adding an adapter's `up @ down` to each matrix."""

    def build(folder: Path) -> None:
        checkpoint = checkpoints.Checkpoint.find(name)
        weights = checkpoint.weights(adapter())
        (folder / "model.onnx").write_bytes(onnx_model(checkpoint.config(), weights))
        shutil.copyfile(checkpoint.folder / "tokenizer.json", folder / "tokenizer.json")

    return folders.built_once(folders.derived(f"encoder-{key}"), build)


_open = functools.lru_cache(4)(Encoder)


def load(key: str = "plain", name: str = checkpoints.DEFAULT, adapter: Adapter = dict) -> Encoder:
    """Return a shared encoder; by default, that of the default model."""
    return _open(compiled(key, name, adapter))


def embed(texts: Sequence[str]) -> Array:
    return load().embed(texts)
