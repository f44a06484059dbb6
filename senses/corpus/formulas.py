"""Keeping text as text in a spreadsheet, which would run a cell such as =A1 as a formula."""

import re

RISKY, GUARDED = r"^([=+\-@\t\r])", r"'\1"
"""A pattern and its replacement, which Python and Arrow read alike."""


def guarded(cell: str) -> str:
    return re.sub(RISKY, GUARDED, cell)


def unguarded(cell: str) -> str:
    return cell[1:] if guarded(cell[1:]) == cell else cell
