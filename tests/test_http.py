"""The HTTP API, against a real server."""

import json
import os
import re
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from senses import Document, Store
from senses.web.settings import LARGEST_BATCH, LARGEST_BODY, LONGEST_STRETCH, MOST_AT_ONCE
from tests.conftest import database
from tests.serving import served
from tests.support import SENSES, cli, cli_json, prose, rows, wait_until

TOKEN = "a secret of the tests"
TEXTS = ["The terriers chased a mouse.", "", "😀 The bank gave money.", prose(150, 1)]


@pytest.fixture(scope="module")
def url(server, tiny_template):
    with database(server, tiny_template) as url:
        yield url


@pytest.fixture(scope="module")
def own(url):
    documents = [
        Document("a/../b?.txt", "The dog chased a cat.", {"year": 1990, "id": 10**30}),
        Document("banks", "The bank lends money. A terrier barked.", {"year": 2000}),
        Document("long", prose(2500, 2), {"year": 2000}),
    ]
    with Store(url) as store:
        store.annotate(documents, "fast", job="pets/all")
        store.annotate(documents[:2], "fast", job="examples")
        store.index("examples")
        yield store


@pytest.fixture(scope="module")
def client(own):
    with served(own) as client:
        yield client


def get(client, name, **parameters):
    answer = client.get(f"/v1/{name}", params=parameters)
    assert answer.status_code == 200, answer.text
    return answer.json()


def post(client, name, **body):
    answer = client.post(f"/v1/{name}", json=body)
    assert answer.status_code == 200, answer.text
    return answer.json()


def records(found):
    return json.loads(json.dumps([row._asdict() for row in found]))


def refusal(answer):
    assert set(answer.json()) == {"error"} and "Traceback" not in answer.text
    return answer.status_code


def test_tag_answers_with_the_commands_rows(client, own, url):
    assert post(client, "tag", texts=TEXTS) == [records(own.tag(text)) for text in TEXTS]
    printed = cli_json("tag", TEXTS[0], "--top", 2, "--method", "fast", url=url)
    assert post(client, "tag", texts=TEXTS[:1], top=2, method="fast") == [printed]
    [[row]] = post(client, "tag", texts=TEXTS[:1], word="mouse")
    assert row["word"] == "mouse"
    assert refusal(client.post("/v1/tag", json={"texts": ["A cat."], "word": "dog"})) == 404
    assert post(client, "tag", texts=[]) == []


def test_requests_that_share_a_batch_get_their_own_rows(client, own):
    asked = [([prose(1, i)] * (i % 3), "fast" if i % 2 else "contextual") for i in range(96)]
    with ThreadPoolExecutor(16) as threads:
        answers = threads.map(lambda one: post(client, "tag", texts=one[0], method=one[1]), asked)
    for (texts, method), answer in zip(asked, answers, strict=True):
        assert answer == [records(own.tag(text, method)) for text in texts]


def test_words_singly_and_in_batches(client, own):
    mice, near = records(own.lookup("mice")), records(own.nearest("dog.n.01", 2, under="pet.n.01"))
    assert mice and get(client, "lookup", word="mice") == mice
    assert post(client, "lookup", words=["mice", "zzz"]) == [mice, []]
    assert get(client, "similarity", a="dog", b="terrier", measure="path")["score"] == 0.5
    pairs = [["dog", "terrier"], ["dog", "big"]]
    assert post(client, "similarity", pairs=pairs, measure="path") == [0.5, None]
    assert get(client, "nearest", synset="dog.n.01", k=2, under="pet.n.01") == near
    [vector] = post(client, "embed", texts=["a firm that lends"])
    assert vector == pytest.approx(own.embed(["a firm that lends"])[0].tolist())
    by_vector, by_name = post(client, "nearest", synsets=[vector, "dog.n.01"], k=1, pos="n")
    assert by_vector == records(own.nearest(vector, 1, pos="n")) != by_name
    described = get(client, "synset", synset="house_dog.n.01")
    assert described["synset"]["lemmas"] == ["dog", "house_dog"]
    assert {"relation": "hyponym", "target": "terrier.n.01"} in described["relations"]


def test_reading_a_job(client, own):
    job = "pets/all"
    assert [get(client, "jobs/pets%2Fall")] == get(client, "jobs")[:1]
    first, second = get(client, "documents", job=job, k=2)
    assert (first["name"], first["metadata"]["id"]) == ("a/../b?.txt", 10**30)
    assert [row["name"] for row in get(client, "documents", job=job, after="banks")] == ["long"]
    whole = get(client, "document", job=job, document=first["name"])
    assert whole["text"] == "The dog chased a cat."
    assert whole["annotations"] == records(own.annotations(job, first["name"]))
    found = get(client, "find_documents", synset="dog.n.01", job=job, metadata='{"year": 1990}')
    assert [row["document"] for row in found] == [first["name"]]
    lines = get(client, "concordance", synset="dog.n.01", job=job, k=3, skip=1, below=True)
    assert lines == records(own.concordance("dog.n.01", job, k=3, skip=1, below=True))
    counts = "SELECT synset, count FROM senses.sense_counts WHERE job = 'pets/all' AND synset ~ '[.]v[.]' ORDER BY 2 DESC"
    commonest = get(client, "sense_counts", job=job, k=1, pos="v")
    assert [tuple(row.values()) for row in commonest] == rows(own, counts)[:1]
    assert second["opening"] == "The bank lends money. A terrier barked."


