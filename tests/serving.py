"""A real server on a free port of this machine, in a thread of the tests' process."""

import threading
from contextlib import contextmanager

import httpx

from senses.web import server
from senses.web.settings import Settings
from tests.support import wait_until


@contextmanager
def served(store, **settings):
    """Yield a client of a server of `store`."""
    chosen = Settings(port=0, **settings)
    with server.bound_socket(chosen) as listener:
        running = server.create_server(store, chosen)
        thread = threading.Thread(target=running.run, args=([listener],))
        address = server.address(listener)
        thread.start()
        try:
            wait_until(lambda: running.started)
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield client
        finally:
            running.should_exit = True
            thread.join()
