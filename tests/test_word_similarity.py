import csv
import json
from itertools import product

import numpy as np
import pytest

from senses import Document, InputError, NotFoundError
from tests.support import SHARED, cli, cli_json, needs_shared, prose, rows, value


@pytest.mark.parametrize("measure", ["hybrid", "strict"])
@pytest.mark.parametrize(
    "words",
    [
        "car automobile bicycle tulip",
        "sofa couch table democracy",
        "doctor physician lawyer pebble",
        "buy purchase borrow sneeze",
    ],
)
def test_synonyms_then_siblings_then_strangers(store, measure, words):
    first, *others = words.split()
    scores = store.word_similarities([(first, other) for other in others], measure)
    assert 1 >= scores[0] > scores[1] > scores[2] >= 0


def test_a_rare_sense_does_not_join_everyday_words(store):
    # Each pair shares a synset, in a sense that is rare for one of the two.
    for pair in [("cat", "guy"), ("dog", "frank"), ("pot", "grass")]:
        assert store.word_similarity(*pair, "path") == 1
        assert store.word_similarity(*pair) < store.word_similarity("cat", "kitten")


def test_strict_scores_antonyms_and_associates_low(store):
    alike = store.word_similarity("big", "large", "strict")
    for pair in [
        ("big", "small"),
        ("huge", "tiny"),
        ("coffee", "mug"),
        ("buy", "sell"),
        ("doctor", "hospital"),
    ]:
        assert store.word_similarity(*pair, "strict") < min(alike / 2, store.word_similarity(*pair))


def test_inflection_case_and_phrases_do_not_matter(store):
    assert store.word_similarity("CHILDREN", "ICE CREAMS") == pytest.approx(
        store.word_similarity("child", "ice_cream"), abs=0.01
    )
    assert store.word_similarity("dog", "Dog") == pytest.approx(1, abs=1e-3)
    assert store.word_similarity("dog.n.01", "cat.n.01") == store.similarity("dog.n.01", "cat.n.01")


def test_sql_says_null_for_unknown_words_and_python_embeds_them(store):
    assert value(store, "SELECT senses.word_similarity('smartphone', 'telephone')") is None
    assert store.word_similarity("smartphone", "telephone") > store.word_similarity(
        "smartphone", "carrot"
    )
    assert store.word_similarity("smartphone", "telephone", "wup") is None
    with pytest.raises(NotFoundError):
        store.word_similarity("dgo.n.01", "cat")


def test_contexts_choose_the_senses(store):
    river, loan = "We fished from the bank of the river.", "The bank approved my loan."
    for similarity in (
        store.word_similarity,
        lambda a, b, context_a: value(
            store, "SELECT senses.word_similarity(%s, %s, context_a => %s)", a, b, context_a
        ),
    ):
        assert similarity("bank", "shore", context_a=river) > similarity(
            "bank", "shore", context_a=loan
        )


def test_an_explanation_follows_the_contexts_and_the_information_content(tiny, tiny_url):
    tiny.annotate([Document("d", prose(40, 0))], "first-sense", job="j")
    tiny.load_information_content("own", job="j")
    arguments = ["dog.n.01", "mouse.n.01", "--explain", "--ic", "own"]
    explained = cli_json("similarity", *arguments, url=tiny_url)
    parts = explained["explanation"]
    assert parts["lin"] == tiny.similarity(*arguments[:2], "lin", ic="own")
    assert parts["lin"] != tiny.similarity(*arguments[:2], "lin")
    assert parts["from_vectors"] + parts["from_taxonomy"] == pytest.approx(explained["score"])
    for context, synset in [
        ("The bank lends money on a loan.", "bank.n.02"),
        ("We sat on the bank beside the river water.", "bank.n.01"),
    ]:
        assert tiny.explain("bank", "entity", context_a=context).synset_a == synset


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def test_the_first_papers_measures_follow_its_equations(tiny, tmp_path):
    offsets = dict(rows(tiny, "SELECT name, wordnet_offset FROM senses.synsets"))
    keys = [
        (word, sense.synset)
        for word in ("bank", "mouse", "river", "cat")
        for sense in tiny.lookup(word)
    ]
    vectors = np.random.default_rng(0).normal(size=(len(keys), 6)).astype(np.float16).astype(float)
    lines = [
        f"{word}#{offsets[synset]}#n {' '.join(map(str, vector))}"
        for (word, synset), vector in zip(keys, vectors, strict=True)
    ]
    (tmp_path / "v.txt").write_text("\n".join(lines))
    tiny.load_vectors(tmp_path / "v.txt", "m")
    bank, mouse, river, cat = vectors[:2], vectors[2:4], vectors[4], vectors[5]
    expected = {
        "avgsim": np.mean([cosine(a, b) for a, b in product(bank, mouse)]),
        "maxsim": max(cosine(a, b) for a, b in product(bank, mouse)),
        "globalsim": cosine(bank.mean(0), mouse.mean(0)),
        "avgsimc": np.mean(
            [cosine(a, river) * cosine(b, cat) * cosine(a, b) for a, b in product(bank, mouse)]
        ),
        "maxsimc": cosine(
            max(bank, key=lambda a: cosine(a, river)), max(mouse, key=lambda b: cosine(b, cat))
        ),
    }
    for measure, score in expected.items():
        ours = tiny.word_similarity(
            "bank", "mouse", measure, "m", context_a="the river bank", context_b="a cat, a mouse"
        )
        assert ours == pytest.approx(score, abs=2e-3), measure
    with pytest.raises(InputError, match="needs a context"):
        tiny.word_similarity("bank", "mouse", "avgsimc", "m")


