"""A page's fields as other programs write them."""

from typing import Any

from zhudag_events.page import Page

_FIELDS = frozenset(Page.model_fields)


def page_fields(record: dict[str, Any]) -> dict[str, Any]:
    """What `Page` takes of a record. Keys count in any letter case, the exact one winning, and null means absent."""
    fields = {name: value for key, value in record.items() if (name := key.strip().lower()) in _FIELDS} | record
    fields = {key: value for key, value in fields.items() if key in _FIELDS and value is not None}
    for key in ("id", "volume", "label"):
        value = fields.get(key)
        if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
            fields[key] = str(int(value))
    if isinstance(source := fields.get("source"), str):
        fields["source"] = source.strip().lower()
    return fields
