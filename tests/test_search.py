"""Indexing and searching a job, on the tiny WordNet."""

import json
import random
import threading

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses import Document, InputError, NotFoundError, Store
from senses.evaluation.search import measures, read_collection
from senses.search import building, cutting, tables, updating
from tests.support import cli, cli_json, prose, rows, value, wait_until

NOTES = {
    "dig": "Two terriers dug up the lawn.",
    "tablet": "My iPad won't start since the café's update, and shows ERR-4821.",
    "loan": "The lender wants its money back by June.",
    "swim": "We swam across the river.",
    "blank": " ",
}
QUERIES = ["dog", "the mice ran to the river bank", "money", "computer mouse", "iPad"]


def documents(texts):
    return [Document(name, text) for name, text in texts.items()]


def indexed(store, texts, job="notes"):
    store.annotate(documents(texts) if isinstance(texts, dict) else texts, "fast", job=job)
    store.index(job)
    return store


def names(store, query, job="notes", **options):
    return [row.document for row in store.search_documents(query, job, **options)]


def answers(store, job):
    """What a job's index holds and gives, in a form that two jobs can be compared in."""
    held = """SELECT stem, posting & 1048575, sum(sign(count)) FROM senses.search_posting, unnest(postings) posting
              WHERE index = (SELECT id FROM senses.search_index WHERE job = senses._job_id(%s))
              GROUP BY 1, 2 HAVING sum(sign(count)) <> 0 ORDER BY 1, 2"""
    totals = "SELECT passages, length FROM senses.search_index WHERE job = senses._job_id(%s)"
    found = [
        sorted((r.document, round(r.score, 3), r.snippet, r.why) for r in store.search_documents(query, job, 50))
        for query in QUERIES
    ]  # fmt: skip
    return rows(store, held, job), rows(store, totals, job), found


def own_tables(store):
    return value(store, r"SELECT count(*) FROM pg_tables WHERE tablename ~ '^search_\w+_\d+$'")


def test_words_senses_and_meaning_each_find_a_document(tiny):
    indexed(tiny, NOTES)
    for query, document, why in [
        ("iPads", "tablet", 'has "iPads"'),
        ("cafe", "tablet", 'has "cafe"'),
        ("4821", "tablet", 'has "4821"'),
        ("animals", "dig", '"terriers" is below animal.n.01'),
        ("beast", "dig", '"terriers" is below animal.n.01'),
    ]:
        best = tiny.search_documents(query, "notes")[0]
        assert (best.document, best.why, best.snippet) == (document, why, NOTES[document])
        alone = "SELECT document, why FROM senses.search_documents(%s, 'notes')"
        assert rows(tiny, alone, query)[0] == (document, why)
    assert best.matches == [
        {"word": "terriers", "start_char": 4, "synset": "terrier.n.01", "query_synset": "animal.n.01", "relation": "below"}
    ]  # fmt: skip
    best = tiny.search_documents("debt repayment", "notes")[0]
    assert (best.document, best.why) == ("loan", "close in meaning")
    assert not rows(tiny, "SELECT * FROM senses.search_documents('zzz of the', 'notes')")


def test_typographic_marks_are_no_part_of_a_word(tiny):
    indexed(
        tiny, NOTES | {"typeset": "“Zanzibar” is O’Brien’s—Quito «Oslo» 🐶Lima €750, 1914–1918"}
    )
    for word in ["Zanzibar", "O'Brien", "Quito", "Oslo", "Lima", "750", "1918"]:
        [best] = tiny.search_documents(word, "notes", 1)
        assert (best.document, best.words) == ("typeset", [word])
    [best] = tiny.search_documents("“iPad”—update,won’t…", "notes", 1)
    assert best.words[:2] == ["iPad", "update"]


def test_a_long_document_is_found_by_any_passage_and_crowds_out_no_other(tiny):
    barking = "The dog barked. " * 6000
    text = f"{barking}Then Zanzibar froze. {barking[:3000]}"
    indexed(tiny, {"long": text, "cat": "A cat slept.", "river": "The river rose."})
    [best] = tiny.search_documents("zanzibar", "notes", 1)
    assert "Zanzibar" in best.snippet and best.snippet == text[best.start_char : best.end_char]
    assert names(tiny, "dog barked", k=2) == ["long", "cat"]


