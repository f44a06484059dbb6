"""Copies of the weights that users gave to jobs, so that a follower goes on with its job's own."""

import dataclasses
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from senses.runtime import folders
from senses.tagging.annotator import Recipe
from senses.wsd.weights import Weights


def _file(digest: str) -> Path:
    return folders.cache() / "weights" / f"{Path(digest).name}.safetensors"


def keep(recipe: Recipe) -> None:
    if recipe.own_weights and not (file := _file(recipe.own_weights.digest)).exists():
        with suppress(OSError):  # then `--weights` must be given again
            folders.make_folder(file.parent)
            with folders.replacing(file) as staging:
                staging.write_bytes(recipe.own_weights.content)


def recall(recipe: Recipe, settings: Mapping[str, Any]) -> Recipe:
    """Give a recipe that names no weights those of a job's settings, if they were kept."""
    digest = settings.get(f"{recipe.name}_weights")
    if recipe.own_weights or not digest or not (file := _file(digest)).is_file():
        return recipe
    return dataclasses.replace(recipe, own_weights=Weights.read(file, recipe.name))
