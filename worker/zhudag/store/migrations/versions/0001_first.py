"""The first schema."""

from alembic import op

revision = "0001"
down_revision = None

_WORDS = {
    "sqlite": {"bytes": "BLOB", "serial": "INTEGER", "compact": "WITHOUT ROWID"},
    "postgresql": {"bytes": "BYTEA", "serial": "BIGSERIAL", "compact": ""},
}

_SCHEMA = """
CREATE TABLE texts (
    "key" {bytes} NOT NULL, page {bytes} NOT NULL, rank {bytes} NOT NULL, record {bytes} NOT NULL,
    PRIMARY KEY ("key")
);
CREATE INDEX texts_by_page ON texts (page);
CREATE TABLE events (
    "key" {bytes} NOT NULL, text {bytes} NOT NULL, profile TEXT NOT NULL, "release" TEXT NOT NULL,
    rank {bytes} NOT NULL, record {bytes} NOT NULL, PRIMARY KEY ("key")
);
CREATE INDEX events_by_text ON events (text);
CREATE TABLE releases (
    "key" {bytes} NOT NULL, profile TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY ("key")
);
CREATE TABLE offsets (
    topic TEXT NOT NULL, "partition" INTEGER NOT NULL, next BIGINT NOT NULL, PRIMARY KEY (topic, "partition")
) {compact};
CREATE TABLE unread (
    id {serial} NOT NULL, topic TEXT NOT NULL, made BIGINT NOT NULL, record {bytes} NOT NULL, PRIMARY KEY (id)
);
CREATE TABLE pins (
    profile TEXT NOT NULL, "release" TEXT NOT NULL, PRIMARY KEY (profile)
);
CREATE TABLE actions (
    id {serial} NOT NULL, reviewer TEXT NOT NULL, at TEXT NOT NULL, kind TEXT NOT NULL, undone BOOLEAN NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX actions_by_reviewer ON actions (reviewer, id);
CREATE TABLE decisions (
    id {serial} NOT NULL, page {bytes} NOT NULL, text {bytes} NOT NULL, start INTEGER NOT NULL,
    "end" INTEGER NOT NULL, turn INTEGER NOT NULL, replacement TEXT, verdict TEXT NOT NULL, "release" TEXT,
    "action" BIGINT NOT NULL, ended BIGINT, PRIMARY KEY (id)
);
CREATE INDEX decisions_by_action ON decisions (action);
CREATE INDEX decisions_by_end ON decisions (ended);
CREATE INDEX decisions_by_page ON decisions (page);
CREATE TABLE terms (
    id {serial} NOT NULL, term TEXT NOT NULL, "action" BIGINT NOT NULL, ended BIGINT, PRIMARY KEY (id)
);
CREATE TABLE pages (
    "key" {bytes} NOT NULL, id TEXT NOT NULL, volume BIGINT NOT NULL, place {bytes} NOT NULL, label TEXT,
    profile TEXT NOT NULL, "release" TEXT, reason TEXT, characters INTEGER NOT NULL, error_rate INTEGER NOT NULL,
    open INTEGER NOT NULL, accepted INTEGER NOT NULL, reviewed INTEGER NOT NULL, patterns {bytes} NOT NULL,
    PRIMARY KEY ("key")
);
CREATE INDEX pages_by_rate ON pages (error_rate, key);
CREATE INDEX pages_by_volume_and_rate ON pages (volume, error_rate, key);
CREATE INDEX pages_in_order ON pages (volume, place);
CREATE TABLE volumes (
    "key" BIGINT NOT NULL, name TEXT NOT NULL, place {bytes} NOT NULL, pages BIGINT NOT NULL,
    rated BIGINT NOT NULL, errors BIGINT NOT NULL, open BIGINT NOT NULL, accepted BIGINT NOT NULL,
    reviewed BIGINT NOT NULL, PRIMARY KEY ("key")
);
CREATE TABLE patterns (
    volume BIGINT NOT NULL, pattern BIGINT NOT NULL, original TEXT NOT NULL, replacement TEXT,
    open BIGINT NOT NULL, PRIMARY KEY (volume, pattern)
) {compact};
CREATE INDEX patterns_repeated ON patterns (volume, open) WHERE open > 1;
CREATE TABLE occurrences (
    volume BIGINT NOT NULL, pattern BIGINT NOT NULL, page {bytes} NOT NULL, number INTEGER NOT NULL,
    "before" TEXT NOT NULL, "after" TEXT NOT NULL, PRIMARY KEY (volume, pattern, page, number)
) {compact}
"""


def upgrade() -> None:
    for statement in _SCHEMA.format(**_WORDS[op.get_bind().dialect.name]).split(";"):
        op.execute(statement)
