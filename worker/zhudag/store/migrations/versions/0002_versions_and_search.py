"""Versions of whole volumes, the order of releases, redo, notes, rules and search. Every page is then reindexed."""

from alembic import op
from sqlalchemy import text

revision = "0002"
down_revision = "0001"

_WORDS = {
    "sqlite": {
        "bytes": "BLOB",
        "serial": "INTEGER",
        "number": "INTEGER",
        "compact": "WITHOUT ROWID",
        "empty": "x''",
        "zeros": "zeroblob(8)",
        "search_terms": "CREATE VIRTUAL TABLE search_terms"
        " USING fts5(terms, content='', detail=none, columnsize=0, tokenize=ascii)",
    },
    "postgresql": {
        "bytes": "BYTEA",
        "serial": "BIGSERIAL",
        "number": "BIGINT",
        "compact": "",
        "empty": "''",
        "zeros": "decode('0000000000000000', 'hex')",
        "search_terms": "CREATE TABLE search_terms (id BIGINT PRIMARY KEY, terms INTEGER[] NOT NULL);"
        " CREATE INDEX search_terms_inverted ON search_terms USING gin (terms)",
    },
}

# A text's rank gains a time after its revision. The stored texts get the earliest, and so keep their order.
_SCHEMA = """
ALTER TABLE texts ADD COLUMN withdrawn_from BIGINT;
UPDATE texts SET rank = CAST(substr(rank, 1, 8) || {zeros} || substr(rank, 9) AS {bytes});
CREATE INDEX texts_withdrawn ON texts (withdrawn_from) WHERE withdrawn_from IS NOT NULL;
ALTER TABLE releases ADD COLUMN first_used BIGINT NOT NULL DEFAULT 0;
CREATE TABLE versions (
    "key" BIGINT NOT NULL, name TEXT NOT NULL, floor BIGINT NOT NULL, time BIGINT, is_named BOOLEAN NOT NULL,
    pages BIGINT, merged_into TEXT, PRIMARY KEY ("key")
);
CREATE TABLE staged (
    volume BIGINT NOT NULL, time BIGINT NOT NULL, page {bytes} NOT NULL, is_named BOOLEAN NOT NULL,
    text {bytes} NOT NULL, record {bytes} NOT NULL, PRIMARY KEY (volume, time, page)
) {compact};
CREATE TABLE staged_totals (
    volume BIGINT NOT NULL, time BIGINT NOT NULL, is_named BOOLEAN NOT NULL, named_by TEXT NOT NULL,
    pages BIGINT NOT NULL, content_name TEXT, PRIMARY KEY (volume, time)
) {compact};
ALTER TABLE pages ADD COLUMN text {bytes} NOT NULL DEFAULT {empty};
ALTER TABLE pages ADD COLUMN text_hash {bytes} NOT NULL DEFAULT {empty};
CREATE INDEX pages_by_text ON pages (text_hash);
ALTER TABLE actions ADD COLUMN description TEXT;
ALTER TABLE actions ADD COLUMN target BIGINT;
ALTER TABLE decisions ADD COLUMN restored BIGINT;
ALTER TABLE decisions ADD COLUMN note TEXT;
CREATE INDEX decisions_restored ON decisions (restored) WHERE restored IS NOT NULL;
ALTER TABLE terms ADD COLUMN restored BIGINT;
CREATE TABLE rules (
    id {serial} NOT NULL, volume BIGINT NOT NULL, original TEXT NOT NULL, replacement TEXT NOT NULL,
    whole_syllables BOOLEAN NOT NULL, "action" BIGINT NOT NULL, ended BIGINT, restored BIGINT, PRIMARY KEY (id)
);
CREATE INDEX rules_by_volume ON rules (volume);
CREATE TABLE search_texts (
    id {number} NOT NULL, page {bytes} NOT NULL, volume BIGINT NOT NULL, digest {bytes} NOT NULL,
    original TEXT NOT NULL, corrected TEXT, PRIMARY KEY (id)
);
CREATE INDEX search_texts_by_page ON search_texts (page);
{search_terms}
"""


def upgrade() -> None:
    connection = op.get_bind()
    for statement in _SCHEMA.format(**_WORDS[connection.dialect.name]).split(";"):
        op.execute(statement)
    first: dict[tuple[str, str], bytes] = {}
    events = text('SELECT profile, "release", rank FROM events').execution_options(yield_per=10_000)
    for profile, release, rank in connection.execute(events):
        first[profile, release] = min(first.get((profile, release), rank), rank)
    for (profile, release), rank in first.items():  # an event's rank begins with when it was made
        connection.execute(
            text("UPDATE releases SET first_used = :made WHERE profile = :profile AND name = :name"),
            {"made": int.from_bytes(rank[:8]) - 2**63, "profile": profile, "name": release},
        )
