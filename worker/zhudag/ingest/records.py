"""A page from a record that names its own fields: a JSON object, or a row of a table."""

from typing import Any

from pydantic import ValidationError

from zhudag.ingest.document import Document, Entry, InputError
from zhudag.ingest.tables import column_name
from zhudag_events import Page, describe_invalid

FIELDS = frozenset(Page.model_fields)


def record_entry(document: Document, record: object, line: int, size: int, unit: str = "line") -> Entry | InputError:
    if not isinstance(record, dict):
        cause = "this is not an object with id, source and text. Write one such object for each page"
        return InputError(document.name, cause, line, unit)
    try:
        return Entry(_page(record, document), document.name, size=size, line=line, is_record=True)
    except ValidationError as error:
        about_source = any(fault["loc"] == ("source",) for fault in error.errors())
        remedy = ". --source sets the source of every page" if about_source else ""
        return InputError(document.name, describe_invalid(error) + remedy, line, unit)


def _page(record: dict[str, Any], document: Document) -> Page:
    # Keys count in any letter case, with the exact one winning. Tables export an absent value as null.
    fields = {name: value for key, value in record.items() if (name := column_name(key)) in FIELDS} | record
    fields = {key: value for key, value in fields.items() if key in FIELDS and value is not None}
    for key in ("id", "volume", "label"):
        if type(value := fields.get(key)) is int or (
            type(value) is float and value.is_integer() and abs(value) < 2**53
        ):
            fields[key] = str(int(fields[key]))
    if isinstance(source := document.source or fields.get("source"), str):
        fields["source"] = source.strip().lower()
    return Page.model_validate({"revision": document.revision, **fields})