@pytest.mark.parametrize("few", [4096, 100], ids=["scan", "ivfflat"])
def test_filters_leave_k_rows_for_any_reader(tiny, tiny_url, monkeypatch, few):
    monkeypatch.setattr(tables, "_FEW_PASSAGES", few)
    common = [
        Document(f"d{i}", f"The dog barked, {i}.", {"year": 2020 + i % 2}) for i in range(200)
    ]
    rare = [Document(f"r{i}", f"The computer is slow, {i}.", {"year": 1990 + i}) for i in range(5)]
    indexed(tiny, common + rare)
    assert value(tiny, "SELECT count(*) FROM pg_class WHERE relname ~ 'by_vector'") == (few == 100)
    odd = tiny.search_documents("dog barked", "notes", 20, metadata={"year": 2021})
    assert [row.metadata for row in odd] == [{"year": 2021}] * 20
    assert len(names(tiny, "dog barked", k=1000)) == 205
    assert [name[0] for name in names(tiny, "dog barked", k=4, under="tool.n.01")] == ["r"] * 4
    early = {"year": {"to": 1991}}
    assert sorted(names(tiny, "dog barked", metadata=early, under="tool.n.01")) == ["r0", "r1"]
    assert names(tiny, "dog barked", metadata=early, under="dog.n.01") == []
    tiny.grant_reader("searcher", "secret")
    with psycopg.connect(tiny_url, user="searcher", options="-c search_path=") as reader:
        query = "SELECT count(*) FROM senses.search_documents('dog', 'notes', 3, metadata => %s)"
        assert reader.execute(query, [json.dumps({"year": {"to": 1999}})]).fetchone() == (3,)


def test_a_changed_job_is_searched_like_a_fresh_one(tiny, empty_url, tmp_path):
    chance, texts = random.Random(0), {f"d{i}": prose(1 + i * i % 40, i) for i in range(12)}
    indexed(tiny, texts)
    for seed in range(100, 108):
        name = chance.choice(list(texts))
        tiny.delete_documents("notes", [name])
        del texts[name]
        changes = {chance.choice(list(texts)): prose(3, seed), f"new{seed}": prose(2, -seed)}
        tiny.add_documents("notes", documents(changes))
        texts |= changes
    texts = dict(list(texts.items())[2:]) | {"tablet": NOTES["tablet"]}
    tiny.annotate(documents(texts), "fast", job="notes", prune=True)
    expected = answers(indexed(tiny, texts, "fresh"), "fresh")
    assert answers(tiny, "notes") == expected
    tiny.annotate(job="notes", reannotate=True)
    assert answers(tiny, "notes") == expected
    tiny.backup(tmp_path / "backup")
    with Store(empty_url) as restored:
        restored.restore(tmp_path / "backup")
        assert answers(restored, "notes") == expected
        restored.add_documents("notes", [Document("late", "Zanzibar froze.")])
        assert names(restored, "zanzibar", k=1) == ["late"]


def test_a_correction_changes_what_a_category_finds(tiny):
    indexed(tiny, {"a": "The mouse is there.", "b": "A river."})
    for synset, reasons in [
        ("mouse.n.02", ["close in meaning", '"mouse" is below tool.n.01']),
        ("mouse.n.01", ['"mouse" is below animal.n.01', "close in meaning"]),
    ]:
        tiny.correct("notes", "a", 4, synset)
        whys = [{r.document: r.why for r in tiny.search_documents(q, "notes")}["a"] for q in ("animal", "tool")]  # fmt: skip
        assert whys == reasons


def test_a_followed_table_stays_searchable(tiny):
    rows(tiny, "CREATE TABLE ticket (id integer PRIMARY KEY, body text, state text)")
    rows(tiny, "INSERT INTO ticket VALUES (1, 'The dog barked.', 'open')")
    tiny.follow("ticket", "notes", "fast", text_field="body", once=True)
    stop = threading.Event()
    follower = threading.Thread(target=tiny.follow, args=["ticket", "notes"], kwargs={"stop": stop})
    follower.start()
    try:
        tiny.index("notes")
        rows(tiny, "INSERT INTO ticket VALUES (2, 'My iPad froze.', 'open')")
        wait_until(lambda: names(tiny, "iPad") == ["2", "1"], 30)
        rows(tiny, "UPDATE ticket SET state = 'closed' WHERE id = 2")
        wait_until(lambda: names(tiny, "iPad", metadata={"state": "open"}) == ["1"], 30)
        rows(tiny, "TRUNCATE ticket")
        wait_until(lambda: names(tiny, "iPad") == [], 30)
    finally:
        stop.set()
        follower.join()
    assert answers(tiny, "notes")[:2] == ([], [(0, 0)])


def test_indexing_resumes_and_is_not_searched_half_done(tiny, monkeypatch):
    texts = {f"d{i}": prose(3, i) for i in range(12)}
    expected = answers(indexed(tiny, texts, "whole"), "whole")
    tiny.annotate(documents(texts), "fast", job="notes")
    monkeypatch.setattr(building, "_BATCH", 1)

    def interrupt(stage, done, total):
        if done:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tiny, "progress", interrupt)
        tiny.index("notes")
    with pytest.raises(NotFoundError, match="unfinished"):
        names(tiny, "dog")
    assert 0 < tiny.index("notes").documents < 12
    assert answers(tiny, "notes") == expected
    assert tiny.index("notes").documents == 0


