import csv
import io
import json
import re
import unicodedata
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from senses import Document, InputError
from tests.support import cli, prose, rows

HOSTILE = '</script><img src=x onerror="document.title=1"> The dog & the \x1b[31mcat.'


@pytest.fixture
def job(tiny):
    texts = {
        "=SUM(1)": "“The computer\nmouse” chased. Mice, too!",
        "long": prose(200, 0),
        "empty": "",
        "<b>page</b>": HOSTILE,
    }
    tiny.annotate([Document(*item) for item in texts.items()], "fast", job="j")
    return tiny


def exported(store, format, job="j", **extras):
    store.export(job, format, output := io.BytesIO(), **extras)
    return output.getvalue()


def test_three_formats_hold_the_views_rows(job):
    expected = sorted(rows(job, "SELECT * FROM senses.annotations"))
    assert (
        sorted(tuple(json.loads(line).values()) for line in exported(job, "jsonl").splitlines())
        == expected
    )
    assert (
        sorted(
            tuple(row.values())
            for row in parquet.read_table(io.BytesIO(exported(job, "parquet"))).to_pylist()
        )
        == expected
    )
    table = list(csv.DictReader(io.StringIO(exported(job, "csv").decode())))
    assert len(table) == len(expected)
    assert (table[0]["document"], table[0]["word"]) == ("'=SUM(1)", "computer\nmouse")


@settings(max_examples=25)
@given(
    st.lists(
        st.lists(
            st.sampled_from([*["dog", "computer\tmouse", '"', "\\", "é", "😀", " ", ". ", "\n\n"]]),
            max_size=12,
        ),
        min_size=1,
        max_size=3,
    )
)
def test_any_text_comes_out_whole(tiny, parts):
    texts = {f'"{i}\\\x01': "".join(pieces) for i, pieces in enumerate(parts)}
    tiny.annotate([Document(*item) for item in texts.items()], "first-sense", job="j", prune=True)
    lines = exported(tiny, "jsonl").splitlines()
    expected = sorted(rows(tiny, "SELECT * FROM senses.annotations"))
    assert sorted(tuple(json.loads(line).values()) for line in lines) == expected
    fields = [line.split("\t") for line in exported(tiny, "conllu").decode().split("\n")]
    tokens = [row for row in fields if len(row) == 10]
    assert sorted("".join(row[1] for row in tokens).replace(" ", "")) == sorted(
        "".join("".join(texts.values()).split())
    )
    assert sum("Synset=" in row[9] for row in tokens) == len(expected)


def test_a_long_document_comes_out_as_it_is_stored(tiny, tmp_path):
    texts = {"before": "A cat.", "long": "é " + prose(12_000, 0), "after": "A dog."}
    tiny.annotate([Document(*item) for item in texts.items()], "first-sense", job="j")
    expected = sorted(rows(tiny, "SELECT * FROM senses.annotations"))
    lines = exported(tiny, "jsonl").splitlines()
    assert sorted(tuple(json.loads(line).values()) for line in lines) == expected
    conllu = exported(tiny, "conllu").decode()
    assert re.findall("newdoc id = (.*)", conllu) == list(texts)
    assert re.findall("sent_id = long-(.*)", conllu) == list(map(str, range(12_000)))
    (tmp_path / "line.txt").write_bytes(b" ".join(exported(tiny, "mssa").split() * 4))
    assert tiny.import_corpus(tmp_path / "line.txt", job="back").annotations == 4 * len(expected)
    assert exported(tiny, "mssa", "back").strip() == (tmp_path / "line.txt").read_bytes()


def test_exports_carry_metadata_lexnames_and_context(tiny):
    first = {"year": -44, "price": 1.5, "title": "=A1\nx", "tags": ["é"], "id": 10**30, "new": True}
    documents = [
        Document("a", f'A "dog" \\ é😀\n{HOSTILE}', first),
        Document("long", "é " + prose(12_000, 0), {"year": 1815, "price": 2, "title": 1984}),
        Document("bare", "-cat"),
    ]
    tiny.annotate(documents, "first-sense", job="j")
    extras = {"metadata": True, "lexname": True, "context": 70}
    lines = list(map(json.loads, exported(tiny, "jsonl", **extras).splitlines()))
    lexnames = dict(rows(tiny, "SELECT name, lexname FROM senses.synsets"))
    known = {d.name: (d.text.replace("\n", " "), d.metadata or {}) for d in documents}
    for row in lines:
        (text, metadata), start = known[row["document"]], row["start_char"]
        around = text[max(start - 70, 0) : row["end_char"] + 70]
        assert row["before"] + row["word"] + row["after"] == around
        assert (row["lexname"], row["metadata"]) == (lexnames[row["synset"]], metadata)
    table = parquet.read_table(io.BytesIO(exported(tiny, "parquet", **extras)))
    assert table["after"].to_pylist() == [row["after"] for row in lines]
    columns = table.take([0, len(table) - 2, len(table) - 1]).to_pydict()
    assert {name[9:]: cells for name, cells in columns.items() if name[:9] == "metadata."} == {
        "id": [1e30, None, None],
        "new": [True, None, None],
        "price": [1.5, 2, None],
        "tags": ['["é"]', None, None],
        "title": ["=A1\nx", "1984", None],
        "year": [-44, 1815, None],
    }
    written = exported(tiny, "csv", metadata=["year", "title"], context=3).decode()
    cells = list(csv.reader(io.StringIO(written)))
    assert cells[0][-4:] == ["before", "after", "metadata.year", "metadata.title"]
    assert (cells[1][-2:], cells[-1][-4:]) == (["-44", "'=A1\nx"], ["'-", "", "", ""])
    conllu = exported(tiny, "conllu", metadata="title", lexname=True).decode()
    assert re.findall("# meta::(.*)", conllu) == ["title = =A1 x", "title = 1984"]
    assert conllu.count("|Lexname=") == len(lines) and "|Lexname=noun.animal" in conllu
    for format, wrong in [
        ("mssa", {"lexname": True}),
        ("conllu", extras),
        ("csv", {"context": 501}),
    ]:
        with pytest.raises(InputError):
            exported(tiny, format, **wrong)


