import os
import shutil
import subprocess
import tempfile
from importlib import import_module
from pathlib import Path
from uuid import uuid4

import pytest
from sqlalchemy import select

from zhudag.export.selection import select as select_edits
from zhudag.store import Store, tables
from zhudag.store.decisions import decide
from zhudag.store.decisions.words import words
from zhudag.store.page_state import load_state
from zhudag_events import Edit, EditEvent, Page, Profile, profile_of, text_sha256


@pytest.fixture(autouse=True)
def _no_store_from_outside(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    for name in ("ZHUDAG_STORE", "ZHUDAG_CONFIG", "ZHUDAG_REVIEWER", "ZHUDAG_IMAGE_URL", "ZHUDAG_IMAGES"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def missing():
    """Skips the test, except under CI=true, where nothing may be missing."""
    return pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip


@pytest.fixture(scope="session")
def needed(missing):
    """Imports a package, which is `missing` if it cannot."""

    def module(name):
        try:
            return import_module(name)
        except ImportError:
            return missing(f"{name} is not installed")

    return module


@pytest.fixture(scope="session")
def postgres(missing, needed):
    """Debian's PostgreSQL, on a socket in a folder of its own. Calling this gives the URL of a new database."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    if not any(found):
        missing("PostgreSQL's server is not installed")
    psycopg = needed("psycopg")
    programs = Path(next(filter(None, found))).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        def new_database():
            name = f"store_{uuid4().hex}"
            with psycopg.connect(host=folder, port=5432, user="zhudag", dbname="postgres", autocommit=True) as server:
                server.execute(f"CREATE DATABASE {name}")
            return f"postgresql://zhudag@/{name}?host={folder}&port=5432"

        run("initdb", "--no-sync", "--auth=trust", "--username=zhudag", "--encoding=UTF8", "--locale=C")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-k {folder} -p 5432 -c listen_addresses='' -c fsync=off")
        try:
            yield new_database
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(params=["sqlite", "postgresql"])
def new_location(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres")
    return lambda: str(tmp_path / f"{uuid4().hex}.sqlite")


class Desk:
    """A store, and short ways to fill it, review in it and look at it."""

    def __init__(self, store):
        self.store = store

    @staticmethod
    def page(text, id="v/1", **fields):
        return Page(**{"id": id, "source": "ocr", "text": text} | fields)

    @staticmethod
    def event(page, *changes, model="1", error_rate=0.1):
        """A change is (start, end, replacement), and may go on with a tier."""
        edits = [
            Edit(
                start=start,
                end=end,
                original=page.text[start:end],
                replacement=new,
                kind="spelling",
                stage="model",
                confidence=0.9,
                tier="flagged" if new is None else [*tier, "confident"][0],
            )
            for start, end, new, *tier in changes
        ]
        return EditEvent(
            id=page.id,
            revision=page.revision,
            text_sha256=text_sha256(page.text),
            event_id=text_sha256(f"{page!r} {model}"),
            model=model,
            profile=Profile(name=profile_of(page.source)),
            error_rate=error_rate,
            status="edited" if edits else "clean",
            edits=edits,
        )

    def put(self, text, *changes, model="1", error_rate=0.1, **fields):
        page = self.page(text, **fields)
        self.store.add([page], [self.event(page, *changes, model=model, error_rate=error_rate)])
        return page

    def state(self, id="v/1"):
        with self.store.reading() as connection:
            return load_state(connection, id)

    def states(self, id="v/1"):
        return [annotation.state for annotation in self.state(id).annotations]

    def text(self, level="accepted", id="v/1"):
        state = self.state(id)
        return select_edits(state, level).corrected().text

    def expected(self, numbers=None, id="v/1", who="Pema", overrule=False):
        state = self.state(id)
        annotations = state.annotations if numbers is None else [state.annotations[number] for number in numbers]
        return decide.ExpectedVersion(
            who, id, text_sha256(state.page.text), {annotation.key for annotation in annotations}, overrule
        )

    def decide(self, choice, *numbers, **where):
        decide.decide(self.store, self.expected(numbers, **where), choice)

    def retype(self, word_number, reading, id="v/1", who="Pema"):
        state = self.state(id)
        word = words(state.page.text, state.annotations)[word_number]
        expected = self.expected([state.annotations.index(each) for each in word.annotations], id, who, overrule=True)
        decide.retype(self.store, expected, word.start, word.end, reading)

    def retype_span(self, start, end, reading, id="v/1", who="Pema"):
        state = self.state(id)
        chosen = [word for word in words(state.page.text, state.annotations) if start <= word.start < end]
        numbers = [state.annotations.index(each) for word in chosen for each in word.annotations]
        decide.retype(self.store, self.expected(numbers, id, who), start, end, reading)

    def words(self, id="v/1"):
        state = self.state(id)
        return [word.accepted(state.page.text) for word in words(state.page.text, state.annotations)]

    def finish(self, **where):
        decide.mark_reviewed(self.store, self.expected(**where), True)

    def rows(self, *names):
        with self.store.reading() as connection:
            chosen = [tables.metadata.tables[name] for name in names or tables.metadata.tables]
            return {t.name: connection.execute(select(t).order_by(*t.primary_key)).all() for t in chosen}


@pytest.fixture
def open_desk():
    stores = []
    yield lambda location: stores.append(Store(str(location))) or Desk(stores[-1])
    for store in stores:
        store.close()


@pytest.fixture
def desk(open_desk, tmp_path):
    return open_desk(tmp_path / "store.sqlite")


@pytest.fixture
def any_desk(open_desk, new_location):
    """On SQLite, and then on PostgreSQL."""
    return open_desk(new_location())
