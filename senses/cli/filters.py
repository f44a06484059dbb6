"""The options that choose a job's documents and annotations."""

from collections.abc import Sized
from typing import Annotated, Any

from typer import Option

from senses.cli.output import say
from senses.errors import InputError

Confidence = Annotated[float, Option(min=0, max=1, help="Leave out less certain annotations.")]
Below = Annotated[bool, Option("--below/--exact", help="Whether what lies below a synset counts.")]


def where_option(suffix: str, help: str) -> Any:
    return Option(f"--where{suffix}", f"--metadata{suffix}", metavar="FIELD=VALUE", help=help)


Where = Annotated[
    list[str] | None,
    where_option(
        "",
        "Only documents with this metadata: author=Austen, year=1800..1849, document=emma.txt, or "
        "a JSON object. Repeatable; of one field's values, any will do.",
    ),
]


def metadata_filter(*conditions: list[str] | None) -> dict[str, Any] | None:
    """Turn the values of --where options into a filter. All the options must hold."""
    result: dict[str, Any] = {}
    for option in filter(None, conditions):
        values: dict[str, list[Any]] = {}
        for condition in option:
            for field, value in _parsed(condition).items():
                values.setdefault(field, []).append(value)
        if twice := sorted(result.keys() & values.keys()):
            raise InputError(f"Filter {twice[0]!r} either for both sides or for each side.")
        result |= {field: some[0] if len(some) == 1 else some for field, some in values.items()}
    return result or None


def explain_nothing(rows: Sized, where: list[str] | None, *, below: bool = True) -> None:
    """Point to the likely causes of an empty result."""
    if not rows and where:
        say("A filter must match exactly, capitals too. `senses metadata JOB` lists the fields.")
    if not rows and not below:
        say("With --below, the uses of what lies below the synset count too.")


def described(condition: str) -> str:
    """Put a condition's values in words: year=1800..1849 becomes 1800–1849."""
    return ", ".join(map(_in_words, _parsed(condition).values()))


def _in_words(value: Any) -> str:
    match value:
        case {"from": low, "to": high}:
            return f"{low}–{high}"
        case {"from": low}:
            return f"from {low}"
        case {"to": high}:
            return f"up to {high}"
        case list():
            return ", ".join(map(_in_words, value))
    return str(value)


def _parsed(condition: str) -> dict[str, Any]:
    field, equals, value = (part.strip() for part in condition.partition("="))
    if condition.lstrip().startswith("{"):
        import json
        from decimal import Decimal

        try:
            return dict(json.loads(condition, parse_float=Decimal))
        except ValueError, RecursionError:
            pass
    elif field and equals and field[-1] not in "<>!":
        if value.count("..") != 1 or "..." in value:
            return {field: value}
        low, high = (end.strip() for end in value.split(".."))
        return {field: {name: end for name, end in (("from", low), ("to", high)) if end} or value}
    raise InputError(
        f"{condition[:80]!r} is no filter. Write author=Austen, year=1800..1849, year=1850.., "
        """or a JSON object, as in '{"year": 2020}'."""
    )
