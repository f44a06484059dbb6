import json
import subprocess
from decimal import Decimal

import numpy as np
import psycopg
import pytest

from senses import Document, InputError, NotFoundError
from senses.jobs import work
from senses.wsd import sections
from tests.support import SENSES, cli, cli_json, contents, prose, rows, value


def stored(store, job):
    return dict(rows(store, "SELECT name, text FROM senses.documents WHERE job = %s", job))


def test_the_contracts_columns(store):
    columns = "job document sentence token_index start_char end_char word lemma pos synset sense_key confidence"
    both = [
        rows(
            store,
            f"SELECT {columns.replace(' ', ', ')} FROM senses.{view} WHERE job = 'examples' AND synset = 'bank.n.01' ORDER BY 5",
        )
        for view in ("annotations", "occurrences")
    ]
    assert both[0] == both[1]
    assert both[0][0][:11] == (
        "examples",
        "river.txt",
        0,
        11,
        51,
        55,
        "bank",
        "bank",
        "n",
        "bank.n.01",
        "bank%1:17:01::",
    )


@pytest.mark.parametrize("method", ["contextual", "fast", "mssa"])
def test_a_job_stores_what_tag_prints(tiny, method, monkeypatch):
    for module in (sections, work):
        monkeypatch.setattr(module, "SECTION", 3000)
    texts = {
        "long": prose(200, 1),
        "odd": "😀é " * 2000 + "dog\0cat " + "x" * 5000 + " mice",
        "none": "?!",
        "empty": "",
    }
    summary = tiny.annotate([Document(*item) for item in texts.items()], method, job="j")
    texts["odd"] = texts["odd"].replace("\0", "\ufffd")
    assert stored(tiny, "j") == texts
    for name, text in texts.items():
        assert tiny.annotations("j", name) == tiny.tag(text, method)
    assert (
        summary.annotations
        == value(tiny, "SELECT count(*) FROM senses.annotations")
        == value(tiny, "SELECT sum(count) FROM senses.sense_counts")
    )


def test_the_number_of_workers_changes_nothing(tiny, tmp_path):
    (tmp_path / "huge.txt").write_text(prose(60_000, 0))
    (tmp_path / "many.jsonl").write_text(
        "".join(json.dumps({"text": prose(30, i)}) + "\n" for i in range(2500))
    )
    (tmp_path / "page.html").write_text(f"<p>{prose(30, 1)}</p>")
    for workers in (1, 3, None):
        tiny.annotate(tmp_path, "fast", job=f"by{workers}", workers=workers)
    assert contents(tiny, "by1") == contents(tiny, "by3") == contents(tiny, "byNone")
    assert stored(tiny, "by3")["huge.txt"] == prose(60_000, 0)


def test_a_method_of_ones_own_runs_in_workers(tiny):
    documents = (Document(str(i), "a bank") for i in range(3))
    tiny.annotate(
        documents, lambda text, words: [word.candidates[-1] for word in words], job="own", workers=2
    )
    assert rows(
        tiny, "SELECT synset, confidence, count(*) FROM senses.annotations GROUP BY 1, 2"
    ) == [("bank.n.02", None, 3)]


def test_other_settings_or_another_corpus_are_refused(tiny, tmp_path):
    for folder in ("one/data", "two/data"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "a.txt").write_text(folder)
    tiny.annotate(tmp_path / "one/data", "fast")
    with pytest.raises(InputError, match="its method is fast, not mssa"):
        tiny.annotate(tmp_path / "one/data", "mssa", job="data-fast")
    with pytest.raises(InputError, match="was made from"):
        tiny.annotate(tmp_path / "two/data", "fast")
    assert stored(tiny, "data-fast") == {"a.txt": "one/data"}


def test_a_job_that_stored_nothing_takes_the_advised_option(tiny, tmp_path):
    (tmp_path / "a.csv").write_text("question,answer\nWhy?,Dogs.\n")
    assert tiny.annotate(tmp_path, "fast").failures == 1
    assert tiny.annotate(tmp_path, "fast", text_field="answer").annotations == 1


