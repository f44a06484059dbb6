"""Metadata from a table."""

import datetime
import json

import openpyxl
import pytest

from senses import Document, InputError
from senses.annotations.metadata import to_json
from senses.corpus.catalogues import read
from tests.support import rows

EXPECTED = {
    "emma.txt": {"year": 1815, "title": "Emma", "shelf": "007"},
    "brontë.txt": {"year": None, "title": "1984", "shelf": "12"},
}


def as_stored(catalogue):
    return json.loads(to_json(catalogue.rows))


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.csv", "book,year,title,shelf\nemma.txt,1815,Emma,007\nbrontë.txt,,1984,12", "utf-8"),
        ("a.CSV", "year; File ;title;shelf;\r\n1815 ;emma.txt;Emma;007;\r\n;;;;\r\n;brontë.txt;1984;12;\r\n", "cp1252"),
        ("a.txt", "My books\n\nname\tyear\ttitle\tshelf\nemma.txt\t1815\tEmma\t007\nbrontë.txt\t\t1984\t12\n", "utf-16"),
        ("a.json", json.dumps([{**row, "document": name} for name, row in EXPECTED.items()]), "utf-8-sig"),
    ],
)  # fmt: skip
def test_a_table_as_people_save_it(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert as_stored(read(tmp_path / name)) == EXPECTED


def test_numbers_and_dates_that_stay_text_are_reported(tmp_path, caplog):
    table = "file,year,read,title\na,1811,3/4/2020,Emma\nb,1815,3/5/2020,1984\nc,c. 1820,,Tess"
    (tmp_path / "a.csv").write_text(table)
    assert read(tmp_path / "a.csv").rows["c"]["year"] == "c. 1820"
    assert [record.args for record in caplog.records] == [("year", "c. 1820"), ("read", "3/4/2020")]


def test_a_spreadsheet(tmp_path):
    book = openpyxl.Workbook()
    for row in [["read", "ticket"], [datetime.datetime(2020, 3, 4), 17]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert as_stored(read(tmp_path / "a.xlsx", key="Ticket")) == {"17": {"read": "2020-03-04"}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("file,year\n", "no rows"),
        ("file,year\na,1\na,2\n", "line 3: 'a' is under 'file' for the second time"),
        ("file,year\na,1\n,2\n", "line 3: has no document's name"),
        ("file,year\na,1\nb,2,3\n", "line 3: has 3 fields"),
        ("a.txt,1811\nb.txt,1815\n", "no header"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.csv")


def stored(store):
    return dict(rows(store, "SELECT name, metadata FROM senses.documents"))


def test_metadata_outlasts_every_kind_of_run(tiny, tmp_path):
    for name in ("emma.txt", "bronte\u0308.txt"):
        (tmp_path / name).write_text("A dog.")
    table = tmp_path / "books.csv"
    table.write_text("file,year\nemma,1815\nbront\u00eb.txt,1847\nlater.txt,1871\n")
    assert tiny.annotate(tmp_path, "first-sense", job="j", metadata=table).failures == 0
    expected = {"emma.txt": {"year": 1815}, "bronte\u0308.txt": {"year": 1847}}
    assert stored(tiny) == expected
    tiny.annotate(job="j", reannotate=True)
    for name in ("emma.txt", "later.txt"):
        (tmp_path / name).write_text("A cat.")
    again = tiny.annotate(tmp_path, "first-sense", job="j")
    assert (again.added, again.replaced, again.unchanged, again.failures) == (1, 1, 1, 0)
    assert stored(tiny) == expected | {"later.txt": {"year": 1871}}
    tiny.remove_job("j")
    assert rows(tiny, "SELECT FROM senses.catalogue") == []


def test_a_table_covers_a_documents_own_fields_until_it_is_taken_back(tiny):
    own = {"x/a.txt": {"year": 1, "kind": "own"}, "y/a.txt": {}}
    tiny.annotate([Document(n, "A dog.", m) for n, m in own.items()], "first-sense", job="j")
    summary = tiny.set_metadata("j", [{"name": "x/a", "year": 2, "more": 3}, {"name": "b"}])
    assert summary[1:] == (1, ["b"], 1)
    tiny.set_metadata("j", {"x/a.txt": {"more": None}, "y/a.txt": {"year": 4}})
    now = {"x/a.txt": {"year": 2, "kind": "own"}, "y/a.txt": {"year": 4}}
    for wrong, message in [({"a.txt": {"year": 5}}, "any of"), ({"c": {"year": 5}}, "names none")]:
        with pytest.raises(InputError, match=message):
            tiny.set_metadata("j", wrong, replace=True)
    assert stored(tiny) == now
    assert tiny.metadata_fields("j") == [
        ("kind", "text", 1, 1, "own"),
        ("year", "integer", 2, 2, "2"),
    ]
    tiny.add_documents("j", [Document("x/a.txt", "A cat.", {"year": 9})])
    assert stored(tiny)["x/a.txt"] == {"year": 2}
    tiny.set_metadata("j", {}, replace=True)
    assert stored(tiny) == {"x/a.txt": {"year": 9}, "y/a.txt": {}}


def test_a_data_frame_is_a_catalogue():
    import pandas as pd

    frame = pd.DataFrame({"year": [1815, None]}, index=pd.Index(["a", "b"], name="file"))
    assert read(frame).rows == {"a": {"year": 1815}, "b": {"year": None}}
