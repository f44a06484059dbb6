"""What other programs ask of a method: ranked senses, one word, tokens, vectors, and spaCy."""

import numpy as np
import pytest

from senses import InputError, NotFoundError
from tests.support import cli, cli_json, rows

TEXT = "The dog ran to the bank of the river, and the banks kept the money."


@pytest.mark.parametrize("method", ["contextual", "fast", "first-sense", "mssa"])
def test_alternatives_start_with_the_chosen_sense(tiny, method):
    ranked = tiny.tag(TEXT, method, top=5)
    assert [row[:-1] for row in ranked] == tiny.tag(TEXT, method)
    for row in ranked:
        synsets, shares, *_ = zip(*row.alternatives, strict=True)
        assert synsets[0] == row.synset and shares[0] == pytest.approx(row.confidence, abs=1.1e-3)
        assert list(shares) == sorted(shares, reverse=True) and sum(shares) < 1.002
        assert len(synsets) == (1 + (row.lemma == "bank") if method != "mssa" else 1)


def test_one_word_or_span(tiny):
    (word,), (span,) = (
        tiny.tag(TEXT, word="Bank", top=9),
        tiny.tag(TEXT, span=(19, 23), pos="n", top=9),
    )
    assert word == span and word.synset == "bank.n.01"
    assert sum(alternative.probability for alternative in word.alternatives) == pytest.approx(
        1, abs=2e-3
    )
    assert [row.word for row in tiny.tag(TEXT, word="run")] == ["ran"]
    assert [row.word for row in tiny.tag("A computer mouse, a mouse", word="mouse")] == [
        "mouse"
    ] * 2


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"word": "cat"}, NotFoundError, "doesn't have the word"),
        ({"word": ""}, NotFoundError, "doesn't have the word"),
        ({"word": "kept"}, NotFoundError, "WordNet has no 'kept'"),
        ({"word": "dog", "pos": "v"}, NotFoundError, "part of speech v"),
        ({"word": "dog", "pos": "noun"}, InputError, "no part of speech"),
        ({"span": (60, 600)}, InputError, "isn't within"),
        ({"span": (3, 4)}, NotFoundError, "WordNet has no"),
        ({"span": (4, 7), "word": "dog"}, InputError, "not both"),
        ({"pos": "n"}, InputError, "goes with a word"),
        ({"top": 0}, InputError, "1 or more"),
    ],
)
def test_a_word_that_cannot_be_tagged(tiny, options, error, message):
    with pytest.raises(error, match=message):
        tiny.tag(TEXT, "fast", **options)


def test_what_is_no_text_is_refused(tiny):
    for call in (
        lambda: tiny.tag(None),
        lambda: tiny.tag_many("a dog"),
        lambda: tiny.tag_tokens("a dog"),
    ):
        with pytest.raises(InputError, match="must be"):
            call()


def test_tokens_get_the_rows_of_their_text(tiny):
    tokens = ["The", "cat", "'s", "computer", "mouse", "", "(", "big-dog", ")", "he", "ran", "."]
    lemmas = [row and row.lemma for row in tiny.tag_tokens(tokens)]
    assert lemmas == [
        None,
        "cat",
        None,
        *["computer_mouse"] * 2,
        None,
        None,
        "dog",
        None,
        None,
        "run",
        None,
    ]
    assert tiny.tag_tokens([]) == []


def test_a_word_in_context_is_nearest_to_its_sense(tiny):
    senses = tiny.synset_vectors(["bank.n.01", "bank.n.02"], method="contextual")
    texts = ["We fished from the bank of the river.", "The bank lent us the money."]
    vectors = np.vstack([tiny.context_vectors(text, word="bank") for text in texts])
    assert (vectors @ senses.T).argmax(axis=1).tolist() == [0, 1]
    assert tiny.context_vectors(TEXT).shape == (len(tiny.tag(TEXT)), 384)
    with pytest.raises(InputError, match="vectors of their own"):
        tiny.context_vectors(TEXT, "fast")


def test_synsets_vectors_are_the_views(tiny):
    stored = dict(rows(tiny, "SELECT synset, embedding::real[] FROM senses.synset_vectors"))
    names = ["river.n.01", "dog.n.01", "river.n.01"]
    assert tiny.synset_vectors(names) == pytest.approx(
        np.array([stored[name] for name in names]), abs=1e-3
    )
    assert tiny.synset_vectors([]).shape == (0, 384)
    with pytest.raises(NotFoundError):
        tiny.synset_vectors(["unicorn.n.01"])


def test_the_command_lists_alternatives(tiny_url):
    arguments = ["tag", TEXT, "--method", "fast", "--word", "bank", "--top", 2]
    (row,) = cli_json(*arguments, url=tiny_url)
    assert [{"synset", "probability"} <= set(other) for other in row["alternatives"]] == [True] * 2
    assert cli(*arguments, url=tiny_url).stdout.count("bank.n.0") == 2


def test_spacy_gets_senses_on_tokens_and_spans(tiny_url):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("senses", config={"database_url": tiny_url})
    doc, empty = nlp.pipe(["The cat chased a computer mouse.", ""])
    doc = spacy.tokens.Doc(nlp.vocab).from_bytes(doc.to_bytes())
    assert [(span.text, span.label_) for span in doc.spans["senses"]] == [
        *(("cat", "cat.n.01"), ("chased", "chase.v.01"), ("computer mouse", "mouse.n.02"))
    ]
    assert [token._.synset for token in doc][3:] == [None, "mouse.n.02", "mouse.n.02", None]
    assert doc.spans["senses"][0]._.sense_key == "cat%1:05:00::" and not empty.spans["senses"]