def test_the_second_papers_examples(store):
    tiger = store.sense_embed("tiger", "tiger of snows", delta=0.3)
    assert {(row.member, row.synset) for row in tiger if row.step == 3} == {
        ("tiger", "tiger.n.02"),
        ("panthera_tigris", "tiger.n.02"),
    }
    hypernyms = {row.member for row in tiger if row.step == 4}
    assert "big_cat" in hypernyms and "entity" not in hypernyms
    sofa = store.sense_embed("sofa", m=3)
    assert [row.member for row in sofa if row.step == 3] == ["couch", "lounge", "sofa"]
    assert {row.word for row in store.nearest_words("sofa", 3)} <= {row.member for row in sofa}
    assert {row.step for row in store.sense_embed("sofa", delta=1, m=0)} == {3}


def test_senseembed_extends_both_sets_towards_the_lcs(tiny, tmp_path):
    vectors = {
        "terrier": [2, 0, 0],
        "mouse": [0, 1, 0],
        "dog": [1, 0, 2],
        "pet": [0, 3, 1],
        "animal": [0, 0, 1],
        "bark": [-1, -1, 0],
    }
    (tmp_path / "v.txt").write_text(
        "".join(f"{word} {x} {y} {z}\n" for word, (x, y, z) in vectors.items())
    )
    tiny.load_vectors(tmp_path / "v.txt", "m")
    terrier, pet, mouse, bark = (
        np.array(vectors[word]) for word in ("terrier", "pet", "mouse", "bark")
    )

    def tanimoto(a, b):
        return a @ b / (a @ a + b @ b - a @ b)

    # "pet" is unlike "terrier", so only the path to the LCS adds it, for being like "mouse".
    for measure, function in [("senseembed", cosine), ("senseembed-tanimoto", tanimoto)]:
        expected = (function(terrier, mouse) + function(pet, mouse)) / 2
        assert tiny.word_similarity("terrier", "mouse", measure, "m", m=0) == pytest.approx(
            expected
        )
        assert tiny.word_similarity("mouse", "terrier", measure, "m", m=0) == pytest.approx(
            expected
        )
    assert tiny.word_similarity("terrier", "bark", "senseembed", "m", m=0) == pytest.approx(
        cosine(terrier, bark)
    )
    neighbours = tiny.sense_embed("terrier", model="m", m=1, neighbour_model="default")
    assert [row.member for row in neighbours if row.step == 6] == [
        tiny.nearest_words("terrier", 1)[0].word
    ]


def test_evaluation_reports_coverage_and_writes_its_scores(store, tmp_path):
    (tmp_path / "own.csv").write_text(
        "a,b,score\ncar,automobile,9\ncar,bicycle,5\ncar,tulip,1\ncar,idea,0\ncar,=zzzq,3\n"
    )
    options = [
        "--measure",
        "wup",
        "--measure",
        "hybrid",
        "--scores",
        tmp_path / "s.csv",
        "--plot",
        tmp_path / "p.png",
    ]
    wup, hybrid = cli_json("evaluate", "similarity", tmp_path / "own.csv", *options)
    assert (wup["pairs"], wup["covered"], wup["spearman"], hybrid["covered"]) == (5, 4, 1, 5)
    assert wup["pearson_interval"][0] < wup["pearson"] < wup["pearson_interval"][1]
    with (tmp_path / "s.csv").open(newline="") as file:
        written = list(csv.reader(file))
    assert len(written) == 1 + 2 * 5
    assert written[1][2:] == ["wup", "car", "automobile", "9.0", "1.0"]
    assert written[5][2:] == ["wup", "car", "'=zzzq", "3.0", ""]
    assert written[10][2] == "hybrid" and 0 < float(written[10][6]) < 1
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_gensims_two_sets_are_the_default(store):
    wordsim, simlex = store.evaluate_similarity()
    assert (wordsim.pairs, wordsim.covered, simlex.pairs) == (353, 353, 999)
    assert wordsim.spearman > 0.75


@needs_shared
def test_the_development_sets_keep_their_scores(store):
    (men,) = store.evaluate_similarity([SHARED / "similarity/men-dev.txt"])
    (verbs,) = store.evaluate_similarity(
        [SHARED / "similarity/simverb-dev.txt"], measures=["strict"], pos="v"
    )
    assert men.spearman > 0.85 and verbs.spearman > 0.69


def test_the_command_explains_a_score(store, tmp_path):
    assert (
        "carnivore.n.01\n├─ canine.n.02\n│  └─ dog.n.01\n└─ feline.n.01"
        in cli("similarity", "dog", "cat", "--explain").stdout
    )
    explained = cli_json("similarity", "dog.n.01", "cat.n.01", "--explain")
    parts = explained["explanation"]
    assert parts["from_vectors"] + parts["from_taxonomy"] == pytest.approx(explained["score"])
    (tmp_path / "pairs.txt").write_text("dog.n.01 cat.n.01\ngeese mice\nbig small\n")
    scores = json.loads(
        cli("similarity", "--pairs", tmp_path / "pairs.txt", "--measure", "path", "--json").stdout
    )
    assert (scores[0]["score"], scores[1]["a"], scores[2]["score"]) == (0.2, "geese", None)
