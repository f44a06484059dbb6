"""A private PostgreSQL that installs and starts itself, and stays up between commands."""

import hashlib
import logging
import os
import pwd
import re
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psycopg
from psycopg import pq

from senses.db.statements import statements
from senses.errors import DatabaseError
from senses.runtime import folders

log = logging.getLogger(__name__)

MAJOR_VERSION = "18"
# The newest pgvector on offer is taken. 0.8.2 is better, but conda-forge may not have it yet.
_PACKAGES = [f"postgresql {MAJOR_VERSION}.*", "pgvector >=0.8"]
_SYSTEM_USER = "senses"  # PostgreSQL refuses to run as root
_DEFAULT_PORT = 5432
_PATIENCE = 600  # seconds; recovery after a crash may have gigabytes of log to replay

_SETTINGS = """
listen_addresses = ''
unix_socket_permissions = 0700
shared_buffers = 512MB
work_mem = 32MB
max_wal_size = 4GB
wal_buffers = 64MB
random_page_cost = 1.1
min_parallel_table_scan_size = 512kB  # a small table of pairs can be seconds of work
jit = off
search_path = 'public, senses'  # or users' tables would go to the schema of the role's name, ours
log_min_error_statement = panic  # statements hold users' text
log_checkpoints = off
include_if_exists = 'listen.conf'
"""
# Only the owner can enter the socket's folder; everyone else needs a password.
_ACCESS = "local all all trust\nhost all all all scram-sha-256\n"
# For these options, libpq refuses the empty value that stands for "not set" in the others.
_NOT_SET = {
    "connect_timeout": "0",
    "sslcertmode": "allow",
    "min_protocol_version": "3.0",
    "max_protocol_version": "3.0",
}
_NOT_OVERRIDDEN = ("user", "dbname", "host", "port", "application_name", "service")


def _overrides() -> str:
    """Set back each option that libpq takes from PG* variables, which are meant for other servers."""
    return "".join(
        f"&{name}={_NOT_SET.get(name) or (option.compiled or b'').decode()}"
        for option in pq.Conninfo.get_defaults()
        if option.val != option.compiled
        and (name := option.keyword.decode()) not in _NOT_OVERRIDDEN
    )


