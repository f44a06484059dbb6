"""PDF, DOCX, EPUB and XLSX."""

import io
import posixpath
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import IO, Any
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZipFile

from senses.corpus import headers
from senses.corpus.decoding import Text
from senses.corpus.documents import Document, Failure, ReadOptions, UnreadableError, check_length
from senses.corpus.markup import plain_text
from senses.corpus.records import Broken, Record
from senses.corpus.sources import Source, reading_as

_LARGEST_DOCX = 50_000_000  # bytes of XML, which take some thirty times as much memory
_LARGEST_TEXT = 200_000_000  # bytes of an EPUB's chapters
_SOFT_BREAK = re.compile("[\x02\ufffe]")  # how PDFium marks a hyphen at the end of a line
_NOTE_LINK = re.compile(r'<a href="#(?:foot|end)note-[^<>]*>[^<>]*</a>')


def read_pdf(content: IO[bytes], file: str, name: str) -> Iterator[Document | Failure]:
    import pypdfium2
    from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY, FPDF_PAGEOBJ_IMAGE

    pages, scanned, length = [], [], 0
    with reading_as("PDF"):
        try:
            pdf = pypdfium2.PdfDocument(content)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
                raise UnreadableError("is an encrypted PDF; save it without a password") from error
            raise
        with closing(pdf):
            for number, page in enumerate(pdf, 1):
                with closing(page):
                    if text := page.get_textpage().get_text_range().strip():
                        check_length(length := length + len(text))
                        pages.append(_SOFT_BREAK.sub("-\n", text).replace("\r\n", "\n"))
                    elif any(page.get_objects([FPDF_PAGEOBJ_IMAGE])):
                        scanned.append(number)
    if not pages:
        raise UnreadableError("is a PDF with no text; if it was scanned, run OCR on it first")
    yield Document(name, "\n\n".join(pages), None, "", file)
    if scanned := [number for number in scanned if number > 1]:  # the first may be a cover
        listed = ", ".join(map(str, scanned[:20])) + ", ..." * (len(scanned) > 20)
        yield Failure(file, None, f"has scanned pages with no text ({listed}); the rest is stored")


def docx_html(content: IO[bytes], archive: ZipFile) -> str:
    """Return the body, with its tables, text boxes and notes, and with tracked changes accepted."""
    import mammoth

    parts = (part for part in archive.infolist() if part.filename.endswith((".xml", ".rels")))
    if sum(part.file_size for part in parts) > _LARGEST_DOCX:
        raise UnreadableError(f"a DOCX file may hold {_LARGEST_DOCX:,} bytes of XML at most")
    with reading_as("DOCX"):
        result = mammoth.convert_to_html(
            content, convert_image=lambda image: [], include_embedded_style_map=False
        )
    if not result.value:
        raise UnreadableError("is a DOCX file with no text")
    return _NOTE_LINK.sub("", result.value)


def epub_text(archive: ZipFile) -> str:
    """Join the chapters in reading order."""
    with reading_as("EPUB"):
        chapters = _chapters(archive)
        if sum(archive.getinfo(chapter).file_size for chapter in chapters) > _LARGEST_TEXT:
            raise UnreadableError(f"an EPUB's chapters may have {_LARGEST_TEXT:,} bytes at most")
        if "META-INF/encryption.xml" in archive.namelist():  # which may list only fonts
            locked = _elements(archive, "META-INF/encryption.xml", "CipherReference")
            if {unquote(part.get("URI", "")) for part in locked} & set(chapters):
                raise UnreadableError("is an EPUB that is encrypted (DRM)")
        pages = (Text(Source(io.BytesIO(archive.read(chapter)))).whole() for chapter in chapters)
        text = "\n\n".join(filter(None, (plain_text(page, "html") for page in pages)))
    if not text:
        raise UnreadableError("is an EPUB with no text")
    return text


def _chapters(archive: ZipFile) -> list[str]:
    package = _elements(archive, "META-INF/container.xml", "rootfile")[0].attrib["full-path"]
    items = {item.get("id"): item.attrib["href"] for item in _elements(archive, package, "item")}
    spine = [items[entry.get("idref")] for entry in _elements(archive, package, "itemref")]
    folder = posixpath.dirname(package)
    return [posixpath.normpath(posixpath.join(folder, unquote(href))) for href in spine]


def _elements(archive: ZipFile, member: str, tag: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(archive.read(member)).findall(f".//{{*}}{tag}")


def xlsx_records(content: IO[bytes], options: ReadOptions) -> Iterator[Record]:
    """Read each sheet as a table. A formula gives the value that was saved with it."""
    import openpyxl

    # It warns of every style and extension that it drops.
    warnings.filterwarnings("ignore", module="openpyxl")
    with reading_as("XLSX"):
        book = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # many programs write wrong ones
            where = f" (sheet {sheet.title})" if len(book.worksheets) > 1 else ""
            try:
                for line, record in _sheet_records(sheet, options):
                    if isinstance(record, Broken):
                        record = Broken(record.cause + where, record.fields)
                    yield line, record
            except UnreadableError as error:
                yield error.line, f"{error}{where}"


def _sheet_records(sheet: Any, options: ReadOptions) -> Iterator[Record]:
    def rows() -> Iterator[headers.Row]:
        for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield line, ["" if value is None else value for value in values]

    return headers.named(rows(), options, is_ragged=True)
