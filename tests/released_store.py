"""A program for the released code: fill the embedded store with a bit of everything, and back it up.

It runs in a folder that holds `wordnet`, `corpus` and `vectors.txt`.
"""

import senses


def last_sense(text, words):
    return [word.candidates[-1] for word in words]


if __name__ == "__main__":
    assert senses.__version__ == "0.1.0"
    with senses.Store() as store:
        store.load_wordnet(source="wordnet")
        store.annotate([senses.Document("gone", "A cat.")], "first-sense", job="removed")
        store.annotate("corpus", "fast", job="files")
        notes = [senses.Document("é/1", "The mice ran.", {"year": 1999}), senses.Document("0", "")]
        store.annotate(notes, "contextual", job="python")
        store.annotate(query="SELECT 7 AS id, 'A big dog.' AS text", method=last_sense, job="query")
        store.load_vectors("vectors.txt", "words")
        store.annotate("corpus", "mssa", job="paper", model="words")
        store.export("files", "mssa", "tokens.txt")
        store.import_corpus("tokens.txt", job="imported")
        store.train("files", "trained", min_count=1, dimensions=8, epochs=1, workers=1)
        store.load_information_content("counted", job="files")
        store.remove_job("removed")
        store.backup("backup.zip")
