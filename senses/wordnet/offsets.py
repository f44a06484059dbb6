"""The paper's `word#offset#pos` tokens, and whose offsets they are."""

import re
from collections import Counter, defaultdict

from senses.db.connection import Connection
from senses.db.statements import statements
from senses.errors import InputError
from senses.wordnet import sources
from senses.wordnet.princeton import Offset, sense_index

TOKEN = re.compile(r"(.+)#(\d{1,8})#([nvasr])")
_BARE = re.compile(r"(?:wn:|omw-en-)?(?:(\d{8})-?([nvasr])|([nvasr])(\d{8}))")


def token(word: str, offset: int, pos: str) -> str:
    return f"{word}#{offset:08}#{pos}"


def parse(text: str) -> tuple[str, Offset] | None:
    match = TOKEN.fullmatch(text)
    return (match[1], (int(match[2]), match[3].replace("s", "a"))) if match else None


def parse_bare(text: str) -> Offset | None:
    """Read an offset that has no word, such as `02084071-n` or `n02084071`."""
    match = _BARE.fullmatch(text)
    return (int(match[1] or match[4]), (match[2] or match[3]).replace("s", "a")) if match else None


def synsets_by_offset(connection: Connection, edition: str | None) -> dict[Offset, str]:
    """Map an edition's offsets to the store's synsets; another edition's go through sense keys."""
    queries = statements("offsets")
    loaded = connection.execute(queries["edition"]).fetchall()[0][0]
    if edition in (None, loaded):
        return {(offset, pos): name for offset, pos, name in connection.execute(queries["offsets"])}
    assert edition is not None
    ours = dict(connection.execute(queries["sense_keys"]).fetchall())
    votes: dict[Offset, Counter[str]] = defaultdict(Counter)
    for key, sense in sense_index(edition).items():
        if key in ours:
            votes[sense.offset][ours[key]] += 1
    # Where an edition split a synset, most of its keys decide.
    return {offset: names.most_common(1)[0][0] for offset, names in votes.items()}


def check_match(matched: int, total: int, origin: str, edition: str | None) -> None:
    """Refuse offsets of another edition: of those, only a few in a hundred match, by accident."""
    if matched < 0.8 * total:
        raise InputError(
            f"Only {matched:,} of the {total:,} offsets in {origin} are those of "
            f"{f'WordNet {edition}' if edition else 'the loaded WordNet'}. Say whose they are with "
            f"--edition ({', '.join(sources.EDITIONS)}); the MSSA authors' models use 3.1."
        )
