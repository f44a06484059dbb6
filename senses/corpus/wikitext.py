"""The prose of MediaWiki markup."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from senses.corpus.wikibrackets import pieces

Arguments = Mapping[str, str]
"""A template's arguments by name. Those without one are "1", "2" and so on."""

_ASIDES = {"ref", "references", "table", "gallery", "math", "timeline", "imagemap", "score"}
_NON_LINKS = re.compile(r"(?i:file|image|category):|[a-z]{2,3}(-[a-z]+)?:")
_RANGE_WORDS = {"to", "to(-)", "and", "and(-)", "or", "by", "x", "-", "–"}


def _numbered(arguments: Arguments) -> list[str]:
    return [value for name, value in arguments.items() if name.isdecimal()]


def _measure(arguments: Arguments) -> str:
    """Keep "90 to 100 mi" of {{convert|90|to|100|mi|km}}."""
    values, end = _numbered(arguments), 1
    while end < len(values) and values[end] in _RANGE_WORDS:
        end += 2
    return " ".join(values[: end + 1]).replace("(-)", "")


def _quotation(arguments: Arguments) -> str:
    text = arguments.get("text") or arguments.get("quote") or arguments.get("1", "")
    return f"\n\n{text}\n\n"


def _argument(name: str) -> Callable[[Arguments], str]:
    return lambda arguments: arguments.get(name) or arguments.get("text", "")


def _constant(text: str) -> Callable[[Arguments], str]:
    return lambda arguments: text


_PROSE: dict[str, Callable[[Arguments], str]] = {
    "convert|cvt": _measure,
    "quote|blockquote|block quote|bquote|cquote|rquote|quotation|quote box|poem quote": _quotation,
    "nowrap|nobr|small|smaller|big|sc|smallcaps|small caps|em|strong|abbr|nihongo|ill|val|"
    "interlanguage link|center|mvar|var": _argument("1"),
    "lang": _argument("2"),
    "transl|transliteration": lambda arguments: "".join(_numbered(arguments)[-1:]),
    "sic": lambda arguments: "".join(_numbered(arguments)),
    "frac|sfrac": lambda arguments: "/".join(_numbered(arguments)[-2:]),
    "as of": lambda arguments: f"{'as' if 'lc' in arguments else 'As'} of {arguments.get('1', '')}",
    "circa": lambda arguments: f"c. {arguments.get('1', '')}",
    "nbsp": _constant(" "),
    "ndash|snd|spnd|spaced ndash": _constant(" – "),
    "mdash": _constant("—"),
}
_TEMPLATES = {name: text for names, text in _PROSE.items() for name in names.split("|")}
"""The templates that stand for words of a sentence. All others are boxes, notes or citations."""

# The parser takes longest over the commonest markup, so its plain cases are settled beforehand:
# comments, references, innermost templates and tables; links; lists and headings.
_PLAIN_TAGS = re.compile(
    r"<(?:!--[^<>]*-->|ref(?: [^<>]*)?/>|ref(?: [^<>]*)?>[^<]*</ref>|math>[^<]*</math>"
    r"|/?(?:su[bp]|small|code)>)"
)
_PLAIN_TEMPLATES = re.compile(r"\{\{(?<!\{\{\{)([^{}<|]*+)([^{}<]*+)\}\}")
_PLAIN_TABLES = re.compile(r"\{\|(?<=\n..)[^{}]*\n\|\}")
_PLAIN_LINKS = re.compile(r"\[\[(?:[^][{}<>|:\n]++\|(?=[^]]))?([^][{}<>|:\n]++)\]\]")
_PLAIN_NON_LINKS = re.compile(rf"\[\[(?:{_NON_LINKS.pattern})[^][{{}}<]*+\]\]")
_LINE_MARKS = re.compile(r"\n(?:[*#:;]++|==++[ \t]*+([^=\n]++)==++[ \t]*+(?=\n))")


def from_wikitext(source: str) -> str:
    source = _PLAIN_TAGS.sub("", re.sub("'''{0,3}", "", source))
    for _ in range(2):  # a template often holds another
        source = _PLAIN_TEMPLATES.sub(_plain_template, source)
    source = _PLAIN_NON_LINKS.sub("", _unlinked(_PLAIN_TABLES.sub("", source)))
    source = _LINE_MARKS.sub(lambda mark: f"\n\n{mark[1].strip()}\n" if mark[1] else "\n\n", source)
    return re.sub("__[A-Z]+__", "", _parsed(source)).strip()


def _unlinked(source: str) -> str:
    return "".join(_PLAIN_LINKS.split(source))


def _plain_template(match: re.Match[str]) -> str:
    if not (prose := _TEMPLATES.get(match[1].strip().lower())):
        return ""
    if "[[" in (body := _unlinked(match[2])):
        return match[0]
    arguments, count = {}, 0
    for argument in body.split("|")[1:]:
        name, is_named, value = argument.partition("=")
        count += not is_named
        arguments[name.strip() if is_named else str(count)] = (value if is_named else name).strip()
    return prose(arguments)


def _parsed(source: str) -> str:
    import mwparserfromhell

    parsed = (mwparserfromhell.parse(piece, skip_style_tags=True) for piece in pieces(source))
    return "".join(map(_stripped, parsed))


def _stripped(code: Any) -> str:
    from mwparserfromhell.definitions import is_visible
    from mwparserfromhell.nodes import Heading, Tag, Template, Wikilink

    parts = []
    for node in code.nodes:
        if isinstance(node, Template):
            if prose := _TEMPLATES.get(str(node.name).strip().lower()):
                arguments = {str(a.name).strip(): _stripped(a.value).strip() for a in node.params}
                parts.append(prose(arguments))
        elif isinstance(node, Heading):
            parts.append(f"\n\n{_stripped(node.title).strip()}\n\n")
        elif isinstance(node, Tag) and (tag := str(node.tag).lower()) in ("li", "br"):
            parts.append(f"\n\n{_stripped(node.contents)}")
        elif isinstance(node, Tag):
            if tag not in _ASIDES and is_visible(tag):
                parts.append(_stripped(node.contents))
        elif not (isinstance(node, Wikilink) and _NON_LINKS.match(str(node.title))):
            parts.append(str(node.__strip__(normalize=True, collapse=True) or ""))
    return re.sub("\n\n\n+", "\n\n", "".join(parts))
