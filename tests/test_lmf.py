"""Wordnets in WN-LMF, and interlingual ids."""

import gzip
import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import wn

from senses import Document, InputError, NotFoundError, SensesError, Store
from senses.wordnet import interlingual, oewn
from senses.wordnet.lmf_reading import read_lmf
from senses.wordnet.princeton import IndexedSense
from tests import tiny_wordnet
from tests.conftest import database
from tests.support import ROOT, SHARED, needs_shared, rows, value
from tests.tiny_wordnet import entry, lexicon, lmf


@contextmanager
def oewn_server(folder, monkeypatch):
    """Serve a folder, and tell `wn` that the edition 2999 lies there."""
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{http.server_port}/wordnet.xml.gz"
        version = {"resource_urls": [address], "license": None, "error": None}
        monkeypatch.setitem(wn.config.index["oewn"]["versions"], "2999", version)
        try:
            yield
        finally:
            http.shutdown()


@pytest.fixture(scope="module")
def downloaded(server, tmp_path_factory):
    """The tiny lexicon, loaded as an edition of Open English WordNet."""
    folder = tmp_path_factory.mktemp("served")
    file = tiny_wordnet.write_lmf(folder / "wordnet.xml", "oewn", "2999")
    (folder / "wordnet.xml.gz").write_bytes(gzip.compress(file.read_bytes()))
    with database(server) as url, Store(url) as store:
        with pytest.MonkeyPatch.context() as patch, oewn_server(folder, patch):
            assert store.load_wordnet("oewn2999").changed
        yield store


@pytest.mark.parametrize(
    "query",
    [
        "SELECT name, pos, definition, examples, lemmas, lexname, depth FROM senses.synsets",
        "SELECT lemma, pos, synset, rank, spelling FROM senses.word_senses",
        "SELECT form, lemma, pos FROM senses.word_forms",
        "SELECT * FROM senses.relations",
    ],
)
def test_both_formats_give_one_store(downloaded, tiny, query):
    assert sorted(map(repr, rows(downloaded, query))) == sorted(map(repr, rows(tiny, query)))


@pytest.mark.parametrize(
    "given",
    ["i105", " I105", "ili:i105", "http://globalwordnet.org/ili/i105", "oewn-00000105-n", "105-n"],
)
def test_a_synset_is_named_by_its_ids(downloaded, given):
    assert downloaded.synset_name(given) == "dog.n.01"


def test_an_interlingual_id_serves_wherever_a_name_does(downloaded):
    assert downloaded.interlingual_id("dog.n.01") == "i105"
    assert value(downloaded, "SELECT ili FROM senses.synsets WHERE name = 'cat.n.01'") == "i106"
    assert downloaded.lookup("i105") == downloaded.lookup("dog.n.01")
    for ask in (downloaded.lcs, downloaded.similarity, downloaded.word_similarity):
        assert ask("i105", "i106") == ask("dog.n.01", "cat.n.01")
    downloaded.annotate([Document("d", "The mice saw a terrier.")], "first-sense", job="j")
    assert [row.hits for row in downloaded.find_documents("i102", "j")] == [2]
    for ask in (downloaded.lcs, downloaded.word_similarity):
        with pytest.raises(NotFoundError, match="i999"):
            ask("i105", "i999")


@pytest.mark.parametrize(("served", "message"), [(None, "404"), (b"<p>Blocked", "no WN-LMF file")])
def test_a_failed_download_is_explained_and_not_kept(tmp_path, monkeypatch, served, message):
    monkeypatch.setenv("SENSES_CACHE", str(tmp_path / "cache"))
    usual, file = wn.config.database_path, tmp_path / "wordnet.xml.gz"
    if served:
        file.write_bytes(served)
    with oewn_server(tmp_path, monkeypatch):
        with pytest.raises(SensesError, match=message):
            oewn.file("oewn2999")
        assert wn.config.database_path == usual
        tiny_wordnet.write_lmf(file)
        assert oewn.file("oewn2999").read_bytes() == file.read_bytes()


def read(tmp_path, content, edition=None):
    (file := tmp_path / "wordnet.xml").write_text(lmf(content), "utf-8")
    return read_lmf(file, edition)


def synset(id, pos="n", content=""):
    return f'<Synset id="{id}" ili="" partOfSpeech="{pos}">{content}</Synset>\n'


def sense(id, of, more=""):
    return f'<Sense id="{id}" synset="{of}" {more}/>'


def test_a_descendant_of_wordnet_3_gets_its_counts_order_and_forms(tmp_path):
    words = entry("Mars", "n", sense("oewn-mars__1.18.00..", "god"))
    words += entry("mars", "n", sense("oewn-mars__1.13.00..", "bar"))
    words += entry("MARS", "n", sense("oewn-mars__1.17.00..", "planet"))
    words += entry("dog", "n", sense("oewn-dog__1.05.00..", "dog"))
    words += entry("o'er", "r", sense("oewn-o-ap-er__4.02.01..", "over"))
    synsets = "".join(map(synset, ["god", "bar", "planet", "dog"])) + synset("over", "r")
    found = read(tmp_path, lexicon(words + synsets))
    assert [one.name for one in found.synsets[:3]] == ["mars.n.02", "mars.n.03", "mars.n.01"]
    assert [(one.sense_key, one.tag_count) for one in found.senses[3:4]] == [("dog%1:05:00::", 42)]
    assert found.senses[4].sense_key == "o'er%4:02:01::"
    assert found.exceptions["n"]["geese"] == ["goose"]


