import json
import shutil

import numpy as np
import pytest
import safetensors.numpy
import torch

from senses import Document, InputError
from senses.corpus.tagged import Mark, TaggedText
from senses.encoders import checkpoints
from senses.encoders.checkpoints import Checkpoint
from senses.tagging.annotator import Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.tuning import contextual, descent, fast, recipes, semcor, treebank, variation
from senses.tuning.examples import NO_SENSE, line_up
from senses.tuning.int8 import Int8Linear, Int8Matrix
from senses.tuning.phrases import loose_phrases
from senses.wsd import weights
from senses.wsd.weights import Weights
from senses.wsd.windows import windows
from tests.support import cli, prose

TREEBANK = "# newdoc\n# text = Mouse ran\n1\tMouse\t_\tPROPN\tNNP\n2\tran\t_\tVERB\tVBD\n\n"


def labelled_prose(derived, *, nested):
    texts = [TaggedText("d", prose(15, seed)) for seed in (0, 1)]
    examples = line_up(texts, derived.inventory, derived.index, counted=False, nested=nested)
    examples.labels[:] = NO_SENSE
    return examples


def test_fast_is_tuned_as_it_runs(tiny_url):
    derived = DerivedTables(tiny_url)
    examples, arrays = labelled_prose(derived, nested=False), Weights.shipped("fast").arrays()
    network = fast.FastNetwork(derived.inventory, derived.index, derived.synset_vectors(), arrays)
    (batch,) = network.batches(examples)
    running = Annotator(derived, Recipe("fast")).fast().scores(examples.found)
    for tuned, ours in zip(network.eval()(batch)[1:], running, strict=True):
        assert ours == pytest.approx(tuned.detach().numpy(), abs=2e-3)


@pytest.mark.parametrize("method", ["contextual", "accurate"])
def test_an_encoder_is_tuned_as_it_runs_but_for_rounding(tiny_url, method):
    derived = DerivedTables(tiny_url)
    examples, running = (
        labelled_prose(derived, nested=True),
        Annotator(derived, Recipe(method)).contextual(),
    )
    reading = running.reading
    network = contextual.ContextualNetwork(
        Checkpoint.find(reading.encoder),
        recipes._DESIGNS[method]._replace(layers=reading.layers),
        *(derived.inventory, derived.gloss_features(), derived.lexicographer_files()),
        Weights.shipped(method).arrays(),
    )
    cut = list(windows(examples.found, network.splitter, reading.window))
    with torch.no_grad():
        _, *tuned = network.eval()(contextual.Batch(examples, cut))
    for theirs, ours in zip(tuned, running.scores(examples.found), strict=True):
        assert np.corrcoef(ours, theirs.cpu().numpy())[0, 1] > 0.97


def test_a_frozen_layer_in_int8_has_the_plain_ones_values_and_gradients():
    torch.manual_seed(0)
    matrix, bias, gradient = torch.randn(96, 64), torch.randn(96), torch.randn(40, 96) / 1e4
    rows = torch.randn(40, 64).bfloat16().requires_grad_()
    result = Int8Linear.apply(rows, Int8Matrix(matrix, bias), Int8Matrix(matrix.T))
    result.backward(gradient.bfloat16())
    for ours, exact in [(result, rows.float() @ matrix.T + bias), (rows.grad, gradient @ matrix)]:
        assert (ours - exact).norm() < 0.02 * exact.norm()


@pytest.mark.parametrize("method", ["fast", "contextual"])
def test_tuning_on_ones_own_text(tiny, tmp_path, method):
    sentence = '<sentence><wf>The river has a</wf><instance id="t{}" lemma="bank" pos="NOUN">bank</instance><wf>.</wf></sentence>'
    texts = "".join(f'<text id="d{i}">{sentence.format(i)}</text>' for i in range(5))
    (data := tmp_path / "own.data.xml").write_text(f"<corpus>{texts}</corpus>")
    (tmp_path / "own.gold.key.txt").write_text("".join(f"t{i} bank%1:14:00::\n" for i in range(5)))
    digest = tiny.tune(file := tmp_path / "own.safetensors", method, data=[data], epochs=40)
    scores = tiny.evaluate_wsd(data, method), tiny.evaluate_wsd(data, method, weights=file)
    assert [score.f1 for score in scores] == [0, 100]
    tiny.annotate([Document("d", "A bank.")], method, job="j", weights=file)
    assert tiny.jobs()[0].settings[f"{method}_weights"] == digest
    with pytest.raises(InputError, match="--reannotate"):
        tiny.annotate([Document("d", "A bank.")], method, job="j")
    with pytest.raises(InputError, match="wasn't written by"):
        tiny.tag("A bank.", method, weights=data)


