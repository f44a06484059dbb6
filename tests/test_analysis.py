"""Collocates, trends and filters, each against a calculation from the view `annotations`."""

import math
import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from nltk.metrics import BigramAssocMeasures
from scipy import stats

from senses import Document, InputError, NotFoundError, Store
from tests.conftest import database
from tests.support import cli, cli_json, prose, rows

AUTHORS = ["Austen", "Brontë, E.", "Eliot"]
DOGS = {"dog.n.01", "terrier.n.01"}


def at_random(text, words):
    chance = random.Random(text)
    return [(chance.choice(word.candidates), chance.choice([0.3, 0.9])) for word in words]


@pytest.fixture(scope="module")
def books_url(server, tiny_template):
    """Some sentences run over several passages, and some years are text, as in a CSV file."""
    documents = [
        Document(
            f"book{i}",
            prose(30 + 20 * i, i) + " A dog" + " and so on, a cat" * 400 * (i % 4 == 0) + " ran.",
            {"year": (str if i % 2 else int)(985 + 4 * i), "author": AUTHORS[i % 3]},
        )
        for i in range(9)
    ]
    with database(server, tiny_template) as url:
        with Store(url) as store:
            store.annotate([*documents, Document("undated", "A dog.")], at_random, job="books")
        yield url


@pytest.fixture(scope="module")
def books(books_url):
    with Store(books_url) as store:
        yield store


def uses(store, condition="true"):
    query = """SELECT document, sentence, synset, lemma, start_char FROM senses.annotations a
               JOIN senses.documents d ON (d.job, d.name) = (a.job, a.document) WHERE a.job = 'books'"""
    return rows(store, f"{query} AND {condition} ORDER BY 1, 5")


def documents(store):
    return rows(store, "SELECT name, metadata, words FROM senses.documents WHERE metadata <> '{}'")


@pytest.mark.parametrize(
    ("synset", "node", "options", "condition"),
    [
        ("dog.n.01", {"dog.n.01"}, {}, "true"),
        ("dog.n.01", DOGS, {"below": True}, "true"),
        ("run.v.01", {"run.v.01"}, {"min_confidence": 0.5}, "confidence >= 0.5"),
        ("cat.n.01", {"cat.n.01"}, {"metadata": {"author": "Eliot"}}, "metadata ->> 'author' = 'Eliot'"),
    ],
)  # fmt: skip
def test_collocates_agree_with_nltk(books, synset, node, options, condition):
    sentences = defaultdict(list)
    for document, sentence, name, *_ in uses(books, condition):
        sentences[document, sentence].append(name)
    totals = Counter(name for names in sentences.values() for name in names)
    of_node = sum(totals[name] for name in node)
    around = [
        [n for n in names if n not in node] for names in sentences.values() if node & {*names}
    ]
    both = Counter(name for names in around for name in set(names))
    nearby = Counter(name for names in around for name in names)
    found = books.collocates(synset, "books", **options)
    assert {row.synset: (row.count, row.nearby) for row in found} == {
        name: (both[name], nearby[name]) for name in both
    }
    assert len(found) > 8 and found == sorted(found, key=lambda row: -row.log_dice)
    others = totals.total() - of_node
    for row in found:
        dice = BigramAssocMeasures.dice(row.count, (of_node, totals[row.synset]), others)
        margins = (nearby.total(), totals[row.synset])
        assert row.log_dice == pytest.approx(14 + math.log2(dice))
        assert row.log_likelihood == pytest.approx(
            BigramAssocMeasures.likelihood_ratio(row.nearby, margins, others), abs=1e-6
        )
        assert (row.uses, row.expected) == pytest.approx((margins[1], math.prod(margins) / others))


def test_collocates_are_ranked_and_narrowed(books):
    every = books.collocates("dog.n.01", "books", measure="log_likelihood")
    signed = [math.copysign(row.log_likelihood, row.nearby - row.expected) for row in every]
    assert signed == sorted(signed, reverse=True) and signed[0] > 0 > signed[-1]
    for options, kept in [
        ({"k": 2}, every[:2]),
        ({"pos": "v"}, [row for row in every if ".v." in row.synset]),
        ({"min_count": 30}, [row for row in every if row.count >= 30]),
        ({"under": "pet.n.01"}, [row for row in every if row.synset[:3] in ("cat", "ter")]),
    ]:
        assert 0 < len(kept) < len(every)
        assert books.collocates("dog.n.01", "books", measure="log_likelihood", **options) == kept
    assert books.collocates("big.a.01", "books") == []


def wilson(hits, sizes, *, clustered):
    """SciPy's interval or, where documents differ, its formula on an effective sample size."""
    hits, sizes = np.array(hits), np.array(sizes)
    size, rate = sizes.sum(), hits.sum() / sizes.sum()
    effect = 1
    if clustered and len(hits) > 1 and 0 < rate < 1:
        effect = len(hits) * np.var(hits - rate * sizes, ddof=1) / (size * rate * (1 - rate))
    if effect <= 1:
        return tuple(stats.binomtest(hits.sum(), size).proportion_ci(method="wilson"))
    pull = stats.norm.ppf(0.975) ** 2 * effect / size
    return tuple(sorted(np.roots([1 + pull, -2 * rate - pull, rate**2])))


