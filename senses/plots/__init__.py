"""Figures of trends, comparisons and collocates. This module doesn't import Matplotlib."""

from pathlib import Path

from senses.errors import InputError

FORMATS = ("svg", "png", "pdf")


def format_of(file: Path) -> str:
    if (format := file.suffix[1:].lower()) not in FORMATS:
        raise InputError(f"A plot's name ends in .svg, .png or .pdf, and {file.name!r} doesn't.")
    return format
