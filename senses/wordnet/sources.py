"""Finding WordNet and the other NLTK data that we use, and keeping a private copy of each.

NLTK refuses hard-linked and group-writable files, so nothing is read where it is found.
"""

import logging
import os
import shutil
import tempfile
import zipfile
from contextlib import suppress
from functools import partial
from io import StringIO
from pathlib import Path

from senses.errors import InputError
from senses.runtime import folders

log = logging.getLogger(__name__)

EDITIONS = {"3.0": "wordnet", "3.1": "wordnet31", "oewn2021": "wordnet2021"}
_KINDS = {
    **dict.fromkeys([*EDITIONS.values(), "wordnet_ic", "omw-1.4"], "corpora"),
    **dict.fromkeys(["semcor", "masc_tagged", "gutenberg"], "corpora"),
    "word2vec_sample": "models",
}


def edition_folder(edition: str) -> Path:
    """Return the files of an edition that NLTK has."""
    if edition not in EDITIONS:
        raise InputError(f"No files of the edition {edition!r}; NLTK has {', '.join(EDITIONS)}.")
    return package(EDITIONS[edition])


def package(name: str) -> Path:
    """Return our copy of an NLTK data package: from NLTK's path, its downloader, or conda-forge."""
    root = folders.cache() / "nltk"
    if (root / "conda" / name).exists():
        return root / "conda" / name
    try:
        return folders.built_once(root / name, partial(_copy_from_nltk, name))
    except LookupError:
        from filelock import FileLock

        with FileLock(root / ".conda.lock"):  # one pass may bring another process's package too
            return folders.built_once(root / "conda" / name, partial(_copy_from_conda, name))


def _copy_from_nltk(name: str, target: Path) -> None:
    import nltk

    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        places = [Path(root, _KINDS[name], name) for root in [*nltk.data.path, scratch]]
        for place in places:
            if place == places[-1]:
                # A proxy's page in place of the index fails in the parser, and not as a download.
                with suppress(Exception):
                    nltk.download(name, download_dir=scratch, quiet=True, print_error_to=StringIO())
            if not _readable(place) and zipfile.is_zipfile(f"{place}.zip"):
                with zipfile.ZipFile(f"{place}.zip") as archive:
                    archive.extractall(scratch)
                place = Path(scratch, name)
            if _readable(place):
                shutil.copytree(place, target, copy_function=shutil.copyfile, dirs_exist_ok=True)
                return _make_private(target)
    raise LookupError(name)


def _readable(path: Path) -> bool:
    return os.access(path, os.R_OK)


def _copy_from_conda(name: str, target: Path) -> None:
    """WordNet 3.0 is quick to reach. Any other package takes a full pass, which keeps them all."""
    from senses.wordnet import conda_archive

    log.info("Downloading conda-forge's nltk_data (496 MB), for %s", name)
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        conda_archive.unpack([name] if name == "wordnet" else _KINDS, Path(scratch))
        _make_private(Path(scratch))
        for entry in Path(scratch, name).iterdir():
            entry.rename(target / entry.name)
        Path(scratch, name).rmdir()
        for other in Path(scratch).iterdir():
            with suppress(OSError):  # it is there already
                other.rename(target.parent / other.name)


def _make_private(folder: Path) -> None:
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o700 if path.is_dir() else 0o600)
