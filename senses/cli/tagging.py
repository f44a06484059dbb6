"""Commands that tag a text, and that score and tune the methods."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.evaluation import evaluate
from senses.cli.output import cell, plain, print_json, print_table, say
from senses.runtime.defaults import TAUGHT_WORDS


@app.command()
def tag(
    text: Annotated[list[str], Argument(metavar="TEXT", help="The text, or - for standard input.")],
    method: shared.Method = "contextual",
    top: Annotated[
        int | None, Option(min=1, metavar="K", help="List each word's K likeliest senses.")
    ] = None,
    word: Annotated[str | None, Option(help="Tag only this word or phrase.")] = None,
    span: Annotated[
        tuple[int, int] | None,
        Option(metavar="START END", help="Tag only these characters, counted from 0."),
    ] = None,
    pos: Annotated[
        str | None, Option(metavar="n|v|a|r", help="The part of speech of --word or --span.")
    ] = None,
    model: shared.MssaModel = "default",
    window: shared.Window = 1,
    stopwords: shared.StopWords = None,
    weights: shared.Weights = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Print the senses of a text, and store nothing."""
    content = " ".join(text)
    if content == "-":
        from senses.corpus.decoding import read_text

        content = read_text(Path("/dev/stdin"))
    with open_store(url) as store:
        store.ensure_wordnet()
        rows = store.tag(
            content,
            method,
            top=top,
            word=word,
            span=span,
            pos=pos,
            model=model,
            window=window,
            stopwords=stopwords,
            weights=weights,
        )
    records = plain(rows)
    if top is None:
        return print_table(records, "word synset confidence definition", as_json=as_json)
    if as_json:
        return print_json([row | {"alternatives": plain(row["alternatives"])} for row in records])
    lines = [
        {"word": "" if place else row["word"]} | plain(alternative)
        for row in records
        for place, alternative in enumerate(row["alternatives"])
    ]
    return print_table(lines, "word synset probability definition")


@evaluate.command()
def wsd(
    file: Annotated[Path, Argument(metavar="X.data.xml")],
    method: shared.Method = "contextual",
    raw: Annotated[
        bool,
        Option("--raw", help="Give the method plain text: no lemmas, parts of speech or bounds."),
    ] = False,
    keys: Annotated[Path | None, Option(metavar="FILE", help="[default: X.gold.key.txt]")] = None,
    model: shared.MssaModel = "default",
    window: shared.Window = 1,
    stopwords: shared.StopWords = None,
    weights: shared.Weights = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Score a method on sense-tagged text."""
    with open_store(url) as store:
        store.ensure_wordnet()
        score = store.evaluate_wsd(
            file,
            method,
            raw=raw,
            keys=keys,
            model=model,
            window=window,
            stopwords=stopwords,
            weights=weights,
        )
    if score.unknown_keys:
        say(
            f"The loaded edition lacks the gold keys of {score.unknown_keys:,} instances; they count as wrong."
        )
    if as_json:
        return print_json(score)
    print(
        f"F1 {score.f1:.1f} (precision {score.precision:.1f}, recall {score.recall:.1f}) "
        f"on {score.instances:,} instances"
    )
    parts = (
        score.by_set
        | score.by_pos
        | {"not the first sense": score.not_first_sense, "rare senses": score.rare_senses}
    )
    for label, f1 in parts.items():
        print(f"  {cell(label):20}{f1:5.1f}")
    if score.sure_coverage is not None:
        print(
            f"The surest answers cover {score.sure_coverage:.1f}% of the instances at 90% precision."
        )
    return print(f"Expected calibration error: {cell(score.calibration_error)}")


@app.command()
def tune(
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The .safetensors file to write; use it with --weights.",
        ),
    ],
    method: Annotated[str, Option(metavar="contextual|accurate|fast")] = "contextual",
    data: Annotated[
        list[Path] | None,
        Option(
            metavar="X.data.xml", help="Adapt the shipped weights to this tagged text. Repeatable."
        ),
    ] = None,
    job: Annotated[
        str | None,
        Option(help="Learn from this job's corrections and pins. It needs no extra."),
    ] = None,
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME|DIR",
            help="Start from another BERT or RoBERTa encoder, on SemCor and any --data.",
        ),
    ] = None,
    epochs: Annotated[int | None, Option(help="[default: 3; 2 for contextual; 6 to adapt]")] = None,
    semcor: Annotated[
        float, Option(metavar="SHARE", help="Use only this share of SemCor, for a trial.")
    ] = 1.0,
    glosses: Annotated[
        Path | None, Option(metavar="X.data.xml", help="Tagged glosses to learn from too.")
    ] = None,
    treebank: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="CoNLL-U, of which every other document teaches word classes and names.",
        ),
    ] = None,
    text: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH", help="A corpus to learn from too, as `accurate` labels it. Repeatable."
        ),
    ] = None,
    words: Annotated[
        int, Option(min=1, help="How many words to label, with --text.")
    ] = TAUGHT_WORDS,
    url: shared.Url = None,
) -> None:
    """Rebuild a method's weights, or adapt them. It resumes, and needs the `train` extra."""
    with open_store(url) as store:
        store.ensure_wordnet()
        digest = store.tune(
            output,
            method,
            data=data or [],
            job=job,
            encoder=encoder,
            epochs=epochs,
            semcor=semcor,
            glosses=glosses,
            treebank=treebank,
            text=text or [],
            words=words,
        )
    say(f"Wrote {output}, whose SHA-256 is {digest}.")
