import numpy as np
import pytest
import torch

from senses import Document, InputError
from senses.corpus.tagged import TaggedText
from senses.encoders.checkpoints import Checkpoint
from senses.tagging.annotator import Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.tuning import contextual, fast
from senses.tuning.examples import NO_SENSE, line_up
from senses.tuning.objective import Targets
from senses.tuning.recipes import phrase_list
from senses.wsd import weights, word_classes
from senses.wsd.weights import Weights
from senses.wsd.windows import windows
from tests.support import cli, prose


@pytest.fixture
def lined_up(tiny_url):
    derived = DerivedTables(tiny_url)
    examples = line_up(
        [TaggedText("d", prose(30, 0))], derived.inventory, derived.index, counted=False
    )
    examples.labels[:] = NO_SENSE
    return derived, examples


def with_shipped_weights(model, method):
    arrays = Weights.shipped(method).arrays()
    for name, weight in model.trained().items():
        weight.data.copy_(torch.as_tensor(arrays[name]))
    return model.eval()


def test_fast_is_trained_as_it_runs(lined_up):
    derived, examples = lined_up
    found, inventory = examples.found, derived.inventory
    model = with_shipped_weights(
        fast.FastModel(inventory, derived.index, derived.synset_vectors()), "fast"
    )
    rows = word_classes.feature_rows(found, word_classes.entry_tags(inventory, derived.index))
    words = np.arange(len(found.firsts))
    trained = model(
        *(torch.as_tensor(x.astype(np.int64)) for x in (found.entries, words, rows)),
        Targets.of(examples, words, inventory),
    )
    for theirs, ours in zip(
        trained, Annotator(derived, Recipe("fast")).fast().scores(found), strict=True
    ):
        assert ours == pytest.approx(theirs.detach().numpy(), abs=1e-3)


def test_contextual_is_trained_as_it_runs_but_for_rounding(lined_up):
    derived, examples = lined_up
    model = contextual.ContextualModel(
        Checkpoint.find(),
        derived.inventory,
        derived.gloss_features(),
        derived.lexicographer_files(),
    )
    _, trained, _ = with_shipped_weights(model, "contextual")(
        contextual.Batch(examples, list(windows(examples.found, model.splitter)))
    )
    ours, _ = Annotator(derived, Recipe("contextual")).contextual().scores(examples.found)
    assert np.corrcoef(ours, trained.detach().cpu().numpy())[0, 1] > 0.99


@pytest.mark.parametrize("method", ["fast", "contextual"])
def test_tuning_on_ones_own_text(tiny, tmp_path, method):
    sentence = '<sentence><wf>The river has a</wf><instance id="t{}" lemma="bank" pos="NOUN">bank</instance><wf>.</wf></sentence>'
    texts = "".join(f'<text id="d{i}">{sentence.format(i)}</text>' for i in range(5))
    (data := tmp_path / "own.data.xml").write_text(f"<corpus>{texts}</corpus>")
    (tmp_path / "own.gold.key.txt").write_text("".join(f"t{i} bank%1:14:00::\n" for i in range(5)))
    digest = tiny.tune(file := tmp_path / "own.safetensors", method, data=[data], epochs=30)
    assert (
        tiny.evaluate_wsd(data, method).f1,
        tiny.evaluate_wsd(data, method, weights=file).f1,
    ) == (0, 100)
    tiny.annotate([Document("d", "A bank.")], method, job="j", weights=file)
    assert tiny.jobs()[0].settings[f"{method}_weights"] == digest
    with pytest.raises(InputError, match=f"its {method}_weights is"):
        tiny.annotate([Document("d", "A bank.")], method, job="j")
    with pytest.raises(InputError, match="wasn't written by"):
        tiny.tag("A bank.", method, weights=data)


def test_rebuilding_from_a_part_of_semcor(store, tmp_path):
    cli(
        "tune",
        "--method",
        "fast",
        "--semcor",
        0.05,
        "--epochs",
        2,
        "--output",
        tmp_path / "w.safetensors",
    )
    assert (
        store.tag("We sat on the bank of the river.", "fast", weights=tmp_path / "w.safetensors")[
            1
        ].lemma
        == "bank"
    )


def test_what_ships_is_small_and_can_be_rebuilt(store, server):
    assert sum(file.stat().st_size for file in weights.FOLDER.glob("*.safetensors")) <= 8_000_000
    assert phrase_list(DerivedTables(server.url())).split() == weights.word_list("loose_phrases")


def test_an_encoder_of_another_architecture_is_refused(tmp_path):
    for name in ("tokenizer.json", "model.safetensors"):
        (tmp_path / name).touch()
    (tmp_path / "config.json").write_text('{"model_type": "bert", "hidden_act": "relu"}')
    with pytest.raises(InputError, match="hidden_act is relu"):
        Checkpoint.find(str(tmp_path))
