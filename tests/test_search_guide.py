"""The guide that opens docs/search.md works, step by step, on the full WordNet."""

import doctest
import re
import shlex

from tests.support import ROOT, cli, rows
from tests.test_docs import shows

STEP = re.compile(r"```(pgsql|shell-session|pycon)\n(.*?)```(?:\n```text\n(.*?)```)?", re.DOTALL)


def test_the_guide_takes_a_table_to_search(store):
    steps = STEP.findall((ROOT / "docs/search.md").read_text())
    assert {language for language, *_ in steps} == {"pgsql", "shell-session", "pycon"}
    for language, code, shown in steps:
        if language == "pgsql":
            assert "".join(f"{'|'.join(map(str, row))}\n" for row in rows(store, code)) == shown
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(code, {}, "guide", None, 0)
            assert not doctest.DocTestRunner().run(example).failed
        else:
            for example in code.split("$ senses ")[1:]:
                command, _, output = example.partition("\n")
                printed = cli(*shlex.split(command)).stdout
                assert not output or shows(output, printed), printed
    store.correct("tickets", "1", 11, "lobster.n.02")  # the animal, which is a twin of the food
    whys = {row.document: row.why for row in store.search_documents("seafood", "tickets")}
    assert whys["1"] == '"lobster" is below seafood.n.01 in a related sense'
    store.unfollow("tickets")
    store.remove_job("tickets")
    rows(store, "DROP TABLE tickets")
