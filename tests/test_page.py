"""The web page, in headless Chromium against a real server."""

import html
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from senses import Document, Store
from senses.web.rendering import link, standalone_page
from tests.conftest import database
from tests.serving import served
from tests.support import prose

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium isn't installed")
expect.set_options(timeout=20_000)
FLAGS = [
    *"--disable-gpu --disable-quic --no-first-run --disable-background-networking".split(),  # noqa: SIM905
    *("--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
MARKUP = '</script><img src=x onerror="document.title=1">'
JOB, NAME = f"pets/{MARKUP}", "../<b>a&b</b>?#"
TEXT = f"😀 The terrier sat on the bank. {MARKUP} The banks gave money to a mouse, and to Zorg."
LONG = prose(700, 3)


@pytest.fixture(scope="module")
def own(server, tiny_template):
    with database(server, tiny_template) as url, Store(url) as store:
        years = [
            Document(f"y{i}", prose(4, i), {"year": 2000 + i % 4, MARKUP: i % 2}) for i in range(24)
        ]
        store.annotate([Document(NAME, TEXT), Document("long", LONG), *years], "fast", job=JOB)
        store.annotate(
            [Document("rivers", "The river ran fast. " * 9), Document("none", "")],
            "fast",
            job="other",
        )
        store.index(JOB)
        yield store


@pytest.fixture(scope="module")
def client(own):
    with served(own, edit=True) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture(scope="module")
def tab(browser, client):
    return browser.new_page(base_url=str(client.base_url))


@pytest.fixture
def page(tab, own, client):
    """No test may see a script fail, or the page's own policy refuse something."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda line: "Content Security" in line.text and faults.append(line.text),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    own.undo(JOB, [row.id for row in own.corrections(JOB)])
    assert not faults


def word(page, text):
    return page.locator(f".word:text-is('{text}')").first


def chosen(own, lemma="bank"):
    return [(row.synset, row.origin) for row in own.annotations(JOB, NAME) if row.lemma == lemma]


def test_a_pasted_text_is_explained(page):
    page.goto("/")
    page.get_by_label("Your text").fill(TEXT)
    page.get_by_role("button", name="Show its senses").click()
    word(page, "terrier").hover()
    expect(page.locator("#card")).to_contain_text("a small dog that digs")
    expect(page.locator("#path")).to_contain_text(re.compile(r"dog ‹\s+\w+ ‹\s+animal"))
    page.goto(page.url.partition("#")[0])  # the result has an address
    assert page.locator(".text").text_content() == TEXT
    word(page, "mouse").hover()
    for gloss in ("that cats hunt", "steers a computer"):
        expect(page.locator("#card")).to_contain_text(gloss)
    page.get_by_label("Your text").fill(LONG[:7000])  # too long for an address
    page.keyboard.press("Control+Enter")
    expect(page.locator(".text")).to_contain_text(LONG[6950:7000].strip())


def test_from_the_jobs_to_a_sense_by_keyboard(page):
    page.goto("/jobs")
    page.get_by_role("link", name=JOB).press("Enter")
    page.get_by_role("link", name=NAME).press("Enter")
    page.wait_for_url("**/document*")
    assert page.locator(".text").text_content() == TEXT
    page.get_by_role("link", name="Changes").focus()
    page.keyboard.press("Tab")
    expect(page.locator("#gloss")).to_have_text("a small dog that digs")
    for key in ("ArrowRight", "Escape", "ArrowLeft", "Enter", "Tab", "Enter"):
        expect(page.locator("#card .loading")).to_have_count(0)
        page.keyboard.press(key)
    expect(page.locator("h1")).to_contain_text("dog, house dog")
    expect(page.locator(".tree")).to_contain_text("a living thing that moves and eats")
    expect(page.locator("[data-load^='/collocates'] .ranking")).to_contain_text("chase")
    expect(page.locator(".chart circle")).to_have_count(4)
    page.locator("select[name=by]").select_option(MARKUP)
    page.locator("[data-load] button").click()
    expect(page.locator(".bar.long")).to_have_count(2)
    page.reload()
    expect(page.locator(".bar.long")).to_have_count(2)
    page.locator(".concordance a").last.click()
    expect(page.locator("#here")).to_have_text("dog")


def test_every_view_fits_a_phone_and_keeps_text_as_text(page, own):
    own.correct(JOB, NAME, TEXT.index("bank"), None)
    views = {
        "/": "Paste some English",
        link("/", text="of the"): "No senses found",
        "/jobs": JOB,
        link("/job", job=JOB): MARKUP,
        link("/document", job=JOB, document=NAME): MARKUP,
        link("/document", job="other", document="none"): "This document is empty",
        link("/search", job=JOB, query="Zorg animal"): "“terrier” is a kind of animal",
        link("/search", job="other", query="river"): "The river ran",
        link("/search", job="other", query="zzz"): "Nothing found",
        link("/word", word="mice"): "It has 2 senses",
        link("/word", word="terier"): "Did you mean terrier",
        link("/sense", synset="big.a.01"): "Opposite of",
        link("/sense", synset="terrier.n.01", job=JOB): "Its collocates",
        link("/compare", job_a=JOB, job_b="other"): "water that flows to the sea",
        link("/review", job=JOB): "It's right",
        link("/corrections", job=JOB): "No sense",
        link("/new-sense", word=MARKUP): "Add this sense",
        "/docs": "/v1/tag",
        link("/job", job=f"no {MARKUP}"): "There is no job",
    }
    page.set_viewport_size({"width": 340, "height": 640})
    for address, words in views.items():
        page.goto(address)
        expect(page.locator("main")).to_contain_text(words)
        state = "[document.documentElement.scrollWidth, document.querySelector('main img')]"
        assert page.evaluate(state) == [340, None], address
    page.set_viewport_size({"width": 1280, "height": 720})
    colours = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        colours.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert colours[0] != colours[1]


def test_a_long_documents_pages_tile_it(client, own):
    def read(**place):
        answer = client.get(link("/document", job=JOB, document="long", **place)).text
        return re.search(r'<div class="text".*?>(.*?)</div>', answer, re.DOTALL)[1]

    pages = [read(page=number) for number in range(1, 6)]
    texts = [html.unescape(re.sub("<.*?>", "", page)) for page in pages]
    assert "".join(texts) == LONG and max(map(len, texts)) <= 9000
    assert "".join(pages).count("data-synset") == len(own.annotations(JOB, "long"))
    assert read(page=10**6) == pages[-1]
    last = max(r.start_char for r in own.annotations(JOB, "long") if r.start_char < len(texts[0]))
    assert read(at=last).replace(' id="here"', "") == pages[0] != read(at=last)


def test_two_clicks_change_a_sense_and_a_pin_spreads_it(page, own):
    before = chosen(own)
    other = ({"bank.n.01", "bank.n.02"} - {before[0][0]}).pop()
    page.goto(link("/document", job=JOB, document=NAME))
    word(page, "bank").click()
    page.locator(".choices button").click()
    expect(word(page, "bank")).to_have_attribute("data-origin", "correction")
    assert chosen(own) == [(other, "correction"), before[1]]
    word(page, "bank").click()
    page.get_by_role("button", name="Pin").click()
    expect(word(page, "banks")).to_have_attribute("data-origin", "pin")
    assert chosen(own)[1] == (other, "pin")
    word(page, "bank").click()
    page.get_by_role("button", name="No sense").click()
    expect(word(page, "bank")).to_have_class("word bare")
    page.locator("#notice button").click()
    expect(word(page, "bank")).to_have_attribute("data-synset", other)  # the earlier correction
    page.keyboard.press("u")
    expect(word(page, "banks")).not_to_have_attribute("data-origin", "pin")
    page.reload()
    word(page, "bank").click()
    page.get_by_role("button", name="Undo the correction").click()
    expect(page.locator("#notice")).to_have_text("Undone.")
    assert chosen(own) == before


def test_review_by_keyboard(page, own):
    uses = own.review(JOB)
    bank = [use.lemma for use in uses].index("bank", 1)
    page.goto(link("/review", job=JOB))
    for key in ("y", *["ArrowDown"] * (bank - 1), "1", "n", "u"):  # without waiting for the answers
        page.keyboard.press(key)
    expect(page.locator("#notice")).to_contain_text("Undone")
    expect(page.locator(".review .done")).to_have_count(2)
    kept, changed = own.corrections(JOB)
    assert (kept.document, kept.start_char, kept.synset) == (*uses[0][1:3], uses[0].synset)
    assert (changed.document, changed.start_char) == uses[bank][1:3]
    assert changed.synset not in (None, uses[bank].synset)
    page.get_by_role("link", name="Changes").click()
    page.get_by_role("button", name="Undo").first.click()
    expect(page.locator(".changes > li")).to_have_count(1)
    assert own.corrections(JOB) == [kept]


def test_loading_and_failing_are_shown(page):
    held = []
    page.goto(link("/document", job=JOB, document=NAME))
    page.route("**/card?*", lambda route: held.append(route), times=1)
    word(page, "terrier").click()
    expect(page.locator("#card")).to_have_text("Loading…")
    while not held:
        page.wait_for_timeout(10)
    held[0].abort()
    expect(page.locator("#card")).to_contain_text("The server doesn't answer")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#gloss")).to_have_text("a small dog that digs")


def test_a_read_only_server_with_a_token(browser, own):
    with served(own, token="sésame") as client:
        page = browser.new_page(http_credentials={"username": "", "password": "sésame"})
        page.goto(f"{client.base_url}{link('/document', job=JOB, document=NAME)}")
        word(page, "bank").click()
        expect(page.locator("#card .choices a")).to_have_count(1)
        assert page.locator("button").count() == 0
        page.close()


def test_a_page_of_another_site_cant_edit(page, own, client):
    address = str(client.base_url)
    other_site = address.replace("127.0.0.1", "localhost") + "/elsewhere"
    page.route(
        other_site, lambda route: route.fulfill(body="<p>", content_type="text/html"), times=1
    )
    page.goto(other_site)
    body = {"job": JOB, "pins": [{"word": "bank", "synset": None}]}
    attempt = """([address, body]) => Promise.allSettled([{mode: "no-cors"}, {}].map((options) =>
        fetch(address, {method: "POST", body: JSON.stringify(body), headers: {"Content-Type": "application/json"}, ...options})))"""
    results = page.evaluate(attempt, [f"{address}/v1/pins", body])
    assert [result["status"] for result in results] == ["rejected"] * 2
    assert own.corrections(JOB) == []


def test_the_standalone_page(page, own, tmp_path):
    rows = own.annotations(JOB, NAME)
    content = standalone_page(NAME, TEXT, rows, own.hypernym_lines(row.synset for row in rows))
    assert not re.search(r"<(img|link|b>a)|https?:", content)
    (file := tmp_path / "page.html").write_text(content, "utf-8")
    page.goto(file.as_uri())
    word(page, "terrier").hover()
    expect(page.locator("#gloss")).to_have_text("a small dog that digs")
    expect(page.locator("#confidence")).to_contain_text("% sure")
    expect(page.locator("#path")).to_contain_text("entity")
    assert (page.title(), page.locator(".text").text_content()) == (NAME, TEXT)


def test_adding_a_missing_sense(page, own):
    page.goto(link("/document", job=JOB, document=NAME))
    word(page, "Zorg").click()
    page.get_by_role("link", name="Add a missing sense").click()
    page.get_by_label("What it means").fill(f"a dog from space {MARKUP}")
    page.get_by_label("What it is a kind of").fill("dog")
    page.get_by_label("an animal that barks").check()
    page.get_by_role("button", name="Add this sense").click()
    page.locator("#here").click()
    expect(page.locator("#gloss")).to_have_text(f"a dog from space {MARKUP}")
    [(synset, origin)] = chosen(own, "zorg")
    assert (own.ancestors(synset)[0].synset, origin) == ("dog.n.01", "correction")
