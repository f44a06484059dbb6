"""Encoding all of WordNet takes minutes, so its results are kept from one run to the next."""

import shutil
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
import xxhash

from senses.encoders import encoder
from senses.encoders.encoder import embed
from senses.runtime import folders


@contextmanager
def remembered_encodings(root):
    """Reuse what the encoder gave for the same texts, until its output for a probe changes."""
    probe = embed(["bank", "Côte d'Ivoire: a republic, in western Africa " * 40])
    folder = root / xxhash.xxh3_64_hexdigest(probe.tobytes())
    for outdated in set(root.glob("*")) - {folder}:
        shutil.rmtree(outdated)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder, "embed", partial(_remembered, folder))
        yield


def _remembered(folder, texts):
    block = folder / xxhash.xxh3_128_hexdigest("\0".join(texts).encode())
    folders.built_once(block, lambda new: np.save(new / "vectors.npy", embed(texts)))
    return np.load(block / "vectors.npy")
