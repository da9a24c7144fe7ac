"""Writing many rows at once."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Table

from zhudag.store.tables import AnyText, escaped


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
