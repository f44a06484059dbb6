import random

import pytest

from senses import InputError, NotFoundError, Store
from tests import tiny_wordnet
from tests.support import cli, rows, value


def test_wordnet_3_is_whole(store):
    assert value(store, "SELECT count(*) FROM senses.synsets") == 117_659
    assert value(store, "SELECT count(*) FROM senses.word_senses") == 206_941
    assert value(store, "SELECT count(*) FROM senses.synset_vectors") == 117_659
    assert rows(
        store, "SELECT hypernym, instance FROM senses.hypernyms WHERE synset = 'einstein.n.01'"
    ) == [("physicist.n.01", True)]
    assert value(store, "SELECT count(DISTINCT relation) FROM senses.relations") == 26
    assert store.lookup("dog")[0][:6] == ("dog.n.01", "dog", "n", "dog%1:05:00::", 1, 42)


@pytest.mark.parametrize(
    ("given", "name"),
    [
        *(
            (given, "dog.n.01")
            for given in (
                "Dog.N.1",
                "domestic_dog.n.01",
                "02084071-n",
                "2084071-n",
                "n02084071",
                " dog%1:05:00:: ",
            )
        ),
        ("deal%1:10:00::", "bargain.n.01"),
        ("earth%1:17:02::", "earth.n.01"),
        ("01681477-a", "placed.s.02"),
        ("01681477-s", "placed.s.02"),
        ("placed.a.02", "placed.s.02"),
    ],
)
def test_every_way_to_name_a_synset(store, given, name):
    assert store.synset_name(given) == name


def test_every_sense_key_round_trips(store):
    assert (
        value(
            store, "SELECT count(*) FROM senses.sense WHERE senses._synset_id(sense_key) <> synset"
        )
        == 0
    )


@pytest.mark.parametrize(
    "given", ["1-n", "dog%1:05:07::", "dog.n.99", "dog.n.00", "", "dog", "'; DROP TABLE x; --"]
)
def test_an_unknown_synset_names_the_edition(store, given):
    with pytest.raises(NotFoundError, match=r"no such synset in WordNet 3\.0"):
        store.synset_name(given)


def test_typing_errors_get_suggestions(store):
    assert "terrier.n.01" in cli("nearest", "terier.n.01", status=1).stderr
    assert "elephant" in cli("lookup", "elefhant", status=1).stderr


@pytest.mark.parametrize(
    ("word", "lemma"),
    [("saw", "see"), ("teeth", "tooth"), ("Numbers", "number"), ("took place", "take_place"), ("NEW\u00a0YORK", "new_york"),
     ("café", "cafe"), ("ice-cream", "ice_cream"), ("o’clock", "o'clock"), ("TVs", "tv"), ("involucra", "involucre")],
)  # fmt: skip
def test_forms_find_their_lemmas(store, word, lemma):
    assert lemma in {sense.lemma for sense in store.lookup(word)}


@pytest.mark.parametrize(
    ("word", "lemma"),
    [
        ("catss", "cat"),
        ("lest", "l"),
        ("was", "wa"),
        ("hated", "hat"),
        ("its", "it"),
        ("gas", "ga"),
        ("offer", "off"),
    ],
)
def test_implausible_forms_do_not(store, word, lemma):
    assert lemma not in {sense.lemma for sense in store.lookup(word)}


def test_forms_read_as_in_nltk(store, nltk_wordnet):
    forms = [
        form
        for (form,) in rows(
            store, "SELECT DISTINCT form FROM senses.word_form WHERE form !~ '_' ORDER BY 1"
        )
    ]
    forms.remove("involucra")  # of its two lines in noun.exc, NLTK reads one
    query = """SELECT form, array_agg(synset_name ORDER BY position, rank) FROM senses.word_form f
               JOIN senses.sense s ON s.lemma = f.lemma AND replace(s.pos, 's', 'a') = f.pos
               WHERE form = ANY (%s) GROUP BY form"""
    for form, names in rows(store, query, random.Random(0).sample(forms, 3000)):
        assert names == [synset.name() for synset in nltk_wordnet.synsets(form)]


def test_a_columns_collation_changes_no_word(store):
    query = 'SELECT (SELECT word FROM senses.query_senses(%s COLLATE "C") LIMIT 1)'
    assert value(store, query, "RÉSUMÉ") == "RÉSUMÉ"


def test_a_hypernym_cycle_is_broken(tiny):
    assert [row.synset for row in tiny.ancestors("restrain.v.01")] == ["inhibit.v.01"]
    assert tiny.hypernym_paths("restrain.v.01") == [["inhibit.v.01", "restrain.v.01"]]


def test_a_second_load_changes_nothing(tiny, tiny_source):
    before = value(tiny, "SELECT max(xmin::text) FROM senses.synset")
    assert not tiny.load_wordnet(source=tiny_source).changed
    assert value(tiny, "SELECT max(xmin::text) FROM senses.synset") == before
    with pytest.raises(InputError, match="a store holds one edition"):
        tiny.load_wordnet("3.1")


def test_an_interrupted_load_leaves_nothing(empty_url, tmp_path):
    def interrupt(stage, done, total):
        if stage == "Indexing vectors":
            raise KeyboardInterrupt

    source = tiny_wordnet.write(tmp_path, "3.1")
    with Store(empty_url, progress=interrupt) as store, pytest.raises(KeyboardInterrupt):
        store.load_wordnet(source=source)
    assert value(empty_url, "SELECT count(*) FROM senses.synsets") == 0
    assert "3.1 loaded: 24 synsets" in cli("load-wordnet", "--source", source, url=empty_url).stdout


def test_bad_sources_are_explained(empty_url, tmp_path):
    with Store(empty_url) as store:
        with pytest.raises(InputError, match="no WordNet folder"):
            store.load_wordnet(source=tmp_path)
        with pytest.raises(InputError, match=r"holds WordNet 3\.0, not 3\.1"):
            store.load_wordnet("3.1", source=tiny_wordnet.write(tmp_path))
        (tmp_path / "data.verb").write_text("00000000 broken\n")
        with pytest.raises(InputError, match="damaged"):
            store.load_wordnet(source=tmp_path)
