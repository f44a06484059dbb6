"""The default model's word vectors: how a word reads, what it means, and what it helps to define.

The weights were chosen on the development parts of MEN and SimVerb.
"""

import numpy as np
from scipy import sparse

from senses.runtime.arrays import Array, unit

Links = tuple[Array, Array, Array]
"""Weights, words and synsets."""
_COMMON = 30_000  # words whose spread is evened out
_WHITENING = 0.2  # the exponent; at 0.5 every direction would vary alike


def profiles(spellings: Array, synset_vectors: Array, senses: Links, mentions: Links) -> Array:
    """Blend three vectors of each word, commonest word first.

    `spellings` are the encoder's vectors of the words, or zeros. `senses` link a word to its own
    synsets, and `mentions` to those whose gloss uses it.
    """
    shape = (len(spellings), len(synset_vectors))
    meanings, uses = (
        sparse.csr_array((weights.astype(np.float32), (words, synsets)), shape) @ synset_vectors
        for weights, words, synsets in (senses, mentions)
    )
    meanings = unit(meanings)
    blend = unit(0.8 * spellings + meanings + 1.2 * unit(uses + 0.5 * meanings))
    blend -= blend[:_COMMON].mean(axis=0)
    # Damping the main axes, which mostly tell frequency and word class, keeps the space's axes.
    variances, axes = np.linalg.eigh(blend[:_COMMON].T @ blend[:_COMMON])
    scales = np.maximum(variances / variances[-1], 0.01) ** -_WHITENING
    return unit(blend @ ((axes * scales) @ axes.T))
