import bz2
import gzip
import json
import lzma
import os

import pyarrow
import pytest
import smart_open
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from senses import Document, InputError
from senses.corpus import decoding, documents
from senses.corpus.documents import Failure, ReadOptions
from senses.corpus.files import Files
from senses.corpus.markup import from_wikitext, plain_text
from senses.corpus.pairs import read_pairs
from tests.support import SHARED, needs_shared

TEXT = "The café’s dog barked."


def read(*paths, **options):
    items = list(Files(paths, ReadOptions(**options)))
    found = [
        (d.name, plain_text(d.text, d.markup), dict(d.metadata or {}))
        for d in items
        if isinstance(d, Document)
    ]
    return found, [item for item in items if isinstance(item, Failure)]


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        f"\ufeff{TEXT}".encode("utf-16-be"),
        TEXT.encode("cp1252"),
    ],
)
def test_encodings(write, content):
    assert read(write("a.txt", content)) == ([("a.txt", TEXT, {})], [])


def test_the_encoding_is_settled_where_ascii_ends_and_can_be_given(write):
    late = "plain\n" * 400_000 + TEXT
    assert read(write("a.txt", late.encode("cp1252")))[0][0][1] == late
    for long_line in ("é" * 100_000, "x" + "é" * 100_000, "x" + "é" * 99 + " é" * 100_000):
        assert read(write("long.txt", long_line))[0][0][1] == long_line
    assert read(write("b.txt", "кошка".encode("koi8-r")), encoding="koi8-r")[0][0][1] == "кошка"
    with pytest.raises(InputError, match="no text encoding"):
        read(write("c.txt", "x"), encoding="klingon")


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_compression_and_its_damage(tmp_path, suffix):
    with smart_open.open(path := tmp_path / f"a.jsonl.{suffix}", "w", encoding="utf-8") as file:
        file.write(json.dumps({"id": 7, "text": TEXT}))
    assert read(path) == ([("7", TEXT, {})], [])
    path.write_bytes(path.read_bytes()[:-9])
    assert "decompressed" in read(path)[1][0].cause


@pytest.mark.parametrize(
    ("compress", "suffix", "unit"),
    [
        (gzip.compress, "txt.gz", b"a"),
        (bz2.compress, "jsonl.bz2", b"\n"),
        (lzma.compress, "csv.xz", b"a"),
    ],
)
def test_endless_decompression_is_refused(write, monkeypatch, compress, suffix, unit):
    for module in (documents, decoding):
        monkeypatch.setattr(module, "LONGEST_DOCUMENT", 200_000)
    found, (failure,) = read(write(f"bomb.{suffix}", compress(unit * 1_000_000) * 50))
    assert not found and ("at most" in failure.cause or "times its size" in failure.cause)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"id,text,year\nx,{TEXT},1999\n"),
        ("a.csv", f'"ID";"Text";"year"\r\n\r\n"x";"{TEXT}";"1999"\r\n;;\r\n'),
        ("a.CSV", f"Sales notes, 1999\n\n id , text ,year,\nx,{TEXT},1999,\n"),
        ("a.csv", f"sep=;\ryear;body;doc_id\r1999;{TEXT};x"),
        ("a.tsv", f"id\ttext\tyear\nx\t{TEXT}\t1999\n"),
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


def test_markup_leaves_the_text_alone(write, tmp_path):
    write(
        "a.html",
        "<html><head><title>T</title><style>p{}</style></head><h1>Dogs</h1><p>A <b>do</b>g &amp;\n a<br>cat<script>x()</script>",
    )
    write("b.md", "---\ntitle: T\n---\n# Dogs\n\nA **dog** & [a](http://x.example/bank)\ncat\n")
    assert [text for _, text, _ in read(tmp_path)[0]] == ["Dogs\n\nA dog & a cat"] * 2


def test_wikipedias_formats(write, tmp_path):
    write("wiki_00", '<doc id="1" url="u" title="Q &amp; A">\nDogs &amp; cats.\n\n</doc>\n')
    write(
        "wiki_01",
        json.dumps({"id": "1", "revid": "2", "url": "u", "title": "Q & A", "text": "Dogs & cats."}),
    )
    page = (
        "<page><title>{}</title><ns>{}</ns><id>1</id>{}<revision><text>{}</text></revision></page>"
    )
    source = "{{box|x=1}}'''Dogs''' &amp;amp; [[Cat|cats]].&lt;ref&gt;note&lt;/ref&gt;[[File:a.png|thumb|x]][[Category:B]]"
    pages = (
        page.format("Q &amp; A", 0, "", source)
        + page.format("R", 0, "<redirect/>", "x")
        + page.format("Talk:A", 1, "", "x")
    )
    write(
        "z.xml", f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/">{pages}</mediawiki>'
    )
    found, failures = read(tmp_path)
    assert [item[:2] for item in found] == [("Q & A", "Dogs & cats.")] * 3 and not failures


