"""Tagging the short texts of many requests in one call.

A call's fixed cost is half a sentence's, and no result depends on its batch. An idle server never
waits for a batch to fill: a batch is whatever came in while the calls before it ran.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from starlette.concurrency import run_in_threadpool

from senses.store.facade import Store

_CHARACTERS = 5000  # in a batch, so that a sentence never waits for a book

Tagged = list[list[Any]]


class _Options(NamedTuple):
    method: str
    top: int | None


class _Waiting(NamedTuple):
    texts: Sequence[str]
    size: int
    answer: asyncio.Future[Tagged]


async def _call(store: Store, texts: Sequence[str], options: _Options) -> Tagged:
    return await run_in_threadpool(store.tag_many, texts, options.method, top=options.top)


class Batcher:
    def __init__(self, store: Store) -> None:
        self._store, self._half = store, store._on_half_the_cores()
        self._queues = defaultdict[_Options, deque[_Waiting]](deque)
        self._running = defaultdict[_Options, list[int]](list)  # each call's count of requests
        self._long_calls = asyncio.Semaphore(2)  # more would take memory, and be no quicker
        self._tasks: set[asyncio.Task[None]] = set()  # the loop alone wouldn't keep them alive

    def warm(self, text: str) -> None:
        for store in (self._store, self._half):
            store.tag(text)

    async def tag(self, texts: Sequence[str], method: str, top: int | None) -> Tagged:
        options, size = _Options(method, top), sum(map(len, texts))
        if size > _CHARACTERS:
            async with self._long_calls:
                return await _call(self._store, texts, options)
        answer = asyncio.Future[Tagged]()
        self._queues[options].append(_Waiting(texts, size, answer))
        self._start_calls(options)
        return await answer

    def _start_calls(self, options: _Options) -> None:
        """A second call keeps the cores busy while the first is in Python. It waits until it has as
        many requests as the first, or the batches would dwindle to single sentences.
        """
        queue, running = self._queues[options], self._running[options]
        while queue and len(running) < 2 and len(queue) >= sum(running):
            batch, size = [], 0
            while queue and size < _CHARACTERS:
                batch.append(queue.popleft())
                size += batch[-1].size
            running.append(len(batch))
            self._tasks.add(task := asyncio.create_task(self._answer(batch, options)))
            task.add_done_callback(self._tasks.discard)

    async def _answer(self, batch: list[_Waiting], options: _Options) -> None:
        texts = [text for one in batch for text in one.texts]
        store = self._store if len(batch) == 1 else self._half  # where two calls are likely to run
        try:
            rows = iter(await _call(store, texts, options))
        except Exception as error:
            for one in batch:
                if not one.answer.cancelled():
                    one.answer.set_exception(error)
        else:
            for one in batch:
                own = [next(rows) for _ in one.texts]
                if not one.answer.cancelled():
                    one.answer.set_result(own)
        self._running[options].remove(len(batch))
        self._start_calls(options)
