"""`senses db`: the server, the schema, roles and backups."""

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.output import harmless, print_json, say
from senses.errors import DatabaseError, InputError

if TYPE_CHECKING:
    from senses.db.connection import Database
    from senses.db.embedded import EmbeddedServer

db = typer.Typer(no_args_is_help=True, help="Manage the server, readers and backups.")
app.add_typer(db, name="db")

Role = Annotated[str | None, Option("--role", help="Connect as this role.")]


def _embedded() -> EmbeddedServer:
    from senses.db.connection import Database

    if not (server := Database().embedded):
        raise InputError(
            "SENSES_DATABASE_URL names a server of your own; this command is for the embedded one."
        )
    return server


def _opened(database: Database) -> str:
    """Return the URL for clients of SQL, who get an embedded store with this release's functions."""
    from senses.db import schema

    address = database.url()
    if database.embedded:
        try:
            schema.edition(database)
        except DatabaseError as error:  # psql may be just what is needed to look into it
            say(f"The store wasn't upgraded. {error}")
    return address


@db.command("url")
def url_(role: Role = None, url: shared.Url = None) -> None:
    """Print a libpq URL, without any password. Starts the embedded server if need be."""
    from senses.db.connection import Database, without_password

    print(without_password(_opened(Database(url)), role)[0])


@db.command()
def start(
    listen: Annotated[
        bool,
        Option("--listen", help="Accept TCP too, from roles with a password, until `db stop`."),
    ] = False,
    host: Annotated[str, Option(help="The address to listen on; * is all.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535)] = 5432,
) -> None:
    """Start the embedded server."""
    from senses.db.connection import Database

    server = _embedded()
    if listen:
        server.listen(host, port)
        say(
            f"Listening on {host}:{port}, for roles made by `senses db grant-reader ROLE --password`."
        )
    elif (host, port) != ("127.0.0.1", 5432):
        raise InputError("--host and --port go with --listen.")
    else:
        server.ensure_running()
        say(f"The server is running in {server.home}.")
    _opened(Database())


@db.command()
def stop() -> None:
    """Stop the embedded server."""
    say("The server has stopped." if _embedded().stop() else "The server wasn't running.")


_ADVICE = {
    "absent": "none yet; run `senses load-wordnet`",
    "current": "up to date",
    "older": "of an older release; run `senses db upgrade`",
    "newer": "of a newer release; upgrade senses",
}


@db.command()
def status(as_json: shared.Json = False, url: shared.Url = None) -> None:
    """Describe the server and the store, without starting or changing them."""
    with open_store(url) as store:
        found = store.status()
    if as_json:
        return print_json(found)
    lines = {
        "server": f"{found.server}, {'running' if found.running else 'stopped'}",
        "url": found.url,
        "listening": found.listening,
        "home": found.home,
        "cache": found.cache,
        "PostgreSQL": found.postgresql,
        "pgvector": found.pgvector,
        "schema": found.schema and _ADVICE[found.schema],
        "WordNet": found.wordnet,
        "jobs": found.jobs,
        "models": found.models,
        "vectors": "not indexed yet" if found.indexed is False else None,
        "size": found.bytes and f"{found.bytes / 1e6:,.0f} MB",
    }
    for label, value in lines.items():
        if value is not None:
            print(harmless(f"{label:<12}{value}"))
    return None


@db.command()
def upgrade(url: shared.Url = None) -> None:
    """Bring the schema up to this release."""
    with open_store(url) as store:
        store.upgrade()
    say("The schema is up to date.")


@db.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def psql(context: typer.Context, role: Role = None, url: shared.Url = None) -> None:
    """Open psql on the store. Other arguments are passed on, as in: -c 'SELECT 1'."""
    from senses.db.connection import Database, without_password
    from senses.db.embedded import EmbeddedServer
    from senses.runtime import folders

    database = Database(url)
    address, password = without_password(_opened(database), role)
    installed = None if database.embedded else shutil.which("psql")
    program = installed or EmbeddedServer(folders.home()).program("psql")
    secret = {"PGPASSWORD": password} if password and not role else {}  # `ps` shows arguments
    os.execve(program, [str(program), "-d", address, *context.args], os.environ | secret)


@db.command()
def backup(file: Path, url: shared.Url = None) -> None:
    """Write the whole store to one file."""
    with open_store(url) as store:
        store.backup(file)
    say(f"Wrote {file}.")


@db.command()
def restore(
    file: Annotated[Path, Argument(help="Written by `senses db backup`.")], url: shared.Url = None
) -> None:
    """Fill an empty store from a backup."""
    with open_store(url) as store:
        store.restore(file)
    say(f"Restored {file}.")


@db.command()
def grant_reader(
    role: str,
    password: Annotated[
        bool,
        Option(
            "--password", help="Ask for a password to give the role; or set SENSES_READER_PASSWORD."
        ),
    ] = False,
    url: shared.Url = None,
) -> None:
    """Let a role run every query and change nothing."""
    secret = os.environ.get("SENSES_READER_PASSWORD")
    if password and not secret:
        secret = typer.prompt(
            f"Password for {role}", hide_input=True, confirmation_prompt=os.isatty(0), err=True
        )
    with open_store(url) as store:
        store.grant_reader(role, secret)
    say(f"{role} can read the store.")
