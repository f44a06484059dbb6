"""Finding WordNet and the other NLTK data that we use, and keeping a private copy of each.

NLTK refuses hard-linked and group-writable files, so nothing is read where it is found.
"""

import logging
import os
import shutil
import tarfile
import tempfile
import zipfile
from io import StringIO
from pathlib import Path

from senses.errors import InputError, SensesError
from senses.runtime import folders

log = logging.getLogger(__name__)

EDITIONS = {"3.0": "wordnet", "3.1": "wordnet31", "oewn2021": "wordnet2021"}
_KINDS = {
    **dict.fromkeys([*EDITIONS.values(), "wordnet_ic", "semcor"], "corpora"),
    "word2vec_sample": "models",
}
_CONDA_PACKAGE = "nltk_data ==2022.05.27"


def check_edition(edition: str) -> None:
    if edition not in EDITIONS:
        raise InputError(f"No edition {edition!r}. The editions are {', '.join(EDITIONS)}.")


def edition_folder(edition: str) -> Path:
    check_edition(edition)
    return package(EDITIONS[edition])


def package(name: str) -> Path:
    """Return our copy of an NLTK data package: from NLTK's path, its downloader, or conda-forge."""
    root = folders.cache() / "nltk"
    if (root / "conda" / name).exists():
        return root / "conda" / name
    try:
        return folders.built_once(root / name, lambda folder: _copy_from_nltk(name, folder))
    except LookupError:
        return folders.built_once(root / "conda", _unpack_conda_package) / name


def _copy_from_nltk(name: str, target: Path) -> None:
    import nltk

    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        places = [Path(root, _KINDS[name], name) for root in [*nltk.data.path, scratch]]
        for place in places:
            if place == places[-1]:
                nltk.download(name, download_dir=scratch, quiet=True, print_error_to=StringIO())
            if not _readable(place) and _readable(place.with_suffix(".zip")):
                with zipfile.ZipFile(place.with_suffix(".zip")) as archive:
                    archive.extractall(scratch)
                place = Path(scratch, name)
            if _readable(place):
                shutil.copytree(place, target, copy_function=shutil.copyfile, dirs_exist_ok=True)
                return _make_private(target)
    raise LookupError(name)


def _readable(path: Path) -> bool:
    return os.access(path, os.R_OK)


def _unpack_conda_package(target: Path) -> None:
    from senses.runtime import conda

    log.info("Downloading and unpacking conda-forge's nltk_data (496 MB, once)")
    download = target / "nltk_data.tar.bz2"
    conda.download(_CONDA_PACKAGE, download, folders.cache() / "conda")
    try:
        with tarfile.open(download, "r|bz2", bufsize=1 << 16) as archive:
            for member in archive:
                parts = Path(member.name).parts[3:]  # below lib/nltk_data/corpora
                wanted = member.isfile() and parts and parts[0] in _KINDS and ".." not in parts
                if wanted and (content := archive.extractfile(member)):
                    target.joinpath(*parts[:-1]).mkdir(parents=True, exist_ok=True)
                    target.joinpath(*parts).write_bytes(content.read())
    except tarfile.TarError as error:
        raise SensesError(f"Can't unpack {_CONDA_PACKAGE}: {error}") from error
    download.unlink()
    _make_private(target)


def _make_private(folder: Path) -> None:
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o700 if path.is_dir() else 0o600)
