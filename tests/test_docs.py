"""The examples in the docs and the docstrings run, and print what they say."""

import doctest
import re
import shlex
from importlib import import_module

import pytest

from senses import Store
from tests.support import ROOT, cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = re.compile(rf"```{language}\n(.*?)```(?:\n```text\n(.*?)```)?", re.DOTALL)
    return [
        pytest.param(*block, id=page.name)
        for page in PAGES
        for block in pattern.findall(page.read_text())
    ]


@pytest.mark.parametrize(("query", "output"), blocks("sql"))
def test_sql(store, query, output):
    assert cli("db", "psql", "-XAtc", query).stdout == output


def test_commands(store):
    lines = [
        line
        for block in blocks("console")
        for line in block.values[0].splitlines()
        if line.startswith("$ senses ")
    ]
    for line in lines:
        result = cli(*shlex.split(line)[2:], cwd=ROOT)
        assert result.stdout or "Removed" in result.stderr, line


def test_python(store):
    failed, attempted = doctest.testfile(
        str(ROOT / "docs/python.md"), module_relative=False, encoding="utf-8"
    )
    assert attempted and not failed


@pytest.mark.parametrize(
    "module",
    [
        "store.facade",
        "store.loading",
        "store.tagging",
        "store.job_tasks",
        "store.text_queries",
        "store.word_queries",
        "store.job_queries",
        "db.views",
        "corpus.documents",
    ],
)
def test_docstrings(store, module):
    failed, attempted = doctest.testmod(
        import_module(f"senses.{module}"), extraglobs={"store": store}
    )
    assert attempted and not failed


def test_links_and_names():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./]+)(?:#[\w-]+)?\)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
    table = (ROOT / "docs/python.md").read_text().split("| Topic |")[1].split("\n\n")[0]
    assert all(hasattr(Store, name) for name in re.findall(r"`(\w+)`", table))
