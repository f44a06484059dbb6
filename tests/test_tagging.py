import textwrap
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses import InputError
from senses.tagging.texts import senses_in_context
from tests.support import ROOT, SHARED, cli, cli_json, needs_shared

METHODS = ["contextual", "fast", "first-sense"]
STORY = "The café’s owner didn’t see the well-known geese. Mr Baker took them to New York, where the race took place."


def lemmas(store, text, method="fast"):
    return {row.word: row.lemma for row in store.tag(text, method)}


@pytest.mark.parametrize("method", METHODS)
def test_inflections_phrases_hyphens_contractions_and_names(store, method):
    assert lemmas(store, STORY, method) == {
        **{
            "café": "cafe",
            "owner": "owner",
            "see": "see",
            "well-known": "well-known",
            "geese": "goose",
        },
        **{"took": "take", "New York": "new_york", "race": "race", "took place": "take_place"},
    }
    assert "baker" in lemmas(store, "The baker sold us bread.", method)


@pytest.mark.parametrize("method", METHODS)
def test_function_words_are_never_letters_states_or_elements(store, method):
    found = lemmas(
        store,
        "It was as bad as I feared, lest he or the catss be in it, so who has to do it?",
        method,
    )
    assert set(found.values()) <= {"be", "bad", "fear", "so", "have", "do"}


def test_capitals_and_abbreviations(store):
    found = lemmas(
        store, "The U.S. and the WHO met in a white house. Dr. Jones saw the White House."
    )
    assert (
        found["U.S."] == "u.s." and found["WHO"] == "who" and found["White House"] == "white_house"
    )
    assert "white house" not in found and "Jones" not in found
    assert [
        row.sentence
        for row in store.tag("Dogs bark at Mr. Smith's cat. Cats purr!\n\nBirds", "fast")
    ] == [0, 0, 0, 1, 1, 2]


@pytest.mark.parametrize("method", [*METHODS, "mssa"])
@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("’", "'"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace(" ", "  "),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: "\r\n".join(textwrap.wrap(text, 12)),
        lambda text: "\n".join(textwrap.wrap(text, 38)),
    ],
)
def test_text_as_people_type_it_gives_the_same_senses(store, method, retype):
    def senses(text):
        return [
            (row.sentence, row.token_index, row.sense_key, row.confidence)
            for row in store.tag(text, method)
        ]

    assert senses(retype(STORY)) == senses(STORY)


@given(
    st.lists(
        st.sampled_from(
            [
                "dog",
                "New",
                "York",
                "I have five lights",
                "gutted",
                "'s",
                "U.S",
                *" \n.-'’\0é\u0301😀字",
            ]
        )
        | st.text(max_size=3),
        max_size=25,
    )
)
def test_spans_are_right_in_any_text(store, parts):
    text = "".join(parts)
    for method in ("contextual", "mssa-d"):
        end = 0
        for row in store.tag(text, method):
            assert (
                end <= row.start_char < row.end_char
                and text[row.start_char : row.end_char] == row.word
            )
            assert 0 <= row.confidence <= 1
            end = row.end_char


@pytest.mark.parametrize("method", ["accurate", "contextual", "fast"])
def test_context_chooses_and_the_batch_does_not(store, method):
    texts = [path.read_text() for path in sorted((ROOT / "examples").iterdir())]
    together = store.tag_many(texts, method)
    assert together == [store.tag(text, method) for text in texts]
    money, _, river = ({row.word: row.synset for row in rows} for rows in together)
    assert (money["bank"], river["bank"]) == ("depository_financial_institution.n.01", "bank.n.01")
    assert store.tag_many([], method) == []


def test_a_sense_that_semcor_never_shows_can_win(store):
    (mouse,) = [
        row
        for row in store.tag("Click the left button of the mouse to move the cursor on the screen.")
        if row.word == "mouse"
    ]
    assert mouse.synset == "mouse.n.04"
    assert [sense.tag_count for sense in store.lookup("mouse") if sense.synset == mouse.synset] == [
        0
    ]


def test_long_text_without_punctuation_is_windowed(store):
    words = [
        row.word
        for row in store.tag(
            "the dog chased a pneumonoultramicroscopicsilicovolcanoconiosis cat and " * 500
        )
    ]
    assert words.count("dog") == words.count("cat") == 500


def test_a_method_of_ones_own(tiny, tmp_path):
    def last(text, words):
        return [
            (word.candidates[-1], 0.25) if text[word.start_char] == "b" else None for word in words
        ]

    assert [
        (row.word, row.synset, row.confidence) for row in tiny.tag("The dog ran to the bank", last)
    ] == [("bank", "bank.n.02", 0.25)]
    for wrong in (lambda text, words: [], lambda text, words: ["dog.n.01"]):
        with pytest.raises(InputError, match="method gave"):
            tiny.tag("dog", wrong)


def test_the_scorer(tiny, tmp_path):
    instances = [("bank", "bank"), ("bank", "banks"), ("dog", "dog"), ("unicorn", "unicorn")]
    tokens = "".join(
        f'<wf>the</wf><instance id="t{i}" lemma="{lemma}" pos="NOUN">{word}</instance>'
        for i, (lemma, word) in enumerate(instances)
    )
    (tmp_path / "x.data.xml").write_text(
        f'<corpus><text id="d"><sentence>{tokens}</sentence></text></corpus>'
    )
    (tmp_path / "x.gold.key.txt").write_text(
        "t0 bank%1:14:00::\nt1 bank%1:17:00:: bank%1:14:00::\nt2 house_dog%1:05:00::\nt3 unicorn%1:05:00::\n"
    )

    def first(text, words):
        return [word.candidates[0] for word in words]

    given, raw = (
        tiny.evaluate_wsd(tmp_path / "x.data.xml", first, raw=raw) for raw in (False, True)
    )
    assert (given.precision, given.recall, given.f1, given.unknown_keys, given.not_first_sense) == (
        66.67,
        50,
        57.14,
        1,
        0,
    )
    assert raw.f1 == 50

    def sure_of_dogs(text, words):
        return [(word.candidates[0], 0.9 if word.text == "dog" else 0.6) for word in words]

    score = tiny.evaluate_wsd(tmp_path / "x.data.xml", sure_of_dogs)
    assert (score.sure_coverage, score.calibration_error) == (25, pytest.approx(0.1))


def test_a_word_is_found_whole_in_its_context(tiny):
    contexts = ["The category of the cat", "the cats", "a <b>dog</b> and a cat", "catalogue", None]
    found = senses_in_context(tiny._annotator("first-sense"), ["cat"] * 5, contexts)
    assert list(found) == ["cat.n.01", "cat.n.01", "dog.n.01", None, None]


@needs_shared
@pytest.mark.parametrize(
    ("method", "least", "raw"),
    [("first-sense", 55, 49), ("fast", 64, 58), ("contextual", 69, 63.5), ("accurate", 71.5, 65.5)],
)
def test_accuracy_on_the_development_set(store, method, least, raw):
    file = SHARED / "wsd/semeval2007.data.xml"
    assert store.evaluate_wsd(file, method).f1 >= least
    assert store.evaluate_wsd(file, method, raw=True).f1 >= raw


def test_the_command(store):
    assert cli_json("tag", "-", input="A crane")[0]["word"] == "crane"
    assert "The methods are" in cli("tag", "dog", "--method", "magic", status=1).stderr
    assert "go with --method mssa" in cli("tag", "dog", "--model", "other", status=1).stderr
