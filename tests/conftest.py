"""Each test process has a real server, with a tiny WordNet that each test may clone.

`make test` runs two such processes. One of them loads the full WordNet, and takes every test that
needs it. The other starts on the rest, a file at a time.
"""

import gc
import itertools
import os
import shutil
import signal
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from platformdirs import user_cache_path

from senses import Store
from senses.db import embedded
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
gc.set_threshold(100_000)  # NLTK and PyTorch hold millions of objects, and a search finds no cycles
# A shell's background job ignores SIGINT, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
KEPT = Path(os.environ.get("SENSES_TEST_DOWNLOADS") or user_cache_path("senses-tests"))
# Taken first, so that neither process is left alone with one of them at the end.
SLOW_FILES = ["test_faults", "test_embedded_server", "test_external_server", "test_tuning"]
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


def pytest_configure(config):
    """Give the run one cache, which its processes inherit. Only downloads and gensim outlast it."""
    if hasattr(config, "workerinput"):
        return
    config.add_cleanup((stack := ExitStack()).close)
    cache = stack.enter_context(scratch_folder())
    for name in ("nltk", "conda", "gensim"):
        (KEPT / name).mkdir(parents=True, exist_ok=True)
        (cache / name).symlink_to(KEPT / name)
    patch = stack.enter_context(pytest.MonkeyPatch.context())
    patch.setenv("SENSES_CACHE", str(cache))
    patch.delenv("SENSES_DATABASE_URL", raising=False)
    if config.getoption("numprocesses", None):  # idle threads would spin on the other's core
        patch.setenv("OMP_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if not hasattr(config, "workerinput"):
        return

    def group(item):
        return "store" if "store" in item.fixturenames else item.path.stem

    places = {name: place for place, name in enumerate(["store", *SLOW_FILES])}
    items.sort(key=lambda item: places.get(group(item), len(places)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))


@pytest.fixture(scope="session", autouse=True)
def home():
    with scratch_folder() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENSES_HOME", str(folder / "home"))
        # No test cuts the power. A server that a command creates keeps the product's settings.
        patch.setattr(embedded, "_SETTINGS", f"{embedded._SETTINGS}fsync = off\n")
        yield folders.home()


@pytest.fixture(scope="session")
def server(home):
    running = EmbeddedServer(home)
    running.ensure_running()
    return running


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
            full.load_wordnet(wait=True)
        full.annotate(ROOT / "examples", job="examples")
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


@pytest.fixture
def write(tmp_path):
    """A function that saves text or bytes under a name, and returns the path."""

    def write(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
