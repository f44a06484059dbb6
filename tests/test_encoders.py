import functools
import os
import shutil
import subprocess
import sys
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import safetensors.numpy

from senses.encoders import checkpoints, encoder
from senses.runtime.arrays import unit

TEXTS = [
    "The crane lifted a beam over the harbour, while two others waded along the bank.",
    "PRICE: $4.99!!! 東京 — see www.example.com/a?b=1",
    "a dog",
    "a cat",
    "",
]


def changes():
    chance = np.random.default_rng(0)
    rows = chance.normal(0, 0.02, (3, 384)) * [[0], [1], [1]]
    return {f"{checkpoints.CASINGS}.change": rows.astype(np.float32)}


@pytest.fixture(scope="module")
def graphs():
    """The 8-bit graph, and the float one that a GPU would run."""
    recipe = ("test", checkpoints.DEFAULT, changes, None, (6, 4))
    return encoder.load(*recipe), encoder.Encoder(encoder.compiled(*recipe, integers=False))


def test_rounded_states_stay_close_to_float_ones(graphs):
    rounded, exact = graphs
    pieces = rounded.pieces.marked(rounded.pieces.split([" ".join(TEXTS)])[0])
    casings = np.arange(len(pieces)) % 3
    states = rounded.states(pieces, casings)
    assert states.shape == (len(pieces), 2 * 384) and states.dtype == np.float32
    assert (unit(states) * unit(exact.states(pieces, casings))).sum(axis=1).min() > 0.98
    assert (unit(states) * unit(exact.states(pieces))).sum(axis=1).mean() < 0.98


def test_layers_come_in_the_order_asked_for(graphs):
    plain = encoder.load()
    pieces = plain.pieces.marked(plain.pieces.split(TEXTS)[0])
    last = graphs[1].states(pieces)[:, :384]
    assert (unit(last) * unit(plain.states(pieces))).sum(axis=1).mean() > 0.99


def test_a_texts_vector_does_not_depend_on_its_batch():
    alone = np.concatenate([encoder.embed([text]) for text in TEXTS])
    assert np.array_equal(encoder.embed(TEXTS * 70), np.tile(alone, (70, 1)))
    assert len(encoder.embed([])) == 0


def test_another_local_copy_is_compiled_anew(tmp_path, monkeypatch):
    usual = encoder.embed(TEXTS)
    folder = shutil.copytree(checkpoints.Checkpoint.find().folder, tmp_path / "copy")
    monkeypatch.setenv("SENSES_ENCODER", str(folder))
    assert np.array_equal(encoder.embed(TEXTS), usual)  # so calibration repeats, too
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    weights["encoder.layer.5.output.LayerNorm.bias"] += 1
    (folder / "model.safetensors").unlink()
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    assert not np.allclose(encoder.embed(TEXTS), usual, atol=0.01)


def test_the_runtime_keeps_no_id_for_telemetry(tmp_path):
    code = "import senses.encoders, onnxruntime"
    subprocess.run([sys.executable, "-Bc", code], env={"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))


def test_a_hub_is_asked_even_if_the_wait_for_it_has_no_limit(tmp_path):
    empty_hub = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), empty_hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path)}
        code = "from senses.encoders.checkpoints import Checkpoint; Checkpoint.find('no/model')"
        env = os.environ | settings | {"HF_HUB_ETAG_TIMEOUT": "2000000000"}
        done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
        hub.shutdown()
    assert "404" in done.stderr and "OverflowError" not in done.stderr
