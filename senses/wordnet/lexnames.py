"""The lexicographer files, numbered as in lexnames(5WN). Debian's WordNet leaves that list out."""

LEXNAMES = [
    f"{pos}.{topic}"
    for pos, topics in [
        ("adj", "all pert"),
        ("adv", "all"),
        ("noun", "Tops act animal artifact attribute body cognition communication event feeling"),
        ("noun", "food group location motive object person phenomenon plant possession process"),
        ("noun", "quantity relation shape state substance time"),
        ("verb", "body change cognition communication competition consumption contact creation"),
        ("verb", "emotion motion perception possession social stative weather"),
        ("adj", "ppl"),
    ]
    for topic in topics.split()
]