def test_conllu(job):
    first, second = (
        sentence.splitlines() for sentence in exported(job, "conllu").decode().split("\n\n")[:2]
    )
    assert first[:3] == [
        "# newdoc id = =SUM(1)",
        "# sent_id = =SUM(1)-0",
        "# text = “The computer mouse” chased.",
    ]
    assert [line.split("\t")[1] for line in first[3:]] == [
        "“",
        "The",
        "computer mouse",
        "”",
        "chased",
        ".",
    ]
    assert re.fullmatch(
        r"1\tMice\tmouse\tNOUN(\t_){5}\tSynset=mouse.n.0\d\|SenseKey=\S+\|Confidence=[\d.]+\|SpaceAfter=No",
        second[2],
    )


def test_conllu_ids_are_unique_and_the_file_is_nfc(tiny):
    names = ["a b", "a_b", "a  b", "a\nb", "a%20b", "x/y", "caf\u00e9", "cafe\u0301"]
    text = "The cafe\u0301 dog =\u0338 a cat. \u212b\u00a0mice."
    tiny.annotate([Document(name, text) for name in names], "first-sense", job="j")
    conllu = exported(tiny, "conllu").decode()
    assert unicodedata.is_normalized("NFC", conllu)
    assert list(map(unquote, re.findall(r"# newdoc id = (\S+)\n", conllu))) == names
    assert len(set(re.findall(r"# sent_id = ([^\s/]+)\n", conllu))) == 2 * len(names)
    for sentence in conllu.removesuffix("\n\n").split("\n\n"):
        words = [line.split("\t") for line in sentence.split("\n") if line[0] != "#"]
        assert all(len(fields) == 10 and all(fields) for fields in words)
        spelled = "".join(word[1] + " " * ("SpaceAfter=No" not in word[9]) for word in words)
        assert f"# text = {spelled.rstrip()}\n" in sentence


def test_the_papers_corpus_goes_out_and_comes_back(job, tmp_path):
    job.export("j", "mssa", tmp_path / "out.txt")
    lines = (tmp_path / "out.txt").read_text().splitlines()
    assert re.fullmatch(r"computer_mouse#\d{8}#n chased#\d{8}#v mice#\d{8}#n", lines[0])
    assert job.import_corpus(tmp_path / "out.txt", job="back").failures == 0
    assert exported(job, "mssa", "back").decode().splitlines() == list(filter(None, lines))
    keys = "SELECT sense_key, count(*) FROM senses.annotations WHERE job = %s GROUP BY 1 ORDER BY 1"
    assert rows(job, keys, "back") == rows(job, keys, "j")
    (tmp_path / "foreign.txt").write_text("dog#02084071#n cat#02121620#n\n")
    with pytest.raises(InputError, match="--edition"):
        job.import_corpus(tmp_path / "foreign.txt")


def test_importing_tagged_xml(tiny, tmp_path):
    words = '<wf>The</wf><instance id="a">bank</instance><instance id="b">elf</instance>'
    (tmp_path / "x.data.xml").write_text(
        f'<corpus><text id="d"><sentence>{words}</sentence></text></corpus>'
    )
    (tmp_path / "x.gold.key.txt").write_text("a bank%1:14:00::\nb elf%1:18:00::\n")
    summary = tiny.import_corpus(tmp_path / "x.data.xml")
    assert (summary.job, summary.failures) == ("x-import", 1)
    assert [row[1:8] for row in tiny.annotations("x-import", "d")] == [
        (1, 4, 8, "bank", "bank", "n", "bank.n.02")
    ]


def test_a_failed_export_keeps_the_old_file(job, tiny_url, tmp_path):
    (tmp_path / "old.txt").write_text("precious")
    assert (
        "The formats are"
        in cli("export", "j", "-o", tmp_path / "old.txt", url=tiny_url, status=1).stderr
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_the_terminal_gets_no_escapes(job, tiny_url):
    for command in (
        ["show", "j", "<b>page</b>"],
        ["concordance", "dog.n.01", "-k", 999],
        ["find", "dog.n.01"],
        ["passages", "dog.n.01"],
    ):
        output = cli(*command, url=tiny_url).stdout
        assert "\x1b" not in output and "\ufffd[31m" in output
