"""The text alone of HTML, Markdown and MediaWiki markup."""

import re
from collections.abc import Callable

_HIDDEN = ["head", "script", "style", "template", "noscript", "svg", "iframe"]
_BLOCKS = """address, article, aside, blockquote, button, caption, dd, details, div, dt, fieldset,
    figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, li, main, nav, option,
    p, pre, section, summary, td, th, tr"""
_PARAGRAPH = "\u2029"
_FRONT_MATTER = re.compile(r"\A---\r?\n\w+:.*?\n(---|\.\.\.)\r?\n", re.DOTALL)
_WIKI_ASIDES = {"ref", "references", "table", "gallery", "math", "timeline", "imagemap", "score"}
_WIKI_NON_LINKS = re.compile(r"(?i:file|image|category):|[a-z]{2,3}(-[a-z]+)?:")
# The parser takes longest over the commonest markup, so its plain cases are settled beforehand:
# comments, references, innermost templates and tables; and links to articles.
_WIKI_PLAIN_ASIDES = re.compile(
    r"<!--[^<>]*-->|<ref(?: [^<>]*)?/>|<ref(?: [^<>]*)?>[^<]*</ref>"
    r"|\{\{(?<!\{\{\{)[^{}<]*\}\}|\{\|(?<=\n..)[^{}]*\n\|\}"
)
_WIKI_PLAIN_LINKS = re.compile(r"\[\[(?:[^][{}<>|:\n]+\|([^][{}<>|\n]+)|([^][{}<>|:\n]+))\]\]")


def from_html(source: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(source)
    tree.strip_tags(_HIDDEN)
    for node in tree.css(_BLOCKS):
        node.insert_before(_PARAGRAPH)
        node.insert_after(_PARAGRAPH)
    for node in tree.css("br"):
        node.insert_after(" ")
    paragraphs = (tree.body.text() if tree.body else "").split(_PARAGRAPH)
    return "\n\n".join(filter(None, (" ".join(paragraph.split()) for paragraph in paragraphs)))


def from_markdown(source: str) -> str:
    from markdown_it import MarkdownIt

    parser = MarkdownIt().enable(["table", "strikethrough"])
    return from_html(parser.render(_FRONT_MATTER.sub("", source)))


def from_wikitext(source: str) -> str:
    import mwparserfromhell
    from mwparserfromhell.nodes import Heading, Tag, Text, Wikilink

    source = re.sub("'{2,5}", "", source)
    for _ in range(2):  # a reference mostly holds a template
        source = _WIKI_PLAIN_ASIDES.sub("", source)
    code = mwparserfromhell.parse(_WIKI_PLAIN_LINKS.sub(r"\1\2", source), skip_style_tags=True)
    for i, node in enumerate(code.nodes):
        is_aside = isinstance(node, Tag) and str(node.tag).lower() in _WIKI_ASIDES
        if is_aside or (isinstance(node, Wikilink) and _WIKI_NON_LINKS.match(str(node.title))):
            code.nodes[i] = Text("")
        elif isinstance(node, Heading):
            code.nodes[i] = Text(f"\n\n{node.title.strip_code().strip()}\n\n")
        elif isinstance(node, Tag) and str(node.tag).lower() in ("li", "br"):
            code.nodes[i] = Text("\n\n")
    return re.sub("__[A-Z]+__", "", code.strip_code()).strip()


_STRIPPERS: dict[str, Callable[[str], str]] = {
    "": str,
    "html": from_html,
    "markdown": from_markdown,
    "wikitext": from_wikitext,
}
MARKUPS = frozenset(_STRIPPERS)


def plain_text(text: str, markup: str) -> str:
    """Return the text to store. PostgreSQL can't hold NUL, so U+FFFD takes its place."""
    return _STRIPPERS[markup](text).replace("\0", "\ufffd")
