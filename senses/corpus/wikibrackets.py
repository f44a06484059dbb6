"""Making MediaWiki markup quick to parse, however it is broken.

For each bracket or tag that is never closed, the parser reads to the end of its text before it
gives up and takes the bracket as text. That takes minutes on a page with thousands of them.
"""

import re
from collections import Counter
from collections.abc import Iterator

_BRACKETS = re.compile(
    r"""<(?P<slash>/?)(?P<tag>[^\s<>/!]++)(?P<rest>[^<>]*+)> | <!-- | --> | <
      | \{\{ | \}\} | \{\| | \|\}(?!\}) | \[\[ | \]\]
      | \[(?=//|[a-zA-Z]++:)(?![^]\n]{0,1000}+\])  # a link to an address, with no end on its line""",
    re.VERBOSE,
)
_OPENER_OF = {"-->": "<!--", "}}": "{{", "|}": "{|", "]]": "[["}
_BRACKETS_A_PIECE = 200  # few pages have as many, once their plain markup is gone


def pieces(source: str) -> Iterator[str]:
    """Cut a page where nothing is open, and escape what is never closed."""
    brackets = list(_BRACKETS.finditer(source))
    closers, unclosed = _paired(brackets)
    parts: list[str] = []
    done = first = open_until = 0
    for number, bracket in enumerate(brackets):
        if number > open_until and number - first >= _BRACKETS_A_PIECE:
            yield "".join([*parts, source[done : bracket.start()]])
            parts, done, first = [], bracket.start(), number
        open_until = max(open_until, closers.get(number, 0))
        if number in unclosed:
            mark = "<" if bracket[0].startswith("<") else bracket[0]
            parts += [source[done : bracket.start()], *(f"&#{ord(sign)};" for sign in mark)]
            done = bracket.start() + len(mark)
    yield "".join([*parts, source[done:]])


def _paired(brackets: list[re.Match[str]]) -> tuple[dict[int, int], set[int]]:
    """Return the number of each opener's closer, and the numbers of the tags and openers with none."""
    from mwparserfromhell.definitions import is_single

    stack: list[tuple[str, int]] = []
    open_kinds: Counter[str] = Counter()
    closers, unclosed = {}, set()
    for number, bracket in enumerate(brackets):
        mark, tag = bracket[0], (bracket["tag"] or "").lower()
        if tag and (is_single(tag) or mark.endswith("/>")):
            continue
        kind = f"<{tag}>" if tag else _OPENER_OF.get(mark, mark)
        if not bracket["slash"] and mark not in _OPENER_OF:
            stack.append((kind, number))
            open_kinds[kind] += 1
        elif open_kinds[kind] and not (bracket["rest"] or "").strip():
            while (opener := stack.pop())[0] != kind:
                open_kinds[opener[0]] -= 1
                unclosed.add(opener[1])
            open_kinds[kind] -= 1
            closers[opener[1]] = number
        elif tag:
            unclosed.add(number)
    return closers, unclosed | {number for _, number in stack}
