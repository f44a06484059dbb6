"""`senses tune`: rebuild a method's weights, or adapt the shipped ones to tagged text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import xxhash

from senses.corpus.tagged import TaggedText, read_tagged
from senses.encoders import checkpoints
from senses.errors import InputError
from senses.runtime import folders, workers
from senses.runtime.arrays import Array
from senses.runtime.progress import Progress
from senses.tagging.annotator import TUNED_METHODS, Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.tuning import fast, semcor, teaching, treebank, untagged, variation
from senses.tuning.calibration import UNCALIBRATED
from senses.tuning.contextual import ContextualNetwork, Design
from senses.tuning.curriculum import Curriculum
from senses.tuning.descent import descend
from senses.tuning.examples import SENSE, Examples, line_up
from senses.tuning.finishing import finished
from senses.wsd.contextual import Reading
from senses.wsd.weights import Weights

# Here a design's layers count down from the encoder's last, which is 0.
_DESIGNS = {
    "contextual": Design(
        layers=(0,), rank=None, frozen_layers=0, hidden=768, dropout=0.05,
        encoder_rate=2e-4, head_rate=1e-3, pieces_a_step=2048,
    ),
    "accurate": Design(
        layers=(0, 1, 2, 4), rank=32, frozen_layers=2, hidden=1024, dropout=0.1,
        encoder_rate=6e-4, head_rate=1e-3, pieces_a_step=1024,
    ),
}  # fmt: skip
_READINGS = {
    "contextual": Reading(checkpoints.DEFAULT, nested=True),
    "accurate": Reading(checkpoints.BASE_SIZE, window=256, nested=True),
}
# The windows of the last epochs of SemCor, in pieces. Each length gives a word another context.
_LENGTHS = {"contextual": (80, 112), "accurate": (80, 112, 168)}
_EPOCHS = {"fast": 3, "contextual": 2, "accurate": 3}
_ADAPTING_EPOCHS = 6
_ADAPTING_PACE = 0.3  # of the learning rates, so as not to undo what was learnt before


class Plan(NamedTuple):
    """What `Store.tune` was asked for."""

    method: str
    data: Sequence[Path]
    encoder: str | None
    epochs: int | None
    semcor: float
    glosses: Path | None
    treebank: Path | None
    text: Sequence[Path]
    words: int

    @property
    def adapts(self) -> bool:
        return bool(self.data) and not (self.encoder or self.text or self.glosses or self.treebank)

    def check(self) -> None:
        if self.method not in TUNED_METHODS:
            raise InputError(f"The methods with weights are {', '.join(TUNED_METHODS)}.")
        if self.method == "fast" and (self.encoder or self.glosses):
            raise InputError("--encoder and --glosses go with contextual or accurate.")
        if not 0 < self.semcor <= 1:
            raise InputError("--semcor must be above 0 and at most 1.")


class _Material(NamedTuple):
    own: list[Examples]  # the user's tagged text
    semcor: list[TaggedText]
    treebank: list[TaggedText]
    taught: list[Examples]


def tune(derived: DerivedTables, plan: Plan, progress: Progress) -> Weights:
    """Tune a method. A run that was stopped goes on when it is given the same plan and text."""
    plan.check()
    torch.manual_seed(0)
    inventory, index, nested = derived.inventory, derived.index, plan.method != "fast"
    progress("Reading tagged text", 0, None)
    own = [
        line_up(list(read_tagged(file)), inventory, index, counted=False, nested=nested)
        for file in plan.data
    ]
    if own and not any((examples.labels == SENSE).any() for examples in own):
        raise InputError("No instance in --data has a sense key that the loaded WordNet knows.")
    start = Weights.shipped(plan.method) if plan.adapts else None
    training, held_out = ([], []) if start else semcor.split(plan.semcor)
    taught = []
    if plan.text:
        progress("Choosing text", 0, None)
        passages = untagged.passages(plan.text, plan.words, index)
        teacher = Annotator(derived, Recipe("accurate"), workers.cores())
        taught = teaching.taught(teacher, passages, nested=nested, progress=progress)
    material = _Material(
        own, training, treebank.read_alternate(plan.treebank) if plan.treebank else [], taught
    )
    prepare = _encoder_steps if nested else _fast_steps
    network, steps, settings = prepare(derived, plan, material, start)
    state = _state_file(derived, plan, material)
    pace = _ADAPTING_PACE if start else 1
    descend(
        network,
        network.parameter_groups(),
        network.loss,
        steps,
        pace=pace,
        state=state,
        progress=progress,
    )
    plain = {} if start else UNCALIBRATED[plan.method]
    weights = Weights.of(network.arrays() | plain, **settings)
    if not start:
        weights = finished(derived, weights, held_out, material.treebank, plan.semcor, progress)
    state.unlink()
    return weights


def _state_file(derived: DerivedTables, plan: Plan, material: _Material) -> Path:
    digest = xxhash.xxh3_64(repr((plan, derived.digest)).encode())
    for examples in [*material.own, *material.taught]:
        digest.update(examples.found.tokens.codes.tobytes() + examples.right.tobytes())
    folder = folders.derived(f"run-{digest.hexdigest()}", ("tuning/*.py",))
    folders.make_folder(folder)
    return folder / "state.pt"


def _encoder_steps(
    derived: DerivedTables, plan: Plan, material: _Material, start: Weights | None
) -> tuple[Any, Sequence[Any], Mapping[str, Any]]:
    design, reading = _DESIGNS[plan.method], _READINGS[plan.method]
    if start:
        reading = Reading.of(start.settings)
    checkpoint = checkpoints.Checkpoint.find(plan.encoder or reading.encoder, reading.revision)
    top = checkpoint.config()["num_hidden_layers"]
    layers = tuple(top - depth for depth in design.layers if depth < top)
    reading = reading._replace(
        encoder=plan.encoder or reading.encoder, revision=checkpoint.revision, layers=layers
    )
    glosses = derived.gloss_features(), derived.lexicographer_files()
    arrays = start.arrays() if start else {}
    network = ContextualNetwork(
        checkpoint, design._replace(layers=layers), derived.inventory, *glosses, arrays
    )
    epochs = plan.epochs or (_ADAPTING_EPOCHS if start else _EPOCHS[plan.method])
    lengths = (_LENGTHS[plan.method] * epochs)[-epochs:]
    curriculum = Curriculum(network, derived)
    if not start:
        curriculum.add_semcor(material.semcor, lengths)
        curriculum.add_treebank(material.treebank, lengths)
        tagged = list(read_tagged(plan.glosses, sentence_break="; ")) if plan.glosses else []
        curriculum.add_dictionary(tagged, max(lengths), epochs=min(epochs, 2), share=plan.semcor)
    for examples in material.taught:
        curriculum.add(examples, lengths[-1])
    for epoch, length in enumerate(lengths):
        for examples in material.own:
            curriculum.add(examples, length, epoch / epochs, (epoch + 1) / epochs)
    steps = curriculum.steps()
    if not start and reading.encoder != checkpoints.DEFAULT:
        network.standardise(steps[-12:])
    return network, steps, {"method": plan.method, **reading._asdict()}


def _fast_steps(
    derived: DerivedTables, plan: Plan, material: _Material, start: Weights | None
) -> tuple[Any, Sequence[Any], Mapping[str, Any]]:
    inventory, index, random = derived.inventory, derived.index, np.random.default_rng(0)
    retype = variation.Retyper(inventory, random)
    epochs = []
    for _ in range(plan.epochs or (_ADAPTING_EPOCHS if start else _EPOCHS["fast"])):
        epochs.append([*material.own, *material.taught])
        if material.semcor:
            varied = list(map(retype, material.semcor))
            epochs[-1].append(line_up(varied, inventory, index, counted=True))
            runs = list(variation.fragments(material.semcor, random))
            epochs[-1].append(line_up(runs, inventory, index, counted=False))
        if material.treebank:
            epochs[-1].append(line_up(material.treebank, inventory, index, counted=False))
    arrays: Mapping[str, Array] = (
        start.arrays() if start else fast.commonest(inventory, index, epochs[0])
    )
    network = fast.FastNetwork(inventory, index, derived.synset_vectors(), arrays)
    steps = []
    for sets in epochs:
        batches = [batch for examples in sets for batch in network.batches(examples)]
        steps += [batches[i] for i in random.permutation(len(batches))]
    return network, steps, {"method": "fast"}
