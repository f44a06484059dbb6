"""Users' own words and senses: adding, refusing, using and removing them."""

import math
import pickle

import numpy as np
import pytest

from senses import Document, InputError, NotFoundError, Store
from senses.tagging.annotator import Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.wordnet.forms import forms_of_new
from tests.support import cli, cli_json, contents, rows, value


def row(lemma, definition, hypernym, **more):
    return {"lemma": lemma, "definition": definition, "hypernym": hypernym, **more}


ROWS = [
    row("tablet; slate", "a flat laptop with no keys", "laptop"),
    row("laptop", "a computer that folds shut", "computer.n.01", examples=["my laptop is on"]),
    row("terrier", "a tool that digs through a computer's files", "tool.n.01"),
    row("jog", "run slowly for sport", "run.v.01"),
    row("field mouse", "a mouse that lives in grass", "mouse.n.01"),
    row("huge", "very great in size", "big.a.01"),
    {"lemma": "pooch", "synset": "dog.n.01"},
]
TABLES = """synset sense word_form relation gloss_vector own_gloss information_content synset_vector
            word_vector model lexicon"""


def everything(store):
    query = "SELECT md5(string_agg(t::text, '' ORDER BY t::text)) FROM senses.{} t"
    return {table: value(store, query.format(table)) for table in TABLES.split()}


def synsets(store, text, method="fast"):
    return {found.word: found.synset for found in store.tag(text, method)}


def test_new_senses_answer_every_query_and_go_without_a_trace(tiny):
    before = everything(tiny)
    measures = ["hybrid", "strict", "cosine", "path", "wup", "lch", "resnik", "lin", "jcn"]
    scores = [tiny.similarity("dog.n.01", "computer.n.01", measure) for measure in measures]
    added = tiny.add_lexicon(ROWS, "mine")
    assert added[:4] == ("mine", 6, 8, 0)
    assert added.names[:3] == ["tablet.n.01", "laptop.n.01", "terrier.n.02"]
    assert [lexicon[:4] for lexicon in tiny.lexicons()] == [("mine", 6, 8, 8)]
    assert tiny.lexicon_senses("mine")[0][1:4] == ("pooch", "n", "dog.n.01")
    for form, name in [
        ("Slates", "tablet.n.01"),
        ("jogged", "jog.v.01"),
        ("field mice", "field_mouse.n.01"),
        ("hugest", "huge.a.01"),
        ("pooches", "dog.n.01"),
    ]:
        assert [sense.synset for sense in tiny.lookup(form)] == [name]
    assert tiny.lcs("tablet.n.01", "terrier.n.02") == "tool.n.01"
    assert tiny.similarity("tablet.n.01", "computer.n.01", "path") == pytest.approx(1 / 3)
    for measure in measures:
        near = tiny.similarity("laptop.n.01", "computer.n.01", measure)
        assert tiny.similarity("laptop.n.01", "dog.n.01", measure) < near < 100
    assert scores == [tiny.similarity("dog.n.01", "computer.n.01", m) for m in measures]
    assert 0 < tiny.similarity("tablet.n.01", "laptop.n.01", "lin") < 1
    below = {found.synset for found in tiny.nearest("tool.n.01", under="computer.n.01")}
    assert below == {"laptop.n.01", "tablet.n.01"}
    assert tiny.nearest("run.v.01", 30, pos="v")[0].synset in (
        "jog.v.01",
        "move.v.01",
        "chase.v.01",
    )
    assert "jog.v.01" in {found.synset for found in tiny.nearest("run.v.01", 30, pos="v")}
    assert "slate" in {found.word for found in tiny.nearest_words("tablet", 3)}
    assert tiny.add_lexicon(ROWS, "mine") == added._replace(synsets=0, senses=0, unchanged=7)
    tiny.remove_lexicon("mine")
    assert everything(tiny) == before
    with pytest.raises(NotFoundError, match="no such lexicon"):
        tiny.remove_lexicon("mine")


