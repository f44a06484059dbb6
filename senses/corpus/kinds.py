"""Kinds of file that aren't plain text, told by their suffix and by their first bytes."""

import re

ZIP, PDF, PARQUET, RTF = "a ZIP archive", "PDF", "Parquet", "RTF"
DOCX, XLSX, EPUB = "DOCX", "XLSX", "EPUB"
_OLD_OFFICE = "an old or encrypted Office file (DOC, XLS, PPT or MSG)"
_SIGNATURES = {
    ZIP: rb"PK\x03\x04|PK\x05\x06",
    PDF: rb"\s*%PDF-\d",
    PARQUET: rb"PAR1\x15",
    RTF: rb"\{\\rtf\d",
    _OLD_OFFICE: rb"\xd0\xcf\x11\xe0",
    "PostScript": rb"%!PS-",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0{4}",
    "sound or video": rb"ID3[\2-\4]|OggS\0|fLaC\0|RIFF....(?:WAVE|AVI )|\0...ftyp|\x1aE\xdf\xa3",
    "an archive": rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18|.{257}ustar[\0 ]{2}|.{257}ustar\x0000",
    "an SQLite database": rb"SQLite format 3\0",
    "an Arrow file": rb"ARROW1\0",
    "a NumPy array": rb"\x93NUMPY",
    "a program": rb"\x7fELF|MZ\x90\0",
}
_SIGNATURE = re.compile(b"|".join(b"(%s)" % start for start in _SIGNATURES.values()), re.DOTALL)
_SUFFIXES = {
    **{name: name.lower() for name in (RTF, "DOC", "XLS", "PPT", "PPTX", "ODT", "ODS", "ODP")},
    "an Outlook file": "pst ost",
    "an Apple iWork file": "pages numbers",
    "a Kindle book": "mobi azw azw3",
    "PostScript": "ps eps",
    "a picture": "png jpg jpeg gif tif tiff webp bmp ico svg heic avif psd",
    "sound or video": "mp3 wav ogg flac m4a aac mp4 mov avi mkv webm mpg mpeg",
    "a font": "ttf otf woff woff2",
    "an archive": "tar tgz 7z rar",
}
_BY_SUFFIX = {f".{suffix}": kind for kind, all in _SUFFIXES.items() for suffix in all.split()}
_BY_MEMBER = {
    "word/document.xml": DOCX,
    "word/document2.xml": DOCX,
    "xl/workbook.xml": XLSX,
    "META-INF/container.xml": EPUB,
    "ppt/presentation.xml": "PPTX",
    "xl/workbook.bin": "XLSB",
    "META-INF/manifest.xml": "an OpenDocument file (ODT, ODS or ODP)",
}


def by_suffix(suffix: str) -> str | None:
    """Name a kind that can't be read."""
    return _BY_SUFFIX.get(suffix)


def by_content(head: bytes) -> str | None:
    match = _SIGNATURE.match(head)
    return list(_SIGNATURES)[match.lastindex - 1] if match and match.lastindex else None


def by_members(names: list[str]) -> str:
    """Tell what a ZIP archive is by the files in it."""
    return next((kind for member, kind in _BY_MEMBER.items() if member in names), ZIP)
