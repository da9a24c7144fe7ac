"""A page from a record that names its own fields: a JSON object, or a row of a table."""

from pydantic import ValidationError

from zhudag.ingest.document import Document, Entry, InputError
from zhudag_events import Page, describe_invalid, page_fields


def record_entry(document: Document, record: object, line: int, size: int, unit: str = "line") -> Entry | InputError:
    if not isinstance(record, dict):
        cause = "this is not an object with id, source and text. Write one such object for each page"
        return InputError(document.name, cause, line, unit)
    fields = {"revision": document.revision, **page_fields(record)}
    try:
        page = Page.model_validate(fields | {"source": document.source} if document.source else fields)
        return Entry(page, document.name, size=size, line=line, is_record=True)
    except ValidationError as error:
        about_source = any(fault["loc"] == ("source",) for fault in error.errors())
        remedy = ". --source sets the source of every page" if about_source else ""
        return InputError(document.name, describe_invalid(error) + remedy, line, unit)