@pytest.mark.parametrize("method", ["contextual", "fast", "first-sense", "mssa", "mssa-d"])
def test_a_store_that_is_open_notices_and_other_words_stay_as_they_were(tiny, tiny_url, method):
    plain = "The cat chased a mouse to the bank of the field."
    before = tiny.tag(plain, method)
    with Store(tiny_url) as other:
        other.add_lexicon(ROWS, "mine")
        found = synsets(tiny, "The pooches jogged to the laptops.", method)
        assert found == {"pooches": "dog.n.01", "jogged": "jog.v.01", "laptops": "laptop.n.01"}
        assert tiny.tag("a laptop", method, word="laptop")[0].definition == ROWS[1]["definition"]
        assert tiny.tag(plain, method) == before
        other.remove_lexicon("mine")
    assert synsets(pickle.loads(pickle.dumps(tiny)), "the laptops", method) == {}
    assert synsets(tiny, "the laptops", method) == {}


def test_context_chooses_between_a_new_sense_and_wordnets(tiny, tmp_path):
    scanner = row("terrier", "a program that searches a computer's files", "tool.n.01")
    tiny.add_lexicon([scanner | {"examples": "install terrier on the server"}], "mine")
    texts = [
        "I upgraded terrier and it indexed the disk.",
        "The terrier barked and wagged its tail.",
    ]

    def chosen(**options):
        return [tiny.tag(text, word="terrier", **options)[0].synset for text in texts]

    assert chosen() == ["terrier.n.02", "terrier.n.01"]
    tiny.annotate([Document("a", texts[0])], job="j")
    tiny.correct("j", "a", texts[0].index("terrier"), "terrier.n.02")
    tiny.tune(tmp_path / "tuned", job="j")
    assert chosen(weights=tmp_path / "tuned") == ["terrier.n.02", "terrier.n.01"]


@pytest.mark.parametrize("method", ["contextual", "accurate", "fast"])
def test_an_own_sense_isnt_passed_over_for_being_a_product(tiny, tiny_url, method):
    def abstentions():
        annotator = Annotator(DerivedTables(tiny_url), Recipe(method))
        found = annotator.find(["I can't get Terrier to open on my computer."])
        scorer = annotator.fast() if method == "fast" else annotator.contextual()
        return scorer.scores(found).abstentions

    before = abstentions()
    tiny.add_lexicon([row("Terrier", "a program that searches files", "tool.n.01")], "mine")
    terrier, *others = before - abstentions()
    assert terrier > 0.1 and not any(others)


def test_a_word_with_symbols_is_not_taken_for_another(tiny, caplog):
    tiny.add_lexicon([row("Dog++; Node.js user; CI/CD", "a tool", "tool", note="x")], "mine")
    assert "won't be tagged: Dog++, Node.js_user" in caplog.text and "'note'" in caplog.text
    assert tiny.lookup("dog++")[0].synset == "dog++.n.01"
    found = tiny.tag("The dog of the Vue.js user ran the CI/CD.", "fast", top=2)
    own = [r.word for r in found if "dog++.n.01" in {other.synset for other in r.alternatives}]
    assert own == ["CI/CD"]


def test_a_bad_row_is_refused_with_its_place_and_nothing_changes(tiny):
    tiny.add_lexicon(ROWS[1:2], "mine")
    before = everything(tiny)
    chain = [row(f"w{i}x", "a link", f"w{i + 1}x" if i < 120 else "tool") for i in range(121)]
    for bad, message in [
        ([row("app", "a program", "softwear.n.01")], "Row 2: there is no synset 'softwear.n.01'"),
        ([row("app", "a program", "tool.n.07")], "Did you mean tool.n.01"),
        ([row("app", "a program", "bank")], "Row 2: 'bank' has 2 senses"),
        ([row("app", "a program", "")], "Row 2: it has no hypernym"),
        ([row("app", "", "tool.n.01")], "Row 2: it needs a definition"),
        ([row("42", "a number", "tool.n.01")], "Row 2: the word '42' has no letter"),
        ([row("app", "a\0program", "tool.n.01")], "Row 2: its definition holds a control"),
        ([row("app", 7, "tool.n.01")], "Row 2: its definition must be text"),
        ([row("app", "a program", "run.v.01", pos="noun")], "Row 2: its part of speech is n"),
        ([row("app", "a program", "app")], "Row 2: its hypernyms form a cycle"),
        ([row("yin", "one", "yang.n.01"), row("yang", "two", "yin.n.01")], "Row 2: .*cycle.*Row 3"),
        ([{"lemma": "pooch", "pos": "v", "synset": "dog.n.01"}], "Row 2: its part of speech"),
        ([row("laptop", ROWS[1]["definition"], "tool.n.01")], "Row 2: the lexicon has this sense"),
        (chain, "100 steps below"),
    ]:
        with pytest.raises(InputError, match=message):
            tiny.add_lexicon([ROWS[3], *bad], "mine")
    assert everything(tiny) == before


