"""JSON, Parquet and tables, as people save them."""

import csv
import gzip
import io
import json
import re
from pathlib import Path

import pandas
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from senses import Document, InputError
from senses.corpus import formats, frames
from senses.corpus.documents import Failure, ReadOptions
from tests.reading import TEXT, read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"id,text,year\nx,{TEXT},1999\n"),
        ("a.csv", f'"ID";"Text";"year"\r\n\r\n"x";"{TEXT}";"1999"\r\n;;\r\n'),
        ("a.CSV", f"Sales notes, 1999\n\n id , text ,year,\nx,{TEXT},1999,\n"),
        ("a.csv", f"sep=;\ryear;body;doc_id\r1999;{TEXT};x"),
        ("a.tsv", f"id\ttext\tyear\nx\t{TEXT}\t1999\n"),
        ("a.csv", f'id, text, year\nx, "{TEXT}", 1999\n'),
        ("a.csv", f"Contents,,\nExported,today,\n,,\nid,text,year\nx,{TEXT},1999\nid,text,year\n"),
        ("a.tsv", f"id;review;year\nx;{TEXT};1999\n"),
        ("a.jsonl", f'\n{{"id": "x", "Text": "{TEXT}", "year": "1999"}}\r\n'),
        ("a.json", json.dumps([{"id": "x", "content": TEXT, "year": "1999"}], indent=2)),
    ],
)
def test_records_as_people_save_them(write, name, content):
    assert read(write(name, content)) == ([("x", TEXT, {"year": "1999"})], [])


def test_parquet(tmp_path):
    parquet.write_table(
        pyarrow.table({"review": [TEXT, None], "stars": [5, 1]}), tmp_path / "a.parquet"
    )
    found, failures = read(tmp_path, text_field="review")
    assert found == [("a.parquet:1", TEXT, {"stars": 5})] and failures[0].cause == "has no text"


def test_parquet_with_times_that_python_lacks(write):
    when = pyarrow.array([10**18 + 1], pyarrow.timestamp("ns"))
    far = pyarrow.array([10**15], pyarrow.timestamp("ms"))
    nested = pyarrow.StructArray.from_arrays([when], ["at"])
    table = pyarrow.table({"text": [TEXT], "when": when, "far": far, "nested": nested})
    parquet.write_table(table, content := io.BytesIO())
    for saved in (content.getvalue(), gzip.compress(content.getvalue())):
        [(_, text, metadata)], failures = read(write("a.parquet.gz", saved))
        assert (text, failures) == (TEXT, [])
        assert (
            str(metadata["when"])
            == str(metadata["nested"]["at"])
            == "2001-09-09 01:46:40.000000001"
        )


def test_json_in_its_other_shapes(write):
    assert read(write("a.json", '{"id": 1,\n "text": "a"\n}\n{\n "id": 2, "text": "b"\n}'))[0] == [
        ("1", "a", {}),
        ("2", "b", {}),
    ]
    cut = '{"id": 99999999999999999999, "text": "a \\ud83d \\ud83d\\ude00", "by": ["\\ude00"]}'
    assert read(write("a.jsonl", cut))[0] == [("9" * 20, "a \ufffd 😀", {"by": ["\ufffd"]})]
    path = write("a.jsonl", '{"doc": {"key": 7, "turns": [{"en": "a", "fr": "b"}]}}')
    assert "doc.key, doc.turns" in read(path)[1][0].cause
    assert read(path, text_field="doc.turns.0.en", id_field="doc.key")[0] == [
        ("7", "a", {"doc": {"turns": [{"fr": "b"}]}})
    ]
    assert read(write("a.jsonl", '{"id": 5, "text": null}'))[1][0].cause == "has no text (id 5)"


