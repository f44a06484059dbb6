"""The hypernym closure, and what the similarity measures need to know of each synset."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from senses.wordnet.reading import Relation, Synset

HYPERNYMS = ("hypernym", "instance_hypernym")


class Place(NamedTuple):
    """A synset's place in the taxonomy; the columns of these names say what each holds."""

    ancestors: list[int]
    distances: list[int]
    depths: list[int]
    descendants: list[int]
    root_distance: int | None
    taxonomy_depth: int | None


def without_cycles(relations: list[Relation], count: int) -> list[Relation]:
    """Drop each hypernym edge that closes a cycle, as Princeton's 3.0 has one."""
    parents = _parents(relations)
    on_path: dict[int, bool] = {}
    dropped = set()

    def visit(synset: int) -> None:
        on_path[synset] = True
        for parent in parents[synset]:
            if on_path.get(parent):
                dropped.update([(synset, "hypernym", parent), (parent, "hyponym", synset)])
            elif parent not in on_path:
                visit(parent)
        on_path[synset] = False

    for synset in range(count):
        if synset not in on_path:
            visit(synset)
    return [
        r
        for r in relations
        if (r.source, r.kind.removeprefix("instance_"), r.target) not in dropped
    ]


def _parents(relations: Sequence[Relation]) -> dict[int, list[int]]:
    parents = defaultdict(list)
    for relation in relations:
        if relation.kind in HYPERNYMS:
            parents[relation.source].append(relation.target)
    return parents


class Lineage(NamedTuple):
    """The part of a `Place` that a synset's ancestors decide."""

    ancestors: list[int]
    distances: list[int]
    depths: list[int]
    root_distance: int


class Closure:
    def __init__(self, parents: Mapping[int, Sequence[int]]) -> None:
        self._parents = parents
        self._distances: dict[int, dict[int, int]] = {}
        self.depth: dict[int, int] = {}
        """Of each synset that has been climbed from, or past."""

    def climb(self, synset: int) -> dict[int, int]:
        """Return the fewest edges up to each ancestor, itself included."""
        if synset not in self._distances:
            distances, parents = {synset: 0}, self._parents[synset]
            for parent in parents:
                for ancestor, distance in self.climb(parent).items():
                    distances[ancestor] = min(distance + 1, distances.get(ancestor, distance + 1))
            self._distances[synset] = distances
            self.depth[synset] = max((self.depth[parent] + 1 for parent in parents), default=0)
        return self._distances[synset]

    def lineage(self, synset: int, name_of: Callable[[int], str]) -> Lineage:
        above, depth = self.climb(synset), self.depth
        ancestors = sorted(above, key=lambda a: (-depth[a], name_of(a)))
        distances = [above[a] for a in ancestors]
        return Lineage(ancestors, distances, [depth[a] for a in ancestors], max(distances) + 1)


def places(synsets: Sequence[Synset], relations: Sequence[Relation]) -> Iterator[Place]:
    closure, names = Closure(_parents(relations)), [synset.name for synset in synsets]
    members = [i for i, synset in enumerate(synsets) if synset.pos in "nv"]
    below = defaultdict(list)
    for i in members:
        for ancestor in closure.climb(i).keys() - {i}:
            below[ancestor].append(i)
    deepest = {
        pos: max((closure.depth[i] for i in members if synsets[i].pos == pos), default=0)
        for pos in "nv"
    }
    deepest["v"] += 1  # verbs hang from a virtual root
    for i, synset in enumerate(synsets):
        if synset.pos not in "nv":
            yield Place([], [], [], [], None, None)
            continue
        ancestors, distances, depths, to_root = closure.lineage(i, names.__getitem__)
        yield Place(ancestors, distances, depths, below[i], to_root, deepest[synset.pos])


def antonyms(synsets: Sequence[Synset], relations: Sequence[Relation]) -> list[list[int]]:
    """List each synset's antonyms. A satellite shares its head's, and so do their satellites."""
    cluster = {i: [i] for i in range(len(synsets))}
    for source, kind, target, *_ in relations:
        if kind == "similar_to" and synsets[source].pos == "a" and synsets[target].pos == "s":
            cluster[source].append(target)
    found: list[set[int]] = [set() for _ in synsets]
    for source, kind, target, *_ in relations:
        if kind == "antonym":
            for one, other in [(source, target), (target, source)]:
                for member in cluster[one]:
                    found[member].update(cluster[other])
    return [sorted(opposites - {i}) for i, opposites in enumerate(found)]