def test_tables_are_read_as_people_save_them(tiny, tmp_path):
    import openpyxl

    cells = [["Lemma", "Part of speech", "Definition", "Hypernym", "Notes"]]
    cells += [["café racer", "Noun", "a light, quick tool", "tool.n.01", "new"]]
    book = openpyxl.Workbook()
    for line in cells:
        book.active.append(line)
    book.save(tmp_path / "book.xlsx")
    tabs = "".join("\t".join(line) + "\r\n" for line in cells)
    files = {
        "excel.csv": tabs.replace("\t", ";").encode("cp1252"),
        "unicode.txt": tabs.encode("utf-16"),
        "typed.csv": b"\xef\xbb\xbflemma, definition, hypernym, examples\n\n"
        + 'café racer, "a light, quick tool", Tool\n'.encode(),
    }
    assert tiny.add_lexicon(tmp_path / "book.xlsx") == ("book", 1, 1, 0, ["café_racer.n.01"])
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        assert tiny.add_lexicon(tmp_path / name, "book").unchanged == 1
    (tmp_path / "bad.csv").write_text("lemma,definition,hypernym\n\napp,a small, neat tool,tool\n")
    with pytest.raises(InputError, match=r"bad\.csv, line 3: it has 4 fields"):
        tiny.add_lexicon(tmp_path / "bad.csv")


EXTENSION = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.1.dtd">
<LexicalResource xmlns:dc="https://globalwordnet.github.io/schemas/dc/">
<LexiconExtension id="x" label="X" language="en" email="x@example.org" license="MIT" version="1">
  <Extends id="omw-en" version="1.4"/>
  <ExternalLexicalEntry id="omw-en-hunter-n"><Sense id="x-s1" synset="x-1"/></ExternalLexicalEntry>
  <LexicalEntry id="x-canis"><Lemma writtenForm="canis" partOfSpeech="n"/><Form writtenForm="canes"/>
    <Sense id="x-s2" synset="x-1"><Example>the canes howled</Example></Sense></LexicalEntry>
  <ExternalSynset id="{dog}"><SynsetRelation relType="hypernym" target="x-1"/></ExternalSynset>
  <Synset id="x-1" ili="" partOfSpeech="n" members="x-s2 x-s1"><Definition>a dog or wolf</Definition>
    <SynsetRelation relType="hypernym" target="{above}"/></Synset>
