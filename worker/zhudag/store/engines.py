"""From a location to a database engine, and the little in which SQLite and PostgreSQL differ."""

import re
from pathlib import Path

from platformdirs import user_data_path
from sqlalchemy import URL, Connection, Engine, Table, create_engine, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError

from zhudag.errors import ZhudagError

LOCK_SECONDS = 120  # that a writer waits for another
_WRITER_LOCK = int.from_bytes(b"zhudag")


def open_engine(location: str | None, *, create: bool) -> tuple[Engine, str]:
    """The engine, and the location without any password."""
    if location and re.match(r"[\w+]+://", location) and not location.startswith("sqlite:///"):
        return _postgres(location)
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
    return create_engine(URL.create("sqlite", database=str(path)), connect_args=options, max_overflow=-1), str(path)


def _postgres(location: str) -> tuple[Engine, str]:
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres") or "@" in (url.host or ""):
        raise ZhudagError(
            "A store is the path of a SQLite file, or a URL such as postgresql://USER:PASSWORD@HOST:5432/DATABASE."
            " Write an @ in the password as %40."
        )
    try:
        engine = create_engine(
            url.set(drivername="postgresql+psycopg", query={"connect_timeout": "10", **url.query}),
            client_encoding="utf8",
            pool_pre_ping=True,
        )
    except ImportError:
        raise ZhudagError("PostgreSQL needs its driver: pip install 'zhudag[postgres]'.") from None
    return engine, url.set(query={}).render_as_string(hide_password=True)


def begin(connection: Connection, *, write: bool) -> None:
    """Writers take turns, so each sees all that the others did. A reader sees one moment, and waits for no one."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
    elif write:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})")
    else:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")


def upsert(
    connection: Connection, table: Table, rows: list[dict[str, object]], *, adding: tuple[str, ...] = ()
) -> None:
    """Insert rows. Where the key is there already, replace the row, or else add to its columns named in `adding`."""
    if not rows:
        return
    insert = sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)
    sums = {name: table.c[name] + insert.excluded[name] for name in adding}
    whole = {column.name: insert.excluded[column.name] for column in table.c if not column.primary_key}
    connection.execute(insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=sums or whole), rows)
