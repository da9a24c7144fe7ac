"""From a location to a database engine, and the little in which SQLite and PostgreSQL differ."""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_fixed

from zhudag.errors import ZhudagError
from zhudag.store.tables import AnyText, escaped

LOCK_SECONDS = 120  # that a writer waits for another
PAUSE_SECONDS = 0.01  # between the transactions of a long job: time enough for a writer that waits to get in
_WRITER_LOCK = int.from_bytes(b"zhudag")
# Also a mistyped URL, which as a file's name would show its password in every message.
_URL = re.compile(r"\s*['\"]?([\w+:]+://|postgres[\w+]*:|[^/\\\s:]{2,}:[^/\\]*@)", re.IGNORECASE)
_LIBPQ = re.compile(
    r"^\s*(host|hostaddr|port|dbname|user|service|sslmode)\s*=|(^|[\s;])(password|pwd)\s*=", re.IGNORECASE
)
_NO_DRIVER = "PostgreSQL needs its driver: pip install 'zhudag[postgres]'."
_FORMS = (
    "A store is the path of a SQLite file, a URL such as postgresql://USER:PASSWORD@HOST:5432/DATABASE, or libpq's"
    " 'host=HOST dbname=DATABASE user=USER'. In a URL, write an @ in the password as %40."
)


def open_engine(location: str | None, *, create: bool) -> tuple[Engine, str]:
    """The engine, and the location without any password."""
    if location and _LIBPQ.search(location) and not location.startswith("sqlite:///") and not _URL.match(location):
        return _postgres(_from_libpq(location))
    if location and _URL.match(location) and not location.startswith("sqlite:///"):
        return _postgres(location.strip())
    path = Path(location.removeprefix("sqlite:///")) if location else user_data_path("zhudag") / "store.sqlite"
    return _sqlite(path.expanduser().absolute(), create)


def _sqlite(path: Path, create: bool) -> tuple[Engine, str]:
    if path.is_dir():
        raise ZhudagError(f"{path} is a folder, and a store is a file. Name one, such as {path / 'store.sqlite'}.")
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        raise ZhudagError(
            f"There is no store at {path}. Name yours with --store or ZHUDAG_STORE,"
            " or fill one with `zhudag correct INPUT --store FILE` or `zhudag store`."
        )
    options = {"timeout": LOCK_SECONDS, "isolation_level": None}  # `begin` starts each transaction
    engine = create_engine(URL.create("sqlite", database=str(path)), connect_args=options, max_overflow=-1)
    event.listen(engine, "connect", _enlarge_caches)
    return engine, str(path)


def _enlarge_caches(connection: sqlite3.Connection, _: object) -> None:
    """32 MB each for the cache and the log. One batch of pages overflows the defaults, and is then written twice."""
    connection.execute("PRAGMA cache_size = -32000")
    connection.execute("PRAGMA wal_autocheckpoint = 8000")


def _from_libpq(location: str) -> str:
    try:
        from psycopg import Error, conninfo
    except ImportError:
        raise ZhudagError(_NO_DRIVER) from None
    try:
        given = {name: str(value) for name, value in conninfo.conninfo_to_dict(location).items()}
    except Error:  # its message quotes the string
        raise ZhudagError(_FORMS) from None
    if any("=" in value for name, value in given.items() if name in ("host", "port", "dbname", "user")):
        raise ZhudagError(_FORMS)  # the settings are not separated by spaces, so this one may hold the password
    host = given.pop("host") if re.fullmatch(r"[\w.-]+", given.get("host", "")) else None  # not a socket, nor a list
    user, database = given.pop("user", None), given.pop("dbname", None)
    return URL.create("postgresql", user, None, host, None, database, given).render_as_string()


def _postgres(location: str) -> tuple[Engine, str]:
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres") or "@" in (url.host or ""):
        raise ZhudagError(_FORMS)
    try:
        engine = create_engine(
            url.set(drivername="postgresql+psycopg", query={"connect_timeout": "10", **url.query}),
            client_encoding="utf8",
            pool_pre_ping=True,
            max_overflow=-1,
        )
    except ImportError:
        raise ZhudagError(_NO_DRIVER) from None
    shown = {name: value for name, value in url.query.items() if name in ("host", "port", "service")}
    return engine, url.set(query=shown).render_as_string(hide_password=True)


def begin(connection: Connection, *, write: bool) -> None:
    """Writers take turns, so each sees all that the others did. A reader sees one moment, and waits for no one."""
    if connection.dialect.name == "sqlite":
        if write:
            _retry_while_locked(connection, "BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql("BEGIN")
    elif write:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})")
    else:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")


def enable_wal(connection: Connection) -> None:
    """With a write-ahead log, SQLite's readers never wait. The setting stays with the file."""
    if connection.dialect.name == "sqlite":
        _retry_while_locked(connection, "PRAGMA journal_mode = WAL")


def _retry_while_locked(connection: Connection, statement: str) -> None:
    """SQLite's own waiting looks only ten times a second, and would miss every pause of a long job."""
    _run(connection, "PRAGMA busy_timeout = 0")
    try:
        Retrying(
            retry=retry_if_exception(lambda error: "database is locked" in str(error)),
            stop=stop_after_delay(LOCK_SECONDS),
            wait=wait_fixed(PAUSE_SECONDS / 4),
            reraise=True,
        )(_run, connection, statement)
    finally:
        _run(connection, f"PRAGMA busy_timeout = {1000 * LOCK_SECONDS}")


def _run(connection: Connection, statement: str) -> None:
    """A pragma answers with a row. Until that is read or closed it is still running, and SQLite refuses to commit."""
    connection.exec_driver_sql(statement).close()


def upsert(
    connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]], *, adding: tuple[str, ...] = ()
) -> None:
    """Insert rows. Where the key is there already, replace the row, or else add to its columns named in `adding`.

    The values go straight to the driver: SQLAlchemy's handling of each takes twice as long as the database does.
    """
    if not rows:
        return
    columns = []
    for column in table.c:
        name = str(column.name)
        values = [row[name] for row in rows]
        columns.append(list(map(escaped, values)) if isinstance(column.type, AnyText) else values)
    names = ", ".join(f'"{column.name}"' for column in table.c)
    key = ", ".join(f'"{column.name}"' for column in table.primary_key)
    marks = ", ".join(["?" if connection.dialect.name == "sqlite" else "%s"] * len(columns))
    sums = [f'"{name}" = {table.name}."{name}" + excluded."{name}"' for name in adding]
    whole = [f'"{column.name}" = excluded."{column.name}"' for column in table.c if not column.primary_key]
    connection.exec_driver_sql(
        f"INSERT INTO {table.name} ({names}) VALUES ({marks})"
        f" ON CONFLICT ({key}) DO UPDATE SET {', '.join(sums or whole)}",
        list(zip(*columns, strict=True)),
    )
