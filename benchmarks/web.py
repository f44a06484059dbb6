"""The HTTP API and the web page, beside the calls of `Store` that they make."""

import asyncio
import bz2
import json
import re
import statistics
import subprocess
import time
from contextlib import contextmanager
from functools import partial
from urllib.parse import urlencode, urlsplit

import uvloop

from benchmarks.measuring import PREFIX, SENSES, SHARED, report, seconds
from senses import Document

_CLIENTS = 16
_SIZES = (1, 32)  # sentences in a request


@contextmanager
def _server():
    command = [SENSES, "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield urlsplit(json.loads(process.stdout.readline())["url"]).port
        finally:
            process.terminate()


def _post(texts, method):
    body = json.dumps({"texts": texts, "method": method}).encode()
    head = "POST /v1/tag HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def _get(path, **parameters):
    return f"GET {path}?{urlencode(parameters)} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


def _times(port, requests, clients=1):
    """Time each request. The clients are bare sockets, which leave the cores to the server."""
    left, times = iter(requests), []

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for request in left:
            start = time.perf_counter()
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            times.append(time.perf_counter() - start)
        writer.close()

    async def together():
        await asyncio.gather(*(client() for _ in range(clients)))

    uvloop.run(together())
    return times


def _milliseconds(times):
    return 1000 * statistics.median(times)


def _tagging(store, port, sentences, method):
    _times(port, [_post(sentences[:50], method)])
    store.tag_many(sentences[:50], method)
    ours = _milliseconds(_times(port, [_post([one], method) for one in sentences[:300]]))
    direct = _milliseconds([seconds(partial(store.tag, one, method)) for one in sentences[:300]])
    report(
        f"One sentence by `{method}`",
        f"{ours:.2f} ms, {ours - direct:+.2f}",
        f"`Store.tag` {direct:.2f} ms",
        direct / ours,
    )
    actions = [partial(store.tag_many, sentences, method)]
    for size in _SIZES:
        requests = [_post(sentences[i : i + size], method) for i in range(0, len(sentences), size)]
        actions.append(partial(_times, port, requests, _CLIENTS))
    rounds = [list(map(seconds, actions)) for _ in range(3)]  # by turns, so that noise hits all
    peer, *rates = (len(sentences) / min(times) for times in zip(*rounds, strict=True))
    for size, rate in zip(_SIZES, rates, strict=True):
        report(
            f"{_CLIENTS} clients by `{method}`, in requests of {size}",
            f"{rate:,.0f} sentences/s",
            f"`tag_many` {peer:,.0f}/s",
            rate / peer,
        )


def http(bench):
    file = min((SHARED / "wikipedia/articles").iterdir())
    text = re.sub(r"</?doc.*\n", "", bz2.decompress(file.read_bytes()).decode())
    sentences = re.findall(r"[A-Z][^.\n]{40,200}\.", text)[:1500]
    store, job = bench.store, f"{PREFIX}pages"
    long = (text * (1 + 10**6 // len(text)))[: 10**6]
    store.annotate([Document("short", long[:9000]), Document("long", long)], "fast", job=job)
    with _server() as port:
        for method in ("contextual", "fast"):
            _tagging(store, port, sentences, method)
        first, middle, short = (
            _milliseconds(_times(port, [_get("/document", job=job, document=name, page=page)] * 15))
            for name, page in [("long", 1), ("long", 60), ("short", 1)]
        )
        report(
            "Opening a document of 1 MB",
            f"{first:.0f} ms; in its middle, {middle:.0f} ms",
            f"One of 9 KB, {short:.0f} ms",
            short / first,
        )