def test_senses_without_keys_are_numbered_and_keyed(tmp_path):
    words = entry("Red", "a", sense("1", "left", 'n="3"') + sense("2", "hot", 'n="4"'))
    words += entry("red", "a", sense("3", "hot", 'n="2"') + sense("4", "hue", 'n="1"'))
    words += entry("and", "c", sense("5", "and"))
    like = '<SynsetRelation relType="similar" target="hue"/><SynsetRelation relType="also" target="and"/>'
    synsets = synset("left", "s", like) + synset("hot", "s") + synset("hue", "a")
    found = read(tmp_path, lexicon(words + synsets + synset("and", "c") + synset("gap")))
    assert [one.name for one in found.synsets] == ["gap.n.01", "red.s.02", "red.s.01", "red.a.01"]
    assert [(one.spelling, one.rank) for one in found.senses] == [
        ("Red", 3),
        ("red", 2),
        ("red", 1),
    ]
    assert len({one.sense_key for one in found.senses}) == 3
    assert [relation[:3] for relation in found.relations] == [(1, "similar_to", 3)]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("UTF-8", "utf-16").encode("utf-16"),
        lambda text: text.replace("\n", "").encode(),
        lambda text: text.split("\n", 2)[2].encode(),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, save):
    clean = read(tmp_path, lexicon(entry("Café", "n", sense("1", "a")) + synset("a")))
    (file := tmp_path / "saved").write_bytes(save((tmp_path / "wordnet.xml").read_text("utf-8")))
    assert read_lmf(file, None).synsets == clean.synsets
    assert clean.synsets[0].name == "café.n.01"


WORD = entry("a", "n", sense("1", "a"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lexicon(WORD), "lacks a, the synset of 1"),
        (lexicon(WORD + synset("a") * 2), "two synsets"),
        (
            lexicon(WORD + synset("a", "n", '<SynsetRelation relType="also" target="b"/>')),
            "lacks b",
        ),
        (lexicon(WORD + "<Synset>"), "mismatched tag: line 7"),
        (lexicon(WORD + '<Synset id="a"/>'), "lacks an attribute"),
        (lexicon(""), "has no nouns"),
        (lexicon(WORD + synset("a"), language="it"), "no English wordnet"),
        (lexicon("") + lexicon("", "other"), "tiny:1, other:1. Choose one"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_wrong_edition_or_file_is_refused(tiny, tmp_path):
    file = tiny_wordnet.write_lmf(tmp_path / "tiny.xml")
    for edition, source, message in [
        ("oewn1850", None, "oewn2024"),
        ("oewn2024", file, "holds WordNet tiny:1, not oewn2024"),
        (None, file, "a store holds one edition"),
        (None, tmp_path / "absent.xml", "Can't read"),
        (None, ROOT / "README.md", "no WN-LMF file"),
    ]:
        with pytest.raises(InputError, match=message):
            tiny.load_wordnet(edition, source=source)


def test_a_changed_file_is_not_taken_for_the_loaded_one(downloaded, tmp_path):
    file = tiny_wordnet.write_lmf(tmp_path / "edited.xml", "oewn", "2999")
    assert not downloaded.load_wordnet(source=file).changed
    file.write_text(file.read_text().replace("barks", "growls"))
    with pytest.raises(InputError, match="another WordNet oewn2999"):
        downloaded.load_wordnet(source=file)


def test_ids_follow_sense_keys_into_another_edition():
    offsets = {
        "a": (5, "n"),
        "b": (5, "n"),
        "c": (9, "a"),
        "d": (1, "n"),
        "e": (7, "v"),
        "f": (8, "r"),
    }
    index = {key: IndexedSense(offset, 1, 0) for key, offset in offsets.items()}
    # The synset of a and b was split, those of c and e were merged, and that of f is gone.
    later = {"a": 10, "b": 11, "c": 12, "d": 13, "e": 12, "new": 14}
    assert interlingual.followed(index, later) == {1: 12, 3: 12, 4: 13}


def test_another_edition_gets_its_ids_by_loading_again(tiny):
    rows(tiny, "UPDATE senses.wordnet SET edition = '3.1'")  # as upgraded from 0.1.0
    with pytest.raises(NotFoundError, match="Run `senses load-wordnet`"):
        tiny.synset_name("i46360")
    assert not tiny.load_wordnet().changed
    assert tiny.synset_name("i46360") == "dog.n.01"


def test_wordnet_3_has_its_interlingual_ids(store):
    names = [store.synset_name(id) for id in ("i1", "i46360", "i117659")]
    assert names == ["able.a.01", "dog.n.01", "9/11.n.01"]


@needs_shared
def test_wordnet_3s_ids_are_the_published_ones(store):
    query = "SELECT ili, to_char(wordnet_offset, 'FM00000000-') || pos FROM senses.synsets WHERE ili IS NOT NULL"
    with gzip.open(SHARED / "wordnets/ili-map-pwn30.tab.gz", "rt") as published:
        assert dict(rows(store, query)) == dict(map(str.split, published))
