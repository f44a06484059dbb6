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


def shows(shown, printed):
    """Compare an example with what was printed.

    `…` stands for the rest of a cell or a line, or alone on its line for any lines. Columns may be
    of other widths, and a decimal may differ in its last digits, as processors round differently.
    """
    decimal = r"(?<![\w.])(-?\d+\.\d{2,})(?![\w.])"
    pattern = ""
    for line in map(squeezed, shown.strip().splitlines()):
        parts = (re.escape(part).replace("…", ".*") for part in re.split(decimal, line)[::2])
        pattern += r"(?:.*\n)*" if line == "…" else decimal.join(parts) + r"\n"
    match = re.fullmatch(pattern, "".join(f"{squeezed(x)}\n" for x in printed.strip().splitlines()))
    numbers = [float(number) for number in re.findall(decimal, shown)]
    return bool(match) and list(map(float, match.groups())) == pytest.approx(numbers, abs=0.025)


def squeezed(line):
    return " ".join(line.split())


def test_an_example_may_differ_from_the_output_only_as_allowed():
    shown = "word  synset  confidence\nbank  bank.n.01  0.745  sloping …\n…\n"
    printed = (
        "word synset confidence\nbank   bank.n.01 0.751 sloping land\nriver river.n.01 1.000\n"
    )
    assert shows(shown, printed)
    for old, new in [("0.751", "0.851"), ("bank.n.01", "bank.n.02"), ("word", "extra\nword")]:
        assert not shows(shown, printed.replace(old, new))


def test_commands(store):
    """They run in order, as later ones use the jobs of earlier ones."""
    examples = [
        example.partition("\n")[::2]
        for block in blocks("console")
        for example in re.split(r"(?m)^\$ ", block.values[0])
        if example.startswith("senses ")
    ]
    assert any(shown for _, shown in examples)
    for command, shown in examples:
        result = cli(*shlex.split(command)[1:], cwd=ROOT)
        printed = result.stdout or result.stderr  # a command with no results gives a notice
        assert shows(shown, printed) if shown else printed, f"{command}\n{printed}"
        assert "Nothing found" not in result.stderr, command


def test_python(store):
    failed, attempted = doctest.testfile(
        str(ROOT / "docs/python.md"), module_relative=False, encoding="utf-8"
    )
    assert attempted and not failed


@pytest.mark.parametrize(
    "module",
    [
        ".".join(file.relative_to(ROOT).with_suffix("").parts)
        for file in sorted((ROOT / "senses").rglob("*.py"))
        if ">>> " in file.read_text()
    ],
)
def test_docstrings(store, module):
    failed, attempted = doctest.testmod(import_module(module), extraglobs={"store": store})
    assert attempted and not failed


def test_links_and_names():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./]+)(?:#[\w-]+)?\)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
    table = (ROOT / "docs/python.md").read_text().split("| Topic |")[1].split("\n\n")[0]
    assert all(hasattr(Store, name) for name in re.findall(r"`(\w+)`", table))
