import math
import random
from collections import Counter, defaultdict
from itertools import pairwise

import nltk
import pytest
from nltk.corpus.reader.wordnet import WordNetICCorpusReader

from senses import Document, InputError, NotFoundError
from senses.wordnet import sources
from tests.support import rows, value

TAXONOMY_MEASURES = ["path", "wup", "lch", "resnik", "lin", "jcn"]
MEASURES = [*TAXONOMY_MEASURES, "cosine", "tanimoto", "hybrid", "strict"]


@pytest.fixture(scope="module")
def brown(store):
    store.load_information_content("brown", file="ic-brown.dat")
    folder = str(sources.package("wordnet_ic").resolve())
    nltk.data.path.append(folder)
    return WordNetICCorpusReader(folder, r".*\.dat").ic("ic-brown.dat")


def nltk_fault(measure, a, b, ic):
    """Name the way in which NLTK goes wrong for a pair, if it does."""
    common = a.common_hypernyms(b)
    if measure == "wup" and common:
        deepest = a.lowest_common_hypernyms(b)[0]
        subsumers = a.lowest_common_hypernyms(b, simulate_root=a.pos() == "v", use_min_depth=True)
        chosen = a if a in subsumers else subsumers[0]
        if chosen.name() == "*ROOT*":
            return "it prefers the virtual root to a real one"
        if chosen != deepest:
            return "it picks the subsumer by its shortest path, and measures it by its longest"
        if any(
            min(d for s, d in x.hypernym_distances() if s == deepest)
            != x.shortest_path_distance(deepest)
            for x in (a, b)
        ):
            return "its path to the subsumer climbs past it and comes down again"
    if measure in ("resnik", "lin", "jcn"):
        counts = ic[a.pos()]
        if any(not counts[synset.offset()] for synset in common):
            return "it takes a subsumer that was never counted to be the most informative"
        if measure == "jcn" and any(counts[x.offset()] == counts[0] for x in (a, b)):
            return "it scores the root 0"
    return None


@pytest.mark.parametrize("pos", ["n", "v"])
def test_six_measures_agree_with_nltk_but_for_its_faults(store, nltk_wordnet, brown, pos):
    synsets, chance = list(nltk_wordnet.all_synsets(pos)), random.Random(pos)
    pairs = [(chance.choice(synsets), chance.choice(synsets)) for _ in range(20_000)]
    names, faults = [(a.name(), b.name()) for a, b in pairs], Counter()
    for measure in TAXONOMY_MEASURES:
        method = f"{measure.removesuffix('nik')}_similarity"
        extra = [brown] if measure in ("resnik", "lin", "jcn") else []
        for (a, b), ours in zip(pairs, store.similarities(names, measure, ic="brown"), strict=True):
            if not math.isclose(ours, getattr(a, method)(b, *extra), rel_tol=1e-9, abs_tol=1e-9):
                fault = nltk_fault(measure, a, b, brown)
                assert fault, (measure, a, b, ours)
                faults[measure] += 1
    assert max(faults.values()) < 0.05 * len(pairs)
    lowest = [(a.lowest_common_hypernyms(b) or [None])[0] for a, b in pairs[:3000]]
    assert store.lcs_many(names[:3000]) == [synset and synset.name() for synset in lowest]


def test_intrinsic_content_counts_each_descendant_once(store, nltk_wordnet):
    counts = defaultdict(float)
    for synset in nltk_wordnet.all_synsets("n"):
        for ancestor in {s for path in synset.hypernym_paths() for s in path}:
            counts[ancestor.offset()] += 1
    counts[0] = counts[1740]
    people = list(nltk_wordnet.synset("person.n.01").closure(lambda s: s.hyponyms()))
    pairs = [random.Random(i).sample(people, 2) for i in range(1000)]
    ours = store.similarities([(a.name(), b.name()) for a, b in pairs], "resnik")
    assert ours == pytest.approx([a.res_similarity(b, {"n": counts}) for a, b in pairs], abs=1e-9)
    assert value(store, "SELECT min(content) FROM senses.information_contents") == 0


