"""A lexicon of two dozen synsets, written in WordNet's file format or in WN-LMF."""

from collections import defaultdict

from senses.wordnet.lexnames import LEXNAMES

# name: (lexicographer file, lemmas, hypernyms, gloss). A lemma's senses rank in this order.
SYNSETS = {
    "entity.n": (3, "entity", "", "anything that exists"),
    "animal.n": (5, "animal beast", "entity.n", "a living thing that moves and eats"),
    "pet.n": (5, "pet", "animal.n", "an animal kept at home"),
    "hunter.n": (5, "hunter", "animal.n", "an animal that catches others"),
    "dog.n": (5, "dog house_dog", "pet.n hunter.n", 'an animal that barks; "the dog chased a cat"'),
    "cat.n": (5, "cat", "pet.n hunter.n", 'a small animal that purrs; "the cat slept"'),
    "terrier.n": (5, "terrier", "dog.n", "a small dog that digs"),
    "mouse.n": (5, "mouse", "animal.n", 'a small animal that cats hunt; "a mouse ate the cheese"'),
    "tool.n": (6, "tool", "entity.n", "a thing made to do work"),
    "computer.n": (6, "computer", "tool.n", "a tool that runs programs"),
    "pointer.n": (
        6,
        "mouse computer_mouse",
        "tool.n",
        'a tool that steers a computer; "click the mouse"',
    ),
    "river.n": (17, "river", "entity.n", "water that flows to the sea"),
    "shore.n": (17, "bank shore", "entity.n", 'land beside a river; "we sat on the bank"'),
    "lender.n": (14, "bank lender", "entity.n", 'a firm that lends money; "the bank gave a loan"'),
    "money.n": (21, "money", "entity.n", "coins and notes"),
    "move.v": (38, "move", "", "change place"),
    "run.v": (38, "run", "move.v", "move fast on foot"),
    "chase.v": (38, "chase", "run.v", "run after an animal"),
    "bark.v": (32, "bark", "", "make the noise of a dog"),
    # Each is the other's hypernym, as two verbs are in Princeton's files.
    "restrain.v": (41, "restrain", "inhibit.v", "hold back"),
    "inhibit.v": (41, "inhibit", "restrain.v", "keep from acting"),
    "big.a": (0, "big", "", "great in size"),
    "small.a": (0, "small", "", "little in size"),
    "fast.r": (2, "fast", "", "with speed"),
}
FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
ANTONYMS = {"big.a": "small.a", "small.a": "big.a"}


def write(folder, edition="3.0"):
    folder.mkdir(parents=True, exist_ok=True)
    header = f"  1 WordNet {edition} Copyright 2027, in name only: these are test data.  \n"
    offsets = defaultdict(int)
    for _ in range(2):  # the first pass finds the offsets, whose width is fixed
        data = dict.fromkeys(FILES, header)
        for name in SYNSETS:
            offsets[name] = len(data[name[-1]])
            data[name[-1]] += _line(name, offsets)
    for pos, suffix in FILES.items():
        senses = defaultdict(list)
        for name, (_, lemmas, *_) in SYNSETS.items():
            for lemma in lemmas.split() if name[-1] == pos else ():
                senses[lemma].append(f"{offsets[name]:08}")
        index = [
            f"{w} {pos} {len(o)} 0 {len(o)} 0 {' '.join(o)}\n" for w, o in sorted(senses.items())
        ]
        (folder / f"data.{suffix}").write_text(data[pos])
        (folder / f"index.{suffix}").write_text(header + "".join(index))
        (folder / f"{suffix}.exc").write_text({"n": "mice mouse\n", "v": "ran run\n"}.get(pos, ""))
    (folder / "cntlist.rev").write_text("bank%1:17:00:: 1 5\ndog%1:05:00:: 1 9\n")
    return folder


def _line(name, offsets):
    file, lemmas, hypernyms, gloss = SYNSETS[name]
    pos = name[-1]
    pointers = [f"@ {offsets[parent]:08} {pos} 0000" for parent in hypernyms.split()]
    pointers += [
        f"~ {offsets[n]:08} {pos} 0000" for n, s in SYNSETS.items() if name in s[2].split()
    ]
    pointers += [f"! {offsets[ANTONYMS[name]]:08} a 0101"] if name in ANTONYMS else []
    words = " ".join(f"{lemma} 0" for lemma in lemmas.split())
    head = f"{offsets[name]:08} {file:02} {pos} {len(lemmas.split()):02x} {words}"
    return f"{head} {len(pointers):03} {' '.join(pointers)} | {gloss}\n"


def write_lmf(file, id="tiny", version="1"):
    """Write the same lexicon in WN-LMF. A synset's interlingual id is its place, from i101."""
    ids = {name: f"{id}-{n:08}-{name[-1]}" for n, name in enumerate(SYNSETS, 101)}
    entries, synsets = defaultdict(str), ""
    for n, (name, (lexfile, lemmas, hypernyms, gloss)) in enumerate(SYNSETS.items(), 101):
        for lemma in lemmas.split():
            inner = "<Count>9</Count>" * (lemma == "dog")
            if name in ANTONYMS:
                inner += f'<SenseRelation relType="antonym" target="{ANTONYMS[name][:-2]}-{ANTONYMS[name]}"/>'
            entries[lemma, name[-1]] += (
                f'<Sense id="{lemma}-{name}" synset="{ids[name]}">{inner}</Sense>\n'
            )
        definition, *examples = gloss.split("; ")
        members = " ".join(f"{lemma}-{name}" for lemma in lemmas.split())
        synsets += f'<Synset id="{ids[name]}" ili="i{n}" partOfSpeech="{name[-1]}" lexfile="{LEXNAMES[lexfile]}" members="{members}">'
        synsets += f"<Definition>{definition}</Definition>"
        synsets += "".join(
            f'<SynsetRelation relType="hypernym" target="{ids[up]}"/>' for up in hypernyms.split()
        )
        synsets += "".join(f"<Example>{example}</Example>" for example in examples) + "</Synset>\n"
    forms = {"mouse": '<Form writtenForm="mice"/>', "run": '<Form writtenForm="ran"/>'}
    words = "".join(
        entry(lemma.replace("_", " "), pos, forms.get(lemma, "") + senses)
        for (lemma, pos), senses in sorted(entries.items())
    )
    file.write_text(lmf(lexicon(words + synsets, id, version=version)), "utf-8")
    return file


def entry(word, pos, content):
    id = f"{word.replace(' ', '_')}-{pos}"
    return f'<LexicalEntry id="{id}"><Lemma writtenForm="{word}" partOfSpeech="{pos}"/>\n{content}</LexicalEntry>\n'


def lexicon(content, id="tiny", language="en", version="1"):
    described = f'id="{id}" label="Tiny" language="{language}" email="a@example.org" license="MIT" version="{version}"'
    return f"<Lexicon {described}>\n{content}</Lexicon>\n"


def lmf(lexicons):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.4.dtd">
<LexicalResource xmlns:dc="https://globalwordnet.github.io/schemas/dc/">
{lexicons}</LexicalResource>
"""
