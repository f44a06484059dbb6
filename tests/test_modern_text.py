"""Text from the web, from PDFs and from other languages; and names."""

import pytest

from senses import Document, Store
from tests.conftest import database

METHODS = ["accurate", "contextual", "fast"]


@pytest.fixture(scope="module")
def reader(server, tiny_template):
    with database(server, tiny_template) as url, Store(url) as store:
        yield store


def first(text, words):
    return [word.candidates[0] for word in words]


def words(store, text, method=first):
    return [row.word for row in store.tag(text, method)]


@pytest.mark.parametrize(
    "noise",
    [
        *("<br />", '<a href="dog.html" class=bank>', "</cat>", "&amp;", "&amp;amp;", "&#x26;"),
        *(
            "https://dog.example/river/bank?cat=mouse",
            "www.dog.cat/bank",
            "dog.com",
            "(see dog.org/cat)",
        ),
        *("dog.cat@bank.example", "<dog@bank.com>", "@dog_house", "@dog", "#money"),
        *(
            "dog_money",
            "dog.pdf",
            "/dog/cat.bank",
            "~/dog/cat",
            r"C:\dog\cat",
            "dog.cat.bank",
            "dog.bark()",
        ),
        *("dog=cat", "`dog --bark`", "\n```\ndog = cat\n\nbank\n```\n", "<code>dog cat</code>"),
    ],
)
def test_markup_addresses_and_code_get_no_sense(reader, noise):
    assert words(reader, f"The river {noise} and the shore") == ["river", "shore"]


@pytest.mark.parametrize(
    "text",
    [
        "dog/cat",
        "dog & cat",
        "dog.Cat",
        "`dog' and `cat'",
        "``dog'' ``cat''",
        "_dog_ _cat_",
        "dog <cat",
        "dog = cat",
        "<b>dog</b>&nbsp;cat",
    ],
)
def test_prose_that_looks_like_code_keeps_its_senses(reader, text):
    assert [word.lower() for word in words(reader, text)] == ["dog", "cat"]


def test_markup_reads_as_what_it_stands_for(tiny):
    rows = tiny.tag("d&#111;g<br /><br />house_dog<p>cat<br>river", first)
    assert [(row.lemma, row.sentence) for row in rows] == [
        ("dog", 0),
        ("house_dog", 1),
        ("cat", 2),
        ("river", 2),
    ]


@pytest.mark.parametrize("method", METHODS)
def test_ligatures_and_words_broken_by_a_line(store, method):
    broken = "The ofﬁce ﬂoor had a car-\npet, and a well-\r\nknown pho\u00ad\ntograph."
    clean = "The office floor had a carpet, and a well-known photograph."
    ours, theirs = (
        [(r.token_index, r.sense_key, r.confidence) for r in store.tag(t, method)]
        for t in (broken, clean)
    )
    assert ours == theirs and len(ours) >= 5


@pytest.mark.parametrize(
    "text",
    [
        "Il y a un chat dans le coin, et du pain sur la table.",
        "El pie de la mesa es de color rojo.",
        "Der Hut ist rot, und das Kind will Gift.",
        "Mój kot bardzo lubi mleko, ale pies woli gryźć stare buty.",
        "Кошка спит на диване, dog.",
    ],
)
def test_a_document_that_is_not_english_gets_no_senses(store, text):
    assert store.tag(text, "fast") == []


@pytest.mark.parametrize(
    "text",
    [
        "bank loan",
        "kubectl nginx server crash",
        "lol omg dat dog sooo cute",
        "She ordered a pain au chocolat et un café for the road.",
    ],
)
def test_short_or_strange_english_is_still_english(store, text):
    assert store.tag(text, "fast")


def test_a_job_counts_what_is_not_english(tiny):
    texts = ["The dog ran.", "Le chien est dans la rue avec un dog."]
    summary = tiny.annotate(
        [Document(str(i), text) for i, text in enumerate(texts)], "fast", job="j"
    )
    assert summary.not_english == 1
    assert tiny.annotations("j", "1") == [] and tiny.document_text("j", "1") == texts[1]


@pytest.mark.parametrize("method", METHODS)
def test_a_name_gets_no_common_nouns_sense(store, method):
    text = "Then Daisy told Jack that Mr Fox had phoned, and Sissy said that Robin was late."
    assert not {"Daisy", "Jack", "Fox", "Sissy", "Robin"} & set(words(store, text, method))


@pytest.mark.parametrize("method", METHODS)
def test_a_product_gets_no_common_nouns_sense(store, method):
    assert not {"Office", "mac"} & set(words(store, "I installed Office on my mac today.", method))
    plain = "She wore a mac and boots to the office, as it was raining."
    assert {"office", "mac"} <= set(words(store, plain, method))


@pytest.mark.parametrize("method", ["accurate", "contextual"])
def test_a_product_is_known_by_its_context(store, method):
    assert "Pocket" not in words(store, "I uninstalled Pocket after it crashed twice.", method)
    assert "pocket" in words(store, "I lost the key after my pocket tore.", method)


@pytest.mark.parametrize("method", METHODS)
def test_a_fables_animals_are_animals(store, method):
    text = "One day the Wolf met the Rabbit in the forest, and the Old Crow watched them."
    animals = {row.synset for row in store.descendants("animal.n.01")}
    assert {row.word for row in store.tag(text, method) if row.synset in animals} == {
        "Wolf",
        "Rabbit",
        "Crow",
    }


@pytest.mark.parametrize("method", [*METHODS, "first-sense"])
def test_a_word_with_a_capital_is_never_a_slur(store, method):
    slurs = {"tom.n.01", "paddy.n.01", "kraut.n.01", "cock.n.01", "butch.n.01"}
    texts = [
        f"{name}. They called the {name} a {name.upper()}."
        for name in ("Tom", "Paddy", "Jerry", "Dick", "Butch")
    ]
    assert not slurs & {row.synset for rows in store.tag_many(texts, method) for row in rows}


@pytest.mark.parametrize("method", METHODS)
def test_a_lone_word_in_lower_case_is_no_name(store, method):
    lone = ["guitar", "spoon", "bridge", "apple", "mice", "office", "windows", "subway"]
    assert [row.word for rows in store.tag_many(lone, method) for row in rows] == lone


def test_a_time_of_day_has_no_senses(store):
    assert words(store, "The PM left at 8:02 PM, or 9 AM") == ["PM", "left"]


def test_an_abbreviation_ends_no_sentence(tiny):
    for text in (
        "Dog et al. chase cats.",
        "Dog et al. (2010) chase cats.",
        "Dogs, mice etc. chase cats.",
    ):
        assert {row.sentence for row in tiny.tag(text, first)} == {0}
    assert [row.sentence for row in tiny.tag("dogs bark. cats run", first)] == [0, 0, 1, 1]
