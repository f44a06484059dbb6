import io
import mailbox
import tarfile
import zipfile
from email.message import EmailMessage
from pathlib import Path

import openpyxl
import pytest

from senses.corpus import formats, sources
from senses.corpus.documents import Failure, ReadOptions, UnreadableError
from senses.corpus.markup import plain_text


def read(name, content):
    """Return each document's name and text, and each failure's line and cause."""
    return [
        item[1:] if isinstance(item, Failure) else (item.name, plain_text(item.text, item.markup))
        for item in formats.read(io.BytesIO(content), name, Path(name), ReadOptions())
    ]


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def pdf(*pages, trailer=""):
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * i} 0 R" for i in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{font}/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(page)}>>\nstream\n{page}\nendstream",
        ]
    body = "".join(f"{i} 0 obj\n{content}\nendobj\n" for i, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF".encode()


PRINTED = "BT /F 12 Tf 14 TL 50 700 Td (An owl flew over the gar-) Tj T* (den wall.) Tj ET"
SCANNED = "q 99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
LOCK = f"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>"
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
BOOK = {
    "META-INF/container.xml": '<container><rootfile full-path="in/book.opf"/></container>',
    "in/book.opf": '<package><item id="a" href="a%20b.xhtml"/><item id="z" href="../z.xhtml"/><itemref idref="z"/><itemref idref="a"/></package>',
    "in/a b.xhtml": "<html><head><title/></head><p>Then a café.</p></html>",
    "z.xhtml": "<p>First an owl.</p>",
}


def test_pdf():
    assert read("paper", pdf(PRINTED)) == [("paper", "An owl flew over the gar-\nden wall.")]
    assert "scanned pages with no text (2)" in read("a.pdf", pdf(PRINTED, SCANNED))[1][1]


def test_docx_has_its_tables_notes_and_accepted_changes():
    def run(text):
        return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'

    body = (
        f"<w:p>{run('An ')}<w:del><w:r><w:delText>elk</w:delText></w:r></w:del><w:ins>{run('owl.')}</w:ins>"
        f'<w:r><w:footnoteReference w:id="2"/></w:r></w:p><w:tbl><w:tr><w:tc><w:p>{run("A cell")}</w:p></w:tc></w:tr></w:tbl>'
    )
    members = {
        "word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>",
        "word/footnotes.xml": f'<w:footnotes {WORD}><w:footnote w:id="2"><w:p>{run("A note")}</w:p></w:footnote></w:footnotes>',
    }
    assert read("a.docx", zipped(members)) == [("a.docx", "An owl.\n\nA cell\n\nA note")]


def test_epub_is_read_in_the_order_of_its_spine():
    assert read("a.epub", zipped(BOOK)) == [("a.epub", "First an owl.\n\nThen a café.")]


def test_xlsx_has_a_table_a_sheet():
    book = openpyxl.Workbook()
    for row in [["Birds of 1999"], [], ["id", "text", "wings"], [7, "An owl.", 2], [], [8, 1984]]:
        book.active.append(row)
    for title, rows in {"Blank": [], "Sums": [[1, 2]], "More": [["body"], ["A fox."]]}.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    owl, number, (line, cause), fox = read("a.xlsx", file.getvalue())
    assert (owl, number, fox) == (("7", "An owl."), ("8", "1984"), ("a.xlsx:4", "A fox."))
    assert line == 1 and "no header" in cause and "sheet Sums" in cause


def test_mail(tmp_path):
    first, second = EmailMessage(), EmailMessage()
    first["Subject"], first["Message-ID"] = "Café", "<1@example.org>"
    first.set_content("An owl’s nest.", charset="cp1252", cte="base64")
    first.add_alternative("<p>The same.</p>", subtype="html")
    first.add_attachment("Not the body.", filename="a.txt")
    second.set_content("<p>A fox.\nFrom here it ran.</p>", subtype="html")
    assert read("saved", first.as_bytes()) == [("saved", "Café\n\nAn owl’s nest.")]
    box = mailbox.mbox(tmp_path / "box")
    for message in (first, second, b"Content-Type: text/plain; charset=utf-8\n\n\xff"):
        box.add(message)
    box.close()
    *found, (_, cause) = read("Inbox", (tmp_path / "box").read_bytes())
    assert found == [
        ("1@example.org", "Café\n\nAn owl’s nest."),
        ("Inbox:2", "A fox. From here it ran."),
    ]
    assert "--encoding" in cause


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_mailbox_with_any_line_ends(end):
    message = "From a@example.org Mon Jan  4 10:00:00 2021\nSubject: Owl\n\nA café.\n\n"
    found = read("a.mbox", (message * 2).replace("\n", end).encode())
    assert found == [(f"a.mbox:{number}", "Owl\n\nA café.") for number in (1, 2)]


def test_conllu():
    def token(id, form, misc="_"):
        return f"{id}\t{form}\t_\t_\t_\t_\t_\t_\t_\t{misc}\n"

    first = (
        token("1-2", "Don't")
        + token(1, "Do")
        + token(2, "n't")
        + token(3, "go", "SpaceAfter=No")
        + token(4, "!")
    )
    content = f"# newdoc id = a\n{first}\n# text = An owl.\n{token(1, 'x')}\n# newdoc\n{token(1, 'Fox')}\n1\tbroken\n"
    assert read("train", content.encode()) == [
        ("a", "Don't go!\n\nAn owl."),
        (14, "isn't a comment or 10 columns; its sentence is left out"),
        ("train:2", "Fox"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", rb"{\rtf1\ansi An owl.}", "is RTF"),
        ("a.doc", b"", "is DOC"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "encrypted Office file"),
        ("a.docx", b"PK\x03\x04 cut short", "is damaged"),
        ("a", zipped({"ppt/presentation.xml": ""}), "is PPTX"),
        ("a", zipped({"META-INF/manifest.xml": ""}), "ODT"),
        ("a.csv", zipped({"a.csv": "text"}), "ZIP archive.*unpack"),
        ("a", tarfile.TarInfo("a.txt").tobuf(), "archive"),
        ("a.txt", b"\x89PNG\r\n", "picture"),
        ("a.pdf", pdf(SCANNED), "scanned"),
        ("a.pdf", pdf(PRINTED, trailer=LOCK), "encrypted"),
        (
            "a.epub",
            zipped(BOOK | {"META-INF/encryption.xml": '<e><CipherReference URI="z.xhtml"/></e>'}),
            "DRM",
        ),
        ("a.epub", zipped(BOOK | {"z.xhtml": " " * 1_000_000}), "times its size"),
    ],
    ids=range(13),
)
def test_what_cannot_be_read_is_named(monkeypatch, name, content, cause):
    monkeypatch.setattr(sources, "LONGEST_DOCUMENT", 100_000)
    with pytest.raises(UnreadableError, match=cause):
        read(name, content)
