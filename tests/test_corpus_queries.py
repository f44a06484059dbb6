import math
import random
import textwrap
from itertools import pairwise

import pytest

from senses import Document, InputError, NotFoundError, results
from tests.support import cli, cli_json, prose, rows


@pytest.fixture
def zoo(tiny):
    documents = [
        Document("terriers", "Two terriers chased a terrier to the river.", {"year": 2020}),
        Document("office", "The computer mouse is a tool, and so is the computer."),
        Document(
            "pets",
            "A cat, and then a great many words that say nothing much at all.",
            {"year": 2021},
        ),
    ]
    tiny.annotate(
        documents,
        lambda text, words: [
            (word.candidates[0], 0.4 if word.text == "cat" else 0.9) for word in words
        ],
        job="zoo",
    )
    return tiny


def names(found):
    return [row.document for row in found]


def test_finding_documents(zoo):
    found = zoo.find_documents("animal.n.01")
    assert [(row.document, row.hits) for row in found] == [("terriers", 2), ("pets", 1)]
    assert found[0].snippet == "Two terriers chased a terrier to the river."
    assert names(zoo.find_documents(["animal.n.01", "river.n.01"], "zoo", match_all=True)) == [
        "terriers"
    ]
    assert len(zoo.find_documents(["animal.n.01", "tool.n.01"])) == 3
    assert names(zoo.find_documents("animal.n.01", min_confidence=0.9)) == ["terriers"]
    assert names(zoo.find_documents("animal.n.01", metadata={"year": 2021})) == ["pets"]
    assert zoo.find_documents("animal.n.01", below=False) == []


def test_the_best_few_documents_are_the_first_of_all(tiny):
    """In a job this large, a small k reads confidences only from the documents that could win."""
    draw = random.Random(1)
    words = ["dog", "cat", "terrier", "river", "tool", "and", "so", "it", "is"]
    documents = [
        Document(str(n), " ".join(draw.choices(words, k=draw.randint(1, 30))), {"odd": n % 2})
        for n in range(300)
    ]

    def choose(text, words):
        sureness = random.Random(text).random()
        return [(word.candidates[0], sureness ** (1 + n % 3)) for n, word in enumerate(words)]

    tiny.annotate(documents, choose, job="many")
    for synsets, options in [
        ("animal.n.01", {}),
        ("animal.n.01", {"metadata": {"odd": 1}}),
        ("animal.n.01", {"min_confidence": 0.5}),
        (["river.n.01", "dog.n.01", "bank.n.01"], {}),
        (["river.n.01", "dog.n.01"], {"match_all": True}),
    ]:
        every = tiny.find_documents(synsets, "many", k=None, **options)
        for k in (0, 1, 5):
            best = tiny.find_documents(synsets, "many", k=k, **options)
            assert best == [row._replace(score=pytest.approx(row.score)) for row in every[:k]]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("wrapped", [True, False])
def test_passages_are_paragraphs(tiny, end, wrapped):
    filler = "And so it was, and so it is. " * 6
    paragraphs = [
        f"  {filler}The dog chased a cat.",
        f"{filler}The river moved.",
        f"Two terriers ran. {filler}".strip(),
    ]
    if wrapped:
        paragraphs = [end.join(textwrap.wrap(paragraph, 60)) for paragraph in paragraphs]
    text = (end * (1 + wrapped)).join(paragraphs) + end
    tiny.annotate([Document("a", text), Document("b", "A cat")], "first-sense", job="j")
    found = tiny.find_passages("animal.n.01")
    assert [(row.document, row.words, row.text) for row in found] == [
        ("a", ["dog", "cat"], paragraphs[0].strip()),
        ("a", ["terriers"], paragraphs[2]),
        ("b", ["cat"], "A cat"),
    ]
    assert all(text[row.start_char : row.end_char] == row.text for row in found[:2])
    assert tiny.find_passages("animal.n.01", min_hits=2) == found[:1]
    assert len(tiny.find_passages(["dog.n.01", "animal.n.01", "river.n.01"], "j")) == 4
    others = tiny.find_passages("animal.n.01", excluding="dog.n.01")
    assert [row.synsets for row in others] == [["cat.n.01"], ["cat.n.01"]]
    assert len(tiny.find_passages("dog.n.01", below=False)) == 1


@pytest.mark.parametrize("text", [prose(400, 0).replace("\n", ""), "dog " * 3000, "dog-" * 3000])
def test_endless_paragraphs_are_cut_and_lose_no_word(tiny, text):
    tiny.annotate([Document("d", text)], "first-sense", job="j")
    found = tiny.find_passages("animal.n.01")
    uses = tiny.concordance("animal.n.01", k=10_000, below=True)
    assert [word for row in found for word in row.words] == [use.word for use in uses]
    assert all(a.end_char <= b.start_char for a, b in pairwise(found))
    assert all(text[row.start_char : row.end_char] == row.text[:2100] for row in found)
    assert "." not in text or all(row.text.endswith(".") for row in found)
    for k in (0, 1, 3, 10_000):
        assert tiny.find_passages("animal.n.01", k=k) == found[:k]
    with pytest.raises(InputError, match="0 or more"):
        tiny.find_passages("animal.n.01", k=-1)


def test_similar_documents(zoo):
    assert names(zoo.similar_documents("zoo", "pets")) == ["terriers", "office"]
    assert names(zoo.similar_documents("zoo", "office", metadata={"year": 2021})) == ["pets"]
    with pytest.raises(NotFoundError, match="no such document"):
        zoo.similar_documents("zoo", "other")


