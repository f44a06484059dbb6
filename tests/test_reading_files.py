"""Files become text: their names, encodings and compression, and live streams."""

import bz2
import gzip
import io
import json
import lzma
import os

import pytest
import smart_open

from senses import InputError
from senses.corpus import decoding, documents, formats, sources
from senses.corpus.documents import ReadOptions
from tests.reading import TEXT, read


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