def test_a_jobs_counts_give_information_content(tiny):
    tiny.annotate(
        [Document("d", "The dog and the cat and the terrier and the river.")],
        "first-sense",
        job="j",
    )
    tiny.load_information_content("own", job="j")
    assert tiny.similarity("dog.n.01", "cat.n.01", "resnik", ic="own") == pytest.approx(
        -math.log(3 / 4)
    )
    assert tiny.similarity("dog.n.01", "money.n.01", "lin", ic="own") == 0
    with pytest.raises(NotFoundError, match="load-ic"):
        tiny.similarity("dog.n.01", "cat.n.01", "lin", ic="other")


def test_every_synset_is_wholly_like_itself(store):
    query = "SELECT count(*) FROM senses.synsets WHERE pos IN ('n', 'v') AND senses.similarity(name, name, 'wup') <> 1"
    assert value(store, query) == 0
    assert [
        store.similarity("entity.n.01", "entity.n.01", m)
        for m in ("lin", "path", "hybrid", "strict")
    ] == [1] * 4


@pytest.mark.parametrize("measure", MEASURES)
def test_measures_are_symmetric(store, measure):
    names = [
        name
        for (name,) in rows(store, "SELECT name FROM senses.synset WHERE id % 40 = 0 ORDER BY id")
    ]
    pairs = [*pairwise(names), *zip(names, names[::-1], strict=True)]
    scores = store.similarities(pairs, measure)
    assert len(set(scores)) > 10  # undefined everywhere would be symmetric too
    assert scores == pytest.approx(
        store.similarities([(b, a) for a, b in pairs], measure), abs=1e-12
    )
    if measure in ("hybrid", "strict"):
        assert all(0 <= score <= 1 for score in scores)


@pytest.mark.parametrize(
    "pair", [("table.n.01", "go.v.01"), ("big.a.01", "small.a.01"), ("big.a.01", "big.a.01")]
)
def test_outside_one_taxonomy_only_vectors_answer(store, pair):
    assert [store.similarity(*pair, measure) for measure in TAXONOMY_MEASURES] == [None] * 6
    assert store.lcs(*pair) is None
    assert 0 <= store.similarity(*pair) <= 1


def test_verbs_meet_at_a_virtual_root(store, nltk_wordnet):
    a, b = nltk_wordnet.synset("run.v.01"), nltk_wordnet.synset("think.v.01")
    assert store.lcs("run.v.01", "think.v.01") is None
    for measure in ("path", "wup", "lch"):
        assert store.similarity("run.v.01", "think.v.01", measure) == pytest.approx(
            getattr(a, f"{measure}_similarity")(b)
        )


def test_the_lcs_is_the_deepest(store):
    assert store.lcs("policeman.n.01", "chef.n.01") == "person.n.01"
    assert store.lcs("n02084071", "cat%1:05:00::") == "carnivore.n.01"


def test_ties_go_by_name_and_can_all_be_had(tiny):
    assert tiny.lcs("dog.n.01", "cat.n.01") == tiny.lcs("cat.n.01", "dog.n.01") == "hunter.n.01"
    assert tiny.all_lcs("dog.n.01", "cat.n.01") == ["hunter.n.01", "pet.n.01"]


def test_walking_the_taxonomy(tiny):
    assert tiny.ancestors("dog.n.01") == [
        ("hunter.n.01", 1, 2),
        ("pet.n.01", 1, 2),
        ("animal.n.01", 2, 1),
        ("entity.n.01", 3, 0),
    ]
    assert tiny.descendants("pet.n.01") == [
        ("cat.n.01", 1, 3),
        ("dog.n.01", 1, 3),
        ("terrier.n.01", 2, 4),
    ]
    assert [path[2] for path in tiny.hypernym_paths("dog.n.01")] == ["hunter.n.01", "pet.n.01"]
    assert (tiny.depth("terrier.n.01"), tiny.depth("big.a.01")) == (4, None)


def test_null_in_null_out_and_unknown_names_are_errors(tiny):
    assert rows(
        tiny, "SELECT senses.lcs(NULL, 'dog.n.01'), senses.similarity('dog.n.01', NULL)"
    ) == [(None, None)]
    with pytest.raises(InputError, match="no measure"):
        tiny.similarity("dog.n.01", "cat.n.01", "levenshtein")
    with pytest.raises(NotFoundError, match="The models are default"):
        tiny.similarity("dog.n.01", "cat.n.01", model="other")
