"""Derived tables and compiled kernels follow the code that made them, and old ones go."""

import os
import shutil
import subprocess
import sys

import pytest

from senses.runtime import generations
from tests.support import ROOT

PLACE = "from senses.runtime import folders; print(folders.derived('t'), flush=True)"


@pytest.fixture
def site(scratch, monkeypatch):
    """A copy of the package's code, which programs that start in it import."""
    shutil.copytree(
        ROOT / "senses",
        scratch / "senses",
        ignore=shutil.ignore_patterns("__pycache__", "*.safetensors"),
    )
    monkeypatch.chdir(scratch)
    monkeypatch.setenv("SENSES_CACHE", str(scratch / "cache"))
    return scratch


def python(code, *launcher):
    command = [*launcher, sys.executable, "-B", "-c", code]
    return subprocess.check_output(command, text=True).strip()


def edit(file):
    file.write_text(file.read_text() + "\n")


def test_tables_follow_their_code_and_sql_and_go_once_nobody_uses_them(site):
    (site / "cache/derived-0.1.0").mkdir(parents=True)
    command = [sys.executable, "-B", "-c", f"{PLACE}; input()"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as user:
        first = user.stdout.readline().strip()
        for unrelated in ("cli/app.py", "db/connection.py", "db/sql/13_compare.sql"):
            edit(site / "senses" / unrelated)
        assert python(PLACE) == first
        edit(site / "senses/wsd/tokens.py")
        second = python(PLACE)
        assert second != first and len(list(site.glob("cache/derived/*"))) == 2
        user.communicate("\n")
    edit(site / "senses/db/sql/02_wordnet.sql")
    third = python(PLACE)
    assert third not in (first, second)
    assert [str(folder / "t") for folder in site.glob("cache/derived*/*")] == [third]
    assert not (site / "cache/derived-0.1.0").exists()


def test_other_installations_and_other_data_go_after_a_month_unused(tmp_path):
    ours = tmp_path / f"kind-{generations._INSTALLATION}-digest"
    fresh = [tmp_path / "kind-other-digest", ours / "fresh"]
    unused = [tmp_path / "kind-former-digest", ours / "unused"]
    for folder in fresh + unused:
        folder.mkdir(parents=True)
    for folder in unused:
        os.utime(folder, (0, 0))
    assert generations.held(tmp_path, "kind", "digest") == ours
    assert set(tmp_path.rglob("*")) == {ours, *fresh}


@pytest.mark.skipif(
    os.geteuid() == 0 and not shutil.which("setpriv"), reason="root may write anywhere"
)
def test_a_read_only_installation_keeps_kernels_in_the_cache_and_sees_other_files_change(site):
    header = "from senses.runtime.arrays import kernel\n"
    (site / "senses/outer.py").write_text(
        f"{header}from senses.inner import inner\n@kernel\ndef outer(): return inner()"
    )
    (site / "senses/inner.py").touch()
    launcher = ["env", f"HOME={site}/senses/no-home"]
    if os.geteuid() == 0:
        launcher += ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    (site / "senses").chmod(0o555)
    try:
        for number in ("1", "2"):
            (site / "senses/inner.py").write_text(f"{header}@kernel\ndef inner(): return {number}")
            assert python("from senses.outer import outer; print(outer())", *launcher) == number
            assert len(list(site.glob("cache/kernels/senses.outer-*/*/*.nbi"))) == 1
    finally:
        (site / "senses").chmod(0o755)