def test_two_documents_of_one_name_are_both_kept(tiny, caplog):
    documents = [Document("a", "dog"), Document("a", "cat"), Document("a#2", "mice")]
    assert tiny.annotate(documents, "fast", job="j").renamed == 2
    assert stored(tiny, "j") == {"a": "dog", "a#2": "cat", "a#2#2": "mice"}
    assert "Two documents are named 'a'" in caplog.text
    assert tiny.annotate(documents, "fast", job="j").unchanged == 3


def test_failures_are_stored_counted_and_in_the_exit_status(tiny_url, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(
        '{"text": "café dog", "note": "a\\u0000b"}\n'.encode() + b'{"text": 1}\n{"text": "\n'
    )
    (tmp_path / "b\x1b[2J.bin").write_bytes(bytes(64))
    result = cli(
        "annotate", "--corpus", tmp_path, "--job", "j", "--method", "fast", url=tiny_url, status=3
    )
    assert (
        "1 document," in result.stdout
        and "3 failures" in result.stdout
        and "\x1b" not in result.stderr
    )
    described = cli_json("jobs", "j", url=tiny_url)
    assert described["state"] == "finished" and [
        failure["line"] for failure in described["failures"]
    ] == [2, 3, None]
    assert value(tiny_url, "SELECT metadata FROM senses.documents") == {"note": "a\ufffdb"}


def test_rows_of_a_query(tiny):
    rows(
        tiny,
        "CREATE TABLE notes AS SELECT i AS id, '100% dog' AS body, date '2020-01-01' AS day FROM generate_series(1, 1200) i",
    )
    assert (
        tiny.annotate(
            query="SELECT * FROM notes WHERE body LIKE '100%';", method="fast", job="j"
        ).annotations
        == 1200
    )
    assert rows(tiny, "SELECT text, metadata FROM senses.documents WHERE name = '7'") == [
        ("100% dog", {"day": "2020-01-01"})
    ]


def test_a_trickle_is_committed_and_announced_as_it_comes(tiny_url):
    command = [
        *SENSES,
        "annotate",
        "--corpus",
        "-",
        "--method",
        "fast",
        "--job",
        "live",
        "--database-url",
        tiny_url,
    ]
    with (
        psycopg.connect(tiny_url, autocommit=True) as listener,
        subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as process,
    ):
        listener.execute("LISTEN senses")
        for count in (1, 2):
            print("The dog barked.", file=process.stdin, flush=True)
            (notice,) = listener.notifies(timeout=120, stop_after=1)
            assert json.loads(notice.payload) == {"job": "live", "documents": count}
            assert rows(tiny_url, "SELECT state, documents FROM senses.jobs") == [
                ("running", count)
            ]
            assert value(tiny_url, "SELECT count(*) FROM senses.concordance('dog.n.01')") == count
        assert "Another command" in cli(*command[3:], input="x", status=1).stderr
        assert "Another command" in cli("jobs", "--remove", "live", url=tiny_url, status=1).stderr
    cli(*command[3:], input="The cat ran.\n")
    assert rows(tiny_url, "SELECT state, documents FROM senses.jobs") == [("finished", 3)]


def test_removing_a_job_drops_its_tables(tiny):
    for job in ("gone", "kept"):
        tiny.annotate([Document("d", "dog")], "fast", job=job)
    tiny.remove_job("gone")
    assert rows(
        tiny, "SELECT job FROM senses.annotations UNION SELECT job FROM senses.sense_counts"
    ) == [("kept",)]
    assert rows(tiny, "SELECT tablename FROM pg_tables WHERE tablename ~ '^passage_'") == [
        ("passage_2",)
    ]
    with pytest.raises(NotFoundError, match="The latest jobs are kept"):
        tiny.remove_job("gone")


def test_metadata_keeps_numbers_of_every_kind(tiny):
    given = {
        "long": 2**70 + 1,
        "price": Decimal("19.990000000000000001"),
        "count": np.int64(3),
        "share": np.float32(0.1),
        "flags": np.array([True]),
        "missing": Decimal("NaN"),
        "half": "\ud83d",
    }
    tiny.annotate([Document("d\ud83d", "A dog \ud83d", given)], "first-sense", job="j")
    assert stored(tiny, "j") == {"d\ufffd": "A dog \ufffd"}
    found = json.loads(
        value(tiny, "SELECT metadata::text FROM senses.documents"), parse_float=Decimal
    )
    assert found == given | {
        "share": Decimal("0.1"),
        "flags": [True],
        "missing": None,
        "half": "\ufffd",
    }
    for key in ("long", "price", "count"):
        assert tiny.find_documents("dog.n.01", metadata={key: given[key]})


def test_a_document_that_is_not_english_is_counted(tiny):
    french = (
        "Le dog de la voisine est dans le jardin, et il ne veut pas que nous allions avec elle. "
    )
    documents = [Document("fr", french * 3), Document("en", prose(5, 0))]
    assert tiny.annotate(documents, "fast", job="j").not_english == 1
    assert tiny.annotations("j", "fr") == []


def test_a_short_text_and_then_many_pictures(tiny, tmp_path):
    (tmp_path / "a.txt").write_text("A dog.")
    for number in range(1001):
        (tmp_path / f"p{number}.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    assert tiny.annotate(tmp_path, "first-sense", job="j").failures == 1001
    assert stored(tiny, "j") == {"a.txt": "A dog."}


def test_a_job_of_other_weights_is_redone_while_readers_see_the_old_rows(
    tiny, tiny_url, tmp_path, monkeypatch
):
    records = [{"id": i, "text": prose(3, i), "year": 2000 + i} for i in range(6)]
    (tmp_path / "page.html").write_text("<p>A <b>bank</b>.</p>")
    for version in (records[1:], records):
        (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, version)))
        tiny.annotate(tmp_path, "first-sense", job="j")
    tiny.annotate(tmp_path, "mssa", job="fresh", window=2)
    rows(
        tiny,
        """UPDATE senses.job SET settings = settings || '{"fast_weights": "old"}' WHERE name = 'j'""",
    )
    with pytest.raises(InputError, match="annotate --job j --reannotate"):
        tiny.annotate(tmp_path, "first-sense", job="j")
    before, complete = contents(tiny, "j"), work.Assignment.complete

    def failing(self, batch):
        if batch.entries[0][0] == "4":
            raise KeyboardInterrupt
        return complete(self, batch)

    monkeypatch.setattr("senses.jobs.annotating._QUICK_BATCH", 1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(work.Assignment, "complete", failing)
        tiny.annotate(job="j", method="mssa", window=2, reannotate=True)
    assert contents(tiny, "j") == before
    assert {line.job for line in tiny.concordance("entity.n.01", k=999, below=True)} == {
        "j",
        "fresh",
    }
    assert rows(tiny, "SELECT DISTINCT job FROM senses.annotations ORDER BY 1") == [
        ("fresh",),
        ("j",),
    ]
    resumed = tiny.annotate(job="j", method="mssa", window=2, reannotate=True)
    assert resumed.unchanged >= 3 and resumed.unchanged + resumed.replaced == 7
    assert cli_json("annotate", "--job", "j", "--reannotate", url=tiny_url)["method"] == "mssa"
    assert contents(tiny, "j") == contents(tiny, "fresh")
    lines = [tiny.concordance("entity.n.01", job, k=99, below=True) for job in ("j", "fresh")]
    assert [line[1:] for line in lines[0]] == [line[1:] for line in lines[1]]
    assert tiny.annotate(tmp_path, "mssa", job="j", window=2, prune=True).unchanged == 7
    assert value(tiny, "SELECT count(*) FROM senses.document") == 14


def test_a_long_job_mentions_the_fast_method_once(tiny, monkeypatch, caplog):
    monkeypatch.setattr("senses.jobs.annotating._LONG_JOB", 0)
    monkeypatch.setattr("senses.jobs.annotating._SLOW_BATCH", 10)
    tiny.annotate([Document(str(i), "dog") for i in range(3)])
    assert caplog.text.count("--method fast") == 1
