import gc
import gzip
import json
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, create_engine, make_url

from zhudag.errors import ZhudagError
from zhudag.store import Store, database, migrations, tables
from zhudag.store.database import open_engine
from zhudag.store.decisions.undo import undo
from zhudag_events import Page

RELEASED = Path(__file__).with_name("released")
VERSIONS = Path(migrations.__file__).with_name("versions")


def test_the_migrations_make_the_tables_that_the_code_uses(any_desk):
    with any_desk.store.reading() as connection:
        context = MigrationContext.configure(
            connection,
            opts={
                "version_table": migrations.VERSION_TABLE,
                "include_name": lambda name, *_: "search_terms" not in str(name),
            },
        )
        assert compare_metadata(context, tables.metadata) == []


def test_a_store_that_had_to_wait_for_its_log_can_be_written_to(tmp_path, monkeypatch, request):
    path = tmp_path / "store.sqlite"
    Store(str(path)).close()
    gc.disable()  # which would end a statement that was left running
    request.addfinalizer(gc.enable)
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.executescript("PRAGMA journal_mode = DELETE; BEGIN IMMEDIATE")
        monkeypatch.setattr(database, "wait_fixed", lambda _: lambda _: other.commit() or 0)
        with Store(str(path)) as store:
            assert not other.in_transaction, "the store did not have to wait"
            store.add([Page(id="a", source="ocr", text="ཀ")])


@pytest.mark.parametrize("version", sorted(path.name[:4] for path in VERSIONS.glob("[0-9]*.py")))
def test_a_store_of_each_released_schema_opens_whole(version, tmp_path, zhudag, open_desk):
    store = tmp_path / "old.sqlite"
    store.write_bytes(gzip.decompress((RELEASED / f"{version}.sqlite.gz").read_bytes()))
    exported = zhudag("export", "--store", store, "--format", "jsonl").out.splitlines()
    expected = (RELEASED / f"{version}.jsonl").read_text("utf-8").splitlines()
    for line, old in zip(map(json.loads, exported), map(json.loads, expected), strict=True):
        assert {name: line[name] for name in old} == old
    assert zhudag("export", "--store", store, "--format", "terms").out == "བྱད་བཞིན\n"

    desk = open_desk(store)
    before, state = desk.rows(), desk.state()
    desk.store.add([state.page], [state.event])
    assert list(map(len, desk.rows().values())) == list(map(len, before.values())), (
        "keys are no longer made as they were"
    )
    desk.decide("accepted", 0, id="v/2")
    undo(desk.store, "Pema")
    derived = desk.rows("pages", "volumes", "patterns", "occurrences")
    assert derived == {name: before[name] for name in derived}


def test_a_filled_postgresql_store_of_the_first_schema_opens_whole(postgres, tmp_path, zhudag, monkeypatch):
    (old := tmp_path / "old.sqlite").write_bytes(gzip.decompress((RELEASED / "0001.sqlite.gz").read_bytes()))
    source, (target, _) = create_engine(f"sqlite:///{old}"), open_engine(location := postgres(), create=True)
    with source.connect() as reading, target.begin() as writing, monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda config, _, upgrade=command.upgrade: upgrade(config, "0001"))
        migrations.migrate(writing)
        (first := MetaData()).reflect(reading)
        for name in first.tables.keys() - {migrations.VERSION_TABLE}:
            if rows := reading.execute(first.tables[name].select()).mappings().all():
                writing.execute(first.tables[name].insert(), rows)
    source.dispose()
    target.dispose()
    exports = [zhudag("export", "--store", store, "--format", "jsonl").out for store in (old, location)]
    assert exports[0] == exports[1] != ""


def test_an_upgrade_runs_once_and_whole_or_not_at_all(new_location, open_desk, tmp_path, monkeypatch):
    location = new_location()
    open_desk(location).put("ཀ")
    later = tmp_path / "migrations"
    (later / "versions").mkdir(parents=True)
    for path in (VERSIONS.with_name("env.py"), *VERSIONS.glob("*.py")):
        (later / path.relative_to(VERSIONS.parent)).write_bytes(path.read_bytes())
    head = max(VERSIONS.glob("[0-9]*.py")).name[:4]
    step = f"from alembic import op\nrevision, down_revision = '9999', '{head}'\ndef upgrade():\n"
    step += "    op.execute('ALTER TABLE pins ADD COLUMN note TEXT')\n"

    with monkeypatch.context() as patch:
        patch.setattr(migrations, "_FOLDER", later)
        (later / "versions" / "9999_later.py").write_text(step + "    op.execute('not SQL')\n")
        with pytest.raises(ZhudagError):
            Store(location)
        (later / "versions" / "9999_later.py").write_text(step)
        assert [open_desk(location).text() for _ in range(2)] == ["ཀ", "ཀ"]
    with pytest.raises(ZhudagError, match=r"newer zhudag.*9999.*Upgrade"):
        Store(location)


def test_what_is_no_store_is_refused_and_left_as_it_is(tmp_path):
    (tmp_path / "volume.txt").write_text("བྱང་ཆུབ། " * 100)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE pages (x)")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name, cause in {"volume.txt": "not a database", "other.db": "another program", ".": "is a folder"}.items():
        with pytest.raises(ZhudagError, match=cause):
            Store(str(tmp_path / name))
    with pytest.raises(ZhudagError, match="There is no store"):
        Store(str(tmp_path / "slip.sqlite"), create=False)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_store_may_be_given_as_libpq_s_settings(postgres, open_desk):
    url = make_url(location := postgres())
    open_desk(location).put("ཀ")
    desk = open_desk(f"host={url.query['host']} port=5432 user=zhudag dbname={url.database} password=secret")
    assert "secret" not in desk.store.location
    assert desk.text() == open_desk(desk.store.location).text() == "ཀ"


def test_a_password_is_never_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        place = f"127.0.0.1:{port}/etexts"
        for url in (
            f"postgresql://me:secret@{place}",
            f"postgres://me@{place}?password=secret",
            f"postgresql://me:x@secret@{place}",
            f"mysql://me:secret@{place}",
            f"postgresql:/me:secret@{place}",
            f"me:secret@{place}",
            f"host=127.0.0.1 port={port} dbname=etexts user=me password=secret",
            f"password = 'a secret' host=127.0.0.1 port={port}",
            f"host=127.0.0.1 port={port} password=a secret",
            f"host=127.0.0.1;port={port};password=secret",
            f"Server=127.0.0.1;Port={port};Password=secret",
        ):
            with pytest.raises(ZhudagError) as failure:
                Store(url)
            assert "secret" not in str(failure.value)
    assert not list(tmp_path.iterdir())


def test_the_commands_list_and_pin_releases(desk, zhudag):
    desk.put("ཀ", model="1")
    desk.put("ཀ", model="2")
    where = ["--store", desk.store.location]
    assert zhudag("store", "releases", *where).out == "ocr    1  shown on 0 pages\nocr    2  shown on 1 page  current\n"
    assert "1  shown on 1 page  current, pinned" in zhudag("store", *where, "use", "1").out
    assert "pinned" not in zhudag("store", "use", "newest", *where).out
    assert zhudag("store", "use", "1", "--profile", "typed", *where).status == 1
