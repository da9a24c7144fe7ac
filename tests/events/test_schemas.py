"""The Avro schemas and the pydantic models say the same thing."""

from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import pytest
from pydantic import BaseModel

from zhudag_events import DeadLetter, EditEvent, Page, schema

PRIMITIVES = {str: "string", int: "integer", float: "double", bytes: "bytes", NoneType: "null"}
REQUIRED = "no default"


def of_model(kind):
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return of_model(arguments[0])
    if origin is Literal:
        return ("enum", list(arguments))
    if origin in (Union, UnionType):
        return ("union", [of_model(member) for member in reversed(arguments)])  # Avro puts null first
    if origin is tuple:
        return ("array", of_model(arguments[0]))
    if origin is dict:
        return ("map", of_model(arguments[1]))
    if issubclass(kind, BaseModel):
        fields = kind.model_fields.items()
        return (kind.__name__, [(name, of_model(field.annotation), default_of(field)) for name, field in fields])
    return PRIMITIVES[kind]


def default_of(field):
    return REQUIRED if field.is_required() else [] if field.default == () else field.default


def of_avro(kind):
    match kind:
        case "int" | "long":
            return "integer"
        case list():
            return ("union", [of_avro(member) for member in kind])
        case {"type": "enum", "symbols": symbols}:
            return ("enum", symbols)
        case {"type": "array", "items": inner} | {"type": "map", "values": inner}:
            return (kind["type"], of_avro(inner))
        case {"type": "record", "name": name, "fields": fields}:
            assert kind["doc"] and all(field["doc"] for field in fields), f"{name} is not fully documented"
            return (name, [(field["name"], of_avro(field["type"]), field.get("default", REQUIRED)) for field in fields])
    return kind


@pytest.mark.parametrize("kind", [Page, EditEvent, DeadLetter])
def test_fields_types_and_defaults_agree_and_every_field_is_documented(kind):
    assert of_avro(schema(kind)) == of_model(kind)
