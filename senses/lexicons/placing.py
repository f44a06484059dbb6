"""Keeping the hypernym closure and information content right as lexicons come and go.

WordNet's synsets keep their information content, so that no measure of two of them changes.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter

from psycopg.types.json import Jsonb

from senses.db import copy
from senses.db.connection import Connection
from senses.db.statements import statements
from senses.lexicons.drafts import refusal
from senses.wordnet.taxonomy import Closure

_SQL = statements("lexicons")
_DEEPEST = 100  # five times WordNet's depth; each synset stores all its ancestors
_CONTENT_COLUMNS = ["key", "source", "synset", "pos", "content", "ancestors", "contents"]


def place(connection: Connection, moved: Mapping[int, str], gone: Collection[int] = ()) -> None:
    """Place the synsets that are new or have other hypernyms, and those below them.

    `moved` says where each was asked for. Those that are `gone` must have no relations left.
    """
    before = dict(connection.execute(_SQL["affected"], [[*moved, *gone]]).fetchall())
    ids = sorted(before.keys() - set(gone))
    rows = connection.execute(_SQL["above"], [ids]).fetchall()
    parents = {id: hypernyms for id, _, _, _, hypernyms in rows}
    closure, names = Closure(parents), {id: name for id, name, *_ in rows}
    order = _from_the_top(parents, moved)
    for id in order:
        closure.climb(id)
        if closure.depth[id] > _DEEPEST:
            where = moved.get(id) or next(iter(moved.values()))
            raise refusal(where, f"a synset may lie {_DEEPEST} steps below its root at most")
    classes = {id: pos for id, _, pos, *_ in rows}
    lineages = {id: closure.lineage(id, names.__getitem__) for id in ids if classes[id] in "nv"}
    places = [{"id": id, **lineage._asdict()} for id, lineage in lineages.items()]
    connection.execute(_SQL["set_places"], [Jsonb(places)])
    ancestors = {id: lineage.ancestors for id, lineage in lineages.items()}
    _move_descendants(connection, before, ancestors)
    own = {id for id, _, _, is_own, _ in rows if is_own}
    for (source,) in connection.execute(_SQL["sources"]).fetchall():
        contents = dict(connection.execute(_SQL["contents"], [order, source]).fetchall())
        new = [id for id in order if id in own and id not in contents]
        if source == "intrinsic":
            _add_intrinsic(connection, contents, new, parents)
        connection.execute(
            _SQL["forget_contents"], [[names[id] + source for id in before if id in names]]
        )
        written = (
            (
                names[id] + source,
                source,
                names[id],
                classes[id],
                *_content(id, ancestors.get(id, []), contents),
            )
            for id in ids
        )
        copy.copy_rows(connection, "information_content", _CONTENT_COLUMNS, written)


def _from_the_top(parents: Mapping[int, list[int]], moved: Mapping[int, str]) -> list[int]:
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        places = list(dict.fromkeys(moved[id] for id in sorted(error.args[1]) if id in moved))
        others = f" with {'; '.join(places[1:4])}" if len(places) > 1 else ""
        raise refusal(places[0], f"its hypernyms form a cycle{others}") from None


def _move_descendants(
    connection: Connection, before: Mapping[int, list[int]], now: Mapping[int, list[int]]
) -> None:
    changes: dict[int, dict[str, list[int]]] = defaultdict(lambda: {"gained": [], "lost": []})
    for id in before:
        old, new = {*before[id]} - {id}, {*now.get(id, ())} - {id}
        for ancestor in old ^ new:
            changes[ancestor]["gained" if ancestor in new else "lost"].append(id)
    rows = [{"id": id, **change} for id, change in changes.items()]
    connection.execute(_SQL["move_descendants"], [Jsonb(rows)])


def _add_intrinsic(
    connection: Connection,
    contents: dict[int, float | None],
    new: list[int],
    parents: Mapping[int, list[int]],
) -> None:
    """Count each new synset with those below it, as WordNet's were. `new` has hypernyms first."""
    sizes = {id: row for id, *row in connection.execute(_SQL["subtree_sizes"], [new])}
    for id in filter(sizes.__contains__, new):
        total, size, is_above_wordnet = sizes[id]
        # Had a leaf been counted with its new hyponym, it would have counted twice as much.
        floors = ((contents[up] or 0) + math.log(2) for up in parents[id] if not is_above_wordnet)
        contents[id] = max(math.log(max(total / size, 1)), 0, *floors)


def _content(
    id: int, ancestors: list[int], contents: Mapping[int, float | None]
) -> tuple[float | None, list[int], list[float]]:
    """Return a synset's content, and its counted ancestors with theirs, most informative first."""
    known = ((contents.get(up), up) for up in ancestors)
    counted = sorted((-value, up) for value, up in known if value is not None and value < math.inf)
    content = contents.get(id, math.inf) if ancestors else None
    return content, [up for _, up in counted], [abs(value) for value, _ in counted]
