import asyncio
import bz2
import io
import random
import re
import signal
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise

import pytest

from senses import InputError, NotFoundError, Store
from senses.db import schema
from senses.db.connection import Database
from senses.runtime import conda
from senses.wordnet import conda_archive, sources
from senses.wordnet.glosses import split_gloss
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
                "wn:02084071n",
                "dog#n#1",
                "omw-en-02084071-n",
                "eng-30-02084071-n",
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
    "given",
    [
        "1-n",
        "omw-en31-02084071-n",
        "dog#n#99",
        "dog%1:05:07::",
        "dog.n.99",
        "dog.n.00",
        "",
        "dog",
        "'; DROP TABLE x; --",
    ],
)
def test_an_unknown_synset_names_the_edition(store, given):
    with pytest.raises(NotFoundError, match=r"no such synset in WordNet 3\.0"):
        store.synset_name(given)


def test_an_older_nltks_name_for_a_satellite_is_converted(store):
    with pytest.raises(NotFoundError, match=r"Did you mean heavy\.a\.27\?"):
        store.synset_name("heavy.s.27")
    assert value(store, "SELECT senses.suggestions('heavy.s.27')") == "heavy.a.27"
    assert store.synset_name("heavy.a.27").split(".")[1] == "s"


def test_typing_errors_get_suggestions(store):
    assert "terrier.n.01" in cli("nearest", "terier.n.01", status=1).stderr
    assert "elephant" in cli("lookup", "elefhant", status=1).stderr


@pytest.mark.parametrize(
    ("word", "lemma"),
    [("saw", "see"), ("teeth", "tooth"), ("Numbers", "number"), ("took place", "take_place"), ("NEW\u00a0YORK", "new_york"),
     ("café", "cafe"), ("ice-cream", "ice_cream"), ("o’clock", "o'clock"), ("TVs", "tv"), ("involucra", "involucre"),
     ("surgeons general", "surgeon_general"), ("heirs apparent", "heir_apparent"), ("runners-up", "runner-up"),
     ("tugs-of-war", "tug-of-war"), ("cupsful", "cupful"), ("boxesful", "boxful")],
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
        ("makes up", "make-up"),
    ],
)
def test_implausible_forms_do_not(store, word, lemma):
    assert lemma not in {sense.lemma for sense in store.lookup(word)}


def test_forms_read_as_in_nltk(store, nltk_wordnet):
    forms = [
        form
        for (form,) in rows(
            store,
            "SELECT DISTINCT form FROM senses.word_form WHERE form !~ '[_-]|sful$' ORDER BY 1",
        )
    ]
    forms.remove("involucra")  # of its two lines in noun.exc, NLTK reads one
    query = """SELECT form, array_agg(synset_name ORDER BY position, rank) FROM senses.word_form f
               JOIN senses.sense s ON s.lemma = f.lemma AND replace(s.pos, 's', 'a') = f.pos
               WHERE form = ANY (%s) GROUP BY form"""
    for form, names in rows(store, query, random.Random(0).sample(forms, 3000)):
        assert names == [synset.name() for synset in nltk_wordnet.synsets(form)]


def test_synsets_and_senses_read_as_in_nltk(store, nltk_wordnet):
    query = """SELECT name, wordnet_offset, lexname, lemmas, array_agg(sense_key ORDER BY member)
               FROM senses.synset y JOIN senses.sense s ON s.synset = y.id WHERE id % 40 = 0 GROUP BY id"""
    for name, *described, keys in rows(store, query):
        synset = nltk_wordnet.synset(name)
        assert [name, *described] == [
            synset.name(),
            synset.offset(),
            synset.lexname(),
            synset.lemma_names(),
        ]
        assert set(keys) <= {lemma.key() for lemma in synset.lemmas()}


