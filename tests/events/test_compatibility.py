"""Each schema against every released version, by Apache Avro's own rules."""

import json
from itertools import product
from pathlib import Path

import avro.schema
import pytest
from avro.compatibility import ReaderWriterCompatibilityChecker

from zhudag_events import DeadLetter, EditEvent, Page, codec, schema

RELEASED = Path(__file__).parent / "released"
each_kind = pytest.mark.parametrize("kind", [Page, EditEvent, DeadLetter])


def faults(versions):
    """Both ways, as a registry's FULL_TRANSITIVE: consumers with an older schema must read newer records too."""
    parsed = [avro.schema.parse(json.dumps(version)) for version in versions]
    results = (ReaderWriterCompatibilityChecker().get_compatibility(*pair) for pair in product(parsed, repeat=2))
    return {fault.name for result in results for fault in result.incompatibilities}


@each_kind
def test_every_version_reads_every_other(kind):
    assert faults(codec._read_versions(kind)) == set()


@each_kind
def test_every_version_is_as_it_was_released(kind):
    records = [RELEASED / f"{kind.__name__}.v{n}.hex" for n, _ in enumerate(codec._read_versions(kind), 1)]
    assert [bytes.fromhex(record.read_text())[:10] for record in records] == list(codec._versions(kind))


def test_the_check_refuses_a_field_without_a_default_and_a_new_symbol():
    later = schema(Page)
    later["fields"].append({"name": "language", "type": "string"})
    later["fields"][1]["type"]["symbols"].append("audio")
    assert faults([schema(Page), later]) == {"reader_field_missing_default_value", "missing_enum_symbols"}
