"""Files of word pairs."""

import pytest

from senses import InputError
from senses.corpus.pairs import read_pairs
from tests.support import SHARED, needs_shared


@pytest.mark.parametrize(
    "content",
    [
        "ice cream,dog,1.5\ncat,car,3\n",
        "My ratings\n\nWord 1;Word 2;Score\r\nice cream;dog;1,5\r\n;;\r\ncat;car;3,0\r\n".encode(
            "utf-16"
        ),
        "# a comment\n1\tice cream\tdog\tN\t1.5\t9\n2\tcat\tcar\tN\t3\t9",
        '"ice cream" dog  1.5\ncat car 3 \n',
    ],
)
def test_pairs_as_people_save_them(write, content):
    assert [(*item.pair[:2], item.score) for item in read_pairs(write("p", content))] == [
        ("ice cream", "dog", 1.5),
        ("cat", "car", 3),
    ]


@pytest.mark.parametrize("first", ["", "a,b,score", "elk,ox,1"])
@pytest.mark.parametrize("broken", ["cat,car,n/a", "cat,car,NaN", "cat,car,", "cat,car,about 3"])
def test_a_broken_pair_is_never_dropped(write, first, broken):
    with pytest.raises(InputError, match="line 2"):
        read_pairs(write("p", f"{first}\n{broken}\ndog,fox,2\nowl,hen,3\n"))


@needs_shared
def test_every_shared_similarity_file():
    sizes = {
        path.stem: len(read_pairs(path, scored=True)) for path in (SHARED / "similarity").iterdir()
    }
    assert sizes == {
        **{
            "mc28": 28,
            "mc30": 30,
            "men-dev": 2000,
            "men-test": 1000,
            "men": 3000,
            "mturk287": 287,
            "mturk771": 771,
        },
        **{
            "rare-words": 2034,
            "rg65": 65,
            "scws": 2003,
            "simlex999": 999,
            "simverb-dev": 500,
            "wordsim353": 353,
        },
    }
    first = read_pairs(SHARED / "similarity/scws.txt")[0]
    assert (
        first.pair[:2] == ("Brazil", "nut")
        and "<b> nut </b>" in first.pair.context_b
        and first.score == 1.1
    )
