"""The text of CoNLL-U files."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from senses.corpus import records
from senses.corpus.decoding import MARK, UNDECODABLE
from senses.corpus.documents import Document, Failure, UnreadableError, check_length

_COLUMNS = 10


def read_conllu(lines: Iterable[str], file: str, own_name: str) -> Iterator[Document | Failure]:
    """Yield a document for each `# newdoc` or, without any, one for the file."""
    name, start, number, length = own_name, 1, 0, 0
    sentences: list[str] = []
    for is_blank, group in groupby(enumerate(lines, 1), lambda item: item[1].isspace()):
        if is_blank:
            continue
        block = list(group)
        for line, text in block:
            if text.startswith("# newdoc"):
                if sentences:
                    yield Document(name, "\n\n".join(sentences), None, "", file, start)
                number += 1
                id = "" if MARK in text else text.partition("=")[2].strip()
                name, start, length, sentences = id or records.unnamed(file, number), line, 0, []
        try:
            sentence = _sentence(block)
        except UnreadableError as error:
            yield Failure(file, error.line, f"{error}; its sentence is left out")
            continue
        check_length(length := length + len(sentence), start)
        sentences += filter(None, [sentence])
    if sentences:
        yield Document(name, "\n\n".join(sentences), None, "", file, start)


def _sentence(block: list[tuple[int, str]]) -> str:
    import conllu
    from conllu.exceptions import ParseException

    for line, text in block:
        if MARK in text:
            raise UnreadableError(UNDECODABLE, line)
        if not text.startswith("#") and text.count("\t") != _COLUMNS - 1:
            raise UnreadableError(f"isn't a comment or {_COLUMNS} columns", line)
    try:
        tokens = conllu.parse_token_and_metadata("\n".join(text.rstrip() for _, text in block))
    except ParseException as error:
        raise UnreadableError(f"isn't CoNLL-U: {error}", block[0][0]) from error
    if given := tokens.metadata.get("text"):
        return str(given)
    parts, covered = [], 0
    for token in tokens:
        id = token["id"]
        if isinstance(id, tuple) and id[1] == "-":  # "don't", which stands for the words below it
            covered = id[2]
        elif not isinstance(id, int) or id <= covered:
            continue
        is_joined = (token.get("misc") or {}).get("SpaceAfter") == "No"
        parts.append(token["form"] + ("" if is_joined else " "))
    return "".join(parts).strip()
