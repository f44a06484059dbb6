"""Keeping a job's documents in the order of their sources, while moving as few as can be."""

from bisect import bisect_left
from collections.abc import Collection, Mapping

import numpy as np

from senses.jobs.contents import Stored
from senses.jobs.naming import Register
from senses.runtime.arrays import Array


def new_places(
    kept: Collection[Stored], register: Register, partial: Collection[int], *, is_all_read: bool
) -> Mapping[int, float]:
    """Return, by id, a place for each document that is out of order.

    `kept` was stored before the run. What the run read of a `partial` source says nothing of
    its order.
    """
    read = np.fromiter(register.seen.values(), np.int64, len(register.seen))
    if is_all_read and not register.places and (np.diff(read) > 0).all():
        return {}
    sources, starts = np.array(register.starts).T
    read_sources = np.repeat(sources, np.diff(starts, append=len(read)))
    old = np.fromiter((d.id for d in kept), np.int64, len(kept))
    ids = np.union1d(old, read)
    at_old, at_read = np.searchsorted(ids, old), np.searchsorted(ids, read)
    places, owners, ranks = ids.astype(np.float64), np.zeros_like(ids), np.full(len(ids), -1)
    places[at_old] = [d.id if d.place is None else d.place for d in kept]
    owners[at_old] = [d.source for d in kept]
    known_sources = np.unique(owners[at_old])
    owners[at_read] = read_sources
    ranks[at_read] = np.where(np.isin(read_sources, list(partial)), -1, np.arange(len(read)))
    now = np.argsort(places, kind="stable")
    order = now[_wanted_order(ranks[now], owners[now], np.isin(owners[now], known_sources))]
    wanted = _increasing(places[order])
    changed = wanted != places[order]
    return dict(zip(ids[order][changed].tolist(), wanted[changed].tolist(), strict=True))


def _wanted_order(ranks: Array, sources: Array, is_known: Array) -> Array:
    """Sort documents, given in their present order, by their rank in the run; -1 if not read.

    One that wasn't read follows the one that it follows now. A source's documents stay
    together.
    """
    is_read = ranks >= 0
    previous = np.maximum.accumulate(np.where(is_read & is_known, np.arange(len(ranks)), -1))
    keys = np.where(is_read, ranks, np.where(previous >= 0, ranks[previous], -1))
    order = np.argsort(keys, kind="stable")
    # A source stands where its first document does, or the first that was read.
    read_first = np.argsort(~is_read[order], kind="stable")
    groups, firsts = np.unique(sources[order][read_first], return_index=True)
    standing = read_first[firsts][np.searchsorted(groups, sources[order])]
    return order[np.argsort(standing, kind="stable")]


def _increasing(places: Array) -> Array:
    """Keep the longest rising run of places, and spread the others between those."""
    if (np.diff(places) > 0).all():
        return places
    kept = _longest_rising(places.tolist())
    ends = [-1, *kept, len(places)], [places.min() - 1, *places[kept], places.max() + 1]
    spread: Array = np.interp(np.arange(len(places)), *ends)
    has_room = (np.diff(spread) > 0).all()
    return spread if has_room else np.arange(1.0, len(places) + 1)


def _longest_rising(values: list[float]) -> list[int]:
    """Return the indices of a longest increasing subsequence, by patience sorting."""
    tops: list[float] = []
    piles = []
    for value in values:
        pile = bisect_left(tops, value)
        tops[pile : pile + 1] = [value]
        piles.append(pile)
    chosen, pile = [], len(tops) - 1
    for index in reversed(range(len(values))):
        if piles[index] == pile:
            chosen.append(index)
            pile -= 1
    return chosen[::-1]
