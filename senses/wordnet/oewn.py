"""Downloading Open English WordNet, from the addresses that `wn` has for its editions."""

import logging
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from senses.errors import InputError, SensesError
from senses.runtime import folders
from senses.wordnet.lmf_files import is_lmf

log = logging.getLogger(__name__)

_FILE = "english-wordnet.xml.gz"


def _config() -> Any:
    import wn

    return wn.config  # type: ignore[attr-defined]  # it is documented, but not in `__all__`


def editions() -> list[str]:
    versions = _config().index["oewn"]["versions"]
    return sorted(f"oewn{year}" for year, version in versions.items() if not version["error"])


def file(edition: str) -> Path:
    """Return our copy of an edition, such as oewn2024."""
    return folders.built_once(folders.cache() / "wn" / edition, partial(_fetch, edition)) / _FILE


def _fetch(edition: str, target: Path) -> None:
    project = edition.replace("oewn", "oewn:")
    usual = _config().database_path.parent  # asking for `data_directory` would create it
    if usual.is_dir() and (kept := _config().get_project_info(project)["cache"]):
        shutil.copyfile(kept, target / _FILE)
    else:
        # `wn` would keep a download that a kill cut short, so it gets a folder of ours.
        with tempfile.TemporaryDirectory(dir=target) as scratch:
            _config().data_directory = Path(scratch)
            try:
                _download(project).rename(target / _FILE)
            finally:
                _config().data_directory = usual
    if not is_lmf(target / _FILE):  # a proxy's page, perhaps
        raise InputError(f"What was downloaded for {edition} is no WN-LMF file. Use --source FILE.")


def _download(project: str) -> Path:
    import wn

    address = _config().get_project_info(project)["resource_urls"][0]
    log.info("Downloading %s", address)
    try:
        return wn.download(project, add=False, progress_handler=None)
    except Exception as error:  # `wn` lets some of its HTTP client's errors through
        if isinstance(error.__cause__, KeyboardInterrupt):
            raise error.__cause__ from None
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise SensesError(
            f"Can't download {address}: {cause}. Fetch it another way, and give it to --source."
        ) from error