def test_a_document_that_changes_while_it_is_encoded_keeps_its_new_text(tiny, monkeypatch):
    tiny.annotate(documents({"a": "Old dog.", "b": "Gone cat."}), "fast", job="notes")
    write = updating.write

    def late_write(*arguments):
        monkeypatch.setattr(updating, "write", write)
        tiny.add_documents("notes", [Document("a", "A new river rose.")])
        tiny.delete_documents("notes", ["b"])
        write(*arguments)

    monkeypatch.setattr(updating, "write", late_write)
    tiny.index("notes")
    indexed(tiny, {"a": "A new river rose."}, "fresh")
    assert answers(tiny, "notes") == answers(tiny, "fresh")


def test_only_a_job_that_asks_has_an_index(tiny):
    tiny.annotate(documents(NOTES), "fast", job="notes")
    with pytest.raises(NotFoundError, match="senses index notes"):
        names(tiny, "dog")
    assert (own_tables(tiny), tiny.searchable_jobs()) == (0, [])
    for remove in (tiny.remove_index, tiny.remove_job):
        tiny.index("notes")
        assert (own_tables(tiny), tiny.searchable_jobs()) == (2, ["notes"])
        remove("notes")
        assert (own_tables(tiny), tiny.searchable_jobs()) == (0, [])
    with pytest.raises(NotFoundError, match="no such job"):
        tiny.index("notes")


def test_bad_queries_are_refused_and_odd_ones_are_text(tiny, tiny_url):
    indexed(tiny, NOTES | {"odd": "\x1b[2J Zanzibar's 100% <b>"})
    for query, options in [(" ", {}), ("a" * 10_001, {}), ("a", {"embedding": [1, 2]}), ("a", {"embedding": [0] * 384}), ("a", {"k": -1}), ("a\0", {})]:  # fmt: skip
        with pytest.raises(InputError):
            names(tiny, query, **options)
    assert names(tiny, "zanzibar' & !(%s | \\ :* <->", k=1) == ["odd"]
    assert names(tiny, "dog", k=0) == []
    printed = cli("search", "zanzibar", "--job", "notes", "-k", 1, url=tiny_url).stdout
    assert "Zanzibar's 100% <b>" in printed and "\x1b" not in printed


@given(st.lists(st.sampled_from(["word ", "End. ", "\n\n", "x" * 700, " " * 900, "字"])))
def test_passages_are_short_and_hold_every_character(parts):
    text = "".join(parts) * 9
    passages = [text[start:end] for start, end in cutting.spans(text)]
    assert all(0 < len(p) <= cutting.LONGEST and p == p.strip() for p in passages)
    assert "".join("".join(passages).split()) == "".join(text.split())


def collection(folder, judgements="query-id\tcorpus-id\tscore\nq1\ttablet\t2\nq1\tlost\t1\nq2\tswim\t0\n"):  # fmt: skip
    (folder / "qrels").mkdir()
    (folder / "qrels/test.tsv").write_text(judgements)
    corpus = [{"_id": "tablet", "title": "iPad", "text": "It froze."}, {"_id": "swim", "text": NOTES["swim"]}]  # fmt: skip
    for name, records in [("corpus", corpus), ("queries", [{"_id": "q1", "text": "iPad"}])]:
        (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in records))
    return folder


def test_a_collection_is_scored_and_leaves_no_job(tiny, tiny_url, tmp_path):
    scores = cli_json("evaluate", "search", collection(tmp_path), "--method", "fast", url=tiny_url)
    # The best document comes first, and the second is not in the corpus: 2 / (2 + 1 / log2(3)).
    assert [(s["queries"], round(s["ndcg_at_10"], 3), s["recall_at_10"]) for s in scores] == [(1, 0.76, 0.5)] * 5  # fmt: skip
    assert tiny.jobs() == []
    assert measures(["x", "a"], {"a": 1}) == pytest.approx((0.631, 1, 0.5), abs=1e-3)
    tiny.annotate(documents(NOTES), "fast", job="notes")
    with pytest.raises(InputError, match="other documents"):
        tiny.evaluate_search(tmp_path, job="notes")


@pytest.mark.parametrize(
    ("judgements", "message"),
    [("q1\ttablet\tyes\n", "line 1"), ("q9\ttablet\t1\n", "'q9'"), ("q1\tlost\t1\n", "none of")],
)
def test_a_faulty_collection_is_refused(tmp_path, judgements, message):
    with pytest.raises(InputError, match=message):
        read_collection(collection(tmp_path, judgements), "test")
