"""The relations of a WN-LMF lexicon, under the names that WordNet's own pointers have here."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from senses.errors import InputError
from senses.wordnet.lmf_senses import Member
from senses.wordnet.reading import Relation

if TYPE_CHECKING:
    from wn import lmf

_NAMES = {
    **{f"holo_{part}": f"{part}_holonym" for part in ("member", "part", "substance")},
    **{f"mero_{part}": f"{part}_meronym" for part in ("member", "part", "substance")},
    **{f"domain_{kind}": f"{kind}_domain" for kind in ("topic", "region")},
    **{f"has_domain_{kind}": f"in_{kind}_domain" for kind in ("topic", "region")},
    "exemplifies": "usage_domain",
    "is_exemplified_by": "in_usage_domain",
    "entails": "entailment",
    "causes": "cause",
    "also": "also_see",
    "similar": "similar_to",
}
_REVERSES = {"hypernym": "hyponym", "instance_hypernym": "instance_hyponym"}
_REVERSES |= {down: up for up, down in _REVERSES.items()}

_End = tuple[int, str]
"""A synset, and one of its lemmas or, for the whole synset, nothing."""


def relations(
    lexicon: lmf.Lexicon, synsets: Sequence[lmf.Synset], members: Sequence[Member], file: Path
) -> list[Relation]:
    ends: dict[str, _End] = {one.source["id"]: (one.synset, one.lemma) for one in members}
    ends |= {synset["id"]: (i, "") for i, synset in enumerate(synsets)}
    declared = {synset["id"] for synset in lexicon.get("synsets", [])}
    declared |= {
        one["id"] for entry in lexicon.get("entries", []) for one in entry.get("senses", [])
    }
    found = set()
    for id, relation in _listed(synsets, members):
        if relation["target"] not in declared:
            raise InputError(f"{file} lacks {relation['target']}, to which {id} points.")
        if relation["target"] not in ends:  # it is of a part of speech that we leave out
            continue
        (source, ours), (target, theirs) = ends[id], ends[relation["target"]]
        kind = kind_of(relation, synsets[source]["partOfSpeech"], ours, theirs)
        found.add((source, kind, target, ours, theirs))
        if kind in _REVERSES:  # a file may give only one direction
            found.add((target, _REVERSES[kind], source, theirs, ours))
    return [
        Relation(source, kind, target, ours or None, theirs or None)
        for source, kind, target, ours, theirs in sorted(found)
    ]


def _listed(
    synsets: Sequence[lmf.Synset], members: Sequence[Member]
) -> Iterator[tuple[str, lmf.Relation]]:
    owners: list[lmf.Synset | lmf.Sense] = [*synsets, *(one.source for one in members)]
    return ((owner["id"], one) for owner in owners for one in owner.get("relations", []))


def kind_of(relation: lmf.Relation, pos: str, ours: str, theirs: str) -> str:
    kind = _NAMES.get(relation["relType"], relation["relType"])
    if kind == "other":
        return (relation.get("meta") or {}).get("type", kind)
    if kind == "similar_to" and pos == "v":
        return "verb_group"
    # That "colour" is a British spelling says nothing of what it means.
    label = {"usage_domain": theirs, "in_usage_domain": ours}.get(kind, "")
    return "spelling" if label.endswith("_spelling") else kind
