"""One call of each query, through SQL, Python and the CLI."""

import shlex
from functools import partial

import numpy as np
from gensim.models import KeyedVectors
from nltk.wsd import lesk

from benchmarks.measuring import SENSES, report, run, seconds
from senses.wordnet import sources


def warm(action):
    """Return the median time of a call, in milliseconds."""
    action()
    return 1000 * seconds(action, 3 if seconds(action) > 0.05 else 51)


def through_each(bench, what, sql, python, command, peer=None):
    """Time a query; the ratio is the peer's time, warm and in memory, to Python's."""
    times = {
        "SQL": sql and warm(partial(bench.sql, f"SELECT * FROM senses.{sql}")),
        "Python": warm(python),
    }
    parts = [f"{name} {time:,.2f} ms" for name, time in times.items() if time]
    if command:
        parts.append(f"CLI {seconds(partial(run, SENSES, *shlex.split(command)), 3):.2f} s")
    theirs = peer and warm(peer)
    report(
        what,
        ", ".join(parts),
        f"{theirs:.3f} ms" if peer else "",
        peer and theirs / times["Python"],
    )


def lexicon(bench):
    store, nltk, vectors, google = bench.store, bench.nltk, bench.gensim, bench.google
    words = KeyedVectors.load_word2vec_format(
        str(sources.package("word2vec_sample") / "pruned.word2vec.txt")
    )
    query, description = ["money", "river", "bank", "interest"], "a doctor who treats animals"
    for row in [
        ("`lookup`, beside NLTK", "lookup('banks')", lambda: store.lookup("banks"), "lookup banks",
         lambda: [(s.name(), s.definition(), s.lemmas()[0].key(), s.lemmas()[0].count()) for s in nltk.synsets("banks")]),
        ("`ancestors`, beside NLTK", "ancestors('dog.n.01')", lambda: store.ancestors("dog.n.01"), None,
         lambda: nltk.synset("dog.n.01").hypernym_distances()),
        ("`descendants` of animal.n.01, beside NLTK", "descendants('animal.n.01')", lambda: store.descendants("animal.n.01"), None,
         lambda: list(nltk.synset("animal.n.01").closure(lambda s: s.hyponyms() + s.instance_hyponyms()))),
        ("`hypernym_paths`, beside NLTK", "hypernym_paths('dog.n.01')", lambda: store.hypernym_paths("dog.n.01"), None,
         lambda: nltk.synset("dog.n.01").hypernym_paths()),
        ("`word_similarity`, beside NLTK's best wup", "word_similarity('bank', 'money')", lambda: store.word_similarity("bank", "money"), "similarity bank money",
         lambda: max(a.wup_similarity(b) for a in nltk.synsets("bank") for b in nltk.synsets("money"))),
        ("`explain`", "explain_similarity('dog.n.01', 'cat.n.01')", lambda: store.explain("dog.n.01", "cat.n.01"), "similarity dog.n.01 cat.n.01 --explain"),
        ("`nearest`, beside gensim", "nearest('dog.n.01')", lambda: store.nearest("dog.n.01"), "nearest dog.n.01",
         lambda: vectors.most_similar("dog.n.01")),
        ("`nearest_words` among 43,981, beside gensim", f"nearest_words('bank', 10, '{google}')", lambda: store.nearest_words("bank", model=google), None,
         lambda: words.most_similar("bank")),
        ("`analogy`, beside gensim", "analogy('king', 'man', 'woman')", lambda: store.analogy("king", "man", "woman"), "analogy king man woman",
         lambda: vectors.most_similar(["king.n.01", "woman.n.01"], ["man.n.01"])),
        ("`search`, beside the encoder and gensim", None, lambda: store.search(description), f"search {description}",
         lambda: vectors.similar_by_vector(store.embed([description])[0])),
        ("`query_senses`, beside NLTK's Lesk", f"query_senses('{' '.join(query)}')", lambda: store.query_senses(" ".join(query)), None,
         lambda: [lesk(query, word, synsets=nltk.synsets(word)) for word in query]),
        ("`sense_embed`", "sense_embed('tiger')", lambda: store.sense_embed("tiger"), "sense-embed tiger"),
    ]:  # fmt: skip
        through_each(bench, *row)


def corpus(bench):
    store, (whole, tenth) = bench.store, bench.jobs
    for job, size in [(tenth, "3 M words"), (whole, "33 M words")]:
        for what, *row in [
            *((f"`concordance` of {name}", f"concordance('{name}', '{job}')", partial(store.concordance, name, job), f"concordance {name} --job {job}")
              for name in ("be.v.01", "dog.n.01", "oboe.n.01")),
            ("One document's annotations", f"annotations WHERE job = '{job}' AND document = 'Anarchism'", partial(store.annotations, job, "Anarchism"), f"show {job} Anarchism"),
            ("20 passages about animals", f"find_passages('animal.n.01', '{job}', 20)", partial(store.find_passages, "animal.n.01", job, k=20), f"passages animal.n.01 --job {job} -k 20"),
            ("Every passage about animals", f"find_passages('animal.n.01', '{job}')", partial(store.find_passages, "animal.n.01", job), f"passages animal.n.01 --job {job}"),
            *((f"`find_documents` of {name}", f"find_documents('{name}', '{job}')", partial(store.find_documents, name, job), f"find {name} --job {job}")
              for name in ("animal.n.01", "person.n.01")),
            ("`similar_documents`", f"similar_documents('{job}', 'Anarchism')", partial(store.similar_documents, job, "Anarchism"), f"find --like Anarchism --job {job}"),
            ("`compare` with the smaller", f"compare('{job}', '{tenth}') LIMIT 20", partial(store.compare, job, tenth, k=20), f"compare {job} {tenth}"),
            ("`compare` of one word", f"compare('{job}', '{tenth}', word => 'bank')", partial(store.compare, job, tenth, word="bank"), f"compare {job} {tenth} --word bank"),
        ]:  # fmt: skip
            through_each(bench, f"{what}, {size}", *row)
    exact = """SELECT b.document FROM senses.document_vectors a, senses.document_vectors b
               WHERE a.job = %s AND a.document = %s AND b.job = a.job AND b.document <> a.document
               ORDER BY a.embedding <=> b.embedding LIMIT 10"""
    shares = [
        len(
            {row.document for row in store.similar_documents(whole, name)}
            & {other for (other,) in bench.sql(exact, whole, name)}
        )
        / 10
        for (name,) in bench.sql(
            "SELECT name FROM senses.documents WHERE job = %s ORDER BY md5(name) LIMIT 50", whole
        )
    ]
    report("Recall of `similar_documents`, 33 M words", f"{np.mean(shares):.3f}")
