"""Brings a store to this version's schema, with Alembic. A released file in `versions` never changes."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from zhudag.errors import ZhudagError

VERSION_TABLE = "zhudag_version"
_FOLDER = Path(__file__).parent


def is_current(connection: Connection, location: str, *, create: bool) -> bool:
    """Whether `migrate` has nothing to do. Raises `ZhudagError` if it must not run."""
    known = sorted(path.name.partition("_")[0] for path in (_FOLDER / "versions").glob("[0-9]*.py"))
    names = inspect(connection).get_table_names()
    if VERSION_TABLE not in names:
        if names:
            raise ZhudagError(f"{location} holds another program's tables. Give the store a database of its own.")
        if not create:
            raise ZhudagError(f"{location} is empty. Fill it with `zhudag correct INPUT --store` or `zhudag store`.")
        return False
    version = connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    if version not in known:
        raise ZhudagError(
            f"The store {location} was written by a newer zhudag: its schema is {version}, and this one knows up to"
            f" {known[-1]}. Upgrade zhudag. The store was not changed."
        )
    return bool(version == known[-1])


def migrate(connection: Connection) -> None:
    """Runs in the caller's transaction, so a store is upgraded whole or not at all."""
    from alembic import command  # slow to import, and seldom needed
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(config, "head")
