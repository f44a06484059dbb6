import csv
import io
import random
import threading
from collections import Counter

import numpy as np
import pytest

from senses import Document, InputError, NotFoundError, Store
from senses.corrections.quotes import Edit, Quote
from tests.conftest import database
from tests.support import cli, cli_json, contents, prose, rows, value, wait_until

SHORE, LENDER = "bank.n.01", "bank.n.02"
NOTE = "We sat on the bank by the river. Rex chased a computer mouse, and mice ran to two banks."
BANK = NOTE.index("bank")


@pytest.fixture
def job(tiny):
    corpus = [Document("note", NOTE), Document("long", prose(300, 1)), Document("empty", "")]
    tiny.annotate(corpus, "first-sense", job="job")
    return tiny


def senses_of(store, document, *words, job="job"):
    found = store.annotations(job, document)
    return [(row.word, row.synset, row.origin) for row in found if row.word in words]


def assert_consistent(store, job="job"):
    """Counts, totals, the index and the vectors are what the annotations imply."""
    query = (
        "SELECT document, start_char, synset, origin FROM senses.{} WHERE job = %s ORDER BY 1, 2"
    )
    stored = rows(store, query.format("annotations"), job)
    assert rows(store, query.format("occurrences"), job) == stored
    counts = rows(store, "SELECT synset, count FROM senses.sense_counts WHERE job = %s", job)
    assert dict(counts) == Counter(row[2] for row in stored)
    sizes = "SELECT name, annotations FROM senses.documents WHERE job = %s AND annotations > 0"
    assert dict(rows(store, sizes, job)) == Counter(row[0] for row in stored)
    assert value(store, "SELECT annotations FROM senses.jobs WHERE name = %s", job) == len(stored)
    cosines = """SELECT 1 - (v.embedding <=> senses._document_vector(j.id, d.id))
                 FROM senses.document_vectors v JOIN senses.job j ON j.name = v.job
                 JOIN senses.document d ON d.job = j.id AND d.name = v.document WHERE v.job = %s"""
    found = [cosine for (cosine,) in rows(store, cosines, job)]
    assert len(found) == len({row[0] for row in stored}) and min(found, default=1) > 0.9995


def test_a_correction_shows_everywhere_and_can_be_undone(job):
    before = contents(job, "job")
    made = job.correct("job", "note", BANK + 2, LENDER)
    assert made[2:10] == ("correction", "note", BANK, BANK + 4, "bank", LENDER, SHORE, "applied")
    assert senses_of(job, "note", "bank", "banks") == [
        ("bank", LENDER, "correction"),
        ("banks", SHORE, "method"),
    ]
    assert [line.start_char for line in job.concordance(LENDER, "job")] == [BANK]
    job.export("job", "csv", output := io.BytesIO())
    exported = csv.DictReader(io.StringIO(output.getvalue().decode()))
    assert [row["synset"] for row in exported if row["origin"] != "method"] == [LENDER]
    assert_consistent(job)
    assert job.correct("job", "note", BANK, None).id == made.id
    assert senses_of(job, "note", "bank") == []
    assert [row.synset for row in job.undo("job", made.id)] == [None]
    assert contents(job, "job") == before and job.corrections("job") == []


def test_the_synset_decides_between_a_phrase_and_its_words(job):
    mouse = NOTE.index("mouse")
    assert job.correct("job", "note", mouse, "mouse.n.01").word == "mouse"
    assert job.correct("job", "note", mouse - 9, "computer.n.01").word == "computer"
    tokens = {row.word: row.token_index for row in job.annotations("job", "note")}
    assert (tokens["computer"], tokens["mouse"]) == (11, 12)
    assert job.correct("job", "note", mouse - 9, "mouse.n.02").word == "computer mouse"
    assert len(job.corrections("job")) == 1
    job.correct("job", "note", NOTE.index("Rex"), "dog.n.01", force=True)
    [rex] = [row for row in job.annotations("job", "note") if row.word == "Rex"]
    assert (rex.sentence, rex.token_index, rex.lemma, rex.confidence) == (1, 8, "dog", 1)
    assert_consistent(job)