@pytest.mark.parametrize("clustered", [True, False])
@pytest.mark.parametrize(
    ("by", "step", "values"),
    [("author", None, AUTHORS), ("year", 10, ["980", "990", "1000", "1010"])],
)
def test_trends_and_shares_agree_with_scipy(books, by, step, values, clustered):
    groups = defaultdict(dict)
    for name, metadata, words in documents(books):
        groups[str(int(metadata[by]) // step * step) if step else metadata[by]][name] = words
    options = {"step": step, "clustered": clustered}
    pets = Counter(row[0] for row in uses(books) if row[2] in {"cat.n.01", *DOGS})
    trend = books.trend("pet.n.01", "books", by, **options)
    assert [row.value for row in trend] == values
    for row in trend:
        hits, sizes = [pets[name] for name in groups[row.value]], [*groups[row.value].values()]
        assert (row.count, row.words, row.documents) == (sum(hits), sum(sizes), len(sizes))
        expected = (sum(hits) / sum(sizes), *wilson(hits, sizes, clustered=clustered))
        assert row[3:6] == pytest.approx(1e6 * np.array(expected))
    mice = Counter((row[0], row[2]) for row in uses(books, "lemma = 'mouse'"))
    senses = ("mouse.n.01", "mouse.n.02")
    shares = books.sense_shares("Mice", "books", by, **options)
    assert [row.value for row in shares] == [value for value in values for _ in senses]
    for row in shares:
        totals = {name: sum(mice[name, sense] for sense in senses) for name in groups[row.value]}
        hits, sizes = zip(*((mice[n, row.synset], t) for n, t in totals.items() if t), strict=True)
        expected = (sum(hits) / sum(sizes), *wilson(hits, sizes, clustered=clustered))
        assert row[2:7] == pytest.approx((sum(hits), sum(sizes), *expected))


def test_a_trend_leaves_out_unsure_uses(books):
    sure = Counter(row[0] for row in uses(books, "confidence > 0.5") if row[2] in DOGS)
    found = books.trend("dog.n.01", "books", "document", min_confidence=0.5)
    assert {row.value: row.count for row in found if row.count} == sure


def test_bursts_widen_an_interval_and_a_zero_keeps_its_row(books):
    wide, narrow = (books.trend("cat.n.01", "books", "author", clustered=c)[0] for c in (1, 0))
    assert wide.high - wide.low > 3 * (narrow.high - narrow.low)
    unused = books.trend("pet.n.01", "books", "author", below=False, metadata={"year": 985})
    assert [(row.value, row.count, row.low) for row in unused] == [("Austen", 0, 0)]
    assert unused[0].high > 0


@pytest.fixture(scope="module")
def odd(books):
    fields = {
        "a": {"n": 2020, "date": "2020-06-30T23:00:00", "tags": ["x", "y"], "in": {"town": "Bath"}},
        "b": {"n": "2020", "date": "2020-07-01", "tags": "x", "trip": {"from": "A", "to": "B"}},
        "c": {"n": 2020.0, "date": "2021-01-05", "tags": ["y", "y"], "done": True, "id": "007"},
        "d": {"n": "n/a", "date": None, "a \"%s'\\": "100%' \\\"", "id": 7},
        "e": {"n": -5.5, "date": "", "big": 10**20 + 1},
    }
    books.annotate([Document(n, "A dog.", f) for n, f in fields.items()], "first-sense", job="odd")
    yield books
    books.remove_job("odd")


@pytest.mark.parametrize(
    ("wanted", "names"),
    [
        ({}, "abcde"),
        ({"n": 2020}, "abc"),
        ({"n": "2020", "tags": "x"}, "ab"),
        ({"n": ["n/a", -5.5]}, "de"),
        ({"n": []}, ""),
        ({"n": {*range(-5000, 2021)}}, "abc"),
        ({"n": range(-6, 2020)}, "e"),
        ({"n": {"from": "999"}}, "abc"),
        ({"n": [{"to": -5.5}, {"from": 2021}, "n/a"]}, "de"),
        ({"date": {"from": "2020-01", "to": "2020-06"}}, "a"),
        ({"date": {"from": 2020, "to": 2020}}, "ab"),
        ({"tags": ["x", "y"]}, "ab"),
        ({"in": {"town": "Bath"}}, "a"),
        ({"trip": {"from": "A"}}, "b"),
        ({"done": "true"}, "c"),
        ({"date": None}, "d"),
        ({"id": "007"}, "c"),
        ({"big": 10**20}, ""),
        ({"a \"%s'\\": "100%' \\\""}, "d"),
        ({"document": ["a", "e"]}, "ae"),
    ],
)
def test_filters(odd, wanted, names):
    for query in (odd.concordance, odd.find_passages, odd.find_documents):
        assert "".join(row.document for row in query("dog.n.01", "odd", metadata=wanted)) == names


@pytest.mark.parametrize(
    ("by", "options", "expected"),
    [
        ("n", {}, [("-5.5", 1), ("2020", 3), ("n/a", 1)]),
        ("n", {"step": 0.2}, [("-5.6", 1), ("2020", 3), ("n/a", 1)]),
        ("date", {"period": "month"}, [("2020-06", 1), ("2020-07", 1), ("2021-01", 1)]),
        ("date", {"step": 10}, [("2020", 3)]),
        ("tags", {}, [("x", 2), ("y", 2)]),
        ("in.town", {}, [("Bath", 1)]),
        ("document", {"metadata": {"tags": "y"}}, [("a", 1), ("c", 1)]),
    ],
)
def test_grouping(odd, by, options, expected):
    assert [row[:2] for row in odd.trend("dog.n.01", "odd", by, **options)] == expected


@pytest.mark.parametrize("k", [3, 10_000])
@pytest.mark.parametrize(("synset", "family"), [("dog.n.01", DOGS), ("cat.n.01", {"cat.n.01"})])
def test_a_filtered_concordance_is_whole_and_in_order(books, synset, family, k):
    expected = uses(books, "(metadata ->> 'year')::integer BETWEEN 989 AND 1001")
    found = books.concordance(synset, k=k, below=True, metadata={"year": range(989, 1002)})
    assert [row[1:3] for row in found] == [(r[0], r[4]) for r in expected if r[2] in family][:k]


@pytest.mark.parametrize(
    "options", [{}, {"by": "ancestor", "min_confidence": 0.5}, {"word": "bank"}]
)
def test_two_periods_compare_as_two_jobs_do(books, options):
    stored = rows(books, "SELECT name, text, metadata FROM senses.documents WHERE job = 'books'")
    dated = [Document(*row) for row in stored if row[2]]
    for job, is_late in [("early", False), ("late", True)]:
        part = [d for d in dated if (int(d.metadata["year"]) >= 1000) == is_late]
        books.annotate(part, at_random, job=job)
    sides = {"metadata_a": {"year": {"to": 999}}, "metadata_b": {"year": {"from": 1000}}}
    expected = books.compare("early", "late", **options)
    for job in ("early", "late"):
        books.remove_job(job)
    assert expected and books.compare("books", **sides, **options) == expected
    overlapping = books.compare("books", **sides | {"metadata_b": {"year": {"from": 0}}}, **options)
    assert {row.item: (row.count_a, row.count_b) for row in overlapping} == {
        row.item: (row.count_a, row.count_a + row.count_b) for row in expected
    }


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: s.trend("dog.n.01", "books", "yaer"), NotFoundError, "fields are author"),
        (lambda s: s.trend("dog.n.01", "books", ""), NotFoundError, "fields are author"),
        (lambda s: s.sense_shares("big", "books", "yaer"), NotFoundError, "fields are author"),
        (lambda s: s.sense_shares("mouze", "books", "year"), NotFoundError, "mean mouse"),
        (lambda s: s.trend("elf.n.01", "books", "year"), NotFoundError, "no such synset"),
        (lambda s: s.trend("dog.n.01", "boks", "year"), NotFoundError, "no such job"),
        (lambda s: s.trend("dog.n.01", "books", "year", step=0), InputError, "above 0"),
        (lambda s: s.trend("dog.n.01", "books", "author", step=1), InputError, "such as .Austen"),
        (lambda s: s.trend("dog.n.01", "books", "year", period="age"), InputError, "year, month"),
        (lambda s: s.collocates("dog.n.01", "books", measure="mi"), InputError, "log_dice"),
        (lambda s: s.collocates("big.a.01", "books", pos="x"), InputError, "part of speech"),
        (lambda s: s.collocates("dog.n.01", "books", metadata={"a": 1}), NotFoundError, "matches"),
        (lambda s: s.compare("books", metadata_a={"year": 1}), NotFoundError, "no document"),
        (lambda s: s.compare("books"), InputError, "second job"),
    ],
)
def test_mistakes_are_named(books, call, error, message):
    with pytest.raises(error, match=message):
        call(books)


def test_the_commands(books, books_url, tmp_path):
    def same(command, found):
        assert cli_json(*command.split(), url=books_url) == [row._asdict() for row in found]

    late = {"year": {"from": 1000}}
    same(
        "collocates dog.n.01 --job books -k 3 --below --where year=1000..",
        books.collocates("dog.n.01", "books", 3, below=True, metadata=late),
    )
    same(
        "trend --word bank --job books --by year --step 10",
        books.sense_shares("bank", "books", "year", step=10),
    )
    same(
        f"compare books --where-a author=Austen --where-a author=Eliot --where-b year=1000.. --plot {tmp_path}/a.svg",
        books.compare("books", metadata_a={"author": AUTHORS[::2]}, metadata_b=late),
    )
    assert ">Austen, Eliot<" in (tmp_path / "a.svg").read_text()
    trend = ["trend", "dog.n.01", "--job", "books", "--by", "author"]
    assert "no author are left out" in cli(*trend, url=books_url).stderr
    assert ".svg, .png or .pdf" in cli(*trend, "--plot", "a.gif", url=books_url, status=1).stderr
