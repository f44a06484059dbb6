"""Other languages' words."""

import json
import unicodedata
import zipfile

import nltk
import pytest

from senses import Document, InputError, NotFoundError, Store
from tests import tiny_wordnet
from tests.conftest import database
from tests.support import cli, rows, value
from tests.tiny_wordnet import entry, lexicon, lmf

WORDS = {
    "ita": "cane dog.n.01|gatto cat.n.01|animale animal.n.01|topo mouse.n.01|topo mouse.n.02|"
    "riva bank.n.01|correre run.v.01|Cane da tana terrier.n.01|GAP! hunter.n.01|cane bark.v.01",
    "spa": "año river.n.01|ano tool.n.01|perro dog.n.01",
    "ell": "σκύλος dog.n.01",
    "kor": "개 dog.n.01|게 mouse.n.01",
    "hin": "कुत्ता dog.n.01|कत्ता tool.n.01",
    "cmn": "大+的 big.a.01|C++ tool.n.01",
    "heb": "!כֶּלֶב dog.n.01|כָּלַב run.v.01",
}


def tab(store, lang, words=None):
    """Write lines as the Open Multilingual Wordnet does."""
    query = "SELECT name, to_char(wordnet_offset, 'FM00000000-') || pos FROM senses.synsets"
    offsets = dict(rows(store, query))
    pairs = [pair.rsplit(" ", 1) for pair in (words or WORDS[lang]).split("|")]
    lines = [f"{offsets[synset]}\t{lang}:lemma\t{word}\n" for word, synset in pairs]
    lines.append(f"{offsets['dog.n.01']}\t{lang}:def\t0\tno word\n")
    return f"# Tiny\t{lang}\thttps://example.org/\tCC BY 3.0 \n{''.join(lines)}"


def load(store, folder, lang, text=None, encoding="utf-8"):
    (file := folder / f"{lang}.tab").write_text(text or tab(store, lang), encoding)
    return store.load_language(lang, source=file)


@pytest.fixture(scope="module")
def polyglot(server, tiny_template, tmp_path_factory):
    with database(server, tiny_template) as url, Store(url) as store:
        for lang in WORDS:
            load(store, tmp_path_factory.mktemp(lang), lang)
        store.url = url
        yield store


def synsets(store, word, lang, **options):
    return [row.synset for row in store.lookup(word, lang=lang, **options)]


@pytest.mark.parametrize(
    ("lang", "word", "expected"),
    [
        ("ita", "CANE", "dog.n.01 bark.v.01"), ("ITA", "cane  da tana", "terrier.n.01"),
        ("ita", "dog", ""), ("ita", "GAP!", ""), ("ita", "no word", ""), ("ita", "perro", ""),
        ("spa", "AÑO", "river.n.01"), ("spa", unicodedata.normalize("NFD", "año"), "river.n.01"),
        ("spa", "ano", "tool.n.01"), ("spa", "pérro", ""), ("ell", "ΣΚΎΛΟΣ", "dog.n.01"),
        ("kor", "개", "dog.n.01"), ("kor", "게", "mouse.n.01"), ("hin", "कुत्ता", "dog.n.01"),
        ("cmn", "大", "big.a.01"), ("cmn", "大的", "big.a.01"), ("cmn", "c++", "tool.n.01"),
        ("heb", "כֶּלֶב", "dog.n.01"), ("heb", "כלב", "dog.n.01 run.v.01"),
        ("eng", "mice", "mouse.n.01 mouse.n.02"), (None, "cane", ""),
    ],
)  # fmt: skip
def test_a_word_is_looked_up(polyglot, lang, word, expected):
    assert synsets(polyglot, word, lang) == expected.split()


def test_a_synset_gives_its_words(polyglot):
    assert [row.lemma for row in polyglot.lookup("terrier.n.01", lang="ita")] == ["Cane_da_tana"]
    assert synsets(polyglot, "cane", "ita", pos="v") == ["bark.v.01"]
    query = "SELECT lang, lemma FROM senses.foreign_words WHERE synset = 'big.a.01'"
    assert rows(polyglot, query) == [("cmn", "大的")]


def test_words_are_compared_across_languages(polyglot):
    score = polyglot.word_similarity
    wup = polyglot.similarity("dog.n.01", "cat.n.01", "wup")
    assert score("cane", "gatto", "wup", lang="ita") == wup
    assert score("cane", "cat.n.01", "wup", lang="ita") == wup
    assert score("cats", "perro", "wup", lang_b="spa") == wup
    assert score("perro", "σκύλος", lang="spa", lang_b="ell") == pytest.approx(1, abs=1e-3)
    for measure in ("hybrid", "strict", "cosine", "maxsim", "lin"):
        pairs = [("cane", "dog"), ("cane", "cat"), ("cane", "money")]
        dog, cat, money = polyglot.word_similarities(pairs, measure, lang="ita", lang_b="eng")
        assert dog > cat > money
    assert polyglot.explain("cane", "gatto", lang="ita")[:2] == ("dog.n.01", "cat.n.01")
    assert (
        value(polyglot, "SELECT senses.word_similarity('cane', 'gatto', 'wup', lang => 'ita')")
        == wup
    )


def test_the_encoder_stands_in_only_for_english_words(polyglot):
    assert polyglot.word_similarity("cane", "puppy", lang="ita", lang_b="eng") > 0
    assert polyglot.word_similarity("puppy", "dog", lang="ita", lang_b="eng") is None
    assert polyglot.word_similarity("cane", "dog", lang="ita") is None


