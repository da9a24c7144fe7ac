"""Versions of whole volumes, and the order in which releases were first used. The pages are reindexed afterwards."""

from alembic import op
from sqlalchemy import text

revision = "0002"
down_revision = "0001"

_WORDS = {
    "sqlite": {"bytes": "BLOB", "compact": "WITHOUT ROWID", "empty": "x''", "zeros": "zeroblob(8)"},
    "postgresql": {"bytes": "BYTEA", "compact": "", "empty": "''", "zeros": "decode('0000000000000000', 'hex')"},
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
CREATE INDEX pages_by_text ON pages (text_hash)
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
