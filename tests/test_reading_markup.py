"""HTML, Markdown and Wikipedia's formats give their prose."""

import json

import pytest

from senses.corpus.markup import from_wikitext, plain_text
from senses.corpus.wikibrackets import pieces
from tests.reading import read
from tests.support import SHARED, needs_shared


def test_markup_leaves_the_text_alone(write, tmp_path):
    write(
        "a.html",
        "<html><head><title>T</title><style>p{}</style></head><h1>Dogs</h1><p>A <b>do</b>g &amp;\n a<br>cat<script>x()</script>",
    )
    write("b.md", "---\ntitle: T\n---\n# Dogs\n\nA **dog** & [a](http://x.example/bank)\ncat\n")
    assert [text for _, text, _ in read(tmp_path)[0]] == ["Dogs\n\nA dog & a cat"] * 2


@pytest.mark.parametrize(
    ("markup", "source"),
    [
        ("markdown", "Put a <script> tag first.\n\nOwls hunt.\n\nEnd it with </script>."),
        ("markdown", "<script> tags go last.\n\nOwls hunt."),
        ("markdown", "<style>\n\nOwls hunt."),
        ("markdown", "| a | b |\n|---|---|\n| c | d | Owls hunt. |"),
        ("markdown", "<!-- never closed\n\nOwls hunt."),
        ("markdown", "---\nNote: birds\n\nOwls hunt.\n\n---\nEnd"),
        ("markdown", "".join(f"{'  ' * i}- a\n" for i in range(12)) + "\nOwls hunt."),
        ("markdown", "".join(f"{'  ' * i}- a\n" for i in range(60)) + "  " * 60 + "- Owls hunt."),
        ("markdown", "> " * 500 + "Owls hunt."),
        ("html", "<html><head><title/><style/></head><body><iframe src='a'/><p>Owls hunt.</p>"),
        ("html", "<p><![CDATA[Owls hunt.]]></p>"),
        ("wikitext", "{{Quote|text=[[Owl]]s hunt.<ref>{{cite|a=<b>b</b>}}</ref>|sign=Me}}"),
        ("wikitext", "{{nowrap|{{lang|en|Owls}} hunt.}}"),
        ("wikitext", "{{quote|<i>" * 4 + "Owls hunt." + "</i>}}" * 4),
    ],
    ids=range(14),
)
def test_markup_never_swallows_prose(markup, source):
    assert "Owls hunt." in plain_text(source, markup)


def test_wikipedias_formats(write, tmp_path):
    write("wiki_00", '<doc id="1" url="u" title="Q &amp; A">\nDogs &amp; cats.\n\n</doc>\n')
    write(
        "wiki_01",
        json.dumps(
            {"id": "1", "revid": "2", "url": "u", "title": "Q & A", "text": "Dogs &amp; cats."}
        ),
    )
    page = (
        "<page><title>{}</title><ns>{}</ns><id>1</id>{}<revision><text>{}</text></revision></page>"
    )
    source = "{{box|x=1}}'''Dogs''' &amp;amp; [[Cat|cats]].&lt;ref&gt;note&lt;/ref&gt;[[File:a.png|thumb|x]][[Category:B]]"
    pages = (
        page.format("Q &amp; A", 0, "", source)
        + page.format("R", 0, "<redirect/>", "x")
        + page.format("Talk:A", 1, "", "x")
    )
    write(
        "z.xml", f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/">{pages}</mediawiki>'
    )
    found, failures = read(tmp_path)
    assert [item[:2] for item in found] == [("Q & A", "Dogs & cats.")] * 3 and not failures


def test_wikitext_leaves_its_prose():
    source = (
        "{{Box|a={{inner|b}}|c=<br>}}\n''Dogs'' [[Bark (sound)|bark]]<ref name=a>{{cite|x}}</ref> at "
        "[[cat]]s<ref name=a/>.<!-- why -->[[File:A.png|thumb|A [[dog]]]]\n{|\n| cell\n|}\n==Diet==\n{{{1|}}}Meat, {{convert|1|to|2|kg|lb}}."
    )
    assert from_wikitext(source) == "Dogs bark at cats.\n\nDiet\n\nMeat, 1 to 2 kg."


@needs_shared
def test_a_real_dump():
    found, failures = read(SHARED / "wikipedia/enwiki-dump-sample.xml.bz2")
    assert 100 <= len(found) <= 106 and not failures
    text = "".join(text for _, text, _ in found)
    assert sum(map(text.count, ["{{", "[[", "<ref", "'''"])) < len(found) / 4


@pytest.mark.parametrize("opener", ["<b>", "<ref ", "{{a|", "[[a|", "{|", "[http://a.example "])
def test_what_is_never_closed_stays_text_and_is_hidden_from_the_parser(opener):
    source = f"{opener}owl " * 500 + "<span>Owls {{nowrap|<i>hunt</i>}}.</span>"
    assert from_wikitext(source) == f"{opener}owl " * 500 + "Owls hunt."
    assert not any(opener in piece for piece in pieces(source))


def test_a_page_is_cut_only_where_nothing_is_open():
    source = "{{box|" + "<i>a</i>" * 300 + "}}" + "<span>owl</span> " * 300
    assert len(list(pieces(source))) > 2 and from_wikitext(source).split() == ["owl"] * 300