@pytest.mark.parametrize(
    ("gloss", "definition", "examples"),
    [
        ('a pet; a friend; "it barks"; "it bites; it runs"  ', "a pet; a friend", ["it barks", "it bites; it runs"]),
        ('odd; "an odd cry"- A. Poet; "odd light" (Anon)', "odd", ["an odd cry", "odd light"]),
        ('go up, "We rose", "They rose" or "It rose";', "go up", ["We rose", "They rose", "It rose"]),
        ('hold: e.g., "keep still"', "hold", ["keep still"]),
        ('rise; "She rose to great', "rise", ["She rose to great"]),
        ('a tie; "held by fear:; "a firm tie"; the tie broke"', "a tie", ["held by fear", "a firm tie", "the tie broke"]),
        ('a gain (as in "make hay"); "we gained"', 'a gain (as in "make hay")', ["we gained"]),
        ('a duty, in the phrase "on call"', 'a duty, in the phrase "on call"', []),
        ('shy; "a shy boy"; (`blate\' is Scottish)', "shy; (`blate' is Scottish)", ["a shy boy"]),
        ('drily; "Quite," she said drily', "drily", ['"Quite," she said drily']),
    ],
)  # fmt: skip
def test_a_gloss_is_parted(gloss, definition, examples):
    assert split_gloss(gloss) == (definition, examples)


def test_no_definition_holds_what_was_left_of_its_examples(store):
    assert rows(store, "SELECT name FROM senses.synsets WHERE definition ~ '; *;|; *-'") == []
    [bondage] = [row for row in store.lookup("bondage") if row.synset == "bondage.n.01"]
    assert bondage.definition.endswith("abstract power") and len(bondage.examples) == 3


def test_an_older_store_gets_its_glosses_mended_and_its_plurals(tiny_url, nltk_wordnet):
    names = ["eldritch.s.01", "ascend.v.08", "bondage.n.01", "carrot.n.04", "dog.n.01"]
    stored = [nltk_wordnet.synset(name) for name in names]  # as 0.1.0 read them
    for id, synset in enumerate(stored):
        change = "UPDATE senses.synset SET definition = %s, examples = %s WHERE id = %s"
        rows(tiny_url, change, synset.definition(), synset.examples(), id)
    rows(tiny_url, "INSERT INTO senses.word_form VALUES ('dog_royal', 0, 'dog_royal', 'n', true)")
    rows(tiny_url, "UPDATE senses.alembic_version SET version_num = '0002'")
    schema.upgrade(Database(tiny_url), "0003")
    mended = rows(
        tiny_url,
        "SELECT definition, cardinality(examples) FROM senses.synset WHERE id < 5 ORDER BY id",
    )
    assert [(text.split()[-1], count) for text, count in mended] == [
        ("influences", 5), ("job", 1), ("power", 3), ('stick"', 1), ("breeds", 1)
    ]  # fmt: skip
    assert (
        value(tiny_url, "SELECT lemma FROM senses.word_forms WHERE form = 'dogs_royal'")
        == "dog_royal"
    )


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


def test_a_proxys_page_in_place_of_nltks_index_leads_to_the_other_source(tmp_path, monkeypatch):
    import nltk

    class BlockPage(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"<html><body>Blocked<br></body></html>")

    def unpack(names, target):
        for name in names:
            (target / name).mkdir()
            (target / name / "README").write_text(name)

    monkeypatch.setenv("SENSES_CACHE", str(tmp_path))
    monkeypatch.setattr(nltk.data, "path", [])
    monkeypatch.setattr(conda_archive, "unpack", unpack)
    with HTTPServer(("127.0.0.1", 0), BlockPage) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        downloader = nltk.downloader.Downloader(f"http://127.0.0.1:{proxy.server_port}/index.xml")
        monkeypatch.setattr(nltk, "download", downloader.download)
        assert (sources.package("gutenberg") / "README").read_text() == "gutenberg"
        proxy.shutdown()
    assert (sources.package("masc_tagged") / "README").read_text() == "masc_tagged"


def test_ctrl_c_ends_a_download():
    reached = []

    async def download():
        await asyncio.sleep(0.1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        await asyncio.sleep(20)
        reached.append("the end")

    with pytest.raises(KeyboardInterrupt):
        conda._wait(download(), "a package")
    assert not reached


def test_a_bzip2_block_is_unpacked_wherever_its_first_bit_lies():
    text = random.Random(0).randbytes(350_000)
    packed = bz2.compress(text, 1)
    bits = f"{int.from_bytes(packed):0{8 * len(packed)}b}"
    starts = [found.start() for found in re.finditer(f"{0x314159265359:048b}", bits)]
    blocks = [conda_archive.unpacked_blocks(io.BytesIO(packed), *ends) for ends in pairwise(starts)]
    assert any(start % 8 for start in starts) and len(blocks) == 3
    assert text.startswith(b"".join(blocks)) and min(map(len, blocks)) > 99_000