def test_a_long_document_is_read_in_stretches(client, own):
    names = {"job": "pets/all", "document": "long"}
    text, annotations = own.document_text(**names), own.annotations(**names)
    assert len(text) > LONGEST_STRETCH
    assert refusal(client.get("/v1/document", params=names)) == 413
    for start, end in [(0, 5), (2040, 9001), (len(text) - 50, len(text) + 50), (10**7, 10**7)]:
        part = get(client, "document", start=start, end=end, **names)
        within = [row for row in annotations if start <= row.start_char and row.end_char <= end]
        assert (part["text"], part["length"]) == (text[start:end], len(text))
        assert part["annotations"] == records(within)


def test_search_and_analysis(client, own):
    found = records(own.search_documents("dogs", "examples", metadata={"year": 2000}))
    assert [row["document"] for row in found] == ["banks"]
    assert get(client, "search", query="dogs", job="examples", metadata='{"year": 2000}') == found
    assert post(client, "search", queries=["dogs"], job="examples", metadata={"year": 2000}) == [
        found
    ]
    assert get(client, "search", query="it barks", k=2) == records(own.search("it barks", 2))
    dog = {"synset": "dog.n.01", "job": "examples"}
    assert get(client, "collocates", **dog) == records(own.collocates(**dog)) != []
    assert [row["count"] for row in get(client, "trend", by="year", **dog)] == [1, 1]
    compared = own.compare("examples", "pets/all", k=3)
    assert get(client, "compare", job_a="examples", job_b="pets/all", k=3) == records(compared)


def test_only_edit_allows_changes(client, own):
    use = {"document": "banks", "start_char": 4, "synset": None}
    edits = {
        "corrections": {"job": "examples", "corrections": [use]},
        "pins": {"job": "examples", "pins": [{"word": "cat", "synset": None}]},
        "undo": {"job": "examples", "ids": [1]},
        "senses": {"senses": [{"lemma": "pooch", "synset": "dog.n.01"}]},
    }
    for name, body in edits.items():
        assert refusal(client.post(f"/v1/{name}", json=body)) == 403
    assert get(client, "corrections", job="examples") == own.lookup("pooch") == []
    with served(own, edit=True) as editor:
        made = post(editor, "corrections", **edits["corrections"]) + post(
            editor, "pins", **edits["pins"]
        )
        assert [row.word for row in own.corrections("examples")] == ["bank", "cat"]
        post(editor, "undo", job="examples", ids=[row["id"] for row in made])
        assert own.corrections("examples") == []
        assert refusal(editor.post("/v1/senses", json={"senses": "words.csv"})) == 422


def test_answers_keep_to_the_openapi_description(client):
    """Schemathesis makes up valid and invalid requests for every operation."""
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]

    def ask(case):
        if isinstance(case.body, dict) and case.body.get("method") == "accurate":
            case.body["method"] = "fast"  # which downloads nothing
        case.call_and_validate(base_url=str(client.base_url), checks=checks)

    def run(cases, count):
        settings(max_examples=count, phases=[Phase.generate])(
            given(cases)(lambda case: ask(case))
        )()

    for operation in (result.ok() for result in schema.get_all_operations()):
        run(st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode), 8)
        for example in operation.get_strategies_from_examples():
            run(example, 1)


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/v1/nearest?synset=cow.n.01", 404, "cow.n.01"),
        ("/v1/documents?job=nope", 404, "nope"),
        ("/v1/document?job=pets/all&document=nope", 404, "nope"),
        ("/v1/nearest?synset=dog.n.01&k=-1", 422, "`k`"),
        ("/v1/lookup?word=a%00b", 422, "NUL"),
        ("/v1/find_documents?synset=dog.n.01&metadata=[]", 422, "JSON object"),
        ("/v1/similarity?a=dog&b=cat&measure=x", 422, "wup"),
        (f'/v1/search?query=a&job=examples&metadata={{"a":{"[" * 300}{"]" * 300}}}', 422, "levels"),
        ("/v1/tag", 405, "GET"),
        ("/v1/annotate", 404, "/docs"),
    ],
)
def test_errors_name_their_cause(client, path, status, cause):
    answer = client.get(path, headers={"Accept": "text/html"})
    assert refusal(answer) == status and cause in answer.json()["error"]


