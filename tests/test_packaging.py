import inspect
import shutil
import subprocess
import sys
import zipfile

from typer.main import get_command

from senses import Store
from senses.cli.app import app
from tests.support import ROOT, cli, value


def test_the_wheel_works_outside_the_checkout(tmp_path, empty_url):
    source = shutil.copytree(
        ROOT,
        tmp_path / "source",
        ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"),
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, source],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
        shipped = set(wheel.namelist())
    assert {str(file.relative_to(source)) for file in (source / "senses").rglob("*.*")} <= shipped
    assert {
        "senses/migrations/env.py",
        "senses/migrations/versions/0001_create_the_tables.py",
    } <= shipped
    cli("db", "upgrade", url=empty_url, cwd=site)  # `python -m` prefers the current folder
    assert value(empty_url, "SELECT count(*) FROM senses.jobs") == 0


def test_help_loads_nothing_heavy():
    code = "import sys, senses.cli; print({'numpy', 'psycopg', 'sqlalchemy', 'rich', 'nltk'} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
        == "set()\n"
    )


def test_help_lists_every_command_once_with_the_papers_last():
    groups = cli("--help").stdout.split("\n\n")
    tasks = groups[[group.startswith("Options:") for group in groups].index(True) + 1 :]
    listed = [line.split()[0] for task in tasks for line in task.splitlines()[1:]]
    assert sorted(listed) == sorted(get_command(app).commands)
    assert listed[0] == "annotate" and listed[-1] == "reproduce"


def test_a_notebook_can_show_each_methods_signature():
    methods = inspect.getmembers(Store, inspect.isfunction)
    assert all(inspect.signature(method).parameters for _, method in methods)


def test_a_failed_build_of_gensim_is_explained_and_not_kept(tmp_path, tiny_url):
    settings = {"SENSES_CACHE": str(tmp_path), "PIP_NO_INDEX": "1"}
    done = cli("evaluate", "similarity", url=tiny_url, env=settings, status=1)
    assert "Can't compile gensim" in done.stderr and "gensim==4.4.0" in done.stderr
    assert not [path for path in (tmp_path / "gensim").iterdir() if path.is_dir()]
