"""One real server a run. It holds the full WordNet, and a tiny one that each test may clone."""

import itertools
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from platformdirs import user_cache_path

from senses import Store
from senses.db.embedded import EmbeddedServer
from senses.runtime import folders
from senses.wordnet import sources
from tests import tiny_wordnet
from tests.encodings import remembered_encodings
from tests.support import ROOT, rows

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
KEPT = Path(os.environ.get("SENSES_TEST_DOWNLOADS") or user_cache_path("senses-tests"))
_numbers = itertools.count()


@contextmanager
def scratch_folder():
    """A folder that the server's own user can enter, which pytest's are not."""
    folder = Path(tempfile.mkdtemp(prefix="senses-test-")).resolve()
    folder.chmod(0o755)
    try:
        yield folder
    finally:
        for version_file in folder.glob("**/data/PG_VERSION"):
            EmbeddedServer(version_file.parent.parent).stop()
        shutil.rmtree(folder)


@pytest.fixture(scope="session", autouse=True)
def home():
    """Downloads are kept between runs; the product's other caches are not."""
    with scratch_folder() as folder, pytest.MonkeyPatch.context() as patch:
        (folder / "cache").mkdir()
        for name in ("nltk", "conda"):
            (KEPT / name).mkdir(parents=True, exist_ok=True)
            (folder / "cache" / name).symlink_to(KEPT / name)
        patch.delenv("SENSES_DATABASE_URL", raising=False)
        patch.setenv("SENSES_HOME", str(folder / "home"))
        patch.setenv("SENSES_CACHE", str(folder / "cache"))
        yield folders.home()


@pytest.fixture(scope="session")
def server(home):
    embedded = EmbeddedServer(home)
    embedded.ensure_running()
    return embedded


@contextmanager
def own_server(server):
    """Another embedded server, not yet started, which borrows the first one's programs."""
    with scratch_folder() as folder:
        (folder / "home").mkdir(0o755)
        (folder / "home" / server._programs.name).symlink_to(server._programs)
        yield EmbeddedServer(folder / "home")


@pytest.fixture(scope="session")
def store(server):
    """The embedded store, with WordNet 3.0 and the job `examples`."""
    with Store() as full:
        with remembered_encodings(KEPT / "encoded"):
            full.annotate(ROOT / "examples", job="examples")  # an empty store loads WordNet first
        yield full


@pytest.fixture(scope="session")
def nltk_wordnet(home):
    from senses.wordnet.reading import open_wordnet

    with open_wordnet(sources.edition_folder("3.0")) as wordnet:
        yield wordnet


@pytest.fixture(scope="session")
def tiny_source(tmp_path_factory):
    return tiny_wordnet.write(tmp_path_factory.mktemp("wordnet"))


@pytest.fixture(scope="session")
def tiny_template(server, tiny_source):
    rows(server.url(), "CREATE DATABASE tiny")
    with Store(server.url("tiny")) as template:
        template.load_wordnet(source=tiny_source)
    return "tiny"


@contextmanager
def database(server, template="template1"):
    name = f"test_{next(_numbers)}"
    rows(server.url(), f"CREATE DATABASE {name} TEMPLATE {template}")
    yield server.url(name)
    rows(server.ensure_running(), f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def empty_url(server):
    with database(server) as url:
        yield url


@pytest.fixture
def tiny_url(server, tiny_template):
    with database(server, tiny_template) as url:
        yield url


@pytest.fixture
def tiny(tiny_url):
    with Store(tiny_url) as clone:
        yield clone


@pytest.fixture
def scratch():
    with scratch_folder() as folder:
        yield folder
