import pytest

from senses import Document, InputError
from tests.support import prose, value


def test_refining_again_follows_the_jobs_documents(tiny):
    def refine(**options):
        tiny.refine("j", "m", 1, min_count=1, dimensions=4, epochs=1, workers=1, **options)
        return {model.name: model for model in tiny.models()}

    def annotate(*texts):
        documents = [Document(str(i), text) for i, text in enumerate(texts)]
        tiny.annotate(documents, "first-sense", job="j", prune=True)

    annotate(prose(20, 0))
    first = refine()
    annotate(prose(20, 0))
    assert refine() == first
    annotate(prose(20, 0), "The big hunter has a small tool.")
    second = refine()
    for name in ("m", "m-1r"):
        assert tiny.similarity("hunter.n.01", "tool.n.01", "cosine", name) is not None
        assert second[name].synsets > first[name].synsets
    assert value(tiny, "SELECT documents FROM senses.jobs WHERE name = 'm-1r'") == 2
    with pytest.raises(InputError, match="There is a model named"):
        refine(seed=2)  # a model that was trained otherwise is never replaced
