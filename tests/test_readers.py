import bz2
import csv
import gzip
import io
import json
import lzma
import os
import re
from pathlib import Path

import pyarrow
import pytest
import smart_open
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from senses import Document, InputError
from senses.corpus import decoding, documents, formats, sources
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
        TEXT.encode("utf-16-le"),
        TEXT.encode("utf-32"),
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


@pytest.mark.parametrize(
    "text",
    ["naïve", "don’t", "It costs £5.", "Müller", "El Niño", "à la carte", "a\u00a0b", "“Hi” – 20°"],
)
def test_short_windows_1252(write, text):
    assert read(write("a.txt", text.encode("cp1252")))[0][0][1] == text


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode() + b" Na\xefve.",
        b"Na\xefve.\n" + b"plain\n" * 50_000 + TEXT.encode(),
        b"Na\xefve, d\xe9j\xe0 vu. " + "Café.".encode(),
        ("The dog barked.\n" * 5000 + "Собака лает у реки.").encode("cp1251"),
        "He was born near Łódź, as Wałęsa wasn't.".encode("cp1250"),
        "I don’t know. “It’s fine” — we’re done.".encode("mac-roman"),
        "犬が川で吠えた。".encode("shift-jis"),
    ],
    ids=range(7),
)
def test_an_encoding_is_never_guessed(write, content):
    found, [failure] = read(write("a.txt", content))
    assert not found and "--encoding" in failure.cause


def test_utf8_far_below_windows_1252_is_not_garbled(write, monkeypatch):
    monkeypatch.setattr(sources, "_HEAD", 1)
    path = write("a.txt", b"caf\xe9\n" + b"plain" * 20_000 + "\ncafé".encode())
    found, [failure] = read(path, format="lines")
    assert found[0][1] == "café" and failure.line == 3


def test_a_nul_does_not_make_a_file_binary(write):
    assert read(write("a.txt", f"{TEXT}\0"))[0][0][1] == f"{TEXT}\ufffd"


def test_a_page_may_declare_its_encoding(write):
    page = '<meta charset="windows-1251"><p>Кот'
    assert read(write("a.html", page.encode("cp1251")))[0][0][1] == "Кот"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,text\nx,@\ny,é’\n"),
        ("a.jsonl", '{"id": "x", "text": "@"}\n{"id": "y", "text": "é’"}'),
        ("a", '<doc id="x">\n@\n</doc>\n<doc id="y">\né’\n</doc>'),
        (
            "a.xml",
            "<mediawiki><page><title>x</title><revision><text>@</text></revision></page><page><title>y</title><revision><text>é’</text></revision></page></mediawiki>",
        ),
    ],
)
def test_a_stray_byte_fails_only_its_record(write, name, content):
    found, [failure] = read(write(name, content.encode().replace(b"@", b"\xe9")))
    assert [item[:2] for item in found] == [("y", "é’")] and "--encoding (id x)" in failure.cause


@pytest.mark.parametrize(
    ("format", "first"),
    [
        (None, "A dog.\n"),
        (None, '{"review": "A dog."}\n'),
        (None, '<doc id="1">\nA dog.\n</doc>\n'),
        ("csv", 'id,text\n1,"A dog."\n'),
        ("csv", "id,review\n1,A dog.\n"),
        ("tsv", '"id"\t"text"\n1\t"A dog."\n'),
    ],
)
def test_a_live_stream_gives_a_line_as_it_arrives(format, first):
    arrived = [f"{first}and half of the ne".encode()]

    class Pipe(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, buffer):
            assert arrived, "The reader waits for more."
            buffer[: len(arrived[0])] = arrived[0]
            return len(arrived.pop())

    items = formats.read(io.BufferedReader(Pipe()), "stdin", None, ReadOptions(format))
    assert next(iter(items)).text == "A dog."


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
    for module in (documents, decoding, sources):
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


def test_markup_leaves_the_text_alone(write, tmp_path):
    write(
        "a.html",
        "<html><head><title>T</title><style>p{}</style></head><h1>Dogs</h1><p>A <b>do</b>g &amp;\n a<br>cat<script>x()</script>",
    )
    write("b.md", "---\ntitle: T\n---\n# Dogs\n\nA **dog** & [a](http://x.example/bank)\ncat\n")
    assert [text for _, text, _ in read(tmp_path)[0]] == ["Dogs\n\nA dog & a cat"] * 2


@pytest.mark.parametrize(
    ("markup", "source"),
    [
        ("markdown", "Put a <script> tag first.\n\nOwls hunt.\n\nEnd it with </script>."),
        ("markdown", "<script> tags go last.\n\nOwls hunt."),
        ("markdown", "<style>\n\nOwls hunt."),
        ("markdown", "| a | b |\n|---|---|\n| c | d | Owls hunt. |"),
        ("markdown", "<!-- never closed\n\nOwls hunt."),
        ("markdown", "---\nNote: birds\n\nOwls hunt.\n\n---\nEnd"),
        ("markdown", "".join(f"{'  ' * i}- a\n" for i in range(12)) + "\nOwls hunt."),
        ("markdown", "".join(f"{'  ' * i}- a\n" for i in range(60)) + "  " * 60 + "- Owls hunt."),
        ("markdown", "> " * 500 + "Owls hunt."),
        ("html", "<html><head><title/><style/></head><body><iframe src='a'/><p>Owls hunt.</p>"),
        ("html", "<p><![CDATA[Owls hunt.]]></p>"),
        ("wikitext", "{{Quote|text=[[Owl]]s hunt.<ref>{{cite|a=<b>b</b>}}</ref>|sign=Me}}"),
        ("wikitext", "{{nowrap|{{lang|en|Owls}} hunt.}}"),
        ("wikitext", "{{quote|<i>" * 4 + "Owls hunt." + "</i>}}" * 4),
    ],
    ids=range(14),
)
def test_markup_never_swallows_prose(markup, source):
    assert "Owls hunt." in plain_text(source, markup)


def test_wikipedias_formats(write, tmp_path):
    write("wiki_00", '<doc id="1" url="u" title="Q &amp; A">\nDogs &amp; cats.\n\n</doc>\n')
    write(
        "wiki_01",
        json.dumps(
            {"id": "1", "revid": "2", "url": "u", "title": "Q & A", "text": "Dogs &amp; cats."}
        ),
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
        "[[cat]]s<ref name=a/>.<!-- why -->[[File:A.png|thumb|A [[dog]]]]\n{|\n| cell\n|}\n==Diet==\n{{{1|}}}Meat, {{convert|1|to|2|kg|lb}}."
    )
    assert from_wikitext(source) == "Dogs bark at cats.\n\nDiet\n\nMeat, 1 to 2 kg."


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