</LexiconExtension></LexicalResource>"""


def test_an_extension_may_put_a_synset_above_one_of_wordnets(tiny, tmp_path):
    query = (
        "SELECT name, 'omw-en-' || lpad(wordnet_offset::text, 8, '0') || '-n' FROM senses.synsets"
    )
    ids, before, file = dict(rows(tiny, query)), everything(tiny), tmp_path / "x.xml"
    file.write_text(EXTENSION.format(dog=ids["dog.n.01"], above=ids["terrier.n.01"]))
    with pytest.raises(InputError, match="cycle"):
        tiny.add_lexicon(file)
    file.write_text(EXTENSION.format(dog=ids["dog.n.01"], above=ids["pet.n.01"]))
    assert tiny.add_lexicon(file)[:3] == ("x", 1, 2)
    assert tiny.lookup("canes")[0].examples == ["the canes howled"]
    assert [sense.synset for sense in tiny.lookup("hunters")] == ["hunter.n.01", "canis.n.01"]
    assert [found.synset for found in tiny.descendants("canis.n.01")] == [
        "dog.n.01",
        "terrier.n.01",
    ]
    assert value(tiny, "SELECT senses.depth('terrier.n.01')") == 5
    assert tiny.similarity("canis.n.01", "terrier.n.01", "resnik") == pytest.approx(
        math.log(15 / 3)
    )
    tiny.remove_lexicon("x")
    assert everything(tiny) == before


def test_a_second_run_redoes_only_the_documents_with_new_words(tiny, tmp_path):
    texts = [
        "The dog barked.",
        "My laptops and a laptop ran.",
        "A pooch ran.",
        "No laptop? I'll run.",
    ]
    corpus = [Document(str(number), text) for number, text in enumerate(texts)]
    tiny.annotate(corpus, "fast", job="j")
    assert tiny.unknown_words("j", 1) == [("laptop", 2, 2, texts[1])]
    tiny.add_lexicon(ROWS[3:4], "gone")
    tiny.add_lexicon(ROWS[1:2], "tools")
    tiny.add_lexicon(ROWS[6:], "words")
    tiny.add_lexicon(ROWS[:1], "above")
    tiny.remove_lexicon("gone")  # which leaves a gap among the ids
    assert tiny.unknown_words("j") == []
    again = tiny.annotate(corpus[:3], "fast", job="j")  # the last is redone from its stored text
    assert (again.documents, again.replaced, again.unchanged) == (3, 3, 1)
    assert tiny.annotate(corpus, "fast", job="j").documents == 0
    tiny.annotate(corpus, "fast", job="fresh")
    assert contents(tiny, "j") == contents(tiny, "fresh")
    tiny.remove_job("fresh")
    for format, expected in [("csv", "laptop.n.01"), ("mssa", "laptops#99000025#n")]:
        tiny.export("j", format, tmp_path / "out")
        assert expected in (tmp_path / "out").read_text()
    tiny.import_corpus(tmp_path / "out", job="back")
    assert contents(tiny, "back")[2] == contents(tiny, "j")[2]
    tiny.remove_job("back")
    with pytest.raises(InputError, match="others build on its senses: above"):
        tiny.remove_lexicon("tools")
    tiny.remove_lexicon("above")
    for name in ("tools", "words"):
        with pytest.raises(InputError, match="jobs use its senses: j"):
            tiny.remove_lexicon(name)
    tiny.annotate([Document("2", "A dog ran.")], "fast", job="j")
    tiny.remove_lexicon("words")


def test_a_running_job_keeps_a_lexicon(tiny):
    def documents():
        yield Document("first", "")  # which is read before the job starts
        with pytest.raises(InputError, match="while the job j is running"):
            tiny.remove_lexicon("mine")
        yield Document("a", "a laptop")

    tiny.add_lexicon(ROWS, "mine")
    assert tiny.annotate(documents(), "fast", job="j").annotations == 1


def test_backups_and_models_of_words_take_the_new_senses(tiny, empty_url, tmp_path):
    (tmp_path / "words.txt").write_text("3 2\ncomputer 1 0\nanimal 0 1\nfolds 1 1\n")
    tiny.load_vectors(tmp_path / "words.txt", "words")
    tiny.add_lexicon(ROWS, "mine")
    assert np.allclose(tiny.synset_vectors(["laptop.n.01"], "words"), [[1, 0.5]])
    assert [found.synset for found in tiny.tag("laptop", "mssa", model="words")] == ["laptop.n.01"]
    tiny.backup(tmp_path / "backup")
    with Store(empty_url) as restored:
        restored.restore(tmp_path / "backup")
        assert everything(restored) == everything(tiny)
        assert restored.add_lexicon([row("netbook", "a small one", "laptop")], "more").senses == 1


def test_worker_processes_take_the_new_senses(tiny, monkeypatch):
    monkeypatch.setattr("senses.jobs.annotating.SMALL_CORPUS", 0)
    tiny.add_lexicon(ROWS, "mine")
    tiny.annotate([Document("a", "My laptops.")], "first-sense", job="j", workers=2)
    assert [found.synset for found in tiny.annotations("j", "a")] == ["laptop.n.01"]


def test_the_commands(tiny_url, tmp_path):
    (tmp_path / "a.tsv").write_text("lemma\tsynset\npooch\tdog.n.01\n")
    added = cli("lexicon", "add", tmp_path / "a.tsv", "--name", "mine", url=tiny_url)
    assert added.stdout == "Lexicon mine: added 1 sense, 0 new synsets\n"
    assert cli_json("lexicon", "list", url=tiny_url)[0]["senses"] == 1
    assert cli_json("lexicon", "remove", "mine", url=tiny_url) == {"removed": "mine"}


@pytest.mark.parametrize(
    ("lemma", "pos", "wanted"),
    [
        ("vlog", "v", "vlogs vlogged vlogging"),
        ("gamify", "v", "gamifies gamified gamifying"),
        ("rage_quit", "n", "rage_quits"),
        ("log_in", "v", "logs_in logged_in"),
        ("proof_of_work", "n", "proofs_of_work"),
        ("patch", "n", "patches"),
        ("vm", "n", "vms"),
    ],
)
def test_new_words_inflect(lemma, pos, wanted):
    assert {lemma, *wanted.split()} <= set(forms_of_new(lemma, pos, {}))
