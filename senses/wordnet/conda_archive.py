"""NLTK's data as conda-forge packs it: one bzip2 archive of 496 MB, which holds 3.6 GB."""

import bz2
import io
import tarfile
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from senses.errors import SensesError
from senses.runtime import conda, folders

_PACKAGE = "nltk_data ==2022.05.27 ha770c72_0"
# Unpacking it all takes a minute, but bzip2's blocks can be unpacked apart, and a published build
# never changes. For each file of WordNet 3.0: the bits at which its blocks start and end, and the
# place of its tar header in what they hold.
_WORDNET_FILES = [
    (22_427_100, 23_453_476, 590_445),  # lexnames
    (22_427_100, 23_453_476, 591_981),  # LICENSE
    (916_011_828, 917_631_930, 46_060),  # index.adv
    (916_011_828, 917_631_930, 373_228),  # data.adv
    (1_254_947_199, 1_264_956_700, 460_383),  # index.noun
    (1_281_905_327, 1_310_874_924, 593_378),  # data.noun
    (1_383_475_373, 1_397_952_848, 361_458),  # index.sense
    (1_520_058_195, 1_521_613_119, 316_309),  # adv.exc
    (1_520_058_195, 1_521_613_119, 339_349),  # adj.exc
    (1_520_058_195, 1_521_613_119, 441_237),  # verb.exc
    (1_520_058_195, 1_521_613_119, 519_061),  # noun.exc
    (1_554_945_233, 1_556_613_897, 7_386),  # index.adj
    (1_558_281_701, 1_566_997_216, 684_839),  # data.adj
    (1_660_349_267, 1_662_148_459, 177_250),  # index.verb
    (1_662_148_459, 1_670_698_926, 833_668),  # data.verb
    (1_769_728_608, 1_772_633_594, 807_153),  # cntlist.rev
]


def unpack(names: Collection[str], target: Path) -> None:
    """Download the archive, and unpack some of NLTK's packages into a folder each."""
    with _downloaded(target) as file:
        if set(names) == {"wordnet"}:
            for start, end, header in _WORDNET_FILES:
                content = io.BytesIO(unpacked_blocks(file, start, end)[header:])
                with tarfile.open(fileobj=content, mode="r|") as archive:
                    _save(archive, next(iter(archive)), names, target)
        else:
            with tarfile.open(fileobj=file, mode="r|bz2", bufsize=1 << 16) as archive:
                for member in archive:
                    _save(archive, member, names, target)


def unpacked_blocks(file: IO[bytes], start: int, end: int) -> bytes:
    """Unpack the blocks between two bits of a bzip2 file. Each is checked by its own CRC."""
    file.seek(start // 8)
    packed = file.read(end // 8 - start // 8 + 3)  # the decoder looks a little past a block's end
    aligned = (int.from_bytes(packed) << start % 8).to_bytes(len(packed) + 1)[1:-1]
    return bz2.BZ2Decompressor().decompress(b"BZh9" + aligned)


@contextmanager
def _downloaded(folder: Path) -> Iterator[IO[bytes]]:
    with tempfile.NamedTemporaryFile(dir=folder) as download:
        conda.download(_PACKAGE, Path(download.name), folders.cache() / "conda")
        try:
            with Path(download.name).open("rb") as file:
                yield file
        except (tarfile.TarError, OSError) as error:
            raise SensesError(f"Can't unpack conda-forge's nltk_data: {error}") from error


def _save(
    archive: tarfile.TarFile, member: tarfile.TarInfo, names: Collection[str], target: Path
) -> None:
    parts = member.name.split("/")[3:]  # below lib/nltk_data/corpora
    wanted = member.isfile() and parts and parts[0] in names and ".." not in parts
    if wanted and (content := archive.extractfile(member)):
        target.joinpath(*parts[:-1]).mkdir(parents=True, exist_ok=True)
        target.joinpath(*parts).write_bytes(content.read())