@pytest.mark.parametrize(
    ("row", "error", "message"),
    [
        (("note", BANK, "dog.n.01"), InputError, "no sense of 'bank'"),
        (("note", BANK, "bank.n.09"), NotFoundError, "no such synset"),
        (("note", BANK - 1, LENDER), InputError, "no word at 13"),
        (("note", 10**12, LENDER), InputError, "no word"),
        ({"document": "note", "start_char": 14, "end_char": 16, "synset": None}, InputError, "16"),
        (("empty", 0, None), InputError, "no word"),
        (("other", 0, None), NotFoundError, "no document"),
        (("note", 0), InputError, "must have"),
    ],
)
def test_one_bad_row_changes_nothing(job, row, error, message):
    with pytest.raises(error, match=rf"rows\[1\].*{message}"):
        job.correct_many("job", [("note", BANK, LENDER), row])
    assert job.corrections("job") == [] and job.concordance(LENDER, "job") == []


def test_a_pin_decides_every_use_but_yields_to_corrections_and_phrases(job):
    before = contents(job, "job")
    uses = value(job, "SELECT count FROM senses.sense_counts WHERE synset = %s", SHORE)
    kept = job.correct("job", "note", BANK, SHORE)
    pin = job.pin("job", "bank", LENDER)
    assert pin.uses == uses - 1
    assert senses_of(job, "note", "bank", "banks") == [
        ("bank", SHORE, "correction"),
        ("banks", LENDER, "pin"),
    ]
    nothing = job.pin("job", "mouse", None)
    assert senses_of(job, "note", "mice", "computer mouse") == [
        ("computer mouse", "mouse.n.02", "method")
    ]
    job.undo("job", kept.id)
    assert senses_of(job, "note", "bank") == [("bank", LENDER, "pin")]
    assert_consistent(job)
    job.undo("job", [pin.id, nothing.id])
    assert contents(job, "job") == before


def test_a_pin_reaches_later_documents_and_respects_capitals(job):
    job.pin_many("job", {"Cat": None, "rex": "dog.n.01"}, force=True)
    later = Document("later", "the cat saw Cat and CAT chase Réx, not rex_id or Rexford.")
    job.annotate([later], "first-sense", job="job")
    found = [(row.word, row.origin) for row in job.annotations("job", "later")]
    assert found == [("cat", "method"), ("chase", "method"), ("Réx", "pin")]
    assert_consistent(job)


def test_a_pin_that_is_replaced_lets_go_of_its_forms(job):
    job.annotate([Document("verb", "It chased.")], "first-sense", job="job")
    first = job.pin("job", "chase", "run.v.01", force=True)
    assert senses_of(job, "verb", "chased") == [("chased", "run.v.01", "pin")]
    assert job.pin("job", "chase", "dog.n.01", force=True).id == first.id
    assert senses_of(job, "verb", "chased") == [("chased", "chase.v.01", "method")]


def test_words_that_rows_cut_through_get_their_true_places(tiny):
    """Rex has no sense, so rows end within it; its twin Cat is annotated from the start."""
    chance = random.Random(3)
    words = chance.choices(["Rex", "Rex.", "Rex Rex", "of the", "dog"], [30, 5, 30, 30, 1], k=2500)
    text = "of the " * 900 + " ".join(words)
    for name, word in [("job", "Rex"), ("twin", "Cat")]:
        tiny.annotate([Document("text", text.replace("Rex", word))], "first-sense", job=name)
    before = contents(tiny, "job")
    places = """SELECT start_char, end_char, token_index, sentence FROM senses.annotations
                WHERE job = %s ORDER BY 1"""
    pins = [tiny.pin("twin", "Cat", "cat.n.01"), tiny.pin("job", "Rex", "cat.n.01", force=True)]
    expected = rows(tiny, places, "twin")
    assert rows(tiny, places, "job") == expected and pins[1].uses == text.count("Rex")
    assert value(tiny, "SELECT count(*) FROM senses.passage WHERE text = 'Rex'") > 0
    assert_consistent(tiny)
    tiny.undo("job", pins[1].id)
    for start, *_ in expected[::400]:
        tiny.correct("job", "text", start, "cat.n.01", force=True)
    assert set(expected[::400]) <= set(rows(tiny, places, "job")) <= set(expected)
    tiny.undo("job", [row.id for row in tiny.corrections("job")])
    assert contents(tiny, "job") == before