@dataclass(frozen=True)
class EmbeddedServer:
    home: Path

    @property
    def data(self) -> Path:
        return self.home / "data"

    @property
    def _programs(self) -> Path:
        return self.home / f"postgresql-{MAJOR_VERSION}"

    @property
    def _listen_file(self) -> Path:
        return self.data / "listen.conf"

    @property
    def _socket_folder(self) -> Path:
        folder = self.home / "run"
        if re.fullmatch(r"[\w./-]{1,85}", str(folder), re.ASCII):  # a socket's path is short
            return folder
        digest = hashlib.sha256(os.fsencode(self.home)).hexdigest()[:16]
        return Path(f"/tmp/senses-{os.geteuid()}-{digest}")

    def url(self, database: str = "senses") -> str:
        port = _DEFAULT_PORT
        with suppress(FileNotFoundError):
            port = int(self._listen_file.read_text().split()[-1])
        host = quote(str(self._socket_folder))
        return f"postgresql://senses@/{database}?host={host}&port={port}{_overrides()}"

    def program(self, name: str) -> Path:
        """Return the path of one of PostgreSQL's programs, installing them if need be."""
        installed = self._programs / ".installed"
        if not installed.exists():
            from filelock import FileLock

            from senses.runtime import conda

            folders.make_folder(self._programs)
            with FileLock(self.home / ".install.lock"):
                if not installed.exists():
                    log.info("Installing PostgreSQL and pgvector into %s", self.home)
                    conda.install(_PACKAGES, self._programs, folders.cache() / "conda")
                    subprocess.run(["chmod", "-R", "a+rX", self._programs], check=True)
                    installed.touch()
        return self._programs / "bin" / name

    def ensure_running(self) -> str:
        """Start the server unless it answers, and return its URL."""
        if not self._answers():
            with self._lock():
                self._start()
        return self.url()

    def is_running(self) -> bool:
        """Say whether the server is up or starting, and don't start it."""
        return self._answers() or (self.data.exists() and bool(self._postmaster()))

    def listen(self, host: str, port: int) -> None:
        """Restart with TCP on, which lasts until `stop`."""
        if not re.fullmatch(r"[\w.:*-]+", host):
            raise DatabaseError(f"{host!r} is no host name or address.")
        setting = f"listen_addresses = '{host}'\nport = {port}\n"
        self.ensure_running()
        with self._lock():
            if self._listen_file.exists() and self._listen_file.read_text() == setting:
                return
            self._halt()
            self._listen_file.write_text(setting)
            self._hand_over(self._listen_file)
            try:
                self._start()
            except DatabaseError:
                self._listen_file.unlink()
                self._start()
                raise

    def stop(self) -> bool:
        """Shut the server down, and say whether it was running."""
        if not self.data.exists():
            return False
        with self._lock():
            was_running = self._halt()
            self._listen_file.unlink(missing_ok=True)
        return was_running

    @contextmanager
    def _lock(self) -> Iterator[None]:
        from filelock import FileLock

        folders.make_folder(self.home)
        with FileLock(self.home / ".server.lock"):
            yield

    def _answers(self) -> bool:
        if not self.data.exists() or not self._socket_folder_is_ours():
            return False
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def _socket_folder_is_ours(self) -> bool:
        try:
            status = self._socket_folder.lstat()
        except FileNotFoundError:
            return False
        if status.st_uid != self.data.stat().st_uid or status.st_mode & 0o077:
            raise DatabaseError(
                f"{self._socket_folder} must be private to the server's user. Remove it."
            )
        return True

    def _start(self) -> None:
        if self._answers():
            return
        self._check_folders()
        folders.built_once(self.data, self._initialise)
        if not self._socket_folder_is_ours():
            self._halt()  # a cleaner of /tmp may have removed the socket of a running server
            self._socket_folder.mkdir(0o700)
            self._hand_over(self._socket_folder)
        launched = None
        deadline = time.monotonic() + _PATIENCE
        # A server that is up but refuses us is no reason to wait: connecting will say why.
        while pq.PGconn.ping(self.url("postgres").encode()) in (
            pq.Ping.NO_RESPONSE,
            pq.Ping.REJECT,
        ):
            if launched is None and not self._postmaster():
                launched = self._launch()
            if (launched and launched.poll() is not None) or time.monotonic() > deadline:
                last_lines = (self.data / "server.log").read_text(errors="replace").splitlines()
                raise DatabaseError("PostgreSQL didn't start:\n" + "\n".join(last_lines[-6:]))
            time.sleep(0.03)
        try:
            with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
                if not connection.execute(statements("server")["has_database"]).rowcount:
                    connection.execute(statements("server")["create_database"])
        except psycopg.OperationalError as error:
            raise DatabaseError(f"Can't connect to the embedded server: {error}") from error
        from senses.db import hnsw  # it imports this module

        hnsw.start_missing(self.url())

    def _check_folders(self) -> None:
        if self.data.exists():
            if self.data.stat().st_uid != os.geteuid() and not folders.is_root():
                raise DatabaseError(f"{self.data} is another user's. Set SENSES_HOME elsewhere.")
            version = (self.data / "PG_VERSION").read_text().strip()
            if version != MAJOR_VERSION:
                raise DatabaseError(
                    f"{self.data} was made by PostgreSQL {version}, and this release runs "
                    f"{MAJOR_VERSION}. Run `senses db backup` with the release that made it, then "
                    "`senses db restore` with this one and a new SENSES_HOME."
                )
        if folders.is_root():
            for folder in [*reversed(self.home.parents), self.home]:
                if subprocess.run(["test", "-x", folder], **self._process_options()).returncode:
                    raise DatabaseError(
                        f"PostgreSQL refuses root and runs as the user {self._user().pw_name!r}, "
                        f"who can't enter {folder}. Set SENSES_HOME to a folder outside it."
                    )

    def _initialise(self, data: Path) -> None:
        self._hand_over(data)
        options = ["-U", "senses", "-E", "UTF8", "--locale=C", "--auth=reject", "--no-instructions"]
        locale = ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        result = subprocess.run(
            [self.program("initdb"), "-D", data, *options, *locale],
            capture_output=True,
            text=True,
            **self._process_options(),
        )
        if result.returncode:
            raise DatabaseError(f"initdb failed in {self.home}: {result.stderr.strip()}")
        (data / "pg_hba.conf").write_text(_ACCESS)
        with (data / "postgresql.conf").open("a") as settings:
            settings.write(_SETTINGS)

    def _launch(self) -> subprocess.Popen[bytes]:
        self._signal(self._processes(), signal.SIGQUIT)  # what a killed postmaster left behind
        for stale in [self.data / "postmaster.pid", *self._socket_folder.iterdir()]:
            stale.unlink(missing_ok=True)
        with (self.data / "server.log").open("ab") as server_log:
            return subprocess.Popen(
                [self.program("postgres"), "-D", self.data, "-k", self._socket_folder],
                stdin=subprocess.DEVNULL,
                stdout=server_log,
                stderr=server_log,
                start_new_session=True,
                **self._process_options(),
            )

    def _halt(self) -> bool:
        postmaster = self._postmaster()
        if not postmaster and self._answers():
            raise DatabaseError(
                f"The server of {self.data} is running where this command can't see it, perhaps "
                "in another container. Stop it from there."
            )
        self._signal(postmaster, signal.SIGINT)
        return bool(postmaster)

    def _processes(self, argument: str | None = None) -> list[Any]:
        """Find this server's live processes. Its pid file can be stale, so that isn't asked."""
        import psutil

        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if (
                    process.name() == "postgres"
                    and argument in (None, *process.cmdline())
                    and self._works_in_data(process)
                ):
                    found.append(process)
        return found

    def _works_in_data(self, process: Any) -> bool:
        import psutil

        try:
            return self.data.samefile(process.cwd() or "/")
        except psutil.AccessDenied:
            if not folders.is_root() or process.uids().real != self._user().pw_uid:
                return False
        # Root without CAP_SYS_PTRACE, as in Docker, may not look; the server's own user may.
        same = ["test", f"/proc/{process.pid}/cwd", "-ef", str(self.data)]
        return subprocess.run(same, **self._process_options()).returncode == 0

    def _postmaster(self) -> list[Any]:
        """Find the first process. Its children retitle themselves, a moment after they start."""
        return sorted(self._processes("-D"), key=lambda process: process.create_time())[:1]

    def _signal(self, processes: list[Any], number: int) -> None:
        """Signal processes, and wait until they have ended."""
        import psutil

        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        deadline = time.monotonic() + _PATIENCE
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    if time.monotonic() > deadline:
                        raise DatabaseError(f"PostgreSQL in {self.data} doesn't stop.")
                    time.sleep(0.03)

    def _user(self) -> pwd.struct_passwd:
        if self.data.exists() and self.data.stat().st_uid:
            return pwd.getpwuid(self.data.stat().st_uid)
        with suppress(KeyError):
            return pwd.getpwnam(_SYSTEM_USER)
        with suppress(OSError):
            options = ["--system", "--no-create-home", "--shell", "/usr/sbin/nologin"]
            subprocess.run(["/usr/sbin/useradd", *options, _SYSTEM_USER], capture_output=True)
        try:
            return pwd.getpwnam(_SYSTEM_USER)
        except KeyError:
            raise DatabaseError(
                f"PostgreSQL refuses root. Create a user named {_SYSTEM_USER!r} for it, "
                "or run this as an ordinary user."
            ) from None

    def _hand_over(self, path: Path) -> None:
        if folders.is_root():
            user = self._user()
            os.chown(path, user.pw_uid, user.pw_gid)

    def _process_options(self) -> dict[str, Any]:
        # A clean environment: PGPORT and its kind would change the server.
        options: dict[str, Any] = {"cwd": "/", "env": {"PATH": os.defpath, "LC_ALL": "C"}}
        if folders.is_root():
            user = self._user()
            options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        return options