def test_stored_and_computed_document_vectors_agree(tiny):
    text = "The dog ran to the river. "
    tiny.annotate([Document("short", text), Document("long", text * 30)], "first-sense", job="j")
    assert rows(tiny, "SELECT embedding IS NULL FROM senses.document ORDER BY id") == [
        (True,),
        (False,),
    ]
    assert tiny.similar_documents("j", "short") == [("j", "long", pytest.approx(1, abs=1e-3))]


def test_comparing_jobs(zoo):
    zoo.annotate([Document("d", "dog dog dog dog cat")], "first-sense", job="kennel")
    dog = zoo.compare("kennel", "zoo")[0]
    assert dog[:6] == ("dog.n.01", 4, 0, 800_000, 0, pytest.approx(2 * 4 * math.log(38 / 5)))
    assert dog.definition == "an animal that barks"
    assert {
        row.item: row[1:3] for row in zoo.compare("kennel", "zoo", by="ancestor", under="pet.n.01")
    } == {**{"pet.n.01": (5, 3), "dog.n.01": (4, 2), "cat.n.01": (1, 1), "terrier.n.01": (0, 2)}}
    assert zoo.compare("kennel", "zoo", by="lexname")[0][:3] == ("noun.animal", 5, 3)
    assert [row[:3] for row in zoo.compare("kennel", "zoo", word="cats")] == [("cat.n.01", 1, 1)]
    assert zoo.compare("kennel", "zoo", min_confidence=0.01) == zoo.compare("kennel", "zoo")
    for word in (None, "cat"):
        sure = zoo.compare("zoo", "zoo", word=word, min_confidence=0.5)
        assert {row.item for row in zoo.compare("zoo", "zoo", word=word)} - {
            row.item for row in sure
        } == {"cat.n.01"}
    with pytest.raises(InputError, match="compare by"):
        zoo.compare("kennel", "zoo", by="colour")


@pytest.mark.parametrize(
    ("synset", "below"), [("dog.n.01", False), ("beast.n.01", False), ("animal.n.01", True)]
)
def test_concordances_page_through_every_use(tiny, synset, below):
    texts = {f"d{i}": prose(200, i) + " The beast." for i in range(3)}
    for job in ("one", "two"):
        tiny.annotate([Document(*item) for item in texts.items()], "first-sense", job=job)
    family = [tiny.synset_name(synset), *(row.synset for row in tiny.descendants(synset) if below)]
    expected = rows(
        tiny,
        "SELECT job, document, start_char, end_char FROM senses.annotations WHERE synset = ANY (%s) ORDER BY 1, 2, 3",
        family,
    )
    size = len(expected) // 3
    lines = [
        line
        for skip in range(0, len(expected) + 1, size)
        for line in tiny.concordance(synset, k=size, skip=skip, width=30, below=below)
    ]
    assert [line[:4] for line in lines] == expected
    for line in lines:
        assert line.synset in family
        text = texts[line.document].replace("\n", " ")
        assert line[4:7] == (
            text[max(line.start_char - 30, 0) : line.start_char],
            text[line.start_char : line.end_char],
            text[line.end_char :][:30],
        )
    samples = [
        tiny.concordance(synset, k=4, width=30, seed=seed, below=below) for seed in (1, 1, 2)
    ]
    assert samples[0] == samples[1] != samples[2] and set(samples[0]) <= set(lines)


def test_rows_have_the_columns_that_sql_gives_them(tiny):
    """Python's rows add types and definitions. Their fields must not drift from the database's."""
    views = {
        "annotations": "Annotation",
        "jobs": "Job",
        "failures": "JobFailure",
        "models": "VectorModel",
    }
    functions = {
        "concordance": "ConcordanceLine",
        "find_documents": "FoundDocument",
        "find_passages": "Passage",
        "similar_documents": "SimilarDocument",
        "compare": "Difference",
        "collocates": "Collocate",
        "trend": "TrendPoint",
        "sense_shares": "SenseShare",
        "metadata_fields": "MetadataField",
    }
    columns = """
        SELECT table_name::text, array_agg(column_name::text ORDER BY ordinal_position)
        FROM information_schema.columns WHERE table_schema = 'senses' GROUP BY 1
        UNION ALL SELECT proname, proargnames[pronargs + 1:] FROM pg_proc WHERE proname = ANY (%s)"""
    found = dict(rows(tiny, columns, list(functions)))
    found["annotations"] = found["annotations"][2:]  # the caller names the job and the document
    for name, row in (views | functions).items():
        assert [f for f in getattr(results, row)._fields if f != "definition"] == found[name]
    assert results.RankedAnnotation._fields == (*results.Annotation._fields, "alternatives")


def test_the_commands(store):
    assert "walked along the" in cli("concordance", "bank.n.01", "--job", "examples").stdout
    assert {row["document"] for row in cli_json("find", "animal.n.01", "--job", "examples")} == {
        "river.txt",
        "music.txt",
    }
    assert cli_json("compare", "examples", "examples", "--word", "bank")[0]["log_likelihood"] == 0
    assert "There are more" in cli("concordance", "bank.n.01", "-k", 1).stderr
    assert "terriers" in cli("passages", "dog.n.01", "--job", "examples").stdout.splitlines()[0]
    assert "bank[bank.n.01]" in cli("show", "examples", "river.txt").stdout
    assert "It has such as" in cli("show", "examples", "lake.txt", status=1).stderr