def test_corrections_outlast_edits_reannotating_and_backups(job, server, tmp_path):
    job.correct("job", "note", BANK, LENDER)
    job.pin("job", "mice", "mouse.n.02")

    def edit(text, **options):
        job.annotate([Document("note", text)], job="job", **({"method": "fast"} | options))
        assert_consistent(job)
        return [(row.state, row.start_char) for row in job.corrections("job", "note")]

    job.annotate(job="job", method="fast", reannotate=True)
    assert edit("The bank.\n" + NOTE.replace("Rex", "Fido")) == [("applied", BANK + 10)]
    assert edit(NOTE) == [("applied", BANK)]
    assert edit("The bank was shut. Mice ran.") == [("lost", BANK)]
    assert "correction" not in {row.origin for row in job.annotations("job", "note")}
    assert edit(NOTE) == [("applied", BANK)]
    job.backup(tmp_path / "backup")
    with database(server) as url, Store(url) as restored:
        restored.restore(tmp_path / "backup")
        assert senses_of(restored, "note", "bank", "mice") == [
            ("bank", LENDER, "correction"),
            ("mice", "mouse.n.02", "pin"),
        ]
        restored.undo("job", [row.id for row in restored.corrections("job")])
        assert restored.annotations("job", "note") == restored.tag(NOTE, "fast")
    job.annotate([Document("long", "A dog.")], "fast", job="job", prune=True)
    assert [row.word for row in job.corrections("job", lost=True)] == ["bank"]
    assert value(job, "SELECT count(*) FROM senses.displaced") == 0
    assert edit("A dog. " + NOTE) == [("applied", BANK + 7)]
    job.remove_job("job")
    assert value(job, "SELECT count(*) FROM senses.correction") == 0


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("We sat on the [bank].", "Title\nWe sat on the [bank], she said."),
        ("It rained. The [bank] was wet. We left.", "It snowed. The [bank]\nwas wet. They left."),
        ("The bank shut. The [bank] shut.", "New. The bank shut. The [bank] shut. End."),
        ("A. The bank shut. " * 30 + "A. The [bank] shut. " + "A. The bank shut. " * 30, "X {}"),
        ("We sat on the [bank] of the river.", "We lay quietly on the [bank] of the Nile."),
        ("We sat on the [bank].", "We counted on the bank."),
        ("It rained. The [bank] was wet.", "It rained. The bank gave a loan."),
        ("One. We saw the [bank]. Two. We saw the bank. Three.", "Two. We saw the bank. Three."),
        ("We sat on the [bank].", "We sat on the embankment."),
    ],
)
def test_a_quote_follows_its_own_use_and_no_other(old, new):
    new, start = new.format(old), old.index("[")
    plain = [text.replace("[", "").replace("]", "") for text in (old, new)]
    found = Edit(*plain).follow(Quote.of(plain[0], start, start + 4))
    assert (found.start if found else -1) == new.find("[")


def test_a_correction_waits_for_a_batch_that_replaces_its_document(job, monkeypatch):
    from senses.jobs import ledger

    mark_progress, threads = ledger.mark_progress, []

    def meanwhile(*arguments):
        if not threads:
            threads.append(threading.Thread(target=job.pin, args=("job", "shore", None)))
            threads[0].start()
            wait_until(lambda: value(job, "SELECT count(*) FROM pg_locks WHERE NOT granted"))
        mark_progress(*arguments)

    monkeypatch.setattr(ledger, "mark_progress", meanwhile)
    job.annotate([Document("note", "A shore and a dog.")], "first-sense", job="job")
    threads[0].join()
    assert [row.word for row in job.annotations("job", "note")] == ["dog"]
    assert_consistent(job)


def exported(store, path, change, **dialect):
    store.export("job", "csv", path)
    table = list(csv.DictReader(path.read_text().splitlines()))
    change({row["word"]: row for row in table if row["document"] != "long"})
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, table[0], **dialect)
        writer.writeheader()
        writer.writerows(sorted(table, key=lambda row: row["word"]))
    return path


