"""From a draft to the rows that the store lacks, with their ids, names and keys."""

from collections import defaultdict
from typing import NamedTuple

from senses.db.connection import Connection
from senses.db.statements import statements
from senses.lexicons.drafts import Draft, Link, NewWord, refusal
from senses.lexicons.references import Known, References
from senses.wordnet.lexnames import LEXNAMES
from senses.wordnet.reading import Relation, Sense, Synset, word_class
from senses.wordnet.taxonomy import HYPERNYMS

_SQL = statements("lexicons")
_FIRST_OFFSET = 99_000_000  # of eight digits, and beyond any edition's
_FIRST_LEX_ID = 50  # in a sense key; WordNet's go up to 15
_MOST_MEMBERS, _MOST_RANKS = 256, 999  # what a stored annotation and a synset's name can hold
_ROOT_FILES = {"n": "noun.Tops", "v": "verb.stative", "a": "adj.all", "r": "adv.all"}
_NEAREST = {"a": "similar_to", "r": "also_see"}  # what stands for a hypernym outside the taxonomies
_PAIRS = [
    *((f"{kind}hypernym", f"{kind}hyponym") for kind in ("", "instance_")),
    *((f"{kind}_holonym", f"{kind}_meronym") for kind in ("member", "substance", "part")),
    *((f"{kind}_domain", f"in_{kind}_domain") for kind in ("topic", "region", "usage")),
    *((kind, kind) for kind in ("antonym", "similar_to", "attribute", "derivation", "verb_group")),
]
INVERSES = dict(_PAIRS) | {second: first for first, second in _PAIRS}


class _Held(NamedTuple):
    """A sense that the store holds of one of the draft's lemmas."""

    lemma: str
    pos: str
    rank: int
    key: str
    synset: int
    name: str
    lexname: str
    definition: str | None  # only of the lexicon's own synsets
    examples: list[str]
    hypernyms: list[int]