@pytest.mark.parametrize(
    "body",
    [
        '{"texts": "one"}',
        '{"texts": ["a"], "weights": "w.safetensors"}',
        '{"texts": ["a"], "method": "mssa", "stopwords": "stop.txt"}',
        '{"texts": ["a"], "method": "os.system"}',
        '{"texts": ["\\ud800"]}',
        '{"\\ud800": 1}',
        '{"texts": [',
        "",
    ],
)
def test_bad_bodies(client, body):
    answer = client.post("/v1/tag", content=body, headers={"Content-Type": "application/json"})
    assert refusal(answer) == 422


def test_a_fault_of_ours_shows_nothing(own, monkeypatch):
    monkeypatch.setattr(own, "jobs", lambda: open("/a/private/path"))  # noqa: PTH123, SIM115
    with served(own) as client:
        answer = client.get("/v1/jobs")
    assert refusal(answer) == 500 and "private" not in answer.text


def test_sizes(client):
    assert refusal(client.post("/v1/tag", json={"texts": ["a" * LARGEST_BODY]})) == 413
    assert refusal(client.post("/v1/tag", json={"texts": [""] * (LARGEST_BATCH + 1)})) == 413
    for head in (b"GET /" + b"a" * 70_000, b"GET /" + b"a" * 70_000 + b" HTTP/1.1\r\n\r\n"):
        with socket.create_connection((client.base_url.host, client.base_url.port), 20) as raw:
            raw.sendall(head)
            assert re.match(rb'HTTP/1.1 413.*{"error"', raw.recv(1000), re.DOTALL)
    assert refusal(client.post("/v1/similarity", json={"pairs": [["a", "b", "c"]]})) == 422
    unannounced = (b" " * 65536 for _ in range(LARGEST_BODY // 65536 + 1))
    assert refusal(client.post("/v1/tag", content=unannounced)) == 413
    assert len(post(client, "tag", texts=[""] * LARGEST_BATCH)) == LARGEST_BATCH


def test_the_rate(own):
    with served(own, rate=2) as client:
        answer = wait_until(lambda: (got := client.get("/v1/health")).is_error and got)
        assert refusal(answer) == 429 and answer.headers["Retry-After"] == "1"
        wait_until(lambda: client.get("/v1/health").is_success)


def test_a_busy_server_refuses_at_once(own, url):
    with served(own) as client, ThreadPoolExecutor(MOST_AT_ONCE + 1) as threads:
        refused = threading.Event()

        def ask():
            if (status := client.get("/v1/jobs").status_code) == 429:
                refused.set()
            return status

        with psycopg.connect(url) as holder:
            holder.execute("LOCK senses.job")
            waiting = [threads.submit(ask) for _ in range(MOST_AT_ONCE + 1)]
            assert refused.wait(25)
        assert sorted(one.result() for one in waiting) == [200] * MOST_AT_ONCE + [429]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "["}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403),
    ],
)
def test_other_sites_are_refused(client, headers, status):
    answer = client.get("/v1/jobs", headers=headers)
    assert answer.status_code == status
    assert not any(name.startswith("access-control") for name in answer.headers)


def test_the_token(own):
    with served(own, token=TOKEN) as client:
        for wrong in (
            "",
            "Bearer",
            f"Bearer {TOKEN}x",
            f"Other {TOKEN}",
            "Basic ?",
            b"Bearer \xe9",
        ):
            assert refusal(client.get("/v1/jobs", headers={"Authorization": wrong})) == 401
        assert refusal(client.get("/openapi.json")) == 401
        assert client.get("/v1/health").json()["status"] == "ok"
        assert client.get("/v1/jobs", auth=("anyone", TOKEN)).is_success
        right = {"Authorization": f"Bearer {TOKEN}", "Host": "senses.example"}
        assert client.get("/v1/jobs", headers=right).is_success
        assert (
            refusal(client.get("/v1/jobs", headers=right | {"Origin": "http://x.example"})) == 403
        )


def test_health_follows_the_database(server, tiny, tiny_url):
    name = psycopg.conninfo.conninfo_to_dict(tiny_url)["dbname"]
    with served(tiny) as client:
        assert client.get("/v1/health").is_success
        rows(server.url(), f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        ending = "SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = %s"
        rows(server.url(), ending, name)
        assert refusal(client.get("/v1/health")) == 503
        rows(server.url(), f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        wait_until(lambda: client.get("/v1/health").is_success)


def test_the_command(own, url):
    assert "SENSES_TOKEN" in cli("serve", "--host", "0.0.0.0", url=url, status=1).stderr
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"SENSES_DATABASE_URL": url, "SENSES_TOKEN": TOKEN}
    command = [*SENSES, "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, env=environment, **pipes) as process:
        try:
            address = json.loads(process.stdout.readline())["url"]
            port = re.fullmatch(r"http://127\.0\.0\.1:(\d+)", address)[1]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                assert client.get("/v1/jobs").status_code == 401
                assert client.get("/v1/jobs", auth=("", TOKEN)).is_success
            assert "in use" in cli("serve", "--port", port, url=url, status=1).stderr
        finally:
            process.send_signal(signal.SIGTERM)
        said = process.communicate()[1]
    assert process.returncode == 0 and "read-only" in said
    assert TOKEN not in said and "Traceback" not in said
