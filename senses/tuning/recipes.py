"""`senses tune`: rebuild a method's weights, or adapt the shipped ones to tagged text."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import xxhash

from senses.corpus.tagged import TaggedText, read_tagged
from senses.encoders import checkpoints
from senses.encoders.pieces import WordPieces
from senses.errors import InputError
from senses.runtime import folders
from senses.runtime.arrays import Array
from senses.runtime.progress import Progress
from senses.tagging.annotator import TUNED_METHODS
from senses.tagging.derived import DerivedTables
from senses.tuning import brands, calibration, fast, semcor, teaching, treebank, untagged, variation
from senses.tuning.contextual import ContextualNetwork, Design
from senses.tuning.curriculum import Curriculum
from senses.tuning.descent import descend
from senses.tuning.examples import SENSE, Examples, line_up
from senses.tuning.own_vectors import GlossReader, OwnRows, first_rows
from senses.wsd.contextual import Reading
from senses.wsd.weights import Weights

# Here a design's layers count down from the encoder's last, which is 0.
_DESIGNS = {
    "contextual": Design((0,), rank=None, hidden=768, dropout=0.05, encoder_rate=2e-4),
    "accurate": Design(
        (0, 1, 2, 4), rank=32, frozen_layers=2, hidden=1024, dropout=0.1, encoder_rate=5e-4
    ),
}
# Labelled text is plentiful, so a student takes larger steps, has more weights, and drops out less.
_STUDENTS = {
    "contextual": Design(
        (0,), rank=None, hidden=1536, dropout=0.02, encoder_rate=4e-4, pieces_a_step=8192
    ),
    "accurate": Design(
        (0, 1, 2, 4), rank=72, hidden=1536, dropout=0.03, encoder_rate=7e-4, pieces_a_step=8192
    ),
}
_OWN_SYNSETS, _OWN_WIDTH = 45_000, 64
_READINGS = {
    "contextual": Reading(checkpoints.DEFAULT, nested=True),
    "accurate": Reading(checkpoints.BASE_SIZE, window=256, nested=True),
}
# The windows of the last epochs, in pieces. Each length gives a word another context.
_LENGTHS = {"contextual": (80, 112), "accurate": (80, 112, 168, 256)}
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
    teachers: Sequence[Path] = ()
    gloss_encoder: str | None = None
    seed: int = 0

    @property
    def adapts(self) -> bool:
        afresh = self.encoder, self.gloss_encoder, self.text, self.glosses, self.treebank
        return bool(self.data) and not any(afresh)

    def check(self) -> None:
        if self.method not in TUNED_METHODS:
            raise InputError(f"The methods with weights are {', '.join(TUNED_METHODS)}.")
        if self.method == "fast" and (self.encoder or self.glosses or self.gloss_encoder):
            raise InputError("--encoder, --gloss-encoder and --glosses don't go with fast.")
        if self.teachers and not self.text:
            raise InputError("--teacher goes with --text.")
        if self.gloss_encoder and self.text:
            raise InputError("--gloss-encoder doesn't go with --text.")
        if not 0 < self.semcor <= 1:
            raise InputError("--semcor must be above 0 and at most 1.")


class _Material(NamedTuple):
    own: list[Examples]  # the user's tagged text
    semcor: list[TaggedText]
    treebank: list[TaggedText]
    teachers: list[teaching.Teacher]
    taught: Iterator[Examples]


def tune(derived: DerivedTables, plan: Plan, progress: Progress) -> Weights:
    """Tune a method. A run that was stopped goes on when it is given the same plan and text."""
    plan.check()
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
    teachers, passages = [], []
    if plan.text:
        given = [Weights.read(file, "accurate") for file in plan.teachers]
        teachers = [teaching.Teacher(derived, w) for w in given or [Weights.shipped("accurate")]]
        progress("Choosing text", 0, None)
        passages = untagged.passages(plan.text, plan.words, derived)
    material = _Material(
        own,
        training,
        treebank.read_alternate(plan.treebank) if plan.treebank else [],
        teachers,
        teaching.taught(derived, teachers, passages, nested=nested, progress=progress),
    )
    prepare = _encoder_steps if nested else _fast_steps
    network, steps, settings = prepare(derived, plan, material, start)
    state = _state_file(derived, plan, steps)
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
    arrays = network.arrays()
    if not start:
        progress("Calibrating", 0, None)
        examples = line_up(held_out, inventory, index, counted=True, nested=nested)
        arrays |= _calibration(derived, network, settings, examples)
    state.unlink()
    return Weights.of(arrays, **settings)


def _calibration(
    derived: DerivedTables, network: Any, settings: Mapping[str, Any], held_out: Examples
) -> dict[str, Array]:
    def factors(*parts: Any) -> Array:
        return calibration.best_factors(held_out, derived.inventory, *parts)

    if settings["method"] == "fast":
        trial = Weights.of(network.arrays() | {"sharpness": np.ones(2)}, **settings)
        both = (calibration.fast_scores(derived, trial, held_out, context=c) for c in (True, False))
        return {"sharpness": np.concatenate(list(map(factors, both)))}
    own = network.scores(held_out, settings["window"])
    if settings["method"] == "accurate":  # `fast` adds nothing to it
        return {"blend": np.append(factors(own), 0)}
    quick = calibration.fast_scores(derived, Weights.shipped("fast"), held_out)
    return {"blend": factors(own, quick)}


def _state_file(derived: DerivedTables, plan: Plan, steps: Sequence[Any]) -> Path:
    digest = xxhash.xxh3_64(repr((plan, derived.digest)).encode())
    for examples in {id(batch.examples): batch.examples for batch in steps}.values():
        digest.update(examples.found.tokens.codes.tobytes() + examples.right.tobytes())
    folder = folders.derived(f"run-{digest.hexdigest()}", ("tuning/*.py",))
    folders.make_folder(folder)
    return folder / "state.pt"


def _encoder_steps(
    derived: DerivedTables, plan: Plan, material: _Material, start: Weights | None
) -> tuple[Any, Sequence[Any], Mapping[str, Any]]:
    design, reading = (_STUDENTS if plan.text else _DESIGNS)[plan.method], _READINGS[plan.method]
    if start:
        reading = Reading.of(start.settings)
    checkpoint = checkpoints.Checkpoint.find(plan.encoder or reading.encoder, reading.revision)
    top = checkpoint.config()["num_hidden_layers"]
    layers = tuple(top - depth for depth in design.layers if depth < top)
    reading = reading._replace(
        encoder=plan.encoder or reading.encoder, revision=checkpoint.revision, layers=layers
    )
    epochs = plan.epochs or (_ADAPTING_EPOCHS if start else _EPOCHS[plan.method])
    lengths = (_LENGTHS[plan.method] * epochs)[-epochs:]
    curriculum = Curriculum(derived, WordPieces(checkpoint.folder), design.pieces_a_step, plan.seed)
    if not start:
        curriculum.add_semcor(material.semcor, lengths)
        curriculum.add_web_text(material.treebank, max(lengths))
        curriculum.add_dictionary(
            list(read_tagged(plan.glosses, sentence_break="; ")) if plan.glosses else [],
            max(lengths),
            epochs=min(epochs, 2),
            share=plan.semcor,
            definitions=not plan.gloss_encoder,  # which would only have to match their words
        )
    sets = []
    for examples in itertools.chain(material.own, material.taught):
        curriculum.add(examples, lengths)
        sets.append(examples)
    torch.manual_seed(plan.seed)
    own: OwnRows | GlossReader | None = None
    if plan.gloss_encoder:
        own = GlossReader(derived, checkpoints.Checkpoint.find(plan.gloss_encoder))
    elif material.teachers:
        taught = np.hstack([teacher.synset_vectors() for teacher in material.teachers])
        rows = first_rows(derived.inventory, sets, taught, _OWN_SYNSETS, _OWN_WIDTH)
        own = OwnRows(derived.inventory, rows)
    arrays, steps = start.arrays() if start else {}, curriculum.steps()
    network = ContextualNetwork(checkpoint, design._replace(layers=layers), derived, arrays, own)
    if not start and reading.encoder != checkpoints.DEFAULT:
        network.standardise(steps[-12:])
    return network, steps, {"method": plan.method, **reading._asdict()}


def _fast_steps(
    derived: DerivedTables, plan: Plan, material: _Material, start: Weights | None
) -> tuple[Any, Sequence[Any], Mapping[str, Any]]:
    inventory, index, random = derived.inventory, derived.index, np.random.default_rng(plan.seed)
    retype = variation.Retyper(inventory, random)
    epochs, taught = [], list(material.taught)
    for _ in range(plan.epochs or (_ADAPTING_EPOCHS if start else _EPOCHS["fast"])):
        epochs.append([*material.own, *taught])
        if material.semcor:
            varied = list(map(retype, material.semcor))
            epochs[-1].append(line_up(varied, inventory, index, counted=True))
            runs = [*variation.fragments(material.semcor, random), *brands.sentences(random)]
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
