"""Runs of one job on a corpus that changes: a document keeps its name, its text and its order."""

import gzip
import json
import os
import random
from collections import Counter
from itertools import count

import pytest

from senses import Document, InputError
from senses.annotations.reading import read_job
from senses.corpus.documents import Failure, ReadOptions
from senses.corpus.files import Files
from tests.support import contents, rows


def stored(store, job="j"):
    return dict(rows(store, "SELECT name, text FROM senses.documents WHERE job = %s", job))


def annotate(store, corpus=None, job="j", **options):
    return store.annotate(corpus, "first-sense", job=job, workers=1, **options)


def write(path, *records, tail=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps({"id": id, "text": text}) + "\n" for id, text in records)
    path.write_text("".join(lines) + tail)
    return path


class Source:
    def __init__(self, folder, file):
        self.folder, self.file = folder, file
        self.records = []  # (id, text) in order
        self.state = "whole"  # or broken, empty or deleted
        self.stored = {}  # what the job should hold: a text by id
        self.has_moved = False

    def readable(self):
        return {"whole": self.records, "broken": self.records[:1]}.get(self.state, [])


class World:
    """Two folders of files whose ids collide, and what a job of them should hold."""

    def __init__(self, root, seed):
        self.chance, self.numbers = random.Random(seed), count()
        self.folders = {name: root / name for name in "AB"}
        for folder in self.folders.values():
            folder.mkdir()
        self.sources, self.names = [], {}
        for folder in "AAB":
            self.add_file(folder)

    def path(self, source):
        return self.folders[source.folder] / source.file

    def text(self):
        return f"The dog {next(self.numbers)}."

    def file_name(self):
        return f"{self.chance.choice('abc')}{next(self.numbers)}.jsonl"

    def save(self, source):
        if source.state == "deleted":
            self.path(source).unlink(missing_ok=True)
        else:
            write(self.path(source), *source.readable(), tail='{"id' * (source.state == "broken"))

    def add_file(self, folder):
        source = Source(folder, self.file_name())
        source.records = [(id, self.text()) for id in self.chance.sample(range(6), 3)]
        self.sources.append(source)
        self.save(source)

    def change(self):
        """A source that has moved stays as it is until it is read, so that it can be recognised."""
        chance = self.chance
        if not (settled := [source for source in self.sources if not source.has_moved]):
            return
        source = chance.choice(settled)
        records, at = source.records, chance.randrange(len(source.records))
        is_current = source.state == "whole" and dict(records) == source.stored
        match chance.choice(["file", "add", "edit", "drop", "shuffle", "state", "state", "rename"]):
            case "file":
                self.add_file(source.folder)
            case "add":
                records.insert(at, (min({*range(99)} - dict(records).keys()), self.text()))
            case "edit":
                records[at] = (records[at][0], self.text())
            case "drop" if len(records) > 1:
                del records[at]
            case "shuffle":
                chance.shuffle(records)
            case "state":
                is_whole = source.state == "whole"
                source.state = (
                    chance.choice(["broken", "empty", "deleted"]) if is_whole else "whole"
                )
            case "rename" if is_current:
                self.path(source).unlink()
                source.folder, source.file = chance.choice("AB"), self.file_name()
                source.has_moved = True
        self.save(source)

    def move_folder(self, name):
        inside = [source for source in self.sources if source.folder == name]
        if all(
            s.state == "whole" and dict(s.records) == s.stored and not s.has_moved for s in inside
        ):
            folder = self.folders[name]
            self.folders[name] = folder.rename(folder.with_name(f"{name}{next(self.numbers)}"))

    def expect(self, folders, prune):
        """Update the model. Return the counts of the summary, and the texts read, in order."""
        counts, order = Counter(), []
        for folder in folders:
            inside = sorted((s for s in self.sources if s.folder == folder), key=lambda s: s.file)
            for source in inside:
                for id, text in source.readable():
                    old = source.stored.get(id)
                    counts["added" if not old else "unchanged" if old == text else "replaced"] += 1
                    source.stored[id] = text
                    order.append(text)
                source.has_moved = False
                is_gone = source.state == "deleted" and any(s.readable() for s in inside)
                if prune and (source.state == "whole" or is_gone):
                    for id in source.stored.keys() - dict(source.readable()).keys():
                        counts["pruned"] += 1
                        del source.stored[id], self.names[source, id]
        return counts, order

    def check(self, store, order):
        names = {text: name for name, text in stored(store).items()}
        expected = {(s, id): text for s in self.sources for id, text in s.stored.items()}
        assert sorted(stored(store).values()) == sorted(expected.values())
        for document, text in expected.items():
            assert self.names.setdefault(document, names[text]) == names[text]
        blocks = read_job(store._database.url(), "j", store._derived.inventory)
        exported = [name for block in blocks for name in block.names]
        assert [name for name in exported if name in map(names.get, order)] == [
            names[t] for t in order
        ]
        assert [row.document for row in store.find_passages("dog.n.01", "j")] == exported
        assert [row.document for row in store.concordance("dog.n.01", "j", k=4)] == exported[:4]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SENSES_TEST_SEEDS", 2))))