def test_the_header_is_never_a_row_of_data(write):
    path = write(
        "a.csv", "kind,summary\nLetter,An owl flew by\nArticle,A fox ran off\nText,It rained\n"
    )
    assert [text for _, text, _ in read(path)[0]] == [
        "An owl flew by",
        "A fox ran off",
        "It rained",
    ]
    assert not read(path, text_field="Article")[0]
    for rows in [
        "1,An owl flew by\n2,A fox ran\n",
        "good,An owl\nbad,A fox ran\n",
        "Article,An owl flew by\nNote,A fox ran\n",
    ]:
        found, [failure] = read(path := write("a.csv", rows))
        assert not found and "column2" in failure.cause
        assert len(read(path, text_field="column2")[0]) == 2


def test_an_unclosed_quote_costs_one_line(write):
    rows = [f'{i},"An owl, again"' if i == 40 else f"{i},An owl" for i in range(50)]
    rows[3], rows[45] = '3,"An owl', '45,"An owl'
    found, failures = read(write("a.csv", "\n".join(["id,text", *rows])))
    assert len(found) == 48 and [failure.line for failure in failures] == [5, 47]


def test_tsv_is_plain_or_quoted(write):
    def texts(content, **options):
        found, failures = read(write("a.tsv", content), **options)
        return [text for _, text, _ in found] + [failure.cause for failure in failures]

    assert texts('n\ttext\n1\t"Go\n2\ton\n3\tnow"\n4\t"Yes."\n') == ['"Go', "on", 'now"', '"Yes."']
    assert texts('n\ttext\n1\t"Go\non"\n2\t"Yes, sir"\n') == ["Go\non", "Yes, sir"]
    assert "--format quoted-tsv" in texts(ambiguous := 'text\n"Go\non"\n')[0]
    assert texts(ambiguous, format="quoted-tsv") == ["Go\non"]
    assert texts(ambiguous, format="plain-tsv") == ['"Go', 'on"']


def _csv(rows, **dialect):
    csv.writer(file := io.StringIO(), **dialect).writerows(rows)
    return file.getvalue().encode()


def _parquet(rows):
    parquet.write_table(pyarrow.Table.from_pylist(_dicts(rows)), file := io.BytesIO())
    return file.getvalue()


def _dicts(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


WRITERS = {
    "commas.csv": _csv,
    "semicolons.csv": lambda rows: _csv(rows, delimiter=";", quoting=csv.QUOTE_ALL),
    "quoted.tsv": lambda rows: _csv(rows, dialect="excel-tab"),
    "plain.tsv": lambda rows: "\n".join(map("\t".join, rows)).encode(),
    "lines.jsonl": lambda rows: "\n".join(map(json.dumps, _dicts(rows))).encode(),
    "array.json": lambda rows: json.dumps(_dicts(rows), indent=1, ensure_ascii=False).encode(),
    "rows.parquet": _parquet,
}
PIECES = ["owl", "Article", "text", "id", " ", '"', '"', ",", ";", "|", "é", "7", "\u2028", "\\"]


def tables(pieces):
    cells = st.lists(st.sampled_from(pieces), max_size=5).map("".join)
    return st.tuples(
        st.permutations(["id", "text", "note"]),
        st.lists(st.tuples(cells, cells), min_size=1, max_size=8),
    )


def written(name, table):
    header, cells = table
    records = [{"id": f"r{i}", "text": text, "note": note} for i, (text, note) in enumerate(cells)]
    return WRITERS[name]([header, *([record[key] for key in header] for record in records)])


def read_bytes(name, content):
    return list(formats.read(io.BytesIO(content), name, Path(name), ReadOptions()))


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=50, derandomize=True, database=None, deadline=None)
@given(data=st.data())
def test_every_row_is_read_as_it_was_written(name, data):
    breaks = {"plain.tsv": [], "quoted.tsv": ["\n"]}.get(name, ["\n", "\r\n", "\t"])
    table = data.draw(tables(PIECES + breaks))
    found = read_bytes(name, written(name, table))
    assert [item.name for item in found] == [f"r{i}" for i in range(len(table[1]))]
    # Plain cells that all look quoted are the very bytes of a quoted file.
    cells = [cell for row in table[1] for cell in row if '"' in cell]
    if name != "plain.tsv" or not all(re.fullmatch('"([^"]|"")*"', cell) for cell in cells):
        assert [(item.text, item.metadata["note"]) for item in found] == table[1]