class Plan:
    def __init__(self, connection: Connection, draft: Draft, lexicon: int) -> None:
        self._draft, self._references = draft, References(connection, draft)
        self._references.settle_classes()
        self.synsets: dict[int, Synset] = {}
        self.senses: list[Sense] = []
        self.relations: dict[Relation, str] = {}
        """Each with where it was asked for."""
        self.forms: dict[tuple[str, str], list[str]] = {}
        """The irregular forms of each new sense's lemma and word class."""
        self.known: dict[int, Known] = {}
        """Every synset that the draft refers to, new or not."""
        lemmas = [self._references.spelled[word.spelling] for word in draft.words]
        held = list(map(_Held._make, connection.execute(_SQL["held"], [lexicon, lemmas])))
        [(first_id,)] = connection.execute(_SQL["next_id"])
        repeated = self._number_synsets(lemmas, held, first_id)
        ids = self._rank_words(lemmas, held)
        for link in draft.links:
            self._link(link)
        self._check_repeated(repeated)
        self._inherit_files()
        members = dict(connection.execute(_SQL["next_members"], [ids]).fetchall())
        self._make_senses(lemmas, ids, members, {sense.key for sense in held})
        self.names = [self.known[ids[word]].name for word in draft.rows]
        self.unchanged = sum(word not in self._ranks for word in draft.rows)

    def _number_synsets(self, lemmas: list[str], held: list[_Held], id: int) -> dict[int, _Held]:
        """Give the draft's synsets ids, and return those that the lexicon has already."""
        firsts = {
            w.synset: lemma for w, lemma in zip(self._draft.words[::-1], lemmas[::-1], strict=True)
        }
        by_gloss = {(sense.lemma, sense.pos, sense.definition): sense for sense in held}
        self._ids, repeated = list[int](), {}
        for place, new in enumerate(self._draft.synsets):
            if place not in firsts:
                raise refusal(new.where, "it has no word")
            if same := by_gloss.get((firsts[place], new.pos, new.definition)):
                repeated[place] = same
                known = Known(same.synset, same.name, new.pos, same.lexname, new.definition)
            else:
                file = new.lexname if new.lexname in LEXNAMES else ""
                known, id = Known(id, "", new.pos, file or "", new.definition), id + 1
                offset = _FIRST_OFFSET + known.id
                self.synsets[known.id] = Synset(
                    "", new.pos, offset, "", [], new.definition, new.examples
                )
            self._ids.append(known.id)
            self.known[known.id] = known
        return repeated

    def _rank_words(self, lemmas: list[str], held: list[_Held]) -> list[int]:
        """Rank each new sense after its lemma's others, and name each new synset after its first.

        Returns each word's synset. Words that refer to theirs come last, as they may use its name.
        """
        words, last = self._draft.words, defaultdict[tuple[str, str], int](int)
        for sense in held:
            last[sense.lemma, sense.pos] = max(last[sense.lemma, sense.pos], sense.rank)
        there = {(sense.lemma, sense.synset) for sense in held}
        self._ranks, ids = dict[int, int](), [0] * len(words)
        for i in sorted(range(len(words)), key=lambda i: isinstance(words[i].synset, str)):
            word, lemma, synset = words[i], lemmas[i], self._synset_of(words[i])
            ids[i], pos = synset.id, word_class(synset.pos)
            if (lemma, synset.id) in there:
                continue
            there.add((lemma, synset.id))
            self._ranks[i] = last[lemma, pos] = last[lemma, pos] + 1
            if self._ranks[i] > _MOST_RANKS:
                raise refusal(word.where, f"a word may have {_MOST_RANKS} senses at most")
            if not synset.name and isinstance(word.synset, int):
                name = f"{lemma}.{pos}.{self._ranks[i]:02}"
                self.known[synset.id] = synset._replace(name=name)
                self._references.new_names[name] = word.synset
        return ids

    def _find(self, where: str, name: int | str, pos: str, but: int | str | None = None) -> Known:
        found = self._references.find(where, name, pos, but)
        if isinstance(found, int):
            return self.known[self._ids[found]]
        return self.known.setdefault(found.id, found)

    def _synset_of(self, word: NewWord) -> Known:
        synset = self._find(word.where, word.synset, word.pos)
        if word.pos not in ("", word_class(synset.pos)):
            raise refusal(word.where, f"its part of speech is {word.pos}, and its synset's isn't")
        return synset

    def _link(self, link: Link) -> None:
        source = self._find(link.where, link.source, "")
        pos, kind = word_class(source.pos), link.kind
        target = self._find(link.where, link.target, pos if kind in HYPERNYMS else "", link.source)
        if kind in HYPERNYMS or INVERSES.get(kind) in HYPERNYMS:
            if word_class(target.pos) != pos:
                raise refusal(link.where, f"its part of speech is {pos}, and {target.name}'s isn't")
            kind = _NEAREST.get(pos, kind)
        ours, theirs = (w and self._references.spelled[w] for w in link[-2:])
        self.relations.setdefault(Relation(source.id, kind, target.id, ours, theirs), link.where)
        if kind in INVERSES:
            inverse = Relation(target.id, INVERSES[kind], source.id, theirs, ours)
            self.relations.setdefault(inverse, link.where)

    def hypernyms(self) -> dict[int, list[int]]:
        above = defaultdict(list)
        for relation in self.relations:
            if relation.kind in HYPERNYMS:
                above[relation.source].append(relation.target)
        return dict(above)

    def _check_repeated(self, repeated: dict[int, _Held]) -> None:
        """A job may use the sense as it is, so a row that would change it is refused."""
        above = self.hypernyms()
        for place, same in repeated.items():
            new = self._draft.synsets[place]
            if {*above.get(same.synset, ())} - {*same.hypernyms} or {*new.examples} - {
                *same.examples
            }:
                raise refusal(
                    new.where,
                    f"the lexicon has this sense, {same.name}, with other hypernyms or examples. "
                    "To change it, remove the lexicon and add it again",
                )

    def _inherit_files(self) -> None:
        """Put each new synset in the lexicographer file of its first hypernym."""
        above = self.hypernyms()
        for start in self.synsets:
            path, id = dict[int, None](), start
            while not self.known[id].lexname and id not in path:
                path[id], id = None, above.get(id, [id])[0]
            file = self.known[id].lexname or _ROOT_FILES[self.known[id].pos]
            for id in path:
                self.known[id] = self.known[id]._replace(lexname=file)
            _, name, _, file, _ = self.known[start]
            self.synsets[start] = self.synsets[start]._replace(name=name, lexname=file)

    def _make_senses(
        self, lemmas: list[str], ids: list[int], members: dict[int, int], keys: set[str]
    ) -> None:
        for i, rank in self._ranks.items():
            word, lemma, synset = self._draft.words[i], lemmas[i], self.known[ids[i]]
            if (member := members.get(synset.id, 0)) == _MOST_MEMBERS:
                raise refusal(word.where, f"a synset may have {_MOST_MEMBERS} words at most")
            members[synset.id], lex_id = member + 1, _FIRST_LEX_ID
            file = LEXNAMES.index(synset.lexname) if synset.lexname in LEXNAMES else 0
            stem = f"{lemma}%{'nvars'.index(synset.pos) + 1}:{file:02}"
            while (key := f"{stem}:{lex_id}::") in keys:
                lex_id += 1
            keys.add(key)
            self.senses.append(Sense(synset.id, member, lemma, word.spelling, key, None, rank, 0))
            forms = self.forms.setdefault((lemma, word_class(synset.pos)), [])
            forms += [self._references.spelled[form] for form in word.forms]
            if synset.id in self.synsets:
                self.synsets[synset.id].lemmas.append(word.spelling)
