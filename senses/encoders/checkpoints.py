"""The files of a pretrained BERT or RoBERTa encoder: finding them, and reading its weights."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from senses.errors import InputError, SensesError
from senses.runtime import folders
from senses.runtime.arrays import Array

DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"
BASE_SIZE = "FacebookAI/roberta-base"
CASINGS = "embeddings.casing_embeddings.weight"
"""A row for each casing of a piece's word, added to the piece. Zeros, until a method is tuned."""
# The revisions that the shipped weights were fitted to, and the settings that name local copies.
PINNED = {
    DEFAULT: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    BASE_SIZE: "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
}
_LOCAL_COPIES = {DEFAULT: "SENSES_ENCODER", BASE_SIZE: "SENSES_ACCURATE_ENCODER"}
FILES = ["config.json", "tokenizer.json", "model.safetensors"]
_DAY = 86_400  # seconds
_SUPPORTED = {
    "model_type": ("bert", "roberta"),
    "hidden_act": ("gelu",),
    "position_embedding_type": ("absolute", None),
}


def local_copy(name: str) -> Path | None:
    """Return the folder that a name stands for, unless the encoder comes from huggingface.co."""
    folder = Path(os.environ.get(_LOCAL_COPIES.get(name, "")) or name).expanduser()
    return folder if folder.is_dir() or str(folder) != name else None


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    revision: str | None = None  # on huggingface.co

    @classmethod
    def find(cls, name: str = DEFAULT, revision: str | None = None) -> Checkpoint:
        """Use a folder, or download an encoder by its name on huggingface.co."""
        folder = local_copy(name)
        checkpoint = cls(folder) if folder else _download(name, revision or PINNED.get(name))
        if missing := [file for file in FILES if not (checkpoint.folder / file).exists()]:
            raise InputError(f"The encoder in {checkpoint.folder} lacks {', '.join(missing)}.")
        config = checkpoint.config()
        for key, supported in _SUPPORTED.items():
            if config.get(key) not in supported:
                raise InputError(
                    f"{name} is no plain BERT or RoBERTa encoder: its {key} is {config.get(key)}."
                )
        return checkpoint

    def config(self) -> dict[str, Any]:
        return dict(json.loads((self.folder / "config.json").read_bytes()))

    def weights(self, changes: Mapping[str, Array] | None = None) -> dict[str, Array]:
        """Return the weights under BERT's names, with a tuned method's `changes` added.

        A change is `NAME.change`, of the shape of `NAME`, or the two halves `LAYER.up` and
        `LAYER.down` of a low-rank adapter. The positions' rows start at the first piece, and hold
        the embedding of the token type too.
        """
        from safetensors.numpy import load_file

        def current(name: str) -> str:  # Google's own checkpoints keep older names
            name = re.sub(r"^(ro)?berta?\.", "", name)
            return name.replace(".gamma", ".weight").replace(".beta", ".bias")

        stored = load_file(self.folder / "model.safetensors")
        weights = {
            current(name): value.astype(np.float32, copy=False)
            for name, value in stored.items()
            if current(name).startswith(("embeddings.", "encoder.")) and value.dtype.kind == "f"
        }
        config = self.config()
        first = config["pad_token_id"] + 1 if config["model_type"] == "roberta" else 0
        positions = "embeddings.position_embeddings.weight"
        token_type = weights.pop("embeddings.token_type_embeddings.weight")[0]
        weights[positions] = weights[positions][first:] + token_type
        weights[CASINGS] = np.zeros((3, config["hidden_size"]), np.float32)
        for name, change in (changes or {}).items():
            layer, _, kind = name.rpartition(".")
            if kind == "up" and changes:
                weights[f"{layer}.weight"] += change @ changes[f"{layer}.down"]
            elif kind == "change":
                weights[layer] += change
        return weights


def _download(name: str, revision: str | None) -> Checkpoint:
    from huggingface_hub import constants, hf_hub_download

    # The client overflows on a wait of over 24 days, which is how some mirrors say "no limit".
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _DAY)
    # The hub's own cache lies in the home folder, which a container's user may lack.
    usual = Path(constants.HF_HUB_CACHE)
    nearest = next(folder for folder in [usual, *usual.parents] if os.access(folder, os.F_OK))
    is_usable = nearest == usual or (usual.is_absolute() and os.access(nearest, os.W_OK))
    cache = usual if is_usable else folders.cache() / "huggingface"
    try:
        paths = [hf_hub_download(name, file, revision=revision, cache_dir=cache) for file in FILES]
    except Exception as error:  # the hub's client raises those of its HTTP library too
        place = f"set {_LOCAL_COPIES[name]} to" if name in _LOCAL_COPIES else "name"
        raise SensesError(
            f"Can't download the encoder {name} from huggingface.co ({type(error).__name__}). "
            f"Without a network, {place} a folder with its {', '.join(FILES)}."
        ) from error
    folder = Path(paths[0]).parent
    return Checkpoint(folder, folder.name)
