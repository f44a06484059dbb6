"""Finding what isn't prose in a text: markup, addresses, handles, hashtags and code.

The tokeniser reads a disguise in their place. Markup becomes the character or the space that it
stands for, and the rest becomes one long number, which is a token but has no senses.
"""

import html
import re
from collections.abc import Iterator

import numpy as np

from senses.runtime.arrays import Array, kernel

FILLER = "\u00ad"  # a soft hyphen, which the tokeniser passes over
TAG = re.compile(
    r"""</?([A-Za-z][\w:-]{0,40})(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*+\s*/?>"""
)
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]\w{1,30});")
# A backtick also opens quotations, as in `this' and ``this''.
_CODE = re.compile(
    r"(?s:```.*?```)|(?<!`)`(?!`)(?:[^`\n']|'[^`\n']*'){1,200}+`(?!\w)|<code>[^<]*</code>"
)
_BLOCK_TAGS = re.compile(r"(?i)p|div|li|tr|td|th|h[1-6]|hr|blockquote|ul|ol|table")
_ENDINGS = """com org net edu gov mil int info biz io co uk us ca au de fr eu ru jp cn nl tv ly ai dev app
    txt md pdf docx? xlsx? pptx? csv tsv json xml html? ya?ml toml ini cfg conf log zip gz tar exe dll
    jpe?g png gif svg mp[34] wav py js ts java cpp rb rs sh sql php css aspx?"""
_LINK_END = r"""[^\s<>"]*[^\s<>".,;:!?)\]'’”]"""
_ADDRESS = re.compile(
    rf"""(?<![\w.+-]) (?: (?i:[a-z][\w+]*+://|www\.|mailto:) {_LINK_END}
                     | \w[\w.+-]*+ @ [\w-]+ (?:\.[\w-]+)*                       # mail
                     | (?:[\w-]++\.)+ (?:{"|".join(_ENDINGS.split())}|COM|ORG|NET)
                       (?![\w-]|\.\w) (?:/{_LINK_END})?                         # a host or a file
                     | [a-z_]\w++ (?:\.[a-z_]\w++){{2,}}                         # a.dotted.name
                     | [A-Za-z_][\w.]*+ (?:\(\)|=[^\s<>=][^\s<>,;]*)            # a call or a setting
                     | [\w:.-]++ (?:\\[\w.-]++){{2,}} | [A-Z]:\\\S+ )           # a Windows path
      | (?<![\w&]) [@\#] \w+                                                    # a handle or a hashtag
      | (?<![\w/.<~]) [~.]{{0,2}} (?:/[\w.-]++){{2,}}                           # a Unix path""",
    re.VERBOSE,
)
_TRIGGERS = np.array([chr(code) in "<&`@#/\\=(." for code in range(128)])
_DOT, _BRACKET = ord("."), ord("(")
_BEFORE, _AFTER = 100, 2000  # characters of an address around the one that gives it away


def disguises(text: str, codes: Array, bounds: Array) -> Iterator[tuple[int, str]]:
    """Yield places in `text`, which joins documents at `bounds`, and what to read from each on."""
    done = searched = 0  # no address starts between the two
    for place, start, end, limit in _suspects(codes, bounds).tolist():
        found = None
        if place >= done and text[place] in "<&`":
            found = _markup(text, place, limit)
        elif place >= max(done, searched):
            address = _ADDRESS.search(text, max(start, done), end)
            if address and address.start() <= place:
                found = address.start(), "0" * len(address[0])
            else:  # markup may come before the address, whose own turn will come
                searched = address.start() if address else end
        if found:
            done = found[0] + len(found[1])
            yield found


def _markup(text: str, place: int, limit: int) -> tuple[int, str] | None:
    if code := _CODE.match(text, place, limit):
        return place, "0" * len(code[0])
    if tag := TAG.match(text, place, limit):
        breaks = "\n\n" if _BLOCK_TAGS.fullmatch(tag[1]) else "\n" * (tag[1].lower() == "br")
        return place, breaks.ljust(len(tag[0]))
    if (entity := _ENTITY.match(text, place, limit)) and (
        meaning := html.unescape(f"&{entity[1]};")
    ):
        return place, meaning[0].rjust(len(entity[0]), FILLER)
    return None


@kernel
def _suspects(codes: Array, bounds: Array) -> Array:
    """List the characters that prose seldom has, or seldom has within a word.

    Returns (n, 4): each one's place, the start and end of what to search, and its document's end.
    """
    found = [(0, 0, 0, 0)][:0]
    for document in range(len(bounds) - 1):
        first, limit = bounds[document], bounds[document + 1]
        end = first
        for i in range(first, limit - 1):
            code, following = codes[i], codes[i + 1]
            if code > 127 or not _TRIGGERS[code] or following <= 32:
                continue
            if code == _DOT and not (
                i + 2 < limit and _is_letter(following) and _is_letter(codes[i + 2])
            ):
                continue
            if code == _BRACKET and following != _BRACKET + 1:
                continue
            start, end = i, max(end, i)
            while start > max(first, i - _BEFORE) and codes[start - 1] > 32:
                start -= 1
            while end < min(limit, i + _AFTER) and codes[end] > 32:
                end += 1
            found.append((i, start, end, limit))
    table = np.empty((len(found), 4), np.int64)
    for row, (place, start, end, limit) in enumerate(found):
        table[row, 0], table[row, 1], table[row, 2], table[row, 3] = place, start, end, limit
    return table


@kernel
def _is_letter(code: int) -> bool:
    return 97 <= (code | 32) <= 122
