"""Commands about words and synsets."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.languages import Lang
from senses.cli.output import cell, plain, print_json, print_table, say
from senses.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from senses.results import Explanation
    from senses.store.facade import Store


@app.command()
def load_wordnet(
    edition: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="3.0, 3.1, or a year of Open English WordNet, as in oewn2024. [default: 3.0]",
        ),
    ] = None,
    source: Annotated[
        Path | None,
        Option(
            metavar="PATH", help="A WN-LMF file (.xml or .xml.gz), or a folder of WordNet's files."
        ),
    ] = None,
    wait: Annotated[
        bool, Option("--wait", help="Return only when the vectors are indexed.")
    ] = False,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Create the schema, and load WordNet and the default vectors."""
    with open_store(url) as store:
        loaded = store.load_wordnet(edition, source=source, wait=wait)
    if as_json:
        return print_json(loaded)
    state = "loaded" if loaded.changed else "is loaded already"
    return print(
        f"WordNet {loaded.edition} {state}: {loaded.synsets:,} synsets, {loaded.senses:,} senses."
    )


@app.command()
def load_ic(
    file: Annotated[
        Path | None,
        Argument(help="An NLTK ic-*.dat file, or the name of one, such as ic-brown.dat."),
    ] = None,
    name: Annotated[str | None, Option(help="[default: the file's or the job's]")] = None,
    job: Annotated[str | None, Option(help="Count this job's senses instead.")] = None,
    edition: Annotated[str, Option(help="Whose offsets the file holds.")] = "3.0",
    url: shared.Url = None,
) -> None:
    """Add information content for resnik, lin and jcn."""
    name = name or job or (file.stem if file else "")
    with open_store(url) as store:
        count = store.load_information_content(name, file=file, job=job, edition=edition)
    say(f"Loaded the information content of {count:,} synsets. Use it with --ic {name}.")


def _is_foreign(lang: str | None) -> bool:
    return lang is not None and lang.lower() != "eng"


def _unknown(store: Store, word: str, lang: str | None = None) -> str:
    if _is_foreign(lang):
        if any(map(str.isdigit, word)) and store.lookup(word):  # a synset
            return f"There is no word for {word} in {lang}."
        return f"The words of {lang} lack {word!r}. Give it as a dictionary lists it, with its accents."
    suggestions = [lemma.replace("_", " ") for lemma in store.suggestions(word)]
    return f"WordNet has no {word!r}." + (
        f" Did you mean {', '.join(suggestions)}?" if suggestions else ""
    )


