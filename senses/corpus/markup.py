"""The text alone of HTML, Markdown and MediaWiki markup."""

import functools
import html
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from senses.corpus.wikitext import from_wikitext

_HIDDEN = ["head", "script", "style", "template", "noscript", "svg", "iframe"]
_BLOCKS = """address, article, aside, blockquote, button, caption, dd, details, div, dt, fieldset,
    figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, li, main, nav, option,
    p, pre, section, summary, td, th, tr"""
_PARAGRAPH = "\u2029"
# Elements that, left open, take the rest of a page with them.
_GREEDY = "script|style|title|template|noscript|iframe|textarea|noembed|noframes|xmp|plaintext"
_GREEDY_TAG = re.compile(rf"<(/?)({_GREEDY})(?=[\s/>])[^<>]*>", re.IGNORECASE)
_CDATA = re.compile(r"<!\[CDATA\[((?:[^]<]++|<(?!!\[CDATA)|\](?!\]>))*+)\]\]>")
_FRONT_MATTER = re.compile(
    r"\A---\r?\n[\w-]+:.*\n(?:(?:[\w\"' -]+:|[ \t#]|- ).*\n|\r?\n)*?(?:---|\.\.\.)\r?\n"
)
_DEEPEST = 100  # levels of Markdown, below which the parser drops text
_MARKERS = re.compile(r"^(?:[ \t>]|[-+*][ \t]|\d+[.)][ \t])+", re.MULTILINE)


def from_html(source: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    source = _CDATA.sub(lambda match: html.escape(match[1]), source)
    tree = LexborHTMLParser(_without_open_ends(source))
    tree.strip_tags(_HIDDEN)
    for node in tree.css(_BLOCKS):
        node.insert_before(_PARAGRAPH)
        node.insert_after(_PARAGRAPH)
    for node in tree.css("br"):
        node.insert_after(" ")
    paragraphs = (tree.body.text() if tree.body else "").split(_PARAGRAPH)
    return "\n\n".join(filter(None, (" ".join(paragraph.split()) for paragraph in paragraphs)))


def _without_open_ends(source: str) -> str:
    """Drop greedy tags that close themselves, as XHTML's may, and those that are never closed."""
    last_end = {tag[2].lower(): tag.start() for tag in _GREEDY_TAG.finditer(source) if tag[1]}

    def kept(tag: re.Match[str]) -> str:
        is_open = tag.start() > last_end.get(tag[2].lower(), -1)
        return "" if is_open or tag[0].endswith("/>") else tag[0]

    before, end, after = _GREEDY_TAG.sub(kept, source).rpartition("-->")
    return before + end + after.replace("<!--", "")


@functools.cache
def _markdown_parser(*, has_html: bool, has_tables: bool = True) -> Any:
    from markdown_it import MarkdownIt

    def inline_html(renderer: Any, tokens: Any, place: int, *_: Any) -> str:
        """Within a sentence, <script> is being spoken of."""
        tag: str = tokens[place].content
        return html.escape(tag) if _GREEDY_TAG.match(tag) else re.sub(r"(?i)<svg\b", "<span", tag)

    parser = MarkdownIt(options_update={"maxNesting": _DEEPEST, "html": has_html})
    parser.add_render_rule("html_inline", inline_html)
    return parser.enable(["strikethrough", *["table"] * has_tables])


def from_markdown(source: str) -> str:
    source = _FRONT_MATTER.sub("", source)
    parser = _markdown_parser(has_html=True)
    tokens = parser.parse(source)
    if any(token.level >= _DEEPEST - 2 for token in tokens):
        tokens = parser.parse(source := _MARKERS.sub("\n", source))
    has_html = not any(t.type == "html_block" and _is_mention(t.content) for t in tokens)
    has_tables = not _has_long_row(source, tokens)
    if not (has_html and has_tables):
        return from_html(_markdown_parser(has_html=has_html, has_tables=has_tables).render(source))
    return from_html(parser.renderer.render(tokens, parser.options, {}))


def _has_long_row(source: str, tokens: list[Any]) -> bool:
    """Tell whether a table's row has more cells than its header, as the parser would drop those."""
    lines, width = re.split(r"\r\n?|\n", source), 0
    for token in tokens:
        if token.type in ("thead_open", "tr_open"):
            bars = len(re.findall(r"(?<!\\)\|", lines[token.map[0]].strip(" \t>").strip("|")))
            if token.type == "thead_open":
                width = bars
            elif bars > width:
                return True
    return False


def _is_mention(block: str) -> bool:
    """Tell a paragraph that begins "<script> tags are" from a script."""
    return bool(re.match(r"(?i)\s*<(script|style|textarea|title)> \w+ \w+ \w", block))


_STRIPPERS: dict[str, Callable[[str], str]] = {
    "": str,
    "html": from_html,
    "markdown": from_markdown,
    "wikitext": from_wikitext,
}
MARKUPS = frozenset(_STRIPPERS)


def plain_text(text: str, markup: str) -> str:
    """Return the text to store. PostgreSQL can't hold NUL, so U+FFFD takes its place."""
    if markup:
        strip = _STRIPPERS[markup]
        # Markup that defeats its parser, as by its depth, is better kept than the prose lost.
        with suppress(Exception):
            text = strip(text)
    return text.replace("\0", "\ufffd")
