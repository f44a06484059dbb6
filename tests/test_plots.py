from xml.etree import ElementTree

import pytest

from senses import InputError, Store
from senses.results import Collocate, Difference, SenseShare, TrendPoint

ODD = "_$5 & <b>$\x1b"


@pytest.fixture
def plot():
    with Store() as store:
        yield store.plot


def points(*values):
    return [TrendPoint(v, n, 10, n, n / 2, 2 * n, 1, "dog.n.01") for n, v in enumerate(values, 1)]


def texts(file):
    return [text.text for text in ElementTree.parse(file).findall(".//{*}text")]


def test_numbers_and_dates_are_placed_by_their_distance_and_names_in_rows(plot):
    [line] = plot(points("1800", "1810", "1900")).axes[0].lines
    assert line.get_xydata().tolist() == [[1800, 1], [1810, 2], [1900, 3]]
    [line] = plot(points("2020-01", "2020-03")).axes[0].lines
    assert line.get_xydata()[1, 0] - line.get_xydata()[0, 0] == 60
    axes = plot(points("1800", "unknown")).axes[0]
    assert [tick.get_text() for tick in axes.get_yticklabels()] == ["1800", "unknown"]
    assert [ends[:, 0].tolist() for ends in axes.collections[0].get_segments()] == [
        [0.5, 2],
        [1, 4],
    ]


@pytest.mark.parametrize(
    "rows",
    [
        points(ODD),
        [SenseShare(ODD, "dog.n.01", 1, 2, 0.5, 0.1, 0.9, "an animal")],
        [Difference("dog.n.01", 1, 2, 10, 20, 3.5, None)],
        [Collocate(ODD, 2, 9.5, 3.5, 2, 0.5, 7, "")],
    ],
)
def test_labels_stay_text(plot, rows, tmp_path):
    plot(rows, tmp_path / "a.svg", title=r"$5 for 100% #1_ \$x$", sides=[ODD, "b"])
    assert {r"$5 for 100% #1_ \$x$", ODD[:-1]} <= set(texts(tmp_path / "a.svg"))


def test_formats_and_refusals(plot, tmp_path):
    for name, start in [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")]:
        plot(points("1", "2"), tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    plot(points("1", "2")).savefig(tmp_path / "a.pdf")
    before = (tmp_path / "a.pdf").read_bytes()
    assert b"/FontFile2" in before and b"/Type3" not in before
    for wrong in ([], [1], points(*map("name {}".format, range(101)))):
        with pytest.raises(InputError):
            plot(wrong, tmp_path / "a.pdf")
    assert (tmp_path / "a.pdf").read_bytes() == before


def test_a_notebook_gets_a_picture(plot):
    assert plot(points("1800", "1810"))._repr_png_().startswith(b"\x89PNG")
