"""Telling a gloss's definition from its examples.

Nearly every gloss reads `definition; "example"; "example"`. About one in a hundred names an
example's author, quotes a phrase within the definition, or has lost a quotation mark.
"""

import re

_REGULAR = re.compile(r'([^"]*?)[; ]*((?:; "[^";]+")*)')
# A quotation that follows one of these words, or stands in brackets, belongs to the definition.
_CUE = r"\b(?:as|in|of|or|by|to|the|phrases?|expressions?|terms?|words?|called|meaning)"
_INLINE = re.compile(rf'\([^()]*\)|{_CUE} "[^"]*"')
_LEAD_IN = re.compile(r"(?:[;:,. ]|\b(?:as in )?e\.g\.|\bfor example|(?<=[;,] )as in)*$")
_BREAK = re.compile(
    r"""(?<=[")])\ *; | ;\ *(?=["(])(?!"\ )  # a semicolon beside a quotation mark or a bracket
      | (?<=")(?:\ or|[,.:])?\ +(?="\S)  # two quotations with no semicolon
      | (?<=")\ (?=\(`) | (?<=\))\ (?=")  # a note beside a quotation
      | (?<=\w)"(?=\w\w)  # one mark for two""",
    re.VERBOSE,
)
_NOTE = re.compile(r'\(.*\)$|"[^"]*" (?:is|are|means) |[^"]*$|[^"]*\b(?:as|in) "')
_QUOTED = re.compile(r'"(.*)"(?! (?:s?he|they|said)\b)[^"]*')


def split_gloss(gloss: str) -> tuple[str, list[str]]:
    """Return the definition, with any notes on usage, and the examples without their authors."""
    gloss = gloss.strip()
    if '"' not in gloss:
        return gloss.strip("; "), []
    if regular := _REGULAR.fullmatch(gloss):
        return regular[1].strip("; "), regular[2].split('"')[1::2]
    start = _INLINE.sub(lambda inline: "_" * len(inline[0]), gloss).find('"')
    if start < 0:
        return gloss.strip("; "), []
    if not gloss[start + 1 : start + 2].strip("; "):  # it closes an example that was never opened
        start = gloss.rfind(";", 0, start) + 1
        if not start:
            return gloss.replace('"', "", 1).strip("; "), []
    parts, examples = [_LEAD_IN.sub("", gloss[:start], count=1)], []
    for piece in _BREAK.split(gloss[start:]):
        piece = piece.strip("; ")
        if _NOTE.match(piece):
            parts.append(piece)
        elif quoted := _QUOTED.fullmatch(piece):
            examples.append(quoted[1].strip(";: "))
        else:
            examples.append(piece.strip('";: ') if piece.count('"') % 2 else piece)
    return "; ".join(filter(None, parts)), list(filter(None, examples))