def test_runs_agree_with_a_plain_model(tiny, tmp_path, seed):
    world = World(tmp_path, seed)
    for _ in range(14):
        chance = world.chance
        for _ in range(chance.randrange(5)):
            world.change()
        folders, prune = chance.choice(["A", "B", "AB", "BA"]), chance.random() < 0.5
        if any(source.has_moved for source in world.sources):
            folders = "AB"
        if not any(source.readable() for source in world.sources if source.folder in folders):
            continue
        if chance.random() < 0.3:
            world.move_folder(folders[0])
        summary = annotate(tiny, [world.folders[name] for name in folders], prune=prune)
        counts, order = world.expect(folders, prune)
        keys = ("added", "replaced", "unchanged", "pruned")
        assert {key: getattr(summary, key) for key in keys} == {key: counts[key] for key in keys}
        world.check(tiny, order)
    annotate(tiny, [Document(*item) for item in stored(tiny).items()], job="fresh")
    assert contents(tiny, "j") == contents(tiny, "fresh")


def test_files_keep_their_first_names_in_company_and_after_a_move(tiny, tmp_path):
    for name in ("A/x.txt", "A/y.txt", "A/z.txt", "B/x.txt", "C/x.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    annotate(tiny, tmp_path / "A")
    (tmp_path / "A/w.txt").write_text("new")
    annotate(tiny, [tmp_path / "A", tmp_path / "B"])
    annotate(tiny, tmp_path / "C", prune=True)
    moved = (tmp_path / "A").rename(tmp_path / "moved")
    (moved / "y.txt").write_text("edited")
    (moved / "z.txt").unlink()
    summary = annotate(tiny, f"{moved}/**/*.txt", prune=True)
    assert (summary.added, summary.replaced, summary.unchanged, summary.pruned) == (0, 1, 2, 1)
    assert stored(tiny) == {
        **{"w.txt": "new", "x.txt": "A/x.txt", "y.txt": "edited"},
        **{"B/x.txt": "B/x.txt", "C/x.txt": "C/x.txt"},
    }


def test_a_later_export_of_the_same_name_replaces_nothing(tiny, tmp_path):
    annotate(tiny, january := write(tmp_path / "jan/export.jsonl", (1, "dog")))
    january.unlink()
    annotate(tiny, write(tmp_path / "feb/export.jsonl", (1, "cat")), prune=True)
    assert stored(tiny) == {"1": "dog", "feb/export.jsonl#1": "cat"}


def test_what_has_no_address_replaces_nothing_unless_its_job_is_named(tiny, tmp_path):
    for text in ("dog", "cat", "dog", "cat"):
        annotate(tiny, [Document("1", text)], job=None)
        annotate(tiny, [Document("1", text)], job="named")
        with write(tmp_path / "piped", (1, text)).open() as file:
            annotate(tiny, f"/dev/fd/{file.fileno()}", job="piped")
    assert stored(tiny, "documents-first-sense") == {"1": "dog", "1#2": "cat"}
    assert sorted(stored(tiny, "piped").values()) == ["cat", "dog"]
    assert stored(tiny, "named") == {"1": "cat"}


def test_a_record_that_goes_to_another_file_keeps_its_name(tiny, tmp_path):
    write(tmp_path / "a.jsonl", (1, "dog"))
    write(tmp_path / "b.jsonl", (2, "cat"), (3, "mice"))
    annotate(tiny, tmp_path)
    write(tmp_path / "a.jsonl", (1, "dog"), (2, "cat"))
    write(tmp_path / "b.jsonl", (3, "mice"))
    assert annotate(tiny, tmp_path, prune=True).unchanged == 3
    assert rows(tiny, "SELECT file FROM senses.documents WHERE name = '2'") == [("a.jsonl",)]


def test_one_id_twice_in_a_file_and_the_first_breaks(tiny, tmp_path):
    annotate(tiny, file := write(tmp_path / "a.jsonl", (1, "dog"), (1, "cat")))
    file.write_text(file.read_text().replace('"dog"', ""))
    assert annotate(tiny, file, prune=True).unchanged == 1
    assert stored(tiny) == {"1": "dog", "1#2": "cat"}


@pytest.mark.parametrize("batch", [1, 10_000])
def test_the_later_of_one_id_in_a_live_stream_wins(tiny, monkeypatch, batch):
    monkeypatch.setattr("senses.jobs.annotating._QUICK_BATCH", batch)
    versions = [("1", "dog"), ("2", "mice"), ("1", "cat"), ("1", "river")]
    summary = annotate(tiny, (Document(*version) for version in versions))
    assert (summary.added, summary.replaced) == (2, 2)
    assert stored(tiny) == {"1": "river", "2": "mice"}
    assert rows(tiny, "SELECT sum(count) FROM senses.sense_counts") == [(2,)]


def test_prune_spares_an_empty_folder_and_one_that_is_out_of_reach(tiny, tmp_path):
    files = [write(tmp_path / f"{name}/a.jsonl", (name, "dog")) for name in ("A", "B", "disk")]
    (tmp_path / "A/mounted").symlink_to(tmp_path / "disk")
    folders = [tmp_path / "A", tmp_path / "B"]
    annotate(tiny, folders)
    files[1].unlink()
    (tmp_path / "disk").rename(tmp_path / "away")
    summary = annotate(tiny, folders, prune=True)
    assert (summary.pruned, summary.failures, len(stored(tiny))) == (0, 2, 3)
    for job in ("j", "new"):
        with pytest.raises(InputError, match="nothing to read"):
            annotate(tiny, folders[1], job, prune=True)
    assert [(job.name, job.state, job.documents) for job in tiny.jobs()] == [("j", "finished", 3)]


def test_a_file_that_is_rewritten_while_it_is_read_fails(tmp_path):
    file = write(tmp_path / "a.jsonl", (1, "dog"), (2, "cat"))
    items = iter(Files([file], ReadOptions()))
    next(items)
    file.write_text("")
    assert list(items)[-1] == Failure("a.jsonl", None, "changed while it was read; run this again")


def test_files_that_are_decompressed_ahead_read_as_the_others_do(tmp_path, monkeypatch):
    for name in "abcdefg":
        packed = gzip.compress("\n".join(f"{name} {number}" for number in range(9999)).encode())
        (tmp_path / f"{name}.gz").write_bytes(packed[:-999] if name == "c" else packed)
    usual = list(Files([tmp_path], ReadOptions("lines")))
    monkeypatch.setattr("senses.corpus.files._READ_AHEAD", range(1 << 20))
    assert list(Files([tmp_path], ReadOptions("lines"))) == usual
    items = iter(Files([tmp_path], ReadOptions("lines")))
    next(items)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"Another text."))
    assert [item.file for item in items if isinstance(item, Failure)] == ["a.gz", "c.gz"]


def test_queries(tiny):
    for table in ("notes", "others"):
        rows(tiny, f"CREATE TABLE {table} (id integer PRIMARY KEY, body text, price numeric)")
        rows(tiny, f"INSERT INTO {table} SELECT i, '{table}', 1.5 FROM generate_series(1, 3) i")
    annotate(tiny, query="SELECT * FROM notes")
    rows(tiny, "DELETE FROM notes WHERE id = 1; UPDATE notes SET body = NULL WHERE id = 2")
    assert annotate(tiny, query="SELECT * FROM notes", prune=True).pruned == 1
    assert "id 2" in tiny.failures("j")[0].cause
    rows(tiny, "UPDATE notes SET body = 'edited' WHERE id = 3")
    annotate(tiny, query="SELECT * FROM notes WHERE id = 3")
    annotate(tiny, query="SELECT * FROM others WHERE id = 3", prune=True)
    assert stored(tiny) == {"2": "notes", "3": "edited", "query#3": "others"}
    assert rows(tiny, "SELECT DISTINCT metadata FROM senses.documents") == [({"price": 1.5},)]
    with pytest.raises(InputError, match="2 columns called 'id'"):
        annotate(tiny, query="SELECT n.id, o.id, n.body FROM notes n, others o")
