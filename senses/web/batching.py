"""Tagging the short texts of many requests in one call.

A call's fixed cost is as large as a sentence's, and no result depends on its batch. Nothing waits
for a batch to fill: a batch is whatever came in while the calls before it ran.
"""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from starlette.concurrency import run_in_threadpool

from senses.store.facade import Store

_CHARACTERS = 5000  # in a batch, so that a sentence never waits for a book
_CALLS = 2  # at once: one has the cores while the other is in Python

Tagged = list[list[Any]]


class _Options(NamedTuple):
    method: str
    top: int | None


class _Waiting(NamedTuple):
    texts: Sequence[str]
    size: int
    answer: asyncio.Future[Tagged]


class Batcher:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._queues = defaultdict[_Options, deque[_Waiting]](deque)
        self._calls = Counter[_Options]()
        self._long_calls = asyncio.Semaphore(2)  # more would take memory, and be no quicker
        self._tasks: set[asyncio.Task[None]] = set()  # the loop alone wouldn't keep them alive

    async def tag(self, texts: Sequence[str], method: str, top: int | None) -> Tagged:
        options, size = _Options(method, top), sum(map(len, texts))
        if size > _CHARACTERS:
            async with self._long_calls:
                return await self._call(texts, options)
        answer = asyncio.Future[Tagged]()
        self._queues[options].append(_Waiting(texts, size, answer))
        if self._calls[options] < _CALLS:
            self._calls[options] += 1
            self._tasks.add(task := asyncio.create_task(self._drain(options)))
            task.add_done_callback(self._tasks.discard)
        return await answer

    async def _call(self, texts: Sequence[str], options: _Options) -> Tagged:
        return await run_in_threadpool(self._store.tag_many, texts, options.method, top=options.top)

    async def _drain(self, options: _Options) -> None:
        queue = self._queues[options]
        while queue:
            batch, size = [], 0
            while queue and size < _CHARACTERS:
                batch.append(queue.popleft())
                size += batch[-1].size
            await self._answer(batch, options)
        self._calls[options] -= 1

    async def _answer(self, batch: list[_Waiting], options: _Options) -> None:
        try:
            rows = iter(await self._call([text for one in batch for text in one.texts], options))
        except Exception as error:
            for one in batch:
                if not one.answer.cancelled():
                    one.answer.set_exception(error)
        else:
            for one in batch:
                own = [next(rows) for _ in one.texts]
                if not one.answer.cancelled():
                    one.answer.set_result(own)