def test_wikitext_leaves_its_prose():
    source = (
        "{{Box|a={{inner|b}}|c=<br>}}\n''Dogs'' [[Bark (sound)|bark]]<ref name=a>{{cite|x}}</ref> at "
        "[[cat]]s<ref name=a/>.<!-- why -->[[File:A.png|thumb|A [[dog]]]]\n{|\n| cell\n|}\n==Diet==\n{{{1|}}}Meat."
    )
    assert from_wikitext(source) == "Dogs bark at cats.\n\nDiet\n\nMeat."


@needs_shared
def test_a_real_dump():
    found, failures = read(SHARED / "wikipedia/enwiki-dump-sample.xml.bz2")
    assert 100 <= len(found) <= 106 and not failures
    text = "".join(text for _, text, _ in found)
    assert sum(map(text.count, ["{{", "[[", "<ref", "'''"])) < len(found) / 4


def test_names_of_files_folders_and_globs(write, tmp_path):
    for name in ["one/a.txt", "one/deep/b.txt", "one/.hidden", "two [x]/a.txt"]:
        write(name, "text")
    write("one/blank.txt", " \n")
    (tmp_path / "one/deep/loop").symlink_to(tmp_path / "one")
    os.mkfifo(tmp_path / "one/pipe")

    def names(*paths, **options):
        return [name for name, *_ in read(*(f"{tmp_path}/{path}" for path in paths), **options)[0]]

    assert names("one/") == ["a.txt", "deep/b.txt"]
    assert names("one", "two [x]") == ["one/a.txt", "one/deep/b.txt", "two [x]/a.txt"]
    assert names("*/a.txt") == ["one/a.txt", "two [x]/a.txt"]
    assert names("one/a.txt", format="lines") == ["a.txt:1"]
    with pytest.raises(InputError, match="no file or folder"):
        names("three")


@given(st.text("ab\r\n\x85", max_size=30), st.integers(1, 5))
def test_lines_do_not_depend_on_the_blocks(text, size):
    blocks = [text[i : i + size] for i in range(0, len(text), size)]
    assert list(decoding.lines(blocks)) == [
        line.decode() for line in text.encode().splitlines(keepends=True)
    ]


@pytest.mark.parametrize(
    "content",
    [
        "ice cream,dog,1.5\ncat,car,3\n",
        "My ratings\n\nWord 1;Word 2;Score\r\nice cream;dog;1,5\r\n;;\r\ncat;car;3,0\r\n".encode(
            "utf-16"
        ),
        "# a comment\n1\tice cream\tdog\tN\t1.5\t9\n2\tcat\tcar\tN\t3\t9",
        '"ice cream" dog  1.5\ncat car 3 \n',
    ],
)
def test_pairs_as_people_save_them(write, content):
    assert [(*item.pair[:2], item.score) for item in read_pairs(write("p", content))] == [
        ("ice cream", "dog", 1.5),
        ("cat", "car", 3),
    ]


@pytest.mark.parametrize("first", ["", "a,b,score", "elk,ox,1"])
@pytest.mark.parametrize("broken", ["cat,car,n/a", "cat,car,NaN", "cat,car,", "cat,car,about 3"])
def test_a_broken_pair_is_never_dropped(write, first, broken):
    with pytest.raises(InputError, match="line 2"):
        read_pairs(write("p", f"{first}\n{broken}\ndog,fox,2\nowl,hen,3\n"))


@needs_shared
def test_every_shared_similarity_file():
    sizes = {
        path.stem: len(read_pairs(path, scored=True)) for path in (SHARED / "similarity").iterdir()
    }
    assert sizes == {
        **{
            "mc28": 28,
            "mc30": 30,
            "men-dev": 2000,
            "men-test": 1000,
            "men": 3000,
            "mturk287": 287,
            "mturk771": 771,
        },
        **{
            "rare-words": 2034,
            "rg65": 65,
            "scws": 2003,
            "simlex999": 999,
            "simverb-dev": 500,
            "wordsim353": 353,
        },
    }
    first = read_pairs(SHARED / "similarity/scws.txt")[0]
    assert (
        first.pair[:2] == ("Brazil", "nut")
        and "<b> nut </b>" in first.pair.context_b
        and first.score == 1.1
    )