@app.command()
def lookup(
    word: Annotated[
        list[str],
        Argument(metavar="WORD", help="A word or a phrase, inflected or not; or a synset."),
    ],
    pos: shared.Pos = None,
    lang: Lang = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """List the senses of a word."""
    text = " ".join(word)
    with open_store(url) as store:
        senses = store.lookup(text, pos=pos, lang=lang)
        if not senses and not store.lookup(text, lang=lang):
            raise NotFoundError(_unknown(store, text, lang))
    english = "" if _is_foreign(lang) else "sense_key tag_count"
    print_table(senses, f"synset lemma {english} definition", as_json=as_json)


@app.command()
def nearest(
    synset: str,
    k: shared.Count = 10,
    under: shared.Under = None,
    pos: shared.Pos = None,
    model: shared.Model = "default",
    rerank: Annotated[
        str | None,
        Option(metavar="MEASURE", help="Order the nearest by a measure, such as hybrid."),
    ] = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """List the synsets nearest a synset."""
    with open_store(url) as store:
        rows = store.nearest(synset, k, under=under, model=model, pos=pos, rerank=rerank)
    print_table(rows, "synset score definition", as_json=as_json)


@app.command()
def analogy(
    a: str,
    b: str,
    c: str,
    k: shared.Count = 10,
    model: shared.Model = "default",
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """List the synsets nearest A - B + C, as in: king man woman."""
    with open_store(url) as store:
        rows = store.analogy(a, b, c, k, model=model)
    print_table(rows, "synset score definition", as_json=as_json)


@app.command()
def sense_embed(
    word: str,
    context: Annotated[str | None, Option(metavar="TEXT")] = None,
    model: shared.Model = "default",
    delta: shared.Delta = 0.5,
    m: shared.Neighbours = 10,
    neighbour_model: shared.NeighbourModel = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """List a word's SenseEmbed set, step by step."""
    with open_store(url) as store:
        rows = store.sense_embed(
            word, context, model=model, delta=delta, m=m, neighbour_model=neighbour_model
        )
        if not rows:
            raise NotFoundError(_unknown(store, word))
    print_table(rows, "member step synset has_vector", as_json=as_json)


@app.command()
def similarity(
    a: Annotated[str | None, Argument(help="A word or a synset.")] = None,
    b: Annotated[str | None, Argument(help="Another.")] = None,
    measure: Annotated[
        str,
        Option(
            help="hybrid, strict, cosine, tanimoto, path, wup, lch, resnik, lin, jcn, avgsim, maxsim, "
            "globalsim, avgsimc, maxsimc, senseembed or senseembed-tanimoto."
        ),
    ] = "hybrid",
    model: shared.Model = "default",
    pairs: Annotated[Path | None, Option(metavar="FILE", help="Score a file of pairs.")] = None,
    lang: Lang = None,
    lang_b: Annotated[
        str | None, Option(metavar="CODE", help="B's language, if it is another; English is eng.")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Draw the paths to the LCS, and the score's parts.")
    ] = False,
    context_a: Annotated[
        str | None, Option(metavar="TEXT", help="A sentence with A in it.")
    ] = None,
    context_b: Annotated[
        str | None, Option(metavar="TEXT", help="A sentence with B in it.")
    ] = None,
    delta: shared.Delta = 0.5,
    m: shared.Neighbours = 10,
    neighbour_model: shared.NeighbourModel = None,
    ic: shared.Ic = "intrinsic",
    encoding: shared.Encoding = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Score how alike two words or synsets are."""
    options: dict[str, Any] = {"delta": delta, "m": m, "neighbour_model": neighbour_model, "ic": ic}
    if pairs and (context_a or context_b):
        raise InputError(
            "--context-a and --context-b go with two words; a file holds its own contexts."
        )
    if pairs and a is None and not explain:
        from senses.corpus.pairs import read_pairs

        listed = [rated.pair for rated in read_pairs(pairs, encoding=encoding)]
        with open_store(url) as store:
            scores = store.word_similarities(
                listed, measure, model, lang=lang, lang_b=lang_b, **options
            )
        rows = [
            {"a": pair.a, "b": pair.b, "score": score}
            for pair, score in zip(listed, scores, strict=True)
        ]
        return print_table(rows, "a b score", as_json=as_json)
    if pairs or a is None or b is None:
        raise InputError("Give two words or synsets, or else --pairs FILE without --explain.")
    asked: dict[str, Any] = {"context_a": context_a, "context_b": context_b}
    with open_store(url) as store:
        lang, lang_b = (lang, lang_b) if lang_b or not lang else _languages(store, a, b, lang)
        asked |= {"lang": lang, "lang_b": lang_b} if lang or lang_b else {}
        score = store.word_similarity(a, b, measure, model, **asked, **options)
        unknown = " ".join(
            _unknown(store, word, own)
            for word, own in dict.fromkeys([(a, lang), (b, lang_b)])
            if not store.lookup(word, lang=own)
        )
        parts = store.explain(a, b, measure, model, ic=ic, **asked) if explain else None
    if unknown and score is None:
        raise NotFoundError(unknown)
    if unknown or score is None:
        say(unknown or f"{measure} isn't defined for these two in the model {model!r}.")
    if as_json:
        return print_json(
            {"a": a, "b": b, "measure": measure, "score": score}
            | ({"lang_a": lang or "eng", "lang_b": lang_b} if lang_b else {})
            | ({"explanation": plain(parts)} if explain else {})
        )
    print(cell(score))
    if parts and (parts.synset_a, parts.synset_b) != (a, b):
        print("\nThe closest senses, on which the score rests in part:")
    return _draw(parts) if parts else None


def _languages(store: Store, a: str, b: str, lang: str) -> tuple[str, str]:
    """Give both words the language, unless only one is a word of it and the other is English."""
    lacking = [word for word in (a, b) if not store.lookup(word, lang=lang)]
    if len(lacking) != 1 or not store.lookup(lacking[0]):
        return lang, lang
    say(f"The words of {lang} lack {lacking[0]!r}, so it is read as English.")
    return ("eng", lang) if lacking == [a] else (lang, "eng")


def _draw(parts: Explanation) -> None:
    print(f"\n{parts.lcs or '(no common ancestor)'}")
    for path, corner, stem in [(parts.path_a, "├─ ", "│  "), (parts.path_b, "└─ ", "   ")]:
        below = (path[:-1] if parts.lcs else path)[::-1] or [f"{parts.lcs} itself"]
        for depth, synset in enumerate(below):
            print(f"{stem}{'   ' * (depth - 1)}└─ {synset}" if depth else f"{corner}{synset}")
    if parts.from_vectors is not None and parts.from_taxonomy is not None:
        print(
            f"\nhybrid({parts.synset_a}, {parts.synset_b}) = {parts.from_vectors + parts.from_taxonomy:.3f}\n"
            f"  {parts.from_vectors:.3f} from the vectors (cosine {cell(parts.cosine)})\n"
            f"  {parts.from_taxonomy:.3f} from the LCS (lin {cell(parts.lin)})"
        )