def test_an_edited_export_is_read_back(job, tmp_path):
    corpus = [Document("=1+1", "A terrier."), Document("007", "A cat.")]
    job.annotate(corpus, "first-sense", job="job")

    def change(by_word):
        by_word["bank"]["synset"] = " Bank.n.02"
        by_word["terrier"]["synset"] = ""
        by_word["cat"].update(document="7", synset="none")

    file = exported(job, tmp_path / "edited.csv", change, delimiter=";")
    job.correct("job", "note", NOTE.index("mice"), "mouse.n.02")  # the export is older than this
    for _ in range(2):
        job.import_corrections("job", file)
        assert [(row.document, row.synset) for row in job.corrections("job")] == [
            ("note", "mouse.n.02"),
            ("note", LENDER),
            ("007", None),
            ("=1+1", None),
        ]
    job.pin("job", "Dog", None)
    listed, corrected = job.corrections("job"), contents(job, "job")
    assert job.export_corrections("job", tmp_path / "list.csv") == 5
    assert "'=1+1" in (tmp_path / "list.csv").read_text()
    job.undo("job", [row.id for row in listed])
    again = job.import_corrections("job", tmp_path / "list.csv")
    assert [row[1:-1] for row in again] == [row[1:-1] for row in listed]
    assert contents(job, "job") == corrected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"synset": "bnak.n.02"}, "no such synset"),
        ({"sense_key": "bank%1:14:00::"}, "sense_key was edited"),
        ({"synset": LENDER, "start_char": "0"}, "has 'We' at 0, not 'bank'"),
        ({"start_char": "soon"}, "no place"),
    ],
)
def test_a_bad_cell_is_refused_with_its_line(job, tmp_path, cells, message):
    file = exported(job, tmp_path / "edited.csv", lambda by_word: by_word["bank"].update(cells))
    with pytest.raises((InputError, NotFoundError), match=rf"edited.csv, line \d+: .*{message}"):
        job.import_corrections("job", file)


def test_the_review_list_moves_on_as_uses_are_checked(tiny):
    text = "Mice ran to the bank. " * 2 + "The bank had money. A bank is by the river."
    tiny.annotate([Document("text", text)], "fast", job="job")
    listed = tiny.review("job", per_word=2, max_confidence=1)
    banks = sorted(row.confidence for row in tiny.annotations("job", "text") if row.word == "bank")
    assert [row.lemma for row in listed[:4]] == ["bank", "bank", "mouse", "mouse"]
    assert np.allclose([row.confidence for row in listed[:2]], banks[:2])
    tiny.correct_many("job", listed[:1])
    assert tiny.review("job", per_word=2, max_confidence=1) == listed[1:]


def test_the_commands(job, tiny_url):
    made = cli_json("correct", "job", "note", BANK, "--none", url=tiny_url)
    assert (made["word"], made["synset"], made["replaced"]) == ("bank", None, SHORE)
    assert "on the [bank] by" in cli("corrections", "job", url=tiny_url).stdout
    assert "--none" in cli("pin", "job", "bank", url=tiny_url, status=1).stderr
    assert cli_json("corrections", "job", "--undo", made["id"], url=tiny_url) == [made]


def test_tuning_learns_corrected_words_and_leaves_the_others(tiny, tmp_path):
    things = "river", "shore", "mice", "lake", "water", "stream"
    texts = [f"The dog ran to the bank by the {thing}." for thing in things]
    unseen = "A cat ran to the bank by the river, and chased a mouse."
    tiny.annotate([Document(text, text) for text in texts], job="job")
    with pytest.raises(InputError, match="no corrections"):
        tiny.tune(tmp_path / "weights", job="job")
    tiny.correct_many("job", [(text, text.index("bank"), LENDER) for text in texts])
    tiny.tune(tmp_path / "weights", job="job")
    pairs = zip(tiny.tag(unseen), tiny.tag(unseen, weights=tmp_path / "weights"), strict=True)
    assert [(old.synset, new.synset) for old, new in pairs if old != new] == [(SHORE, LENDER)]


def test_a_long_line_is_imported_whole_though_it_is_read_in_parts(tiny, tmp_path):
    tiny.annotate([Document(name, prose(9000, 2)) for name in "ab"], "first-sense", job="job")
    tiny.export("job", "mssa", file := tmp_path / "tokens.txt")
    assert file.stat().st_size > 600_000
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n").rstrip())
    tiny.import_corpus(file, job="copy")
    tiny.export("copy", "mssa", tmp_path / "again.txt")
    assert (tmp_path / "again.txt").read_text() == file.read_text() + "\n"
    assert tiny.document_text("copy", "tokens.txt:2") == tiny.document_text("copy", "tokens.txt:1")
