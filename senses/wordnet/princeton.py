"""The sense index of Princeton's editions, through which one edition finds its way into another."""

from typing import NamedTuple

from senses.wordnet import sources

Offset = tuple[int, str]
"""An offset and a word class; a satellite counts as "a"."""


class IndexedSense(NamedTuple):
    offset: Offset
    rank: int
    tag_count: int


def sense_index(edition: str) -> dict[str, IndexedSense]:
    """Read an edition's index.sense, by sense key. The edition is downloaded if need be."""
    lines = (sources.edition_folder(edition) / "index.sense").read_text("utf-8").splitlines()
    return {
        key: IndexedSense(
            (int(offset), " nvara"[int(key.rpartition("%")[2][0])]), int(rank), int(count)
        )
        for key, offset, rank, count in map(str.split, lines)
    }