@pytest.mark.parametrize("name", ["commas.csv", "quoted.tsv", "plain.tsv", "lines.jsonl"])
@settings(max_examples=50, derandomize=True, database=None, deadline=None)
@given(table=tables(PIECES), damage=st.sampled_from(['"', ",", "\t", "\n"]), at=st.integers(0, 300))
def test_every_line_of_a_damaged_file_is_stored_or_named(name, table, damage, at):
    content = written(name, table).decode()
    at = 14 + at % (len(content) - 13)  # below the header
    content = (content[:at] + damage + content[at:]).encode()
    items = read_bytes(name, content)
    named = {item.line for item in items if isinstance(item, Failure)}
    stored = str([item[:3] for item in items if isinstance(item, Document)])
    for number, line in enumerate(content.splitlines(), 1):
        assert number in named or all(id.decode() in stored for id in re.findall(rb"r\d", line))


def test_fields_are_never_guessed_between(write):
    path = write("a.csv", "question,answer\nWhy?,Because.\n")
    assert "--text-field" in read(path)[1][0].cause
    assert read(path, text_field="ANSWER", id_field="question")[0] == [("Why?", "Because.", {})]
    assert "only question, answer" in read(path, text_field="other")[1][0].cause


def test_quotes_in_tsv(write):
    path = write("a.tsv", 'text\tn\n"No," I said\t1\n"two\nlines ""quoted"""\t2\n5" nails\t3\n')
    assert [text for _, text, _ in read(path)[0]] == [
        '"No," I said',
        'two\nlines "quoted"',
        '5" nails',
    ]


def test_broken_records_are_failures_with_file_line_and_cause(write, tmp_path):
    write("a.jsonl", '{"text": "one"}\n{"text": \n[1]\n{"text": 5}\n{"text": "two"}\n')
    write("b.csv", 'id,text\n1,three\n2,too,many\n3,"open\n')
    write("c.bin", bytes(range(256)))
    write("d.pdf", "%PDF-1.7")
    write(
        "e.txt",
        '<doc id="1" title="A">\nnever closed\n<doc id="2" title="B">\nfour\n</doc>\n<doc id="3" title="C">\ncut',
    )
    (tmp_path / "f.txt").symlink_to("nowhere")
    found, failures = read(tmp_path)
    assert [text for _, text, _ in found] == ["one", "two", "three", "four"]
    assert sorted(failure[:2] for failure in failures) == [
        *[("a.jsonl", 2), ("a.jsonl", 3), ("a.jsonl", 4), ("b.csv", 3), ("b.csv", 4)],
        *[("c.bin", None), ("d.pdf", None), ("e.txt", 1), ("e.txt", 6), ("f.txt", None)],
    ]


def test_a_data_frame_is_read_as_a_table_and_left_alone():
    frame = pandas.DataFrame(
        {
            "id": [7, 8, None],
            "body": [{"en": "An owl."}, {"en": None}, {"en": "A fox."}],
            "stars": [None, 2, 3],
        }
    )
    for table in (frame, frame.set_index("id")):
        owl, failure, fox = frames.read(table, ReadOptions(text_field="body.en"))
        assert owl[:3] == ("7", "An owl.", {"body": {}, "stars": None})
        assert failure == ("data frame", 2, "has no text (id 8)")
        assert fox[:2] == ("", "A fox.")  # its content will name it
    with pytest.raises(InputError, match="several columns called 'id'"):
        frames.read(frame[["id", "id"]], ReadOptions())