def test_what_needs_english_is_refused(polyglot):
    with pytest.raises(InputError, match="only for English"):
        polyglot.word_similarity("cane", "gatto", "senseembed", lang="ita")
    with pytest.raises(InputError, match="English word can have a context"):
        polyglot.word_similarity("cane", "gatto", context_a="Il cane corre.", lang="ita")
    with pytest.raises(NotFoundError, match=r"It has eng, cmn, .*load-language"):
        polyglot.lookup("chien", lang="fra")


def test_english_documents_are_found_by_a_foreign_word(polyglot):
    texts = {"a": "A terrier ran.", "b": "The cat sat on the bank.", "c": "Money."}
    polyglot.annotate([Document(*item) for item in texts.items()], "first-sense", job="j")

    def found(*words, **options):
        return sorted(
            row.document for row in polyglot.find_documents(words, "j", lang="ita", **options)
        )

    assert found("cane") == ["a"]
    assert found("cane", below=False) == []
    assert found("animale") == ["a", "b"]
    assert found("cane", "correre", match_all=True) == [
        "a"
    ]  # each word needs only one of its senses
    assert (
        value(polyglot, "SELECT document FROM senses.find_documents('riva', lang => 'ita')") == "b"
    )
    with pytest.raises(NotFoundError, match="no such word in ita"):
        found("cani")


def test_the_commands_take_a_language(polyglot, tmp_path):
    (file := tmp_path / "wn-data-fra.tab").write_text(tab(polyglot, "fra", "chien dog.n.01"))
    assert (
        "Licence: CC BY 3.0"
        in cli("load-language", "fra", "--source", file, url=polyglot.url).stdout
    )
    result = cli(
        "similarity",
        "dog",
        "chien",
        "--lang",
        "fra",
        "--measure",
        "wup",
        "--json",
        url=polyglot.url,
    )
    assert "'dog', so it is read as English" in result.stderr
    assert json.loads(result.stdout).items() >= {"score": 1, "lang_a": "eng"}.items()
    polyglot.remove_language("fra")


def test_a_language_comes_from_nltks_package_with_its_licence(tiny, tmp_path, monkeypatch):
    (tmp_path / "corpora").mkdir()
    with zipfile.ZipFile(tmp_path / "corpora/omw-1.4.zip", "w") as package:
        package.writestr("omw-1.4/mcr/wn-data-spa.tab", tab(tiny, "spa"))
        package.writestr("omw-1.4/mcr/LICENSE", "Use it freely.")
    monkeypatch.setenv("SENSES_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(nltk.data, "path", [tmp_path])
    loaded = tiny.load_language("spa")
    assert loaded == (
        "spa",
        "Tiny",
        "https://example.org/",
        "CC BY 3.0",
        "Use it freely.",
        "",
        3,
        3,
    )
    with pytest.raises(InputError, match="ita Italian"):
        tiny.load_language("it")


def test_loading_again_replaces_the_words_and_a_bad_file_changes_nothing(tiny, tmp_path):
    load(tiny, tmp_path, "spa")
    good = tab(tiny, "spa", "león cat.n.01")
    loaded = load(tiny, tmp_path, "spa", good.replace("león\n", '"león"\r\n'), "utf-16")
    for text, message in [
        (good + "gato\n", "line 4"),
        (good.replace("león", "le\tón"), "line 2"),
        (tab(tiny, "ita"), "holds words of ita, not spa"),
        (good + "00000007-n\tlemma\tsiete\n", "1 of the 2 offsets"),
        ("# empty\n", "has no word"),
    ]:
        with pytest.raises(InputError, match=message):
            load(tiny, tmp_path, "spa", text)
    assert tiny.languages() == [loaded]
    assert [synsets(tiny, word, "spa") for word in ("león", "perro")] == [["cat.n.01"], []]
    tiny.remove_language("spa")
    assert tiny.languages() == rows(tiny, "TABLE senses.foreign_words") == []


def test_another_edition_takes_words_by_interlingual_id(tiny, tmp_path):
    rows(tiny, "UPDATE senses.wordnet SET edition = '3.1'")  # its dog has WordNet 3.0's sense key
    load(tiny, tmp_path, "ita", "02084071-n\tlemma\tcane\n00001740-a\tlemma\tabile\n")
    words = entry("Hund", "n", '<Form writtenForm="Hunde"/><Sense id="1" synset="h"/>')
    german = lexicon(words + '<Synset id="h" ili="i46360" partOfSpeech="n"/>', language="de")
    assert load(tiny, tmp_path, "de", lmf(german)).licence == "MIT"
    assert synsets(tiny, "cane", "ita") == synsets(tiny, "hunde", "de") == ["dog.n.01"]
    with pytest.raises(InputError, match="holds words of en, not de"):
        tiny.load_language("de", source=tiny_wordnet.write_lmf(tmp_path / "english.xml"))


def test_a_backup_keeps_the_words(polyglot, empty_url, tmp_path):
    polyglot.backup(tmp_path / "backup")
    with Store(empty_url) as restored:
        restored.restore(tmp_path / "backup")
        assert restored.languages() == polyglot.languages()
        assert synsets(restored, "año", "spa") == ["river.n.01"]
