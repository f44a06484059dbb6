"""What a server is told when it starts, and the limits that it keeps."""

import ipaddress
from dataclasses import dataclass, field

from senses.errors import InputError

PORT = 8400
RATE = 5000  # requests a second, from one address
LARGEST_BODY = 1 << 20  # bytes
LARGEST_HEAD = 65_535  # bytes of an address and its headers; the parser takes no longer address
LARGEST_BATCH = 1000  # texts, words or pairs in a request
LARGEST_SEARCH_BATCH = 100  # each of these is a search of its own
MOST_ROWS = 1000  # that a request can ask for with `k`
MOST_AT_ONCE = 64  # requests that are being answered
LONGEST_STRETCH = 100_000  # characters of a document in an answer


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = PORT
    edit: bool = False
    token: str | None = field(default=None, repr=False)
    rate: int = RATE

    def __post_init__(self) -> None:
        making = "Set SENSES_TOKEN to a secret, such as the output of `openssl rand -hex 16`."
        if self.token is None and not is_loopback(self.host):
            raise InputError(
                f"Other machines could reach {self.host!r}, so it needs a token. {making}"
            )
        if self.token is not None and not self.token.strip():
            raise InputError(f"The token is empty. {making}")
