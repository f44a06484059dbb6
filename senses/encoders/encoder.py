"""Compiling an encoder once, and running it with ONNX Runtime."""

import functools
import shutil
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from senses.encoders import checkpoints, onnx_graph
from senses.encoders.pieces import WordPieces
from senses.runtime import folders
from senses.runtime.arrays import Array, unit

Adapter = Callable[[], Mapping[str, Array]]
_LONGEST_TEXT = 256  # pieces; the length that the default encoder was trained to embed
_PIECES_A_CALL = 256  # more would push the activations out of a core's own cache
_CALIBRATION = Path(__file__).with_name("calibration.txt")
_SOURCES = ("encoders/*.py", "encoders/*.txt")  # of a compiled encoder, besides its checkpoint
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


class Encoder:
    def __init__(self, folder: Path, provider: str = _CPU) -> None:
        self._session = _session(folder / "model.onnx", provider)
        self.pieces = WordPieces(folder)

    def states(self, pieces: Array, casings: Array | None = None) -> Array:
        """Return (n, layers * width) for one text's n pieces, its two marks included.

        `casings` (n) chooses each piece's row of the table of casings; by default, the first.
        """
        return _run(self._session, pieces[None], None if casings is None else casings[None])[0]

    def embed(self, texts: Sequence[str]) -> Array:
        """Return a unit vector a text. Texts of one length share a call, so none is padded."""
        if not texts:
            return np.empty((0, 0), np.float32)
        split = self.pieces.split(texts)
        by_length = defaultdict(list)
        for row, ids in enumerate(split):
            by_length[min(len(ids), _LONGEST_TEXT)].append(row)
        order, sums = [], []
        for length, rows in by_length.items():
            order += rows
            marked = np.array([self.pieces.marked(split[row][:length]) for row in rows])
            for batch in np.array_split(marked, min(marked.size // _PIECES_A_CALL + 1, len(rows))):
                states = _run(self._session, batch)[0]
                sums.append(states.reshape(*batch.shape, -1).sum(axis=1))
        return unit(np.concatenate(sums)[np.argsort(order)])


def _session(model: Path | bytes, provider: str = _CPU) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # texts are short: cores do more on a text each
    options.log_severity_level = 3
    # The graph is fused by hand. The runtime's own fusions are slower, and take time to find.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options, providers=[provider])


def _run(session: Any, pieces: Array, casings: Array | None = None) -> list[Array]:
    casings = np.zeros_like(pieces) if casings is None else casings
    inputs = {"pieces": pieces, "casings": casings}
    return list(session.run(None, {k: v.astype(np.int64, copy=False) for k, v in inputs.items()}))


def _calibrate(graph: onnx_graph.FloatGraph, folder: Path) -> dict[str, onnx_graph.Spread]:
    """Measure what each matrix product is given, on a page of varied English."""
    splitter = WordPieces(folder)
    nodes = list(dict.fromkeys(graph.inputs_of_products.values()))
    session = _session(graph.model(nodes))
    lines = splitter.split(_CALIBRATION.read_text("utf-8").splitlines())
    runs = [_run(session, splitter.marked(ids)[None]) for ids in lines]
    spreads = {}
    for node, parts in zip(nodes, zip(*runs, strict=True), strict=True):
        values = np.concatenate(parts)
        mean = values.mean(axis=0)
        # Processors differ in a sum's last bits, which the rounding nearly always hides.
        spreads[node] = onnx_graph.Spread(
            np.round(mean * 16) / 16, np.ceil(np.abs(values - mean).max(axis=0) * 8 + 0.5) / 8
        )
    return {product: spreads[node] for product, node in graph.inputs_of_products.items()}


def compiled(
    key: str = "plain",
    name: str = checkpoints.DEFAULT,
    adapter: Adapter = dict,
    revision: str | None = None,
    layers: Sequence[int] | None = None,
    *,
    integers: bool = True,
) -> Path:
    """Return the folder of an encoder's graph, which is built once. The arguments are `load`'s."""

    def build(folder: Path) -> None:
        checkpoint = checkpoints.Checkpoint.find(name, revision)
        config, weights = checkpoint.config(), checkpoint.weights(adapter())
        numbers = layers or [config["num_hidden_layers"]]
        shutil.copyfile(checkpoint.folder / "tokenizer.json", folder / "tokenizer.json")
        graph = onnx_graph.FloatGraph(config, weights)
        output = graph.layers(numbers)
        if integers:
            graph = onnx_graph.IntegerGraph(config, weights, _calibrate(graph, folder))
            output = graph.layers(numbers)
        (folder / "model.onnx").write_bytes(graph.model([output]))

    recipe = (key, _origin(name, revision), tuple(layers or ()), integers)
    digest = xxhash.xxh3_64_hexdigest(repr(recipe).encode())
    return folders.built_once(folders.derived(f"encoder-{digest}", _SOURCES), build)


def _origin(name: str, revision: str | None) -> object:
    """Identify an encoder's files without reading them, and without a network."""
    folder = checkpoints.local_copy(name)
    if folder is None:
        return name, revision or checkpoints.PINNED.get(name)
    files = [folder.resolve() / file for file in checkpoints.FILES]
    return [(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in files if f.exists()]


_open = functools.lru_cache(4)(Encoder)


def load(
    key: str = "plain",
    name: str = checkpoints.DEFAULT,
    adapter: Adapter = dict,
    revision: str | None = None,
    layers: Sequence[int] | None = None,
) -> Encoder:
    """Return a shared encoder; by default, that of the default model.

    `adapter` returns a method's changes to the weights, and `key` identifies them. `states` gives
    the outputs of `layers`, counted from 1, side by side; by default, that of the last.
    """
    recipe = (key, name, adapter, revision, layers)
    if name == checkpoints.BASE_SIZE and _has_gpu():
        return _open(compiled(*recipe, integers=False), _CUDA)
    return _open(compiled(*recipe))


@functools.cache
def _has_gpu() -> bool:
    """Try the CUDA provider, which a GPU build of the runtime lists even where it can't work."""
    import onnxruntime

    if _CUDA not in onnxruntime.get_available_providers():
        return False
    return bool(_session(onnx_graph.probe(), _CUDA).get_providers()[0] == _CUDA)


def embed(texts: Sequence[str]) -> Array:
    return load().embed(texts)
