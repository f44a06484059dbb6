"""Compiling gensim on first use. It has no wheel for Python 3.14, and pip can't build it as it is.

Its source release holds C that is too old for this Python (gensim #3634 and #3640). Cython writes
that C anew, but for one module of edit distances whose source is missing. senses does without it.
"""

import importlib.util
import logging
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from senses.errors import SensesError
from senses.runtime import folders, workers

log = logging.getLogger(__name__)

_RELEASE = "4.4.0"
_SHA256 = "a3f5b626da5518e79a479140361c663089fe7998df8ba52d56e1ded71ac5bdf5"
# The files that name the missing module, and a word of the line to take out of each.
_LEFT_OUT = {"setup.py": "fastss", "gensim/similarities/__init__.py": "levenshtein"}


def provide() -> Path:
    """Let `import gensim` work, and return the package's folder. An installed gensim is preferred."""
    if (found := importlib.util.find_spec("gensim")) and found.origin:
        return Path(found.origin).parent
    build = folders.cache() / "gensim" / f"{_RELEASE}-{sysconfig.get_config_var('SOABI')}"
    sys.path.append(str(folders.built_once(build, _build)))
    return build / "gensim"


def _build(target: Path) -> None:
    log.info("Compiling gensim, once. This takes a minute or two.")
    with tempfile.TemporaryDirectory() as scratch:
        wanted, source = Path(scratch, "wanted.txt"), Path(scratch, f"gensim-{_RELEASE}")
        wanted.write_text(f"gensim=={_RELEASE} --hash=sha256:{_SHA256}\n")
        _pip("download", "--no-binary", "gensim", "--requirement", wanted, "--dest", scratch)
        shutil.unpack_archive(f"{source}.tar.gz", scratch)
        for generated in [*source.rglob("*.c"), *source.rglob("*.cpp")]:
            generated.unlink()
        for name, word in _LEFT_OUT.items():
            lines = (source / name).read_text("utf-8").splitlines(keepends=True)
            (source / name).write_text("".join(x for x in lines if word not in x), "utf-8")
        (source / "setup.cfg").write_text(f"[build_ext]\nparallel = {workers.cores()}\n")
        _pip("install", "--target", target, source)


def _pip(*arguments: str | Path) -> None:
    done = subprocess.run(
        [sys.executable, "-m", "pip", *arguments, "--no-deps", "--no-build-isolation", "--quiet"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        env={"CFLAGS": "-O3", "CXXFLAGS": "-O3"} | os.environ,  # debugging symbols take long
    )
    if done.returncode:
        causes = [line.strip() for line in done.stderr.splitlines() if "error: " in line.lower()]
        raise SensesError(
            "Can't compile gensim. That needs pip's package index, and a C++ compiler with "
            f"Python's headers, such as Debian's g++ and python3-dev. {' '.join(causes[:2])}"
        )