@pytest.fixture(scope="module")
def small_roberta(tmp_path_factory):
    """The corner of each of RoBERTa's matrices, in its first three layers."""
    whole, folder = Checkpoint.find(checkpoints.BASE_SIZE), tmp_path_factory.mktemp("encoder")
    sizes = {
        "hidden_size": 64,
        "intermediate_size": 256,
        "num_hidden_layers": 3,
        "num_attention_heads": 2,
    }
    (folder / "config.json").write_text(json.dumps(whole.config() | sizes))
    shutil.copy(whole.folder / "tokenizer.json", folder)
    arrays = safetensors.numpy.load_file(whole.folder / "model.safetensors")
    corners = {
        n: a[tuple(slice({768: 64, 3072: 256}.get(size)) for size in a.shape)].copy()
        for n, a in arrays.items()
    }
    safetensors.numpy.save_file(corners, folder / "model.safetensors")
    return str(folder)


@pytest.mark.parametrize("method", ["accurate", "contextual", "fast"])
def test_a_rebuild_that_is_stopped_goes_on_to_the_same_weights(
    tiny, tmp_path, monkeypatch, small_roberta, method
):
    (tmp_path / "web.conllu").write_text(TREEBANK)
    (tmp_path / "text.txt").write_text(prose(40, 0))
    options = {"semcor": 0.02, "epochs": 2, "treebank": tmp_path / "web.conllu"}
    options |= {} if method == "fast" else {"encoder": small_roberta}
    options |= {} if method == "accurate" else {"text": [tmp_path / "text.txt"], "words": 600}
    monkeypatch.setattr(descent, "_SAVE_EVERY", 0)
    unbroken, steps = tiny.tune(tmp_path / "unbroken", method, **options), []

    def stop_once(stage, done, total):
        steps.extend([done] * (stage == "Tuning"))
        if steps == [1, 2] and stage == "Tuning":
            raise KeyboardInterrupt

    tiny.progress = stop_once
    with pytest.raises(KeyboardInterrupt):
        tiny.tune(tmp_path / "resumed", method, **options)
    assert not (tmp_path / "resumed").exists()
    assert tiny.tune(tmp_path / "resumed", method, **options) == unbroken
    assert steps == list(range(1, len(steps) + 1)) and len(steps) > 2


def test_rebuilding_fast_from_a_part_of_semcor_learns(store, tmp_path):
    cli(
        "tune",
        "--method",
        "fast",
        "--semcor",
        0.1,
        "--epochs",
        2,
        "--output",
        file := tmp_path / "w",
    )
    texts = (
        "We sat on the bank of the river, by the water.",
        "The bank gave a loan of money.",
    )
    river, money = (
        [row.synset for row in rows if row.word == "bank"]
        for rows in store.tag_many(texts, "fast", weights=file)
    )
    assert (river[0], money[0]) == ("bank.n.01", "depository_financial_institution.n.01")
    classes = [row.pos for row in store.tag("They will work on the work.", "fast", weights=file)]
    assert classes[-2:] == ["v", "n"]


def test_retyped_text_keeps_its_marks_on_their_words(store, server):
    inventory = DerivedTables(server.url()).inventory
    marks = [Mark(0, 4, "name", "person"), Mark(13, 16, "n", "fox", ("fox%1:05:00::",))]
    retype = variation.Retyper(inventory, np.random.default_rng(0))
    texts = [retype(TaggedText("d", "Anna saw the fox.", marks)) for _ in range(200)]
    assert {text.text[text.marks[1].start : text.marks[1].end] for text in texts} == {"fox", "Fox"}
    fabled = [text for text in texts if text.marks[0].keys]
    assert fabled and all(text.text.lower().startswith("the ") for text in fabled)
    for text, (mark, _) in ((text, text.marks) for text in fabled):
        assert mark.keys[0].startswith(f"{text.text[mark.start : mark.end].lower()}%1:05:")


def test_what_ships_is_small_and_can_be_rebuilt(store, server):
    assert sum(file.stat().st_size for file in weights.FOLDER.glob("*.safetensors")) <= 50_000_000
    derived = DerivedTables(server.url())
    rebuilt = loose_phrases(semcor.read_semcor(), derived.inventory, derived.index)
    assert rebuilt == weights.word_list("loose_phrases")


@pytest.mark.parametrize("content", ["Mouse ran.\n", "1\tMouse\t_\tPROPN\n\n", ""])
def test_a_treebank_that_teaches_nothing_is_refused(tmp_path, content):
    (file := tmp_path / "web.conllu").write_text(content)
    with pytest.raises(InputError, match=r"web\.conllu"):
        treebank.read_alternate(file)


def test_an_encoder_of_another_architecture_is_refused(tmp_path):
    for name in ("tokenizer.json", "model.safetensors"):
        (tmp_path / name).touch()
    (tmp_path / "config.json").write_text('{"model_type": "bert", "hidden_act": "relu"}')
    with pytest.raises(InputError, match="hidden_act is relu"):
        Checkpoint.find(str(tmp_path))
