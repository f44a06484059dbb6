"""Reading another language's words: from the Open Multilingual Wordnet, or from a WN-LMF file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from senses.corpus import decoding
from senses.errors import InputError
from senses.wordnet import offsets, sources
from senses.wordnet.lmf_files import interlingual_number, read_lexicons
from senses.wordnet.princeton import Offset

# For each of NLTK's codes: its folder in omw-1.4, its code in WN-LMF files, and its name.
_LISTED = """als als sq Albanian, arb arb ar Arabic, bul bul bg Bulgarian, cat mcr ca Catalan,
    cmn cow zh Chinese, dan dan da Danish, ell ell el Greek, eus mcr eu Basque, fin fin fi Finnish,
    fra fra fr French, glg mcr gl Galician, heb heb he Hebrew, hrv hrv hr Croatian,
    ind msa id Indonesian, isl isl is Icelandic, ita ita it Italian, ita_iwn iwn it ItalWordNet,
    jpn jpn ja Japanese, lit slk lt Lithuanian, nld nld nl Dutch, nno nor nn Nynorsk,
    nob nor nb Bokmål, pol pol pl Polish, por por pt Portuguese, ron ron ro Romanian,
    slk slk sk Slovak, slv slv sl Slovene, spa mcr es Spanish, swe swe sv Swedish, tha tha th Thai,
    zsm msa ms Malay"""
_LANGUAGES = {code: rest for code, *rest in map(str.split, _LISTED.split(","))}
_LEMMA = re.compile(r"(?i)(?:(\w+):)?lemma(?::brokenplural)?")  # other lines are glosses, or roots
_CONTROL = re.compile("[\x00-\x1f]")
_GAPS = ("GAP!", "PSEUDOGAP!")  # the language has no word for the synset
_BEFORE_PARTICLE = re.compile(r"(?<=[\u3040-\u9fff])\+|\+(?=[\u3040-\u9fff])")  # as in 好+的
_VOWEL_POINTS = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670]")


class Credit(NamedTuple):
    wordnet: str
    url: str
    licence: str
    licence_text: str
    citation: str


class Word[Key](NamedTuple):
    synset: Key
    lemma: str
    form: str


def tab_file(code: str) -> Path:
    """Return the Open Multilingual Wordnet's file of a language, which is downloaded if need be."""
    if code not in _LANGUAGES:
        known = ", ".join(f"{own} {name}" for own, (_, _, name) in _LANGUAGES.items())
        raise InputError(
            f"The Open Multilingual Wordnet has no {code!r}. Give a file with --source, "
            f"or one of these codes: {known}."
        )
    return sources.package("omw-1.4") / _LANGUAGES[code][0] / f"wn-data-{code[:3]}.tab"


def read_tab(file: Path, code: str) -> tuple[Credit, list[Word[Offset]]]:
    """Read lines of a WordNet 3.0 offset, a kind such as `ita:lemma`, and a word."""
    header: list[str] = []
    declared: set[str] = set()
    words: list[Word[Offset]] = []
    with decoding.opened(file) as raw:
        for number, line in enumerate(decoding.checked_lines(raw), 1):
            cells = [_unquoted(cell.strip()) for cell in line.split("\t")]
            if cells[0].startswith("#") or not any(cells):
                header = header or cells * (len(cells) > 3)
                continue
            offset = offsets.parse_bare(cells[0]) if len(cells) > 2 else None
            kind = offset and _LEMMA.fullmatch(cells[1])
            if not offset or (kind and (any(cells[3:]) or _CONTROL.search(cells[2]))):
                raise InputError(
                    f"{file}, line {number}, isn't an offset, a kind and a word with tabs between, "
                    "as in `02084071-n  ita:lemma  cane`."
                )
            if kind:
                declared.add(kind[1] or "".join(header[1:2]) or code)
                words += _spellings(offset, cells[2])
    for language in sorted(declared):
        _check_language(code, [language], file)
    name, _, url, licence = header[:4] or (file.name, "", "", "")
    # A user's own file may lie in any folder, whose LICENSE is about something else.
    beside = [file.with_name(name) for name in ("LICENSE", "citation.bib")]
    is_packaged = file.name.startswith("wn-data-")
    texts = [decoding.read_text(p).strip() if is_packaged and p.is_file() else "" for p in beside]
    licence = "WordNet licence" if licence == "wordnet" else licence
    return Credit(name.lstrip("# "), url, licence, *texts), words


def read_lmf(file: Path, code: str) -> tuple[Credit, list[Word[int]]]:
    """Read the words whose synsets have interlingual ids."""
    lexicons: list[Any] = [one for one in read_lexicons(file) if "extends" not in one]
    _check_language(code, [one["language"] for one in lexicons], file)
    lexicon = next(one for one in lexicons if _is_language(code, one["language"]))
    numbers = {synset["id"]: interlingual_number(synset) for synset in lexicon.get("synsets", [])}
    words: list[Word[int]] = []
    for entry in lexicon.get("entries", []):
        forms = [form["writtenForm"] for form in entry.get("forms", [])]
        for sense in entry.get("senses", []):
            if number := numbers.get(sense["synset"]):
                words += _spellings(number, entry["lemma"]["writtenForm"], *forms)
    url, citation = lexicon.get("url", ""), lexicon.get("citation", "")
    return Credit(lexicon["label"], url, lexicon["license"], "", citation), words


def _unquoted(cell: str) -> str:
    """The format has no quoting, but a spreadsheet adds some."""
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"').strip() if is_quoted else cell


def _is_language(code: str, declared: str) -> bool:
    short = _LANGUAGES[code][1] if code in _LANGUAGES else None
    return declared.lower().partition("-")[0] in (re.split("[_-]", code)[0], short)


def _check_language(code: str, declared: list[str], file: Path) -> None:
    if not any(_is_language(code, language) for language in declared):
        held = f"words of {', '.join(declared)}" if declared else "only an extension"
        raise InputError(f"{file} holds {held}, not {code}. Name the language as the file does.")


def _spellings[Key](synset: Key, written: str, *others: str) -> Iterator[Word[Key]]:
    """Yield a word in each way that people type it.

    Chinese and Japanese adjectives come with and without their particle. Arabic and Hebrew are
    listed with vowels, and mostly written without.
    """
    if written in _GAPS:
        return
    written = "_".join(
        written.removeprefix("!").split()
    )  # Hebrew's marks an entry, not its spelling
    lemma = _BEFORE_PARTICLE.sub("", written)
    forms = [lemma, _BEFORE_PARTICLE.split(written)[0], _VOWEL_POINTS.sub("", lemma), *others]
    yield from (Word(synset, lemma, form) for form in dict.fromkeys(forms) if form and lemma)
