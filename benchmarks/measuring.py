"""Timing, reporting, and the inputs that sections share."""

import bz2
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import psutil
from gensim.models import KeyedVectors

from senses.tagging.derived import DerivedTables
from senses.wordnet import sources
from senses.wordnet.reading import open_wordnet

SHARED = Path(__file__).parents[2] / "shared" / "data"
SENSES = str(Path(sys.executable).with_name("senses"))
PREFIX = "bench-"


def seconds(action, repeats=1):
    """Return the median time of an action."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def report(what, ours, peer="", ratio=None):
    print(f"| {what} | {ours} | {peer} | {'' if ratio is None else f'{ratio:.2f}'} |", flush=True)


def rate(what, count, action, peer=None, peer_name="NLTK", repeats=1):
    """Report how many things an action does a second, beside a peer's rate."""
    ours = count / seconds(action, repeats)
    report(
        what, f"{ours:,.0f}/s", f"{peer_name} {peer:,.0f}/s" if peer else "", peer and ours / peer
    )


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True, **options
    ).stdout


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # the peak resident size of its largest process, shared pages included
    result: dict


def measure(*arguments, also=list, as_json=True):
    """Run a command of ours; `also` lists further processes whose memory counts."""
    start, peak = time.perf_counter(), 0
    command = [SENSES, *map(str, arguments), *["--json"] * as_json]
    with (
        tempfile.TemporaryFile() as file,
        psutil.Popen(command, stdout=file, stderr=subprocess.PIPE) as process,
    ):
        while process.poll() is None:
            with suppress(psutil.Error):
                members = [process, *process.children(), *also()]
                peak = max(peak, *(member.memory_info().rss for member in members))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.2)
        elapsed = time.perf_counter() - start
        file.seek(0)
        if process.returncode:
            raise RuntimeError(process.stderr.read().decode())
        return Measured(elapsed, peak / 1e6, json.load(file) if as_json else {})


class Bench:
    def __init__(self, store, scratch):
        self.store, self.scratch, self._open = store, scratch, ExitStack()

    def sql(self, query, *parameters):
        with self.store.connection() as connection:
            cursor = connection.execute(query, parameters or None)
            return cursor.fetchall() if cursor.description else None

    @cached_property
    def nltk(self):
        return self._open.enter_context(open_wordnet(sources.edition_folder("3.0")))

    def in_new_nltk(self, code):
        """Run code in a new Python that has imported NLTK's WordNet as `wn`."""
        for name in ("wordnet", "wordnet_ic"):
            if not (folder := self.scratch / "nltk_data/corpora" / name).exists():
                shutil.copytree(sources.package(name), folder)
        environment = os.environ | {"NLTK_DATA": str(self.scratch / "nltk_data")}
        program = f"from nltk.corpus import wordnet as wn, wordnet_ic; {code}"
        return lambda: run(sys.executable, "-c", program, env=environment)

    @cached_property
    def gensim(self):
        """The default model's synsets."""
        vectors, derived = KeyedVectors(384), DerivedTables(run(SENSES, "db", "url").strip())
        names = [name.decode() for name in derived.inventory.synset_names]
        vectors.add_vectors(names, derived.synset_vectors())
        return vectors

    @cached_property
    def wikipedia(self):
        """The shared articles unpacked, as (all, a tenth)."""
        whole, tenth = self.scratch / "wikipedia", self.scratch / "tenth"
        for folder in (whole, tenth):
            folder.mkdir()
        for number, file in enumerate(sorted((SHARED / "wikipedia/articles").iterdir())):
            (whole / file.stem).write_bytes(bz2.decompress(file.read_bytes()))
            if number % 10 == 0:
                (tenth / file.stem).symlink_to(whole / file.stem)
        return whole, tenth

    def text(self, folder):
        return re.sub(
            r"</?doc.*\n", "", "".join(file.read_text() for file in sorted(folder.iterdir()))
        )

    @cached_property
    def google(self):
        """NLTK's sample of Google News, as a model."""
        if "google-news-sample" in {model.name for model in self.store.models()}:
            return "google-news-sample"
        return self.store.load_vectors(
            sources.package("word2vec_sample") / "pruned.word2vec.txt", f"{PREFIX}google"
        ).name

    @cached_property
    def jobs(self):
        """`fast` on all the articles and on a tenth."""
        names = (f"{PREFIX}fast", f"{PREFIX}fast-tenth")
        for corpus, name in zip(self.wikipedia, names, strict=True):
            self.store.annotate(corpus, "fast", job=name)
        return names
